function mostra(varargin)
  % In place of a submission's own, which carries no marks and whose printing is not judged.
end
