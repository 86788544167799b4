//! Turns state spaces and traces into the plain data that [`super::draw`] draws.

mod branches;
mod fold;
mod lines;
mod moves;
mod rewind;
mod run;
mod space;
mod states;
mod steps;
mod timeline;

pub(super) use run::Recording;
pub(super) use space::Survey;
pub(super) use steps::Detail;

use super::draw::heading::Heading;
use crate::app::language::Language;
use riffle_base::phrase::phrase;
use riffle_model::Model;

/// The tail of a longer title goes on a line of its own.
const MOST_TITLE_BYTES: usize = 84;

/// How a picture is to look, whatever it shows.
#[derive(Clone, Copy)]
pub(super) struct Style {
    pub language: Language,
    /// For a document that has its own caption: no heading, no tooltips, and made to fit a page.
    pub is_bare: bool,
    /// The most states of a graph, or steps of a timeline.
    pub limit: usize,
}

impl Style {
    /// `verdict` and `notes` are sentences.
    fn heading(
        self,
        model: &Model,
        seed: Option<&str>,
        verdict: &[String],
        notes: Vec<String>,
    ) -> Heading {
        if self.is_bare {
            return Heading::default();
        }
        let mut title = model.name.clone();
        if !model.scope.is_empty() {
            title += &format!(": {}", self.language.say(&model.scope));
        }
        let mut subtitle = None;
        let commas = title.match_indices(", ").map(|(at, _)| at);
        if title.len() > MOST_TITLE_BYTES
            && let Some(end) = commas.take_while(|&at| at <= MOST_TITLE_BYTES).last()
        {
            subtitle = Some(title.split_off(end)[", ".len()..].to_owned());
        }
        let is_in_scope = |seed: &&str| model.scope.to_string().contains(&format!("seed {seed}"));
        if let Some(seed) = seed.filter(|seed| !is_in_scope(seed)) {
            title = self.language.say(&phrase!("{title}, seed {seed}", title, seed));
        }
        let verdict = (!verdict.is_empty()).then(|| verdict.join(" "));
        Heading { title, subtitle, verdict, notes }
    }

    fn actors(self, model: &Model) -> Vec<String> {
        let instance = model.instance();
        instance.processes.iter().map(|process| self.language.say(&process.title())).collect()
    }
}
