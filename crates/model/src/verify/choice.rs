//! Chooses between the explorer and the symbolic engine, by letting them take turns.
//!
//! Nothing cheap tells in advance whether a model suits diagrams. So the explorer begins alone,
//! which settles small models and shallow bugs. If it goes on, the symbolic engine is given a share
//! of work for each share that the explorer has done, and the first to have an answer gives it.
//!
//! Only one of them runs at a time, and their work is counted, not timed. So the same engine
//! answers on every machine, for any number of jobs.

use crate::engines::explicit::Explorer;
use crate::engines::symbolic::Symbolic;
use crate::learn::options::SearchOptions;
use crate::model::Model;
use riffle_base::limits::stopped;
use riffle_base::phrase::phrase;
use riffle_base::results::{Findings, Verdict};
use riffle_base::{Result, unpoisoned};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Instant;

/// The explorer's work is its transitions, times the words of a state. It does this much alone:
/// a tenth of a second or so.
const HEAD_START: u64 = 4_000_000;
/// Its work in each later turn.
const TURN: u64 = 500_000;
/// Its work on two cores, in the time of one unit of the symbolic engine's.
const EXPLORER_UNITS_PER_SYMBOLIC: u64 = 4;

/// Checks `model` with the options of `explorer`, on whichever engine is quicker.
pub(super) fn run_either(explorer: &Explorer, model: &Model) -> Result<Findings> {
    // A limit of states asks for a search that stores them.
    if explorer.options.limits.max_states.is_some() {
        return explorer.run(model);
    }
    let rival = Arc::new(Mutex::new(Rival {
        model: model.clone(),
        options: explorer.options.clone(),
        started: Instant::now(),
        next_turn_at: HEAD_START,
        search: None,
        result: None,
    }));
    let mut paced = explorer.clone();
    let shared = rival.clone();
    paced.options.pace = Some(Arc::new(move |work| unpoisoned(shared.lock()).keep_up_with(work)));
    let explored = paced.run(model);

    let mut rival = unpoisoned(rival.lock());
    if !is_answer(&explored) && rival.search.is_some() {
        // The explorer has run out of room, and has given its memory back.
        rival.run_until(u64::MAX);
    }
    if let Some(search) = rival.search.take() {
        search.abandon();
    }
    match rival.result.take() {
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

/// The symbolic engine's side of the contest.
struct Rival {
    model: Model,
    options: SearchOptions,
    started: Instant,
    /// In the explorer's work.
    next_turn_at: u64,
    /// Under way, and waiting for its next turn.
    search: Option<Search>,
    result: Option<Result<Findings>>,
}

impl Rival {
    /// Takes a turn if one is due. Fails, which stops the explorer, once there is an answer.
    fn keep_up_with(&mut self, explorer_work: u64) -> Result<()> {
        if self.result.is_none() && explorer_work >= self.next_turn_at {
            self.next_turn_at = explorer_work + TURN;
            self.run_until(explorer_work / EXPLORER_UNITS_PER_SYMBOLIC);
        }
        match &self.result {
            Some(result) if is_answer(result) => Err(stopped(phrase!("interrupted"))),
            _ => Ok(()),
        }
    }

    fn run_until(&mut self, work: u64) {
        let search = self.search.take().unwrap_or_else(|| {
            let mut options = self.options.clone();
            options.limits = options.limits.left_since(self.started);
            Search::start(options, self.model.clone())
        });
        // A search that has ended takes no more, and says so below.
        search.allowances.send(work).ok();
        match search.signals.recv() {
            Ok(Signal::Paused) => self.search = Some(search),
            Ok(Signal::Ended) | Err(_) => self.result = Some(search.finish()),
        }
    }
}

enum Signal {
    Paused,
    Ended,
}

/// A symbolic search on a thread of its own, so that it can wait in the middle of a recursion.
struct Search {
    /// How much work it may have done in all when it next pauses.
    allowances: Sender<u64>,
    signals: Receiver<Signal>,
    thread: JoinHandle<Result<Findings>>,
}

/// The search's end of the channels.
struct Leash {
    allowances: Receiver<u64>,
    signals: Sender<Signal>,
    /// `None` before the first turn.
    allowed: Option<u64>,
}

impl Search {
    fn start(mut options: SearchOptions, model: Model) -> Self {
        let (allowances, allowances_received) = channel();
        let (signal_sender, signals) = channel();
        let leash = Mutex::new(Leash {
            allowances: allowances_received,
            signals: signal_sender.clone(),
            allowed: None,
        });
        options.pace = Some(Arc::new(move |work| unpoisoned(leash.lock()).wait_to_pass(work)));
        let thread = std::thread::spawn(move || {
            let result = Symbolic { options }.run(&model);
            signal_sender.send(Signal::Ended).ok();
            result
        });
        Self { allowances, signals, thread }
    }

    fn finish(self) -> Result<Findings> {
        drop(self.allowances);
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    /// Waits until it has stopped, so that none of the model's code runs after the verdict.
    fn abandon(self) {
        drop(self.finish());
    }
}

impl Leash {
    fn wait_to_pass(&mut self, work: u64) -> Result<()> {
        while self.allowed.is_none_or(|allowed| work > allowed) {
            if self.allowed.is_some() {
                self.signals.send(Signal::Paused).ok();
            }
            let abandoned = |_| stopped(phrase!("interrupted"));
            self.allowed = Some(self.allowances.recv().map_err(abandoned)?);
        }
        Ok(())
    }
}
