//! Seeded random runs, which obey none of a search's cuts.
//!
//! A scheduler picks the threads. Reads may be stale and stores out of order, always within RC11. A
//! run depends only on the seed and its own number.

mod even;
mod impatient;
mod pct;
mod pos;
mod surw;
mod walk;

use super::bounds::{PerBudget, budget_of};
use super::execution::{CLOCK_LAGS, Execution, Status};
use super::fair::Pause;
use super::graph::{Kind, NOWHERE};
use super::halt::Step;
use super::work::End;
use crate::program::{Deviation, ThreadId};
use riffle_base::Random;
use riffle_base::random::{Stream, nth_seed};
use surw::Profile;

/// After so many operations a run is finished fairly, since a scheduler may starve a thread for ever.
const SCHEDULED_OPERATIONS: u64 = 50_000;
/// Each run takes one of these as its chance, in 64, of a stale access.
const STALE_CHANCES: [u32; 4] = [0, 0, 8, 40];
/// Likewise for each kind of deviation.
const DEVIATION_CHANCES: [u32; 4] = [0, 4, 20, 58];
/// These are long, and all much alike.
const IMPATIENT_RUNS: [u64; 2] = [13, 21];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    /// The threads take turns.
    Fair,
    Walk,
    /// POS, PCT, SURW and even time, in turn.
    Mixed,
}

#[derive(Clone, Copy)]
pub struct Sampling {
    pub strategy: Strategy,
    /// The number of the first run.
    pub first: u64,
    pub runs: u64,
    pub deviations: PerBudget<u32>,
    /// A search has seen every loop end.
    pub has_passed: bool,
}

trait Scheduler {
    /// Which of the `ready` threads moves next. It may also be one whose timer is to fire.
    fn pick(&mut self, execution: &Execution, ready: &[ThreadId], random: &mut Random) -> ThreadId;
}

/// In 64.
#[derive(Clone, Copy, Default)]
struct Chances {
    stale: u32,
    deviations: PerBudget<u32>,
}

pub struct Sampler<'a> {
    pub execution: Execution<'a>,
    sampling: Sampling,
    /// Of run 0.
    profile: Option<Profile>,
    ready: Vec<ThreadId>,
}

impl<'a> Sampler<'a> {
    pub fn new(execution: Execution<'a>, sampling: Sampling) -> Self {
        Self { execution, sampling, profile: None, ready: Vec::new() }
    }

    pub fn run(&mut self, index: u64) -> Result<(), End> {
        let is_mixed = self.sampling.strategy == Strategy::Mixed;
        if is_mixed && index > 0 && self.profile.is_none() {
            let coverage = self.execution.coverage;
            self.run(0)?;
            self.execution.coverage = coverage;
        }
        let seed = nth_seed(self.execution.settings.seed, index);
        self.execution.stream = seed;
        let result = self.make_run(index, &mut Random::for_stream(seed, Stream::Schedule));
        if is_mixed && index == 0 {
            self.profile = Some(Profile::of(&self.execution.graph));
        }
        self.execution.coverage.executions += u64::from(result.is_ok());
        self.execution.conclude(result)
    }

    fn make_run(&mut self, index: u64, random: &mut Random) -> Step {
        self.execution.restart()?;
        let limit = self.execution.settings.max_operations();
        match self.sampling.strategy {
            Strategy::Fair => {}
            Strategy::Walk => self.execution.walk(limit.min(SCHEDULED_OPERATIONS), random)?,
            Strategy::Mixed => self.mix(index, limit, random)?,
        }
        match self.execution.run_fairly(|_| false)? {
            // In other runs, a scheduler may have starved the thread that it waits for.
            Pause::Endless
                if self.execution.settings.allows_endless_runs && index.is_multiple_of(8) =>
            {
                self.execution.note_starvation();
                self.execution.judge_endless_run(false)
            }
            Pause::Endless => self.execution.judge_endless_run(self.sampling.has_passed),
            Pause::Over | Pause::AsAsked => Ok(()),
        }
    }

    fn mix(&mut self, index: u64, limit: u64, random: &mut Random) -> Step {
        let Self { execution, profile, ready, .. } = self;
        let mut draw = |chances: [u32; 4]| chances[random.below(4) as usize];
        let chances = Chances {
            stale: draw(STALE_CHANCES),
            deviations: [(); 3].map(|()| draw(DEVIATION_CHANCES)),
        };
        let usual = limit.min(SCHEDULED_OPERATIONS);
        let Some(profile) = profile.as_ref().filter(|_| index > 0) else {
            return execution.schedule(
                &mut even::Even::new(random),
                Chances::default(),
                usual,
                ready,
                random,
            );
        };
        match index % 8 {
            _ if IMPATIENT_RUNS.contains(&index) => {
                let mut chances = Chances::default();
                chances.deviations[budget_of(Deviation::TimeOut)] = 64;
                execution.schedule(
                    &mut impatient::Impatient::default(),
                    chances,
                    usual / 2,
                    ready,
                    random,
                )
            }
            0 => execution.schedule(
                &mut even::Even::new(random),
                Chances::default(),
                usual,
                ready,
                random,
            ),
            // From here the threads take turns, and may keep each other going for ever.
            4 => {
                let prefix = random.below(profile.operations.min(1 << (1 + index / 8 % 10)) + 1);
                execution.schedule(
                    &mut pos::Pos::default(),
                    chances,
                    usual.min(prefix.into()),
                    ready,
                    random,
                )
            }
            1 | 5 => execution.schedule(&mut pos::Pos::default(), chances, usual, ready, random),
            2 | 6 => {
                let longest_loop = execution.lessons.loops.iter().filter_map(|it| it.length).max();
                let longest_loop = longest_loop.filter(|_| index % 8 == 2 && index < 64);
                let mut pct = pct::Pct::new(profile.operations, longest_loop, random);
                execution.schedule(
                    &mut pct,
                    chances,
                    usual + longest_loop.unwrap_or(0),
                    ready,
                    random,
                )
            }
            _ => execution.schedule(
                &mut surw::Surw::new(profile, random),
                chances,
                usual,
                ready,
                random,
            ),
        }
    }
}

impl Execution<'_> {
    /// Returns when no thread can run and no timer is set, or after so many `operations`.
    fn schedule(
        &mut self,
        scheduler: &mut dyn Scheduler,
        chances: Chances,
        mut operations: u64,
        ready: &mut Vec<ThreadId>,
        random: &mut Random,
    ) -> Step {
        while self.operations < operations {
            if self.has_exited() {
                operations = operations.min(self.operations + super::fair::OPERATIONS_AFTER_EXIT);
            }
            ready.clear();
            for thread in 0..self.threads.len() {
                if self.can_run(thread) {
                    ready.push(thread);
                }
            }
            if ready.is_empty() {
                let Some(timer) = self.next_timer().filter(|_| !self.has_exited()) else { break };
                self.expire(timer)?;
                continue;
            }
            let thread = scheduler.pick(self, ready, random);
            if !ready.contains(&thread) {
                self.expire(thread)?;
            } else if self.status(thread) == Status::Spinning {
                self.release(thread, Kind::Retry)?;
            } else {
                self.step_by_chance(thread, chances, random)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn step_by_chance(&mut self, thread: ThreadId, chances: Chances, random: &mut Random) -> Step {
        let event = self.next_event(thread);
        let mut happens = |chance| chance > 0 && random.below(64) < chance;
        let wish = match event.kind {
            Kind::Choice(None) => random.below(self.options(thread)) as usize,
            Kind::Choice(Some(deviation)) if happens(chances.deviations[budget_of(deviation)]) => {
                match deviation == Deviation::Clock && random.below(2) == 0 {
                    true => {
                        CLOCK_LAGS.start as usize + random.below(CLOCK_LAGS.count() as u32) as usize
                    }
                    false => 1 + random.below(self.options(thread) - 1) as usize,
                }
            }
            _ if event.location != NOWHERE && happens(chances.stale) => {
                let picks = self.picks(&event);
                // The oldest value is the likeliest to matter, so it gets half of the draws.
                picks.start
                    + (random.below(2 * picks.len() as u32) as usize).saturating_sub(picks.len())
            }
            _ => self.usual_pick(&event),
        };
        let stamp = self.add(event, wish);
        self.perform_inline_from(stamp)
    }
}

/// The priority of each thread, which is drawn when it is first asked for.
#[derive(Default)]
struct Priorities(Vec<i64>);

impl Priorities {
    fn highest(
        &mut self,
        threads: impl Iterator<Item = ThreadId>,
        random: &mut Random,
    ) -> Option<ThreadId> {
        threads.max_by_key(|&thread| {
            while self.0.len() <= thread {
                self.0.push(random.below(u32::MAX).into());
            }
            self.0[thread]
        })
    }

    fn redraw(&mut self, thread: ThreadId, random: &mut Random) {
        if let Some(priority) = self.0.get_mut(thread) {
            *priority = random.below(u32::MAX).into();
        }
    }

    fn demote(&mut self, thread: ThreadId) {
        self.0[thread] = self.0.iter().min().map_or(0, |lowest| lowest - 1);
    }
}
