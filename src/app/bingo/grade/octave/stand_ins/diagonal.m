function winner = diagonal(M, i, j)
  dc = builtin("size", M, 1);
  owner = builtin("ceil", j / dc);
  card = M(:, (owner - 1) * dc + (1:dc));
  column = j - (owner - 1) * dc;
  falls = i == column && ~builtin("any", builtin("diag", card));
  rises = i + column == dc + 1 && ~builtin("any", builtin("diag", card(:, dc:-1:1)));
  winner = owner * (falls || rises);
end
