% Plays bingo for five players with 3x3 cards, and prints the games per second of CPU time.
players = 5; side = 3; games = 200;
start = cputime();
for game = 1:games
  M = reshape(randperm(players * side^2), side, []);
  R = zeros(1, 4);
  for number = randperm(numel(M))
    [i, j] = find(M == number);
    M(i, j) = 0;
    player = ceil(j / side);
    card = M(:, (player - 1) * side + (1:side));
    diagonal = !any(diag(card)) || !any(diag(card(:, end:-1:1)));
    R(!R & [!any(M(:, j)), !any(card(i, :)), diagonal, !any(card(:))]) = player;
    if R(4), break; end
  end
end
printf("%f\n", games / (cputime() - start));
