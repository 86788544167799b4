function winner = cartao(M, i, j)
  dc = builtin("size", M, 1);
  owner = builtin("ceil", j / dc);
  winner = owner * ~builtin("nnz", M(:, (owner - 1) * dc + (1:dc)));
end
