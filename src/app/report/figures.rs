//! Every figure of the report, each with the command that draws it.

use super::evidence::{Bingo, Evidence, Proof, QuadraEvidence, Study};
use super::evidence::{census, command, comparison, scaling, short_match_seed, simulate};
use super::folder::Folder;
use super::{Settings, charts, drawings};
use crate::app::graphs::figures::{self as graphs, DrawnRun};
use crate::app::language::Language;
use crate::models::quadra::Variant;
use crate::models::{bingo, quadra};
use clap::ValueEnum;
use riffle_base::Flags;
use riffle_base::{Error, Result};
use riffle_model::Recipe;
use serde::Serialize;

pub(super) struct Figure {
    pub name: String,
    /// It writes exactly `svg`, to a file called `NAME.svg`.
    pub command: String,
    pub svg: String,
    /// Only a timeline has one.
    pub run: Option<Steps>,
}

/// The steps of a timeline, for its caption to point at.
#[derive(Serialize)]
pub(super) struct Steps {
    steps: Vec<Step>,
    /// The first step that repeats, if any does.
    cycle_start: Option<usize>,
}

#[derive(Serialize)]
struct Step {
    number: usize,
    who: String,
    /// In English, by which a template of any language finds the step.
    deed: String,
    said: String,
}

/// The figures that `riffle graph` cannot draw.
#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum OwnFigure {
    /// The quadra table, with the first deal
    Table,
    /// The wins of each seat
    Wins,
    /// The states of a proof against the players
    ScalingStates,
    /// The time of a proof against the players, as stored in the report's folder
    ScalingTime,
    /// The chance of each length of deal
    Lengths,
    /// The cards of the first game of bingo
    BingoCards,
    /// The draw that wins each prize
    BingoDraws,
    /// The bias of the swap shuffle
    BingoShuffle,
}

impl OwnFigure {
    /// Runs only what this figure needs.
    pub(super) fn draw_alone(
        self,
        settings: &Settings,
        folder: &Folder,
        language: Language,
    ) -> Result<String> {
        let &Settings { seed, sample, max_players, .. } = settings;
        let timings = || {
            if !folder.has(scaling::PATH) {
                return scaling::measure(max_players);
            }
            scaling::read(&folder.read_text(scaling::PATH)?, max_players).map_err(|cause| {
                let path = folder.root().join(scaling::PATH);
                Error::input(format!("cannot use {}: {cause}", path.display()))
            })
        };
        Ok(match self {
            Self::Table => drawings::table(seed, language),
            Self::Wins => {
                let groups = comparison::compare(settings)?;
                quadra::program::check()?;
                charts::wins(&groups, language)
            }
            Self::ScalingStates => charts::scaling_states(&timings()?, language),
            Self::ScalingTime => charts::scaling_time(&timings()?, language),
            Self::Lengths => charts::lengths(&census::summaries()?, language),
            Self::BingoCards => drawings::bingo_cards(seed, language),
            Self::BingoDraws => charts::bingo_draws(&Bingo::play(seed, sample)?, language),
            Self::BingoShuffle => charts::bingo_shuffle(&Bingo::play(seed, sample)?, language),
        })
    }

    /// The settings that the figure depends on.
    fn flags(self, settings: &Settings) -> Flags {
        let seeded = Flags::new().with("seed", settings.seed);
        match self {
            Self::Table | Self::BingoCards => seeded,
            Self::Wins | Self::BingoDraws | Self::BingoShuffle => {
                seeded.with("sample", settings.sample)
            }
            Self::ScalingStates | Self::ScalingTime => {
                Flags::new().with("max-players", settings.max_players)
            }
            Self::Lengths => Flags::new(),
        }
    }
}

/// The figures of one edition, as they are drawn.
struct Gallery<'a> {
    settings: &'a Settings,
    language: Language,
    figures: Vec<Figure>,
}

pub(super) fn all(
    evidence: &Evidence,
    settings: &Settings,
    language: Language,
) -> Result<Vec<Figure>> {
    let mut gallery = Gallery { settings, language, figures: Vec::new() };
    if let Some(evidence) = &evidence.quadra {
        gallery.add_quadra()?;
        if let Some(study) = &evidence.study {
            gallery.add_study(evidence, study)?;
        }
    }
    if let Some(evidence) = &evidence.bingo {
        let played = &evidence.played;
        gallery.add_own(OwnFigure::BingoCards, drawings::bingo_cards(settings.seed, language));
        gallery.add_own(OwnFigure::BingoDraws, charts::bingo_draws(played, language));
        gallery.add_own(OwnFigure::BingoShuffle, charts::bingo_shuffle(played, language));
        gallery.add_faults(&bingo::recipe(), &evidence.proof)?;
    }
    Ok(gallery.figures)
}

impl Gallery<'_> {
    fn add_quadra(&mut self) -> Result<()> {
        let Settings { seed, subject, .. } = self.settings;
        self.add_own(OwnFigure::Table, drawings::table(*seed, self.language));
        if let Some(seed) = short_match_seed(self.settings)? {
            let run = simulate(subject, Variant::Five, seed)?;
            let drawn = graphs::timeline(&run.model, &run.trace()?, self.language)?;
            let start = format!("riffle graph quadra --seed {seed}{}", subject.option());
            self.add_timeline("match", &start, drawn);
        }
        Ok(())
    }

    fn add_study(&mut self, evidence: &QuadraEvidence, study: &Study) -> Result<()> {
        let language = self.language;
        self.add_own(OwnFigure::Wins, charts::wins(&evidence.comparison, language));
        self.add_own(OwnFigure::ScalingStates, charts::scaling_states(&study.scaling, language));
        self.add_own(OwnFigure::ScalingTime, charts::scaling_time(&study.scaling, language));
        self.add_own(OwnFigure::Lengths, charts::lengths(&study.censuses, language));
        let two_players = Flags::new().with("players", 2);
        for (name, flags) in [("states-two", two_players), ("states", Flags::new())] {
            let svg = graphs::folded(&quadra::recipe().model(&flags)?, language)?;
            self.add_graph(name, &(command("graph quadra", &flags) + " --fold"), svg, None);
        }
        self.add_faults(&quadra::recipe(), &evidence.proof)
    }

    fn add_faults(&mut self, recipe: &Recipe, proof: &Proof) -> Result<()> {
        for fault in &proof.faults {
            let Some(story) = &fault.story else { continue };
            let model = recipe.model(story.trace.flags())?;
            let drawn = graphs::timeline(&model, &story.trace, self.language)?;
            self.add_timeline(&format!("fault-{}", fault.name), &fault.graph_command, drawn);
        }
        Ok(())
    }

    fn add_timeline(&mut self, name: &str, start: &str, drawn: DrawnRun) {
        let steps = (1..).zip(&drawn.deeds).map(|(number, (who, deed))| Step {
            number,
            who: self.language.say(who),
            deed: deed.to_string(),
            said: self.language.say(deed),
        });
        let cycle_start = drawn.cycle_start.map(|before| before + 1);
        let run = Steps { steps: steps.collect(), cycle_start };
        self.add_graph(name, &format!("{start} --timeline"), drawn.svg, Some(run));
    }

    fn add_graph(&mut self, name: &str, start: &str, svg: String, run: Option<Steps>) {
        let command = format!("{start} --bare --lang {} -o {name}.svg", self.language.code());
        self.figures.push(Figure { name: name.to_owned(), command, svg, run });
    }

    fn add_own(&mut self, figure: OwnFigure, svg: String) {
        let name = figure.to_possible_value().expect("none is hidden").get_name().to_owned();
        let start = command(&format!("report --figure {name}"), &figure.flags(self.settings));
        let options = self.settings.subject.report_options();
        let command = format!("{start}{options} --lang {} > {name}.svg", self.language.code());
        self.figures.push(Figure { name, command, svg, run: None });
    }
}
