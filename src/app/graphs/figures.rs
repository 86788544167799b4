//! Pictures for a document. Each is the SVG that `riffle graph --bare` writes.

use super::draw::graph::Format;
use super::draw::timeline::Timeline;
use super::picture::{Detail, Recording, Style, Survey};
use crate::app::language::Language;
use riffle_base::Result;
use riffle_base::phrase::Phrase;
use riffle_base::results::Trace;
use riffle_model::Explorer;
use riffle_model::Model;

/// With `--fold`.
pub(crate) fn folded(model: &Model, language: Language) -> Result<String> {
    let explorer = Explorer::new().jobs(1).spurious_wake_ups(false);
    Ok(Survey::new(model, &explorer)?.folded(bare(language))?.render(Format::Svg))
}

/// A run, with what a caption needs to tell of it.
pub(crate) struct DrawnRun {
    pub svg: String,
    /// Who does what in each step.
    pub deeds: Vec<(Phrase, Phrase)>,
    /// The steps before its cycle, if it has one.
    pub cycle_start: Option<usize>,
}

/// With `--timeline`.
pub(crate) fn timeline(model: &Model, trace: &Trace, language: Language) -> Result<DrawnRun> {
    let recording = Recording::new(model, trace, Detail::Waits)?;
    Ok(DrawnRun {
        svg: recording.timeline(bare(language))?.svg(Timeline::STEP_LIMIT),
        deeds: recording.deeds().collect(),
        cycle_start: recording.cycle_start(),
    })
}

fn bare(language: Language) -> Style {
    Style { language, is_bare: true, limit: Format::Svg.state_limit() }
}
