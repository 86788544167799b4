function [M, i, j] = posicao(M, E, k)
  [i, j] = builtin("find", M == E(k));
  M(i, j) = 0;
end
