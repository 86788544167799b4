//! `report --check`: runs everything again that a folder reports.

use super::evidence::{Evidence, Measured};
use super::folder::{Difference, Folder};
use super::{Report, Settings, is_document, other_release};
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
        let (measured, differences) = Measured::stored(folder, settings)?;
        let mut audit = Self {
            other_release: folder.is_of_other_release(),
            replayed_matches: measured.matches.len(),
            differences,
            ..Self::default()
        };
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
            let report = Report::around(&measured, settings, folder)?;
            audit.files = report.files.len();
            audit.differences = folder.differences(&report.files);
            audit.failed = report.failed;
        }
        if settings.has_study() {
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
