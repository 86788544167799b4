function winner = coluna(M, i, j)
  dc = builtin("size", M, 1);
  owner = builtin("ceil", j / dc);
  winner = owner * ~builtin("any", M(:, j));
end
