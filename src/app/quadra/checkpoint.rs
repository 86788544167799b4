//! The file from which an interrupted census goes on.

use crate::app::cli::terminal;
use crate::models::quadra::{Census, CensusPlan, Progress};
use riffle_base::checksum::checksum;
use riffle_base::text::{counted, grouped};
use riffle_base::{Error, Result, files};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::PathBuf;

const LIMIT_MIB: u64 = 1;

pub(crate) struct Checkpoint(PathBuf);

#[derive(Serialize, Deserialize)]
struct Document {
    done: u64,
    pieces: u64,
    so_far: Census,
    /// Release 0.1.0 wrote none.
    checksum: Option<String>,
}

/// What the checksum of a [`Document`] covers.
#[derive(Serialize)]
struct Content {
    done: u64,
    pieces: u64,
    so_far: String,
}

fn checksum_of(progress: &Progress) -> String {
    let Progress { done, pieces, ref so_far } = *progress;
    checksum(&Content { done, pieces, so_far: so_far.checksum() })
}

impl Checkpoint {
    /// Without a `path`, the name holds every setting, so that shards can share a folder.
    pub fn new(path: Option<PathBuf>, fresh: &Progress) -> Self {
        let question = &fresh.so_far.question;
        let name = format!(
            "census-{}-{}-n{}c{}p{}-{}.checkpoint",
            question.strategy,
            question.variant,
            question.size.players(),
            question.size.copies(),
            question.size.pile(),
            fresh.so_far.shard.to_string().replace('/', "of")
        );
        Self(path.unwrap_or_else(|| name.into()))
    }

    /// The saved progress of the census that `fresh` starts, or else `fresh`.
    pub fn load(&self, plan: &CensusPlan, fresh: Progress) -> Result<Progress> {
        if !self.0.exists() {
            return Ok(fresh);
        }
        let refuse = |cause: &str| {
            Error::input(format!("{self} {cause}; delete it, or name another with --checkpoint"))
        };
        let text = files::read_text(&self.0, LIMIT_MIB)?;
        let Document { done, pieces, so_far, checksum } = serde_json::from_str(&text)
            .map_err(|cause| refuse(&format!("is not a checkpoint ({cause})")))?;
        if so_far.question != fresh.so_far.question || so_far.shard != fresh.so_far.shard {
            return Err(refuse("is the checkpoint of another census"));
        }
        let saved = Progress { done, pieces, so_far };
        if checksum.as_ref().is_some_and(|stored| *stored != checksum_of(&saved)) {
            return Err(refuse("is damaged or was changed: its checksum does not match"));
        }
        let is_in_range = pieces == fresh.pieces && done <= pieces;
        // Counting the deals again takes a while, so it only stands in for a checksum.
        if !is_in_range || checksum.is_none() && !plan.covers_its_pieces(&saved) {
            return Err(refuse("is damaged or was changed: its deals are not those of its pieces"));
        }
        let pieces = counted(pieces, "piece");
        terminal::note(format!("going on from {self}, after {} of {pieces}", grouped(done)));
        Ok(saved)
    }

    pub fn save(&self, progress: &Progress) -> Result<()> {
        let document = Document {
            done: progress.done,
            pieces: progress.pieces,
            so_far: progress.so_far.clone(),
            checksum: Some(checksum_of(progress)),
        };
        let json = serde_json::to_string(&document).expect("a checkpoint has only text keys");
        files::write_whole(&self.0, json)
    }

    pub fn remove(&self) {
        if self.0.is_file()
            && let Err(cause) = std::fs::remove_file(&self.0)
        {
            terminal::warn(files::io_error("remove", &self.0, cause));
        }
    }
}

impl fmt::Display for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.display().fmt(f)
    }
}
