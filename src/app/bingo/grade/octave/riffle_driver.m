function riffle_driver(name, result_count, log_file)
  % Makes each call that riffle_calls lists, and adds a line about it to the log.
  %
  %   ready                           Octave has started
  %   gave<TAB>VALUE<TAB>VALUE...     a VALUE is CLASS ROWS COLUMNS, then the numbers row by row
  %   at<TAB>FILE:LINE                a frame of the error that follows, innermost first
  %   failed<TAB>MESSAGE              the call raised an error, and no more are made
  %
  % This is a function, so that a `clear` in the code under test cannot reach its variables. In the
  % submission's folder a helper may have any name, so from there on each call goes through `builtin`.
  warning("off", "all");
  crash_dumps_octave_core(false);
  rand("state", 1);
  randn("state", 1);
  calls = riffle_calls();
  no_results = cell(1, result_count);
  append(log_file, "ready");
  cd("submission");
  for call = calls'
    for repeat = 1:call{1}
      results = no_results;
      try
        [results{:}] = builtin("feval", name, call{2}{:});
      catch failure
        append_failure(log_file, failure);
        return;
      end
      line = "gave";
      for result = results
        line = [line "\t" spelled(result{1})];
      end
      append(log_file, line);
    end
  end
end

function append(log_file, line)
  % Opened each time, so that neither `fclose all` nor a sudden end loses a line.
  file = builtin("fopen", log_file, "a");
  builtin("fprintf", file, "%s\n", line);
  builtin("fclose", file);
end

function append_failure(log_file, failure)
  for frame = failure.stack(:)'
    if frame.line > 0
      append(log_file, builtin("sprintf", "at\t%s:%d", frame.file, frame.line));
    end
  end
  message = failure.message;
  message(message == "\n" | message == "\r") = " ";
  append(log_file, ["failed\t" message]);
end

function text = spelled(value)
  most_numbers = 2000;
  shape = builtin("size", value);
  text = builtin("sprintf", "%s %d %d", builtin("class", value), shape(1), shape(2));
  % Of all that is real, only text is no number.
  is_plain = builtin("isreal", value) && ~builtin("ischar", value) && builtin("ndims", value) == 2;
  if is_plain && shape(1) * shape(2) <= most_numbers
    text = [text builtin("sprintf", " %.17g", builtin("full", builtin("double", value))')];
  end
end
