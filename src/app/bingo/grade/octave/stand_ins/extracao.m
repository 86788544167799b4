function E = extracao(s, k)
  E = s - 1 + builtin("randperm", k);
end
