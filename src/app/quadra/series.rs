//! A series of matches, as `play quadra` shows them.

use crate::app::cli::values::Slowness;
use crate::models::quadra::recipe::Setting;
use crate::models::quadra::{Forecast, Outcome, Variant, forecast, recipe, seat_name, spell};
use indexmap::IndexMap;
use riffle_base::Flags;
use riffle_base::Result;
use riffle_base::phrase::{Phrase, phrase};
use riffle_model::Run;
use riffle_model::Simulator;
use riffle_model::Threads;
use riffle_model::internals::MOST_OPERATIONS;
use serde::{Serialize, Serializer};
use std::fmt::Display;
use std::time::Duration;

/// No match takes a thousandth of this, so it only ends a hang that nobody watches.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(crate) enum Venue {
    /// With how many times slower some players are.
    Simulator(Vec<Slowness>),
    Threads {
        watched: bool,
    },
}

#[derive(Serialize)]
pub(crate) struct Match {
    pub variant: String,
    pub seed: Option<String>,
    pub deal: String,
    pub winner: Option<String>,
    pub seconds: f64,
    pub moves: IndexMap<String, u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// Why the match did not end well.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "problem_as_english")]
    pub problem: Option<Phrase>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<String>,
    /// The winner's cards, in order.
    #[serde(skip)]
    pub winning_hand: Option<String>,
    /// The columns that any hand of this deck fits in.
    #[serde(skip)]
    pub widest_hand: usize,
}

pub(super) fn as_english<S: Serializer>(text: &impl Display, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(text)
}

fn problem_as_english<S: Serializer>(problem: &Option<Phrase>, to: S) -> Result<S::Ok, S::Error> {
    problem.as_ref().map(Phrase::to_string).serialize(to)
}

/// Plays the deal of `seed`, or the one in `flags`.
pub(crate) fn play(flags: &Flags, variant: Variant, seed: u64, venue: &Venue) -> Result<Run> {
    let setting = Setting::read(&flags.clone().with("variant", variant).with("seed", seed))?;
    let deal = setting.deal.as_ref().expect("a seed gives a deal");
    // The trace names the deal itself, in one spelling, so that equal matches have equal digests.
    let mut own = Flags::new()
        .with("variant", variant)
        .with("strategy", setting.strategy.name())
        .with("deal", deal);
    if let Some(fault) = flags.fault() {
        own = own.with("fault", fault);
    }
    let model = recipe().model(&own)?;
    let most_moves = match forecast(deal, variant, &*setting.strategy) {
        Forecast::Ends { .. } => u64::MAX,
        Forecast::Endless { after, period } => after + period,
    };
    match venue {
        // Unwatched threads that wait cannot be stopped, so an endless match would leave some behind.
        Venue::Threads { watched } => Threads::new()
            .watched(*watched || most_moves < u64::MAX)
            .seed(seed)
            .timeout(PATIENCE)
            .max_progress(most_moves)
            .run(&model),
        Venue::Simulator(slow) => {
            let mut simulator = Simulator::new(seed)
                .max_progress(most_moves)
                .check_invariants(flags.fault().is_some());
            for player in slow {
                simulator = simulator.slow(&player.name, player.times);
            }
            simulator.run(&model)
        }
    }
}

impl Match {
    /// `None` for a run with blank cards.
    pub fn of(run: &Run) -> Result<Option<Self>> {
        let setting = Setting::read(&run.model.flags)?;
        let Some(deal) = &setting.deal else { return Ok(None) };
        let problem = match run.violates() {
            Some(property) => Some(phrase!("{property} is violated", property)),
            None if run.finished() => None,
            None => Some(why_stopped(forecast(deal, setting.variant(), &*setting.strategy))),
        };
        let outcome = run.outcome::<Outcome>();
        let winner = outcome.as_ref().and_then(|outcome| outcome.winner);
        let winning_hand = outcome.zip(winner).map(|(mut outcome, seat)| {
            outcome.hands[seat].sort_unstable();
            spell(&outcome.hands[seat])
        });
        let widest_card = format!("{}O", deal.size().ranks());
        Ok(Some(Self {
            variant: setting.variant().to_string(),
            seed: run.seed.map(|seed| seed.to_string()),
            deal: deal.to_string(),
            winner: winner.map(seat_name),
            seconds: run.time().as_secs_f64(),
            moves: (0..).map(seat_name).zip(run.progress().iter().copied()).collect(),
            digest: run.digest(),
            problem,
            trace: None,
            winning_hand,
            widest_hand: spell(vec![widest_card; deal.size().copies()]).len(),
        }))
    }

    /// Who won and with what, or what went wrong.
    pub fn result(&self) -> Phrase {
        match (&self.problem, &self.winner, &self.winning_hand) {
            (Some(problem), ..) => problem.clone(),
            (None, Some(winner), Some(hand)) => phrase!("{winner} wins with {hand}", winner, hand),
            (None, ..) => phrase!("nobody has won"),
        }
    }
}

fn why_stopped(forecast: Forecast) -> Phrase {
    match forecast {
        Forecast::Endless { after, period } => phrase!(
            "this deal never ends: after {after} moves each, the table repeats every {period}, so the match was stopped",
            after,
            period
        ),
        Forecast::Ends { .. } => phrase!(
            "the match was stopped at the limit of {operations} operations or {seconds}s; verify can tell whether somebody starves",
            operations = Phrase::number(MOST_OPERATIONS),
            seconds = PATIENCE.as_secs()
        ),
    }
}
