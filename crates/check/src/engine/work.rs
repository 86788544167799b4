//! Carries out one stage of a check, on as many cores as it is worth.
//!
//! A search that proves large is cut into pieces, in the same way on every machine. Workers claim
//! those one by one, and a shard takes every `N`th. So the counts depend on neither.

use super::bounds::{Bounds, Coverage, PerBudget};
use super::crew::{Crew, Progress};
use super::execution::Execution;
use super::explore::Explorer;
use super::graph::Piece;
use super::halt::{Halt, Lesson, Lessons, Step};
use super::random::{Sampler, Sampling};
use super::script::Found;
use super::settings::Settings;
use crate::program::Program;
use riffle_base::limits::{Budget, usable_jobs};
use riffle_base::{Error, ErrorKind};
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

/// Work that is over within this many runs or operations is not worth a second core.
const RUNS_ALONE: u64 = 200;
const OPERATIONS_ALONE: u64 = 500_000;
/// Pieces differ much in size, so there must be many for each worker and shard.
const PIECES: usize = 1_024;
/// Of all the graphs that pieces hold on to.
const MOST_EVENTS_IN_PIECES: usize = 400_000;
const OPERATIONS_BETWEEN_LOOKS_AT_THE_TIME: u64 = 1_000;

#[derive(Clone, Copy)]
pub enum Stage {
    Search(Bounds),
    Random(Sampling),
}

/// What a stage may spend.
#[derive(Clone, Copy, Default)]
pub struct Allowance {
    pub runs: Option<u64>,
    /// A stage with this limit has one worker, so that it always gets equally far.
    pub operations: Option<u64>,
    pub until: Option<Instant>,
}

pub enum End {
    Done,
    /// The allowance has run out.
    Spent,
    Error(Error),
    Learned(Lesson),
    Found(Found),
}

impl End {
    /// Of what several workers report, the highest counts.
    fn rank(&self) -> u8 {
        match self {
            End::Done => 0,
            End::Spent => 1,
            End::Error(error) if error.kind() == ErrorKind::Stopped => 2,
            End::Error(_) => 3,
            End::Learned(_) => 4,
            End::Found(_) => 5,
        }
    }
}

pub struct Report {
    pub coverage: Coverage,
    pub end: End,
}

impl Report {
    fn add(&mut self, other: Report) {
        self.coverage.add(&other.coverage);
        self.coverage.is_shared = true;
        if other.end.rank() > self.end.rank() {
            self.end = other.end;
        }
    }
}

impl Execution<'_> {
    /// Ends a run, and keeps what is needed of one that halted.
    pub fn conclude<T>(&mut self, result: Step<T>) -> Result<(), End> {
        let result = self
            .wanted
            .map_or(result.map(drop), |it| Err(Box::new(Halt::Learned(Lesson::Detail(it)))));
        let result = result.map_err(|halt| match *halt {
            Halt::Violation(violation) => End::Found(self.write_down(&violation)),
            Halt::Learned(lesson) => End::Learned(lesson),
            Halt::Error(error) => End::Error(error),
            Halt::Spent => End::Spent,
        });
        self.end();
        result
    }
}

#[derive(Clone, Copy)]
pub struct Work<'a> {
    pub settings: &'a Settings,
    pub budget: &'a Budget,
    pub lessons: &'a Lessons,
    pub allowance: Allowance,
}

/// Holds one worker to the allowance.
struct Meter<'a> {
    work: Work<'a>,
    progress: &'a Progress,
    /// The runs that were made before `progress` began.
    earlier_runs: u64,
    next_look: u64,
}

impl Meter<'_> {
    /// Fails unless another run may begin, after `coverage`.
    fn admit(&mut self, coverage: &Coverage) -> Result<(), End> {
        let Allowance { runs, operations, until } = self.work.allowance;
        let is_spent = runs.is_some_and(|most| {
            self.earlier_runs + self.progress.runs.fetch_add(1, Relaxed) >= most
        }) || operations.is_some_and(|most| coverage.operations >= most)
            || self.progress.is_stopped.load(Relaxed);
        if is_spent {
            return Err(End::Spent);
        }
        // A run can be slow with few operations, so each counts for some.
        let effort = coverage.operations + coverage.runs * OPERATIONS_BETWEEN_LOOKS_AT_THE_TIME / 8;
        if effort >= self.next_look {
            self.next_look = effort + OPERATIONS_BETWEEN_LOOKS_AT_THE_TIME;
            self.work.budget.check().map_err(End::Error)?;
            if until.is_some_and(|it| Instant::now() >= it) {
                return Err(End::Spent);
            }
        }
        Ok(())
    }

    fn run(&mut self, explorer: &mut Explorer) -> Result<(), End> {
        self.admit(&explorer.execution.coverage)?;
        let result = explorer.run();
        explorer.execution.conclude(result)
    }

    fn report(&self, coverage: Coverage, result: Result<(), End>) -> Report {
        if result.is_err() {
            self.progress.is_stopped.store(true, Relaxed);
        }
        Report { coverage, end: result.err().unwrap_or(End::Done) }
    }
}

impl<'a> Work<'a> {
    pub fn carry_out(self, crew: &dyn Crew, stage: Stage) -> Report {
        match stage {
            Stage::Search(bounds) => self.search(crew, bounds),
            Stage::Random(sampling) => self.sample(crew, sampling),
        }
    }

    fn workers(self) -> usize {
        if self.allowance.operations.is_some() { 1 } else { self.settings.jobs }
    }

    fn meter(self, progress: &'a Progress, earlier_runs: u64) -> Meter<'a> {
        Meter { work: self, progress, earlier_runs, next_look: 0 }
    }

    fn explorer(self, program: Box<dyn Program + 'a>, bounds: Bounds) -> Explorer<'a> {
        Explorer::new(self.execution(program, bounds.deviations), bounds)
    }

    fn execution(
        self,
        program: Box<dyn Program + 'a>,
        deviations: PerBudget<u32>,
    ) -> Execution<'a> {
        let mut execution =
            Execution::new(program, self.settings, self.budget, self.lessons, deviations);
        execution.until = self.allowance.until;
        execution
    }

    fn search(self, crew: &dyn Crew, bounds: Bounds) -> Report {
        let shard = self.settings.shard.filter(|_| self.allowance.operations.is_none());
        let (mut report, mut pieces) =
            self.begin_search(crew, bounds, shard.is_some() || self.workers() > 1);
        let earlier_runs = report.coverage.runs;
        if let Some(shard) = shard {
            let mut index = 0..;
            pieces.retain(|_| index.next().is_some_and(|it| shard.has_piece(it)));
            if !shard.has_piece(0) && matches!(report.end, End::Done) {
                report.coverage.executions = 0;
            }
        }
        if !matches!(report.end, End::Done) || pieces.is_empty() {
            return report;
        }
        let job = |program: Box<dyn Program + '_>, progress: &Progress| {
            let (mut explorer, mut meter) =
                (self.explorer(program, bounds), self.meter(progress, earlier_runs));
            let mut claimed =
                std::iter::from_fn(|| pieces.get(progress.next.fetch_add(1, Relaxed) as usize));
            let result = claimed.try_for_each(|piece| {
                explorer.adopt(piece);
                while explorer.backtrack() {
                    meter.run(&mut explorer)?;
                }
                Ok(())
            });
            meter.report(explorer.coverage(), result)
        };
        crew.share(usable_jobs(self.workers()), &job).into_iter().for_each(|part| report.add(part));
        report
    }

    /// Searches alone. If that proves long and `may_split`, it gives the rest as pieces.
    fn begin_search(
        self,
        crew: &dyn Crew,
        bounds: Bounds,
        may_split: bool,
    ) -> (Report, Vec<Piece>) {
        let progress = Progress::default();
        let (mut explorer, mut meter) =
            (self.explorer(crew.program(), bounds), self.meter(&progress, 0));
        let mut pieces = Vec::new();
        let result = loop {
            if let Err(end) = meter.run(&mut explorer) {
                break Err(end);
            }
            if may_split && is_worth_sharing(&explorer.execution.coverage) {
                break split(&mut explorer, &mut meter).map(|all| pieces = all);
            }
            if !explorer.backtrack() {
                break Ok(());
            }
        };
        (meter.report(explorer.coverage(), result), pieces)
    }

    fn sample(self, crew: &dyn Crew, sampling: Sampling) -> Report {
        let job = |program: Box<dyn Program + '_>,
                   progress: &Progress,
                   done: u64,
                   is_over: &dyn Fn(&Coverage) -> bool| {
            let execution = self.execution(program, sampling.deviations);
            let (mut sampler, mut meter) =
                (Sampler::new(execution, sampling), self.meter(progress, done));
            let mut result = Ok(());
            while result.is_ok() && !is_over(&sampler.execution.coverage) {
                let index = done + progress.next.fetch_add(1, Relaxed);
                if index >= sampling.runs {
                    break;
                }
                result = meter
                    .admit(&sampler.execution.coverage)
                    .and_then(|()| sampler.run(sampling.first + index));
            }
            meter.report(sampler.execution.coverage, result)
        };
        let progress = Progress::default();
        let mut report =
            job(crew.program(), &progress, 0, &|it| self.workers() > 1 && is_worth_sharing(it));
        let done = progress.next.into_inner();
        if matches!(report.end, End::Done) && done < sampling.runs {
            let parts = crew.share(usable_jobs(self.workers()), &|program, progress| {
                job(program, progress, done, &|_| false)
            });
            parts.into_iter().for_each(|part| report.add(part));
        }
        report
    }
}

fn is_worth_sharing(coverage: &Coverage) -> bool {
    coverage.runs >= RUNS_ALONE || coverage.operations >= OPERATIONS_ALONE
}

/// Takes all that is left of a search, and splits the likely largest piece until there are enough.
fn split(explorer: &mut Explorer, meter: &mut Meter) -> Result<Vec<Piece>, End> {
    let mut pieces = BTreeMap::new();
    let (mut made, mut events) = (0, 0);
    loop {
        let new = explorer.split();
        events += new.iter().map(Piece::events).sum::<usize>();
        for piece in new {
            pieces.insert((piece.depth(), made), piece);
            made += 1;
        }
        if pieces.len() >= PIECES || events > MOST_EVENTS_IN_PIECES || made > 4 * PIECES {
            break;
        }
        let Some((_, largest)) = pieces.pop_first() else { break };
        explorer.adopt(&largest);
        if explorer.backtrack() {
            meter.run(explorer)?;
        }
    }
    Ok(pieces.into_values().collect())
}
