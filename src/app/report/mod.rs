//! The written report: evidence from real runs, set in prose that lives in `templates/`.
//!
//! Every file is a function of the [`Settings`], the code and what was [`Measured`] with a clock.
//! So a report is checked by making it again from its own measurements, and comparing.

mod audit;
mod charts;
pub(super) mod command;
mod contents;
mod data;
mod drawings;
mod evidence;
mod figures;
mod folder;
mod html;
mod listings;
mod other_release;
mod pdf;
mod prose;
mod render;
mod settings;
mod statistics;

use crate::app::language::Language;
use evidence::{Evidence, Measured};
use pdf::Browser;
use riffle_base::{Error, Result};
use settings::{Game, Settings};
use std::collections::BTreeMap;

/// Each file's content, by its path inside the report's folder.
type Files = BTreeMap<String, Vec<u8>>;

fn document_path(language: Language, extension: &str) -> String {
    format!("report.{}.{extension}", language.code())
}

fn figure_path(language: Language, name: &str) -> String {
    format!("figures/{}/{name}.svg", language.code())
}

struct Report {
    settings: Settings,
    files: Files,
    /// The names of the claims that the evidence does not bear out.
    failed: Vec<String>,
}

impl Report {
    /// Takes new measurements, and runs everything else.
    fn new(settings: &Settings) -> Result<Self> {
        Self::around(&Measured::now(settings)?, settings)
    }

    fn around(measured: &Measured, settings: &Settings) -> Result<Self> {
        let evidence = Evidence::gather(settings, measured)?;
        let mut files = data::files(&evidence);
        for recorded in &measured.matches {
            files.insert(recorded.path.clone(), recorded.json.clone().into());
        }
        for &language in &settings.editions {
            let figures = figures::all(&evidence, settings, language)?;
            let markdown = prose::write(&evidence, &figures, settings, language)?;
            for figure in figures {
                files.insert(figure_path(language, &figure.name), figure.svg.into());
            }
            let image = |path: &str| {
                files.get(path).cloned().ok_or_else(|| Error::input("it is not drawn"))
            };
            let page = html::page(&markdown, language, image)?;
            files.insert(document_path(language, "html"), page.into());
            files.insert(document_path(language, "md"), markdown.into());
        }
        Ok(Self { settings: settings.clone(), files, failed: evidence.failed_claims() })
    }

    /// Adds a PDF of each edition.
    fn print(&mut self, browser: &Browser) -> Result<()> {
        for &language in &self.settings.editions {
            let page = String::from_utf8_lossy(&self.files[&document_path(language, "html")]);
            let pdf = browser.print(&page)?;
            self.files.insert(document_path(language, "pdf"), pdf);
        }
        Ok(())
    }
}

/// Whether a path in the folder is that of a document, and not of a figure or of data.
fn is_document(path: &str) -> bool {
    !path.contains('/')
}
