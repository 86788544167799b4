function M = criar_cartoes(nj, dc)
  M = builtin("reshape", builtin("randperm", nj * dc^2), dc, nj * dc);
end
