//! `report --check`: runs everything again that a folder reports.

use super::evidence::{Evidence, Measured, replay_recorded, scaling};
use super::folder::{Difference, Folder};
use super::{Game, Report, Settings, is_document, other_release};
use crate::models::quadra::check_stored_censuses;
use riffle_base::{ErrorKind, Result};
use serde::Serialize;

/// What came of checking a stored report.
#[derive(Default, Serialize)]
pub(super) struct Audit {
    pub files: usize,
    pub replayed_matches: usize,
    pub census_shards: usize,
    pub differences: Vec<Difference>,
    pub failed: Vec<String>,
    /// The text and figures could then be compared only with their digests.
    pub other_release: bool,
}

impl Audit {
    pub fn of(folder: &Folder, settings: &Settings) -> Result<Self> {
        let mut audit = Self { other_release: folder.is_of_other_release(), ..Self::default() };
        let mut measured = Measured::default();
        if settings.covers(Game::Quadra) {
            measured = audit.read_measured(folder, settings)?;
        }
        if !audit.differences.is_empty() {
            // With a measurement missing nothing can be made again, but edited files can be named.
            audit.add_new(folder.edits());
        } else if audit.other_release {
            let evidence = Evidence::gather(settings, &measured)?;
            audit.files = folder.file_count();
            audit.differences = other_release::differences(folder, &evidence);
            audit.add_new(folder.edits());
            audit.failed = evidence.failed_claims();
        } else {
            let report = Report::around(&measured, settings)?;
            audit.files = report.files.len();
            audit.differences = folder.differences(&report.files);
            audit.failed = report.failed;
        }
        if settings.covers(Game::Quadra) {
            audit.recount_censuses()?;
        }
        Ok(audit)
    }

    pub fn is_sound(&self) -> bool {
        self.differences.is_empty() && self.failed.is_empty()
    }

    /// Whether all that differs is what an author may reword.
    pub fn differs_only_in_documents(&self) -> bool {
        self.differences.iter().all(|it| it.path.as_deref().is_some_and(is_document))
    }

    /// What cannot be read, or does not fit the code, becomes a difference.
    fn read_measured(&mut self, folder: &Folder, settings: &Settings) -> Result<Measured> {
        let mut measured = Measured::default();
        for replayed in replay_recorded(settings.seed, |path| folder.read_text(path)) {
            match replayed {
                Ok(recorded) => measured.matches.push(recorded),
                Err(difference) => self.differences.push(difference),
            }
        }
        self.replayed_matches = measured.matches.len();
        if !self.other_release {
            let stored = folder.read_text(scaling::PATH);
            match stored.and_then(|csv| scaling::read(&csv, settings.max_players)) {
                Ok(timings) => measured.timings = scaling::recount(timings)?,
                Err(error) => self.differences.push(Difference::new(scaling::PATH, error)),
            }
        }
        Ok(measured)
    }

    /// Adds those of files that have none yet.
    fn add_new(&mut self, differences: Vec<Difference>) {
        for difference in differences {
            if self.differences.iter().all(|known| known.path != difference.path) {
                self.differences.push(difference);
            }
        }
    }

    fn recount_censuses(&mut self) -> Result<()> {
        match check_stored_censuses() {
            Ok(shards) => self.census_shards = shards,
            Err(error) if error.kind() == ErrorKind::Mismatch => {
                self.differences.push(Difference { path: None, how: error.to_string() });
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
