//! Makes the runs of a search: it picks the thread that moves next, and decides what follows when
//! none can.

use super::bounds::{Bounds, Coverage, budget_of};
use super::execution::{Execution, Status};
use super::fair::Pause;
use super::graph::{NOWHERE, Piece, Search, SearchBounds, Stamp};
use super::halt::{Halt, Lesson, Step};
use super::loops::{LONG_IF_DISTURBED, LongLoop};
use super::schedules::Schedules;
use super::settings::Settings;
use crate::program::{Deviation, EXACT_ORDER, ThreadId, Waiting};

/// With no more than these, a search of schedules is the shorter on most of tokio's tests.
const FEW_PREEMPTIONS: u32 = 2;
/// Each of these runs goes through the whole loop.
const OPERATIONS_AFTER_A_LOOP: u64 = 1_000_000;

/// How a run has ended that has not failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Complete,
    /// Another run has all that this one could still show within the bounds.
    Redundant,
}

pub struct Explorer<'a> {
    pub execution: Execution<'a>,
    search: Search,
    /// If there is one, it takes the place of `search`.
    schedules: Option<Schedules>,
    /// Room for the threads that it may pick from.
    ready: Vec<ThreadId>,
    rounds: u32,
    /// Any further loop is then left to run.
    is_after_a_loop: bool,
}

impl<'a> Explorer<'a> {
    pub fn new(mut execution: Execution<'a>, bounds: Bounds) -> Self {
        const WEAK: usize = budget_of(Deviation::WeakFailure);
        let Bounds { preemptions, reorderings, rounds, deviations } = bounds;
        // They are deferred together with the spurious failures.
        let has_fresh_failures = execution.settings.defers_deviations
            && (execution.settings.deviations[WEAK], deviations[WEAK]) == (None, 0);
        let bounds = SearchBounds { preemptions, reorderings, has_fresh_failures };
        let Settings { allows_unseen_order, jobs, .. } = *execution.settings;
        let has_few_preemptions = preemptions.is_some_and(|it| it <= FEW_PREEMPTIONS);
        let needs_order = execution.lessons.details.contains(&EXACT_ORDER);
        execution.keeps_order =
            needs_order || allows_unseen_order && jobs == 1 && has_few_preemptions;
        Self {
            search: Search::new(bounds),
            schedules: execution.keeps_order.then(|| Schedules::new(bounds, needs_order)),
            execution,
            ready: Vec::new(),
            rounds,
            is_after_a_loop: false,
        }
    }

    /// Moves on to the next graph to run. False if none is left.
    pub fn backtrack(&mut self) -> bool {
        match &mut self.schedules {
            Some(schedules) => schedules.backtrack(&mut self.execution.graph),
            None => self.search.backtrack(&mut self.execution.graph),
        }
    }

    /// Gives away all that is left to search.
    pub fn split(&mut self) -> Vec<Piece> {
        self.search.split(&self.execution.graph)
    }

    pub fn adopt(&mut self, piece: &Piece) {
        self.search.adopt(&mut self.execution.graph, piece);
    }

    pub fn coverage(&self) -> Coverage {
        let mut coverage = self.execution.coverage;
        let cuts = self.schedules.as_ref().map_or(self.search.cuts, |it| it.cuts);
        coverage.cuts.preemptions = cuts.preemptions;
        coverage.cuts.stale_failures = cuts.stale_failures;
        coverage.cuts.reorderings = cuts.reorderings;
        coverage
    }

    /// Replays the graph, and adds events until the run ends.
    pub fn run(&mut self) -> Step<Ending> {
        let may_reorder = self.execution.settings.allows_unseen_order && self.schedules.is_none();
        if let Err(halt) = self.execution.replay_with(may_reorder) {
            return self.end_replay(halt);
        }
        let reorderings =
            self.schedules.as_ref().map_or(self.search.reorderings(), Schedules::reorderings);
        if reorderings as usize >= LONG_IF_DISTURBED {
            for thread in 0..self.execution.threads.len() {
                self.look_for_long_loop(thread, true)?;
            }
        }
        self.add_events()
    }

    /// A run that has gone another way than its graph is finished, and not abandoned.
    #[cold]
    fn end_replay(&mut self, halt: Box<Halt>) -> Step<Ending> {
        if !matches!(*halt, Halt::Learned(Lesson::Detail(EXACT_ORDER))) {
            return Err(halt);
        }
        self.execution.wanted = Some(EXACT_ORDER);
        self.execution.keep_performed();
        self.finish_run().map(|()| Ending::Redundant)
    }

    #[inline]
    fn add_events(&mut self) -> Step<Ending> {
        let limit = self.execution.settings.max_operations();
        loop {
            while let Some(thread) = self.next_thread() {
                if self.execution.operations >= limit {
                    return self.stop_at_the_limit();
                }
                let stamp = self.execution.graph.len();
                let Some(thread) = self.add_event(thread) else {
                    return self.leave_run().map(|()| Ending::Redundant);
                };
                let execution = &mut self.execution;
                execution.perform_inline_from(stamp)?;
                if execution.is_due_for_a_look(thread) {
                    if self.is_after_a_loop {
                        return self.finish_run().map(|()| Ending::Redundant);
                    }
                    self.look_for_long_loop(thread, false)?;
                }
            }
            if let Some(ending) = self.break_standstill()? {
                let graph = &self.execution.graph;
                let is_new = ending == Ending::Complete
                    && self.schedules.as_mut().is_none_or(|it| it.ends_anew(graph));
                self.execution.coverage.executions += u64::from(is_new);
                return Ok(ending);
            }
            // Timers can keep a run going by themselves.
            if self.execution.operations >= limit
                && self.execution.next_timer().is_some()
                && self.next_thread().is_none()
            {
                return self.stop_at_the_limit();
            }
        }
    }

    /// Gives the event's thread, which need not be the `usual` one. `None` if the run is redundant.
    #[inline(always)]
    fn add_event(&mut self, usual: ThreadId) -> Option<ThreadId> {
        if self.schedules.is_some() {
            return self.add_scheduled_event(usual);
        }
        let execution = &mut self.execution;
        let (event, options) = (execution.next_event(usual), execution.searched_options(usual));
        self.search.add(&mut execution.graph, event, options);
        Some(usual)
    }

    #[inline(never)]
    fn add_scheduled_event(&mut self, usual: ThreadId) -> Option<ThreadId> {
        let mut ready = std::mem::take(&mut self.ready);
        ready.clear();
        ready.extend((0..self.execution.threads.len()).filter(|&it| self.is_ready(it)));
        self.ready = ready;
        self.schedules.as_mut()?.add(&mut self.execution, usual, &mut self.ready)
    }

    #[inline(always)]
    fn is_free(&self, thread: ThreadId) -> bool {
        !self.execution.threads[thread].is_redundant && !self.execution.is_held(thread, self.rounds)
    }

    #[inline(always)]
    fn is_ready(&self, thread: ThreadId) -> bool {
        self.execution.status(thread) == Status::Ready && self.is_free(thread)
    }

    /// The thread of the last event, or else the lowest. One that would wait comes after all others,
    /// which spares most of the runs in which it waits in vain.
    #[inline(always)]
    fn next_thread(&self) -> Option<ThreadId> {
        match self.execution.graph.events.last() {
            Some(latest) if self.is_ready(latest.thread) => Some(latest.thread),
            _ => self.other_thread(),
        }
    }

    fn other_thread(&self) -> Option<ThreadId> {
        let execution = &self.execution;
        let is_ready = |&thread: &ThreadId| self.is_ready(thread);
        let threads = 0..execution.threads.len();
        threads.clone().find(is_ready).or_else(|| {
            let waiters = threads.filter_map(|thread| match execution.status(thread) {
                Status::WouldBlock(waiting) if self.is_free(thread) => {
                    Some((waiting == Waiting::ForMutex, thread))
                }
                _ => None,
            });
            waiters.min().map(|(_, thread)| thread)
        })
    }

    /// `None` if the run goes on.
    fn break_standstill(&mut self) -> Step<Option<Ending>> {
        let (execution, rounds) = (&mut self.execution, self.rounds);
        let threads = 0..execution.threads.len();
        if execution.threads.iter().all(|live| live.is_gone) {
            return execution.judge_standstill().map(|()| Some(Ending::Complete));
        }
        if execution.threads.iter().any(|live| live.is_redundant) {
            return self.leave_run().map(|()| Some(Ending::Redundant));
        }
        let can_move =
            |thread| matches!(execution.status(thread), Status::Ready | Status::WouldBlock(_));
        let held: Vec<ThreadId> = threads.clone().filter(|&it| can_move(it)).collect();
        execution.coverage.cuts.rounds |= !held.is_empty();
        if threads.into_iter().any(|it| execution.waits_on_an_old_value(it))
            || self.schedules.is_none()
                && held.iter().any(|&it| has_missed_news(execution, it, &held))
        {
            return self.leave_run().map(|()| Some(Ending::Redundant));
        }
        let timer =
            execution.next_timer().filter(|&it| held.is_empty() || execution.has_near_deadline(it));
        match timer {
            _ if execution.has_exited() && !execution.settings.finishes_every_run => {}
            Some(timer) if held.is_empty() || !has_polled_in_vain(execution, timer, rounds) => {
                return execution.expire(timer).map(|()| None);
            }
            _ if held.is_empty() => {}
            // No run within the bounds gets further, so the loops go on until they end.
            _ => {
                let have_left = |execution: &Execution| {
                    !held.iter().any(|&it| execution.is_overrunning(it, rounds))
                };
                return match execution.run_fairly(have_left)? {
                    Pause::AsAsked => Ok(None),
                    Pause::Over => Ok(Some(Ending::Complete)),
                    Pause::Endless => {
                        execution.judge_endless_run(false).map(|()| Some(Ending::Complete))
                    }
                };
            }
        }
        execution.judge_standstill().map(|()| Some(Ending::Complete))
    }

    /// Ends a run that the search needs no more.
    fn leave_run(&mut self) -> Step {
        if self.execution.settings.finishes_every_run { self.finish_run() } else { Ok(()) }
    }

    fn finish_run(&mut self) -> Step {
        match self.execution.run_fairly(|_| false)? {
            Pause::Endless => self.execution.judge_endless_run(false),
            Pause::Over | Pause::AsAsked => Ok(()),
        }
    }

    #[cold]
    fn look_for_long_loop(&mut self, thread: ThreadId, is_disturbed: bool) -> Step {
        let is_wanted = self.execution.settings.bounds_long_loops && !self.is_after_a_loop;
        match is_wanted.then(|| self.execution.new_long_loop(thread, is_disturbed)).flatten() {
            Some(found) => self.learn(found),
            None => Ok(()),
        }
    }

    fn learn(&mut self, mut found: LongLoop) -> Step {
        self.execution.retry_waiters()?;
        let exit = self.execution.wait_out(&mut found)?;
        if found.length.is_some() {
            self.finish_run()?
        } else {
            self.leave_run()?
        }
        if let Some(exit) = exit {
            self.search_after_a_loop(exit)?;
        }
        Err(Box::new(Halt::Learned(Lesson::Loop(found))))
    }

    /// Searches for a while from where a long loop has given up, which the search proper comes to only
    /// when nobody else can run. That search must start again afterwards.
    fn search_after_a_loop(&mut self, exit: Stamp) -> Step {
        (self.search, self.is_after_a_loop) = (Search::default(), true);
        self.schedules.iter_mut().for_each(|it| *it = Schedules::default());
        let limit = self.execution.coverage.operations + OPERATIONS_AFTER_A_LOOP;
        self.execution.end();
        self.execution.graph.truncate(exit);
        loop {
            self.execution.replay()?;
            self.add_events()?;
            self.execution.end();
            if self.execution.coverage.operations >= limit || !self.backtrack() {
                // Whoever has started the run will end one.
                return self.execution.restart();
            }
        }
    }

    #[cold]
    fn stop_at_the_limit(&mut self) -> Step<Ending> {
        for thread in 0..self.execution.threads.len() {
            self.look_for_long_loop(thread, false)?;
        }
        if self.is_after_a_loop {
            return self.finish_run().map(|()| Ending::Redundant);
        }
        self.execution.check_locks()?;
        if !self.execution.settings.allows_endless_runs {
            return Err(self.execution.too_long());
        }
        self.execution.coverage.cuts.depth = true;
        self.execution.coverage.executions += 1;
        Ok(Ending::Complete)
    }
}

/// Whether a thread that is not held has written, after the last round of `thread`, what that round
/// has used. Unless the round has led to the write, another run has them in the other order.
fn has_missed_news(execution: &Execution, thread: ThreadId, held: &[ThreadId]) -> bool {
    let graph = &execution.graph;
    let round = execution.last_round(thread);
    let is_news = |&write: &Stamp| {
        let event = &graph.events[write];
        let before = graph.predecessor(event.thread, event.index - usize::from(event.is_update()));
        !held.contains(&event.thread)
            && !event.is_fixed
            && before.is_none_or(|it| !graph.causes(round[0], it))
    };
    let mut accesses = round
        .iter()
        .filter(|&&it| graph.events[it].location != NOWHERE && !graph.events[it].is_fixed);
    accesses.any(|&access| graph.newer_writes(access).iter().any(is_news))
}

/// Whether the thread has had more expiries than a loop has rounds. The loops that are held then
/// have their turn.
fn has_polled_in_vain(execution: &Execution, timer: ThreadId, rounds: u32) -> bool {
    execution.threads[timer].expiries > rounds
}
