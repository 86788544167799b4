//! Saves traces, and says how to replay them.

use super::terminal::warn;
use riffle_base::Result;
use riffle_base::results::Trace;
use riffle_model::Run;
use std::path::{Path, PathBuf};

/// Saves a counterexample where the user said, or else in the current folder if that can be done.
pub(crate) fn save_counterexample(trace: &Trace, wanted: Option<&Path>) -> Result<Option<PathBuf>> {
    if let Some(path) = wanted {
        return trace.save(path).map(|()| Some(path.to_owned()));
    }
    let stem = format!("{}-{}", trace.model(), trace.violates().unwrap_or("run"));
    let stem = stem.replace(|c: char| !c.is_alphanumeric() && c != '-', "_");
    let name = |copy: u32| match copy {
        1 => PathBuf::from(format!("{stem}.json")),
        _ => PathBuf::from(format!("{stem}-{copy}.json")),
    };
    // A file of the user's, or an earlier and different trace, is never replaced.
    for path in (1..).map(name) {
        match trace.save_new(&path) {
            Ok(true) => return Ok(Some(path)),
            Ok(false) => {}
            Err(error) => {
                warn(error);
                break;
            }
        }
    }
    Ok(None)
}

/// Saves a run in `folder`, under a name that only the same run can have.
pub(crate) fn record(run: &Run, folder: &Path, stem: &str) -> Result<PathBuf> {
    let path = folder.join(format!("{stem}-{}.json", run.digest().unwrap_or_default()));
    if !run.may_fit_a_file()? {
        return Err(Trace::too_large_for(&path));
    }
    run.trace()?.save(&path).map(|()| path)
}

pub(crate) fn replay_hint(path: &Path) -> String {
    let path = path.display().to_string();
    let path = if path.starts_with('-') { format!("./{path}") } else { path };
    format!("replay: {} replay {}", shell_word(&super::program_name()), shell_word(&path))
}

/// `text` as one word of a POSIX shell command.
pub(crate) fn shell_word(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./=:,".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
