//! The written report: evidence from real runs, set in prose that lives in `templates/`.
//!
//! Every file is a function of the [`Settings`], the code and what was [`Measured`] with a clock.
//! So a report is checked by making it again from its own measurements, and comparing.

mod args;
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
mod own_words;
mod pdf;
mod program;
mod prose;
mod render;
mod settings;
mod statistics;
mod subject;
mod tables;

use crate::app::language::Language;
use evidence::{Evidence, Measured};
use folder::Folder;
use pdf::Browser;
use riffle_base::Result;
use settings::{Game, Settings};
use std::collections::BTreeMap;
use subject::Subject;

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
    /// The subject has a deal without end. The report says so, and that is no failed claim.
    has_endless_deal: bool,
}

impl Report {
    /// Takes new measurements, and runs everything else.
    fn new(settings: &Settings, folder: &Folder) -> Result<Self> {
        Self::around(&Measured::now(settings)?, settings, folder)
    }

    /// `folder` gives the author's own words, and any images in them.
    fn around(measured: &Measured, settings: &Settings, folder: &Folder) -> Result<Self> {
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
            add_edition(&mut files, &markdown, language, folder)?;
        }
        Ok(Self {
            settings: settings.clone(),
            files,
            failed: evidence.failed_claims(),
            has_endless_deal: evidence.quadra.is_some_and(|it| it.strategy.has_endless_deal()),
        })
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

/// Adds the documents of one language, with the author's words from `folder`. `files` has its figures.
fn add_edition(
    files: &mut Files,
    markdown: &str,
    language: Language,
    folder: &Folder,
) -> Result<()> {
    let earlier = folder.read_text(&document_path(language, "md")).unwrap_or_default();
    let markdown = own_words::carried_over(markdown, &earlier);
    let image = |path: &str| files.get(path).cloned().map_or_else(|| folder.read(path), Ok);
    let page = html::page(&contents::refreshed(&markdown), language, image)?;
    files.insert(document_path(language, "html"), page.into());
    files.insert(document_path(language, "md"), markdown.into());
    Ok(())
}

/// Whether a path in the folder is that of a document, and not of a figure or of data.
fn is_document(path: &str) -> bool {
    !path.contains('/')
}
