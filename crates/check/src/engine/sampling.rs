//! Seeded random runs, for a program that is too large to exhaust.
//!
//! Each run picks threads at random, lets reads be stale and puts stores out of order, always
//! within RC11. A run depends only on the seed and its own number.

use super::event::Kind;
use super::execution::Execution;
use super::graph::Graph;
use super::halt::{Coverage, Lessons, Step};
use super::settings::{Sampling, Settings};
use super::standstill::Standstill;
use super::steps::Status;
use super::workers::{Maker, Searched, Stop};
use crate::native::{Op, Program, ThreadId};
use riffle_base::Random;
use riffle_base::limits::{Budget, usable_jobs};
use riffle_base::random::{Stream, nth_seed};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Some bugs need many switches of thread, and some need one thread to get far ahead. So each run
/// switches at one step in 1, 2, 4 and so on, up to 2 to this power.
const LONGEST_STRIDE_LOG: u32 = 6;
/// One access in this many tries an older position than the last.
const STALE_ONE_IN: u32 = 3;
const DEVIATES_ONE_IN: u32 = 8;

pub(super) fn sample(
    maker: Maker,
    settings: &Settings,
    sampling: Sampling,
    budget: &Budget,
) -> Searched {
    let next = AtomicU64::new(0);
    let first_stopped = AtomicU64::new(sampling.runs);
    let work = |program: Box<dyn Program>| {
        let mut execution = Execution::new(program, settings);
        execution.budget = Some(budget);
        loop {
            let index = next.fetch_add(1, Relaxed);
            if index >= first_stopped.load(Relaxed) {
                return Part { coverage: execution.coverage, stop: None };
            }
            let result = budget.check().map_err(Stop::Error);
            let seed = nth_seed(sampling.seed, index);
            if let Err(stop) = result.and_then(|()| execution.run_from_seed(seed)) {
                first_stopped.fetch_min(index, Relaxed);
                return Part { coverage: execution.coverage, stop: Some((index, stop)) };
            }
        }
    };
    let parts = std::thread::scope(|scope| {
        let mut helpers = Vec::new();
        if let Maker::Shared(make) = maker {
            let start = |_| std::thread::Builder::new().spawn_scoped(scope, || work(make())).ok();
            helpers.extend((1..usable_jobs(settings.jobs)).filter_map(start));
        }
        let mut parts = vec![work(maker.make())];
        for helper in helpers {
            parts.push(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        parts
    });
    let has_helpers = parts.len() > 1;
    let mut coverage = Coverage::default();
    parts.iter().for_each(|part| coverage.add(&part.coverage));
    let first = parts.into_iter().filter_map(|part| part.stop).min_by_key(|(index, _)| *index);
    match first {
        // As in a search, what one worker finds alone is what counts.
        Some((_, stop)) if has_helpers && budget.check().is_ok() => {
            let alone = sample(Maker::Local(&|| maker.make()), settings, sampling, budget);
            if budget.check().is_ok() { alone } else { Searched { coverage, stop: Some(stop) } }
        }
        first => Searched { coverage, stop: first.map(|(_, stop)| stop) },
    }
}

struct Part {
    coverage: Coverage,
    /// With the number of the run.
    stop: Option<(u64, Stop)>,
}

impl Execution<'_> {
    fn run_from_seed(&mut self, seed: u64) -> Result<(), Stop> {
        self.lessons = Lessons::default();
        self.probed_loops.clear();
        loop {
            self.graph = Graph::default();
            let result = self.run_at_random(&mut Random::for_stream(seed, Stream::Schedule));
            match self.conclude(result) {
                Err(Stop::Learned(lesson)) => self.lessons.add(lesson),
                result => return result,
            }
        }
    }

    fn run_at_random(&mut self, random: &mut Random) -> Step {
        self.replay()?;
        let stride = 1 << random.below(LONGEST_STRIDE_LOG + 1);
        let mut current = 0;
        loop {
            let must_stay = !self.threads[current].ahead.is_empty();
            if !must_stay && (self.status(current) != Status::Ready || random.below(stride) == 0) {
                self.wake_spinners()?;
                let ready: Vec<ThreadId> = self
                    .graph
                    .thread_ids()
                    .filter(|&it| self.status(it) == Status::Ready)
                    .collect();
                if ready.is_empty() {
                    self.block_waiters()?;
                    match self.judge_standstill()? {
                        Standstill::Over => return Ok(()),
                        Standstill::Stale => self.retry_all_but(None)?,
                        Standstill::Broken => {}
                    }
                    continue;
                }
                current = ready[random.below(ready.len() as u32) as usize];
            }
            if !self.stop_if_spinning(current, self.graph.len())? {
                self.step_at_random(current, random)?;
            }
        }
    }

    fn step_at_random(&mut self, thread: ThreadId, random: &mut Random) -> Step {
        let picks = self.picks(thread);
        let mut any = || picks.start + random.below(picks.len() as u32) as usize;
        let live = &self.threads[thread];
        let wish = match live.request.op {
            _ if !live.ahead.is_empty() => picks.start,
            Op::Choose(_) => any(),
            Op::Deviate(_) => usize::from(random.below(DEVIATES_ONE_IN) == 0),
            _ => {
                let older = any();
                if random.below(STALE_ONE_IN) == 0 { older } else { picks.end - 1 }
            }
        };
        self.step(thread, wish..picks.end)
    }

    /// Runs one thread after another, on the latest values, up to a standstill.
    pub fn run_in_one_order(&mut self) -> Step {
        let first_ready =
            |this: &Self| this.graph.thread_ids().find(|&it| this.status(it) == Status::Ready);
        while let Some(thread) = first_ready(self) {
            if self.stop_if_spinning(thread, self.graph.len())? {
                continue;
            }
            let picks = self.picks(thread);
            let live = &self.threads[thread];
            let is_access = matches!(live.request.op, Op::Read(..) | Op::Store { .. });
            let wish = if is_access && live.ahead.is_empty() { picks.end - 1 } else { picks.start };
            self.step(thread, wish..picks.end)?;
        }
        self.block_waiters()
    }

    /// Takes the first of `picks` with which the thread goes on.
    fn step(&mut self, thread: ThreadId, picks: Range<usize>) -> Step {
        let stamp = self.graph.len();
        // The last position is always allowed, and the thread does not block there.
        for pick in picks {
            if self.try_push(thread, pick) && !self.graph.events[stamp].is_blocked() {
                break;
            }
            self.graph.truncate(stamp);
        }
        self.perform_from(stamp)
    }

    /// Lets each spinning thread go on, if another has written what it reads.
    fn wake_spinners(&mut self) -> Step {
        for thread in 0..self.graph.threads.len() {
            let is_outdated = |&stamp: &usize| {
                let is_by_another = |&write: &usize| self.graph.events[write].thread != thread;
                self.graph.events[stamp].source().is_some()
                    && self.graph.newer_writes(stamp).iter().any(is_by_another)
            };
            if self.last_round(thread).iter().any(is_outdated) {
                self.release(thread, Kind::Retry)?;
            }
        }
        Ok(())
    }

    /// Adds the reads on which threads wait, which a standstill is judged by.
    fn block_waiters(&mut self) -> Step {
        for thread in 0..self.graph.threads.len() {
            if matches!(self.status(thread), Status::WouldBlock(_)) {
                let last = self.picks(thread).end - 1;
                let stamp = self.push_request(thread, last);
                self.perform_new(stamp)?;
            }
        }
        Ok(())
    }
}
