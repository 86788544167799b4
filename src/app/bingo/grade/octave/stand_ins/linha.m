function winner = linha(M, i, j)
  dc = builtin("size", M, 1);
  owner = builtin("ceil", j / dc);
  winner = owner * ~builtin("any", M(i, (owner - 1) * dc + (1:dc)));
end
