function mostra(M, E, R, e, k, i, j)
  % The exercise supplies this. Its printing is not judged, but a call must give all it needs.
  needed = {M, E, R, e, k, i, j};
end
