//! Real runs of the whole model, made before a search.
//!
//! A search runs one process alone, on recorded answers. That is right only if a process depends on
//! nothing but its local state and those answers. Trials put that to the test, in five ways:
//!
//! - The shared data must not change outside the primitives.
//! - From one local state and the same answers, a process must do the same in every trial.
//! - A check must read nothing but the primitives and the local states.
//! - A trial must go the same way when it is made again without cloning any value, and on
//!   another thread. The checks must then judge the real values as they did the clones.
//! - It must also go the same way on an instance that has already made it, once the primitives are
//!   set back. Anything else that the first time has left behind is hidden state.
//!
//! They also keep what each process did. A search takes an edge from here if it can, so the code
//! of a small model is only ever run in whole runs.

mod checks;
mod notebook;
mod schedule;

pub(super) use notebook::{Answer, Trials, contradiction};

use super::routes::Rules;
use crate::machine::{Chooser, Invariants, Machine, drive};
use crate::model::Model;
use crate::results::Move;
use crate::runtime::{Cell, Id, Instance, Next, ORDINARY_CODE, Op, copies, hidden_state};
use notebook::Recorder;
use riffle_base::limits::Budget;
use riffle_base::watchdog::{Heartbeat, on_another_thread};
use riffle_base::{Error, ErrorKind, Result};
use schedule::RandomSchedule;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// A model that loops is left after this many moves.
const MOST_MOVES_IN_A_RUN: usize = 500;
/// The work for all runs: a unit for each move, and more for large values. It is counted, not
/// timed, so that the result is the same on every machine.
const MOST_WORK: usize = 30_000;
/// However much work they take, there are this many runs.
const FEWEST_RUNS: usize = 4;
/// Processes share one real thread, so they all have its id. A second thread shows where that is kept.
const RUNS_ON_ANOTHER_THREAD: u64 = 2;
/// The runs end early when so many in a row have reached no new state.
const MOST_IDLE_RUNS: usize = 48;

/// For an engine that learns nothing from the trials. It too clones values, and sees only primitives.
pub(crate) fn refuse_hidden_state(
    model: &Model,
    heartbeat: &Heartbeat,
    budget: &Budget,
) -> Result<()> {
    if model.trial_runs == 0 {
        return Ok(());
    }
    let rules = Rules { merges_sections: false, merges_choices: false, spurious_wake_ups: false };
    run(model, &model.guarded_instance(), rules, heartbeat, budget).map(drop)
}

/// Makes the trials of `model`, and refuses it if they show state that a search cannot see.
pub(super) fn run(
    model: &Model,
    first: &Instance,
    rules: Rules,
    heartbeat: &Heartbeat,
    budget: &Budget,
) -> Result<Trials> {
    let mut trials = Trials::default();
    let mut idle_runs = 0;
    for number in 0..model.trial_runs {
        let is_enough = trials.work > MOST_WORK || idle_runs == MOST_IDLE_RUNS;
        if is_enough && number >= FEWEST_RUNS {
            break;
        }
        let states_before = trials.states_seen();
        let trial = Trial { model, first, rules, heartbeat, budget, seed: number as u64 };
        match trial.run(&mut trials) {
            // The search meets the same limit at once, and says what it covered.
            Err(_) if budget.check().is_err() => break,
            result => result?,
        }
        idle_runs = if trials.states_seen() == states_before { idle_runs + 1 } else { 0 };
    }
    Ok(trials)
}

struct Trial<'a> {
    model: &'a Model,
    /// The search's instance, which has not run.
    first: &'a Instance,
    rules: Rules,
    heartbeat: &'a Heartbeat,
    budget: &'a Budget,
    seed: u64,
}

/// What a move came to, as far as that can be known without copying a value.
#[derive(PartialEq)]
struct Outcome {
    process: Id,
    next: Next,
    written: Option<u64>,
    local: Option<u64>,
}

impl Trial<'_> {
    fn run(&self, trials: &mut Trials) -> Result<()> {
        let _careful = copies::discard_carefully();
        let instance = self.model.guarded_instance();
        let mut machine = self.machine(instance.clone())?;
        let recorder = Recorder::new(trials, &machine);
        let outcomes = self.drive(&mut machine, Some(recorder), MOST_MOVES_IN_A_RUN)?;
        refuse_without_operations(&machine, &outcomes)?;
        // The search takes these steps from the trial, so it would never notice this by itself.
        for (own, searched) in instance.processes.iter().zip(&self.first.processes) {
            searched.skips_a_state.fetch_or(own.skips_a_state.load(Relaxed), Relaxed);
        }
        let is_finished = machine.is_finished();
        let judged = self.heartbeat.during("a check", || checks::judge_all(&machine));
        self.heartbeat.during("a destructor", || drop(machine));

        let without_copies = || self.repeat_without_copies(&outcomes, &judged);
        if self.seed < RUNS_ON_ANOTHER_THREAD {
            on_another_thread(self.heartbeat.stack_bytes, without_copies)??;
        } else {
            without_copies()?;
        }

        // A whole run that starts afresh writes its memory before it reads it, as the first did.
        // So unsafe code bears this far better than a step that is run alone.
        if is_finished && self.seed < FEWEST_RUNS as u64 {
            for (cell, fresh) in instance.cells().zip(self.model.instance().cells()) {
                cell.take_over(fresh);
            }
            // A value may hold a primitive of the instance that it came from, and so be refused.
            if let Ok(again) = self.repeat(Machine::unstarted(instance.clone())?, &outcomes) {
                self.compare(&outcomes, &again)?;
            }
        }
        self.heartbeat.during("a destructor", || drop(instance));
        Ok(())
    }

    /// `judged` is what the checks gave at the end of the first run.
    fn repeat_without_copies(&self, outcomes: &[Outcome], judged: &[Option<bool>]) -> Result<()> {
        let _careful = copies::discard_carefully();
        let mut machine = self.machine(self.model.instance_without_copies())?;
        let again = self.drive(&mut machine, None, outcomes.len());
        let judged_again = self.heartbeat.during("a check", || checks::judge_all(&machine));
        self.heartbeat.during("a destructor", || drop(machine));
        self.compare(outcomes, &again?)?;
        checks::compare_judgements(self.first, judged, &judged_again)
    }

    fn repeat(&self, mut machine: Machine, outcomes: &[Outcome]) -> Result<Vec<Outcome>> {
        let again = self.drive(&mut machine, None, outcomes.len());
        self.heartbeat.during("a destructor", || drop(machine));
        again
    }

    fn compare(&self, outcomes: &[Outcome], again: &[Outcome]) -> Result<()> {
        let Some((outcome, _)) = outcomes.iter().zip(again).find(|(one, other)| one != other)
        else {
            return Ok(());
        };
        let name = &self.first.processes[outcome.process].name;
        Err(hidden_state(&format!("{name} did two things in two runs of one schedule")))
    }

    fn machine(&self, instance: Arc<Instance>) -> Result<Machine> {
        if !instance.starts_like(self.first) {
            return Err(hidden_state("the set-up made two different systems"));
        }
        Machine::unstarted(instance)
    }

    fn drive(
        &self,
        machine: &mut Machine,
        recorder: Option<Recorder<'_>>,
        most_moves: usize,
    ) -> Result<Vec<Outcome>> {
        let mut observer = Observer {
            trial: self,
            schedule: RandomSchedule::new(self.seed, self.rules),
            recorder,
            most_moves,
            written: None,
            steps_before: 0,
            outcomes: Vec::new(),
        };
        // A search goes on past a broken invariant, so a trial does too.
        self.heartbeat
            .during("a process", || drive(machine, &mut Invariants::none(), &mut observer))?;
        Ok(observer.outcomes)
    }
}

/// Several processes with no primitive between them were surely written with std's.
fn refuse_without_operations(machine: &Machine, outcomes: &[Outcome]) -> Result<()> {
    let instance = &machine.instance;
    // A sleep or a choice gives a schedule only if there are checks to see it, or nothing is shared.
    let has_own_checks = !instance.conditions.is_empty() || instance.outcome.is_some();
    let shows_nothing = |outcome: &Outcome| match outcome.next {
        Next::Done | Next::Op(Op::Join(_), _) => true,
        Next::Op(..) => !has_own_checks && instance.constants[0].size() > 0,
        Next::Failed(_) => false,
    };
    if machine.processes.len() > 1
        && instance.objects.is_empty()
        && machine.is_finished()
        && outcomes.iter().all(shows_nothing)
    {
        let message = format!(
            "the model cannot be checked, because its processes make no sync operation, so there \
             is no schedule to explore. Import the primitives from riffle::sync. {ORDINARY_CODE}"
        );
        return Err(Error::new(ErrorKind::Misuse, message));
    }
    Ok(())
}

/// Makes the moves of a random schedule, and notes what each came to.
struct Observer<'a> {
    trial: &'a Trial<'a>,
    schedule: RandomSchedule,
    recorder: Option<Recorder<'a>>,
    most_moves: usize,
    /// The primitive that the move being made may change.
    written: Option<Id>,
    steps_before: u64,
    outcomes: Vec<Outcome>,
}

impl Chooser for Observer<'_> {
    fn choose(&mut self, machine: &Machine) -> Result<Option<Move>> {
        self.trial.budget.check()?;
        let is_spent = self.recorder.as_ref().is_some_and(|it| it.work_in_run() > MOST_WORK);
        if self.outcomes.len() == self.most_moves || is_spent {
            return Ok(None);
        }
        let Some(step) = self.schedule.next_move(machine) else { return Ok(None) };
        let process = step.process as Id;
        // That failure is not of the code's own making, so there is nothing to note.
        if machine.mixes_mutexes(process) {
            return Ok(None);
        }
        self.trial.heartbeat.now_running(machine.name(process));
        self.written = machine.pending(process).and_then(|op| op.written());
        self.steps_before = machine.processes[process].runner.steps();
        if let Some(recorder) = &mut self.recorder {
            recorder.before(machine, process);
        }
        Ok(Some(step))
    }

    fn moved(&mut self, machine: &Machine, step: Move, answer: u64) -> Result<()> {
        let instance = &machine.instance;
        let process = step.process as Id;
        instance.check_tracked(process)?;
        if machine.failed.is_none() && instance.cells().any(Cell::was_changed_by_readers) {
            let explanation = format!(
                "there is hidden state: a reader of a RwLock changes its value. Look for a std lock \
                 or atomic inside that, and take the lock with `write`. {ORDINARY_CODE}"
            );
            return Err(instance.misuse(process, &explanation));
        }
        let state = &machine.processes[process];
        let ended_step = state.runner.steps() > self.steps_before;
        let written = self.written.and_then(|object| instance.objects[object].cell());
        self.outcomes.push(Outcome {
            process,
            next: state.next.clone(),
            written: written.map(|cell| cell.fingerprint()),
            local: ended_step.then(|| instance.processes[process].local.fingerprint()),
        });
        if let Some(recorder) = &mut self.recorder {
            recorder.after(machine, process, answer, ended_step)?;
            recorder.audit_checks(self.trial.model, machine)?;
        }
        Ok(())
    }
}
