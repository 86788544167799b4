//! Judges an execution in which no thread can run.

use super::{Execution, Status};
use crate::engine::graph::{Kind, Stamp};
use crate::engine::halt::{Step, Violation};
use crate::program::{Op, Outcome, ThreadId, Waiting};

impl Execution<'_> {
    /// Whether the program has come to its end.
    pub fn is_over(&self) -> bool {
        self.has_exited() || self.threads.iter().all(|live| live.is_gone)
    }

    /// Whether other threads run on only because one may be slow to end the process.
    pub fn has_exited(&self) -> bool {
        self.has_exited
    }

    /// Ends an execution in which no thread can run, and no time can help.
    pub fn judge_standstill(&mut self) -> Step {
        // A panic is the likely reason why others wait.
        self.check_panics()?;
        if self.is_over() {
            self.check_locks()?;
            self.plain.check_leaks()?;
            return Ok(());
        }
        let spins = self.graph.thread_ids().any(|it| self.status(it) == Status::Spinning);
        Err(if spins { Violation::Livelock(None) } else { Violation::Deadlock }.into())
    }

    /// Threads that wait for each other's mutexes are in a deadlock, even if the rest go on or end the process.
    pub fn check_locks(&self) -> Step {
        let holder_for = |&thread: &ThreadId| {
            let live = &self.threads[thread];
            let Op::Read(variable, read) = live.request.op else { return None };
            let waits = !live.is_gone
                && read.waiting == Waiting::ForMutex
                && read.outcome(self.latest_value(variable)) == Outcome::Block;
            let lock = self.graph.locations
                [self.known_location(variable.object).filter(|_| waits)?]
            .writes
            .last()?;
            Some(self.graph.events[*lock].thread)
        };
        let is_in_a_circle = |first| {
            std::iter::successors(Some(first), holder_for).nth(self.threads.len()).is_some()
        };
        if self.has_own_memory && (0..self.threads.len()).any(is_in_a_circle) {
            Err(Violation::Deadlock.into())
        } else {
            Ok(())
        }
    }

    pub fn check_panics(&self) -> Step {
        let is_unheard = |&thread: &ThreadId| {
            matches!(self.threads[thread].request.op, Op::Panic) && !self.threads[thread].is_joined
        };
        match self.graph.thread_ids().find(is_unheard) {
            Some(thread) if !self.settings.allows_thread_panics => Err(self.failure(thread)),
            _ => Ok(()),
        }
    }

    /// Whether the thread waits or spins on a value that has been replaced. It would see the new
    /// one in the end.
    pub fn waits_on_an_old_value(&self, thread: ThreadId) -> bool {
        let events = match (self.status(thread), self.threads.get(thread).map(|it| it.request.op)) {
            (Status::Blocked, _) => 1,
            (Status::Spinning, Some(Op::Spin(events))) => events,
            _ => 0,
        };
        let is_old = |&it: &Stamp| {
            self.graph.events[it].source().is_some() && !self.graph.newer_writes(it).is_empty()
        };
        events > 0 && self.last_events(thread, events).iter().any(is_old)
    }

    /// Whether the thread's last events have left no trace, and would go the same way again.
    pub(super) fn is_idle_round(&self, thread: ThreadId, events: usize) -> bool {
        self.last_events(thread, events).iter().all(|&stamp| {
            let event = &self.graph.events[stamp];
            match event.kind {
                Kind::Read { outcome, .. } => outcome == Outcome::Keep,
                Kind::Choice(Some(_)) => event.value == 0,
                kind => matches!(kind, Kind::Fence | Kind::Retry),
            }
        })
    }

    fn last_events(&self, thread: ThreadId, count: usize) -> &[Stamp] {
        let done = self.threads[thread].done;
        &self.graph.threads[thread].events[done.saturating_sub(count)..done]
    }

    /// Tells the program of threads that could not go on for the last three quarters of the run: one for each place.
    pub fn note_starvation(&mut self) {
        let graph = &self.graph;
        let since = graph.len() / 4;
        let mut places = Vec::new();
        for thread in graph.thread_ids() {
            let request = self.threads[thread].request;
            let Op::Read(variable, read) = request.op else { continue };
            let writes = self
                .known_location(variable.object)
                .map_or(&[][..], |it| &graph.locations[it].writes);
            let has_had_a_chance = writes
                .iter()
                .any(|&it| it >= since && read.outcome(graph.events[it].value) != Outcome::Block);
            let has_moved = graph.threads[thread].events.last().is_some_and(|&it| it >= since);
            let is_starving =
                !self.can_run(thread) && !self.has_timer(thread) && !has_had_a_chance && !has_moved;
            if is_starving && !places.contains(&request.place) {
                places.push(request.place);
                self.program.note_starving(thread, request.place);
            }
        }
    }

    /// Has every thread try again that is blocked in the graph, or has something new to read.
    pub fn retry_waiters(&mut self) -> Step {
        for thread in 0..self.threads.len() {
            if self.status(thread) == Status::Blocked || self.waits_on_an_old_value(thread) {
                self.release(thread, Kind::Retry)?;
            }
        }
        Ok(())
    }
}
