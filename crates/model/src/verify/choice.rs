//! Lets the explorer, the symbolic engine and random runs compete for the answer.
//!
//! Nothing cheap tells in advance whether a model suits diagrams. So the explorer begins alone,
//! which settles small models and shallow bugs. If it goes on, the others are given a share of work
//! for each *turn* of its own, and the first to have an answer gives it.
//!
//! Their work is counted, not timed, and they are heard only between turns. So the same engine
//! answers on every machine, whether or not the symbolic engine has a core to itself.

use super::growth::endless_data;
use super::rival::Rival;
use crate::engines::explicit::Explorer;
use crate::engines::hunt::Sampler;
use crate::learn::options::SearchOptions;
use crate::model::Model;
use riffle_base::limits::{Budget, stopped};
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::results::{Findings, Verdict};
use riffle_base::watchdog::{Heartbeat, supervise};
use riffle_base::{ErrorKind, Result, unpoisoned};
use std::sync::{Arc, Mutex};
use std::time::Instant;

/// The explorer does this much work alone: a tenth of a second or so.
const HEAD_START: u64 = 4_000_000;
/// With so many processes it would hardly finish, and the head start goes to the symbolic engine.
const MANY_PROCESSES: usize = 16;
/// The explorer's work at which the processes are counted.
const GLANCE: u64 = 200_000;
/// Its work in each later turn.
const TURN: u64 = 1_000_000;
/// Its work in the time of one unit of the symbolic engine's.
const EXPLORER_UNITS_PER_SYMBOLIC: u64 = 2;
/// Random runs get so many moves after the head start, and then a few percent of the time.
const FIRST_RANDOM_MOVES: u64 = 150_000;
const EXPLORER_UNITS_PER_RANDOM_MOVE: u64 = 400;
/// At this work, a second or so, the data is looked at for endless growth. A bug is news enough.
const WORK_BEFORE_GROWTH: u64 = 30_000_000;
/// Among so many states the explorer can only hope for a shallow bug, and so it is slowed down.
const HOPELESS_STATES: u64 = 1 << 36;

/// Checks `model` with the options of `explorer`, on whichever engine is quicker.
pub(super) fn run_either(explorer: &Explorer, model: &Model) -> Result<Findings> {
    // A limit of states asks for a search that stores them.
    if explorer.options.limits.max_states.is_some() {
        return explorer.run(model);
    }
    let contest = Arc::new(Mutex::new(Contest {
        model: model.clone(),
        options: explorer.options.clone(),
        has_one_job: explorer.job_count() == 1,
        started: Instant::now(),
        next_turn_at: HEAD_START,
        has_counted_processes: false,
        sampler: Sampler::default(),
        has_looked_for_growth: false,
        is_endless: false,
        rival: None,
        paid_for: 0,
        allowance: 0,
        result: None,
    }));
    let mut paced = explorer.clone();
    let shared = contest.clone();
    paced.options.pace = Some(Arc::new(move |work| unpoisoned(shared.lock()).keep_up_with(work)));
    let explored = paced.run(model);

    let mut contest = unpoisoned(contest.lock());
    if let Some(mut rival) = contest.rival.take() {
        if is_answer(&explored) || contest.is_endless || contest.has_answer() {
            drop(rival.finish());
        } else {
            // The explorer has run out of room, and has given its memory back.
            while !rival.wait() {
                rival.allow(u64::MAX);
            }
            contest.result = Some(rival.finish());
        }
    }
    match contest.result.take() {
        Some(result) if is_answer(&result) => result,
        Some(result) if !is_answer(&explored) && decided(&result) > decided(&explored) => result,
        _ => explored,
    }
}

/// A refusal of the model is an answer too, since the other engine would come to it.
fn is_answer(result: &Result<Findings>) -> bool {
    !result.as_ref().is_ok_and(|findings| findings.verdict() == Verdict::Incomplete)
}

/// How many checks have a verdict.
fn decided(result: &Result<Findings>) -> usize {
    let Ok(findings) = result else { return usize::MAX };
    findings.checks.iter().filter(|check| check.verdict != Verdict::Incomplete).count()
}

/// All but the explorer.
struct Contest {
    model: Model,
    options: SearchOptions,
    has_one_job: bool,
    started: Instant,
    /// In the explorer's work.
    next_turn_at: u64,
    has_counted_processes: bool,
    sampler: Sampler,
    has_looked_for_growth: bool,
    is_endless: bool,
    /// The symbolic search, while it is under way.
    rival: Option<Rival>,
    /// The explorer's work for which the rival has had its share, and the sum of those shares.
    paid_for: u64,
    allowance: u64,
    result: Option<Result<Findings>>,
}

impl Contest {
    fn has_answer(&self) -> bool {
        self.result.as_ref().is_some_and(is_answer)
    }

    /// Gives the others a turn if one is due. Fails, which stops the explorer, once there is an answer.
    fn keep_up_with(&mut self, work: u64) -> Result<()> {
        if work >= GLANCE && !std::mem::replace(&mut self.has_counted_processes, true) {
            let processes = self.supervised(|model, _| Ok(model.instance().processes.len()))?;
            if processes >= MANY_PROCESSES {
                self.allowance = HEAD_START / EXPLORER_UNITS_PER_SYMBOLIC;
                self.give_the_rival_a_turn(work);
                self.sample(FIRST_RANDOM_MOVES)?;
                self.next_turn_at = work;
            }
        }
        if work >= self.next_turn_at && !self.has_answer() {
            self.next_turn_at = work + TURN;
            if let Some(rival) = self.rival.take_if(Rival::wait) {
                self.result = Some(rival.finish());
            }
            if !self.has_answer() {
                self.sample(FIRST_RANDOM_MOVES + work / EXPLORER_UNITS_PER_RANDOM_MOVE)?;
            }
            if !self.has_answer() && work >= WORK_BEFORE_GROWTH {
                self.refuse_endless_data()?;
            }
            if self.result.is_none() {
                self.give_the_rival_a_turn(work);
            }
        }
        if self.has_answer() { Err(stopped(phrase!("interrupted"))) } else { Ok(()) }
    }

    fn give_the_rival_a_turn(&mut self, work: u64) {
        let options = self.options_left();
        let rival = self.rival.get_or_insert_with(|| Rival::start(options, self.model.clone()));
        let since_last_turn = work + TURN - std::mem::replace(&mut self.paid_for, work + TURN);
        let even_share = since_last_turn / EXPLORER_UNITS_PER_SYMBOLIC;
        // A state costs the explorer some tens of units, so these show which of the two is ahead.
        self.allowance += match rival.states() {
            HOPELESS_STATES.. if work >= WORK_BEFORE_GROWTH => even_share * 16,
            states if states > work => even_share * 4,
            states @ 2.. if states < work / 32 => even_share / 4,
            _ => even_share,
        };
        rival.allow(self.allowance);
        if self.has_one_job {
            rival.wait();
        }
    }

    fn sample(&mut self, moves: u64) -> Result<()> {
        let (mut sampler, options) = (self.sampler, self.options.clone());
        if !sampler.is_behind(moves) {
            return Ok(());
        }
        let sampled = self.supervised(move |model, heartbeat| {
            Ok((sampler.run_until(moves, model, &options, heartbeat)?, sampler))
        });
        match sampled {
            Ok((Some(findings), _)) => self.result = Some(Ok(findings)),
            Ok((None, sampler)) => self.sampler = sampler,
            Err(stop) if stop.kind() == ErrorKind::Stopped => return Err(stop),
            Err(refusal) => self.result = Some(Err(refusal)),
        }
        Ok(())
    }

    fn refuse_endless_data(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.has_looked_for_growth, true) {
            return Ok(());
        }
        let endless: Option<Phrase> = self.supervised(endless_data)?;
        self.is_endless = endless.is_some();
        endless.map_or(Ok(()), |name| {
            Err(stopped(phrase!(
                "the states seem to have no end, since a random run takes {name} ever further \
                 (bound it, or set a limit of states to go on)",
                name
            )))
        })
    }

    /// Runs the model's code where a step that hangs is noticed.
    fn supervised<T: Send + 'static>(
        &self,
        code: impl FnOnce(&Model, &Heartbeat) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let model = self.model.clone();
        let budget = Budget::new(&self.options_left().limits);
        supervise(&budget, self.options.step_patience, model.stack_bytes, move |heartbeat| {
            heartbeat.during("a process", || code(&model, &heartbeat))
        })?
    }

    fn options_left(&self) -> SearchOptions {
        SearchOptions {
            limits: self.options.limits.left_since(self.started),
            ..self.options.clone()
        }
    }
}
