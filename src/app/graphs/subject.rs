//! Finds what the flags ask to see: a run, or the states of a model.

use super::args::{Args, MOST_RUN_OPERATIONS};
use super::picture::{Recording, Survey};
use crate::app::cli::catalog::{Catalog, Chosen};
use crate::app::cli::replay::replay_file;
use crate::app::inquiry::Inquiry;
use clap::ArgMatches;
use riffle_base::Flags;
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::results::{Trace, Verdict};
use riffle_base::{Error, ErrorKind, Result};
use riffle_model::Explorer;
use riffle_model::Model;
use riffle_model::Run;
use riffle_model::Simulator;

/// Every state's description is kept in memory, so this is far below what `verify` can store.
const DEFAULT_MAX_STATES: u64 = 500_000;
/// A state has moves of each process, so with many processes there must be fewer states.
const MOST_STATES_TIMES_PROCESSES: u64 = 2_500_000;
const ENDLESS_RUN_OPERATIONS: u64 = 60;

pub(super) enum Subject {
    Run(Box<Recording>),
    States {
        survey: Box<Survey>,
        /// The search has come to the limit of states that it has without `--max-states`.
        is_at_usual_limit: bool,
    },
}

/// One use of the command.
pub(super) struct Request<'a> {
    pub args: &'a Args,
    pub catalog: &'a Catalog,
    pub matches: &'a ArgMatches,
    pub explorer: Explorer,
}

impl Request<'_> {
    pub fn find_subject(&self) -> Result<Subject> {
        let args = self.args;
        if let Some(path) = &args.trace {
            let (model, run) = replay_file(path, self.catalog)?;
            if let Some(chosen) = self.named_model()? {
                refuse_other_model(&chosen, &model)?;
            }
            return self.record(&model, &run.trace()?);
        }
        let chosen = self.catalog.chosen(self.matches)?;
        // In a model with no seed of its own, a seed can only be that of a run.
        let is_seed_of_run = args.seed.is_some() && !chosen.recipe.has_flag("seed") && !args.fold;
        if args.counterexample {
            let trace = self.find_counterexample(&chosen)?;
            self.record(&self.model(&chosen, trace.flags())?, &trace)
        } else if args.run || args.timeline || is_seed_of_run {
            let run = self.simulate(&chosen)?;
            self.record(&run.model, &run.trace()?)
        } else {
            self.survey(&chosen)
        }
    }

    /// With `--trace` the model need not be named.
    pub fn named_model(&self) -> Result<Option<Chosen>> {
        self.matches.subcommand().map(|_| self.catalog.chosen(self.matches)).transpose()
    }

    fn record(&self, model: &Model, trace: &Trace) -> Result<Subject> {
        let mut recording = Recording::new(model, trace, self.args.detail())?;
        recording.why_endless = self.why_endless(model)?;
        Ok(Subject::Run(Box::new(recording)))
    }

    fn why_endless(&self, model: &Model) -> Result<Option<Phrase>> {
        self.catalog.game(model.name()).why_endless(&model.flags)
    }

    fn flags(&self, chosen: &Chosen) -> Flags {
        match &self.args.seed {
            Some(seed) => chosen.flags.clone().with("seed", seed),
            None => chosen.flags.clone(),
        }
    }

    fn model(&self, chosen: &Chosen, flags: &Flags) -> Result<Model> {
        let model = chosen.recipe.model(flags)?;
        Ok(if self.args.no_timeouts { model.without_timeouts() } else { model })
    }

    fn survey(&self, chosen: &Chosen) -> Result<Subject> {
        let model = self.model(chosen, &self.flags(chosen))?;
        let mut explorer = self.explorer.clone().spurious_wake_ups(self.args.spurious);
        if let Some(property) = &self.args.only {
            explorer = explorer.only(property);
        }
        let processes = model.instance().processes.len().max(1) as u64;
        let usual_limit = DEFAULT_MAX_STATES.min(MOST_STATES_TIMES_PROCESSES / processes);
        let has_usual_limit = self.args.max_states.is_none();
        if has_usual_limit {
            explorer = explorer.max_states(usual_limit);
        }
        let mut survey = Box::new(Survey::new(&model, &explorer)?);
        // Spurious wake-ups clutter a picture, but one that hid a fault would be worse.
        if !self.args.spurious && !survey.has_violation() && survey.stopped().is_none() {
            let explorer = explorer.spurious_wake_ups(true);
            if explorer.run(&model)?.counterexample().is_some() {
                *survey = Survey::new(&model, &explorer)?;
                let note = phrase!("Spurious wake-ups are drawn, since the violation needs one.");
                survey.notes.push(note);
            }
        }
        survey.why_endless = self.why_endless(&model)?;
        let is_at_usual_limit = has_usual_limit && survey.state_count() as u64 >= usual_limit;
        Ok(Subject::States { survey, is_at_usual_limit })
    }

    /// For a game, the match that `play` shows for the same seed.
    fn simulate(&self, chosen: &Chosen) -> Result<Run> {
        let seed = self.flags(chosen).seed()?.unwrap_or(0);
        let mut flags = chosen.flags.clone();
        if chosen.recipe.has_flag("seed") {
            flags = flags.with("seed", seed);
        }
        let model = self.model(chosen, &flags)?;
        if self.args.operations.is_none()
            && let Some(run) = self.catalog.game(model.name()).simulate(&flags, seed)?
        {
            return Ok(run);
        }
        let operations = match self.args.operations {
            Some(operations) => operations,
            None if model.instance().runs_forever => ENDLESS_RUN_OPERATIONS,
            None => MOST_RUN_OPERATIONS,
        };
        Simulator::new(seed).max_operations(operations).run(&model)
    }

    /// The one that `verify` would show.
    fn find_counterexample(&self, chosen: &Chosen) -> Result<Trace> {
        let inquiry = Inquiry {
            explorer: self.explorer.clone(),
            only: self.args.only.clone(),
            no_timeouts: self.args.no_timeouts,
            ..Inquiry::default()
        };
        let seeded = Chosen { recipe: chosen.recipe.clone(), flags: self.flags(chosen) };
        let findings = self.catalog.game(chosen.recipe.name()).verify(&seeded, &inquiry)?.findings;
        findings.counterexample().cloned().ok_or_else(|| nothing_to_draw(findings.verdict()))
    }
}

fn nothing_to_draw(verdict: Verdict) -> Error {
    match verdict {
        Verdict::Incomplete => Error::new(
            ErrorKind::Stopped,
            "the search was cut short before it found a counterexample",
        ),
        Verdict::Violated => Error::input("what is violated has no run to draw; `verify` says why"),
        _ => Error::input(
            "there is no counterexample: every property checked holds; plant one with --fault",
        ),
    }
}

fn refuse_other_model(chosen: &Chosen, traced: &Model) -> Result<()> {
    let named = chosen.recipe.name();
    if named != traced.name() {
        return Err(Error::input(format!("the trace is of {}, not of {named}", traced.name())));
    }
    for (name, value) in chosen.flags.iter() {
        if traced.flags.get(name) != Some(value) {
            let message = format!("the trace has its own model flags: leave out --{name}");
            return Err(Error::input(message));
        }
    }
    Ok(())
}
