//! Every figure of the report, each with the command that draws it.

use super::evidence::{Bingo, Evidence, Proof, QuadraEvidence};
use super::evidence::{census, command, comparison, scaling, short_match_seed, simulate};
use super::folder::Folder;
use super::{Settings, charts, drawings};
use crate::app::graphs::figures as graphs;
use crate::app::language::Language;
use crate::models::quadra::Variant;
use crate::models::{bingo, quadra};
use clap::ValueEnum;
use riffle_base::Flags;
use riffle_base::{Error, Result};
use riffle_model::Recipe;

pub(super) struct Figure {
    pub name: String,
    /// It writes exactly `svg`, to a file called `NAME.svg`.
    pub command: String,
    pub svg: String,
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
            Self::Wins => charts::wins(&comparison::compare(seed, sample)?, language),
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
        gallery.add_quadra(evidence)?;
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
    fn add_quadra(&mut self, evidence: &QuadraEvidence) -> Result<()> {
        let language = self.language;
        let seed = self.settings.seed;
        self.add_own(OwnFigure::Table, drawings::table(seed, language));
        self.add_own(OwnFigure::Wins, charts::wins(&evidence.comparison, language));
        self.add_own(OwnFigure::ScalingStates, charts::scaling_states(&evidence.scaling, language));
        self.add_own(OwnFigure::ScalingTime, charts::scaling_time(&evidence.scaling, language));
        self.add_own(OwnFigure::Lengths, charts::lengths(&evidence.censuses, language));

        let two_players = Flags::new().with("players", 2);
        for (name, flags) in [("states-two", two_players), ("states", Flags::new())] {
            let svg = graphs::folded(&quadra::recipe().model(&flags)?, language)?;
            self.add_graph(name, &(command("graph quadra", &flags) + " --fold"), svg);
        }

        let seed = short_match_seed(seed);
        let run = simulate(Variant::Five, seed)?;
        let svg = graphs::timeline(&run.model, &run.trace()?, language)?;
        self.add_graph("match", &format!("riffle graph quadra --seed {seed} --timeline"), svg);
        self.add_faults(&quadra::recipe(), &evidence.proof)
    }

    fn add_faults(&mut self, recipe: &Recipe, proof: &Proof) -> Result<()> {
        for fault in &proof.faults {
            let Some(story) = &fault.story else { continue };
            let model = recipe.model(story.trace.flags())?;
            // A timeline cannot show a run that comes back to an earlier state.
            let (flag, svg) = if story.has_cycle {
                ("--no-branches", graphs::counterexample(&model, &story.trace, self.language)?)
            } else {
                ("--timeline", graphs::timeline(&model, &story.trace, self.language)?)
            };
            let start = format!("{} {flag}", fault.graph_command);
            self.add_graph(&format!("fault-{}", fault.name), &start, svg);
        }
        Ok(())
    }

    fn add_graph(&mut self, name: &str, start: &str, svg: String) {
        let command = format!("{start} --bare --lang {} -o {name}.svg", self.language.code());
        self.figures.push(Figure { name: name.to_owned(), command, svg });
    }

    fn add_own(&mut self, figure: OwnFigure, svg: String) {
        let name = figure.to_possible_value().expect("none is hidden").get_name().to_owned();
        let start = command(&format!("report --figure {name}"), &figure.flags(self.settings));
        let command = format!("{start} --lang {} > {name}.svg", self.language.code());
        self.figures.push(Figure { name, command, svg });
    }
}
