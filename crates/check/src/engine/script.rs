//! Writes a failing execution down as a list of decisions, and follows such a list.

use super::event::{Kind, NOWHERE, Stamp};
use super::execution::Execution;
use super::graph::Graph;
use super::halt::{Step, Violation};
use super::spin::SHORT_PROBE_ROUNDS;
use super::steps::Status;
use crate::native::{Outcome, ThreadId};
use riffle_base::results::{Decision, Script};
use riffle_base::{Error, ErrorKind};

/// A violation, and how to make it happen again.
pub struct Found {
    pub violation: Violation,
    pub script: Script,
}

/// Puts a graph's events in an order that reads well: few switches of thread, and a read is stale
/// only where no order avoids that.
struct Writer<'a> {
    execution: &'a Execution<'a>,
    /// For each event, whether it is still to be written down.
    is_left: Vec<bool>,
    /// For each thread, the index of its next event.
    next: Vec<usize>,
    /// The threads in the order of their spawns, which is how a replay numbers them.
    spawned: Vec<ThreadId>,
    decisions: Vec<Decision>,
}

impl Execution<'_> {
    pub fn write_down(&self, violation: Violation) -> Found {
        let graph = &self.graph;
        let latest = |thread: ThreadId| graph.predecessor(thread, self.threads[thread].done);
        // What is no cause of the failure is left out. Some failures show only at the very end.
        let ends = match violation {
            Violation::Failure { thread, .. } if self.status(thread) != Status::Gone => {
                Some([latest(thread), None])
            }
            Violation::Race { first, second, .. } => {
                let first =
                    graph.predecessor(first.thread, first.index + usize::from(first.is_atomic));
                Some([first, latest(second.thread)])
            }
            _ => None,
        };
        let length = match violation {
            Violation::Livelock => self.first_fruitless_overrun().unwrap_or(graph.len()),
            _ => graph.len(),
        };
        let is_needed = |stamp: Stamp| {
            let is_cause = |end| graph.causes(stamp, end);
            stamp < length && ends.is_none_or(|ends| ends.into_iter().flatten().any(is_cause))
        };
        let mut writer = Writer {
            execution: self,
            is_left: (0..graph.len()).map(is_needed).collect(),
            next: vec![0; graph.threads.len()],
            spawned: vec![0],
            decisions: Vec::new(),
        };
        let mut current = 0;
        while let Some(stamp) = writer.pick(current) {
            current = graph.events[stamp].thread;
            writer.write(stamp);
        }
        let [spurious_wake_ups, timeouts, weak_failures] = self.settings.budgets;
        let watches_ends = self.lessons.watches_ends;
        let decisions = writer.decisions;
        let script = Script { spurious_wake_ups, timeouts, weak_failures, watches_ends, decisions };
        Found { violation, script }
    }

    /// Runs the program as the decisions say. It is an error if they do not fit the program, or if
    /// RC11 forbids them.
    pub fn follow(&mut self, decisions: &[Decision]) -> Step {
        self.follows_script = true;
        self.replay()?;
        for (index, &decision) in decisions.iter().enumerate() {
            if !self.decide(decision)? {
                let message =
                    format!("the code does not allow decision {} of the trace", index + 1);
                return Err(Error::new(ErrorKind::Mismatch, message).into());
            }
        }
        let can_run = |thread| matches!(self.status(thread), Status::Ready | Status::WouldBlock(_));
        if !self.graph.thread_ids().any(can_run) {
            self.judge_standstill()?;
        }
        Ok(())
    }

    fn decide(&mut self, decision: Decision) -> Step<bool> {
        let (Decision::Run { thread, .. }
        | Decision::Spin { thread, .. }
        | Decision::Retry { thread }
        | Decision::Overrun { thread }
        | Decision::Expire { thread }) = decision;
        if !self.graph.has_thread(thread) {
            return Ok(false);
        }
        let stamp = self.graph.len();
        match (decision, self.status(thread)) {
            (Decision::Run { pick, .. }, Status::Ready | Status::WouldBlock(_)) => {
                if !self.try_push(thread, pick) {
                    return Ok(false);
                }
                self.perform_from(stamp)?;
            }
            (Decision::Spin { period, .. }, Status::Ready | Status::WouldBlock(_)) => {
                if !(1..=self.threads[thread].done).contains(&period.into()) {
                    return Ok(false);
                }
                self.mark_spinning(thread, period.into());
                let has_an_effect = self.have_an_effect(self.last_round(thread));
                return Ok(has_an_effect || self.probe(thread, period.into(), SHORT_PROBE_ROUNDS));
            }
            (Decision::Retry { .. }, Status::Blocked | Status::Spinning) => {
                self.release(thread, Kind::Retry)?;
            }
            (Decision::Overrun { .. }, Status::Spinning) => self.release(thread, Kind::Overrun)?,
            (Decision::Expire { .. }, _) if self.is_in_timed_wait(thread) => {
                self.release(thread, Kind::Expiry)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

impl Writer<'_> {
    fn pick(&self, current: ThreadId) -> Option<Stamp> {
        let graph = &self.execution.graph;
        let threads = std::iter::once(current).chain(self.spawned.iter().copied());
        let heads =
            threads.filter_map(|thread| graph.threads[thread].events.get(self.next[thread]));
        first_in_order(graph, &self.is_left, heads.copied())
    }

    fn write(&mut self, stamp: Stamp) {
        let graph = &self.execution.graph;
        let event = &graph.events[stamp];
        let thread = self.spawned.iter().position(|&it| it == event.thread).expect("it is spawned");
        self.decisions.push(match event.kind {
            Kind::Retry => Decision::Retry { thread },
            Kind::Overrun => Decision::Overrun { thread },
            Kind::Expiry => Decision::Expire { thread },
            _ if event.location == NOWHERE => Decision::Run { thread, pick: event.value as usize },
            _ => {
                let older = &graph.locations[event.location].writes[..graph.position_seen(stamp)];
                Decision::Run {
                    thread,
                    pick: older.iter().filter(|&&it| self.is_written(it)).count(),
                }
            }
        });
        if let Kind::Spawn(child) = event.kind {
            self.spawned.push(child);
        }
        let is_update = matches!(event.kind, Kind::Read { outcome: Outcome::Write(_), .. });
        for &done in graph.threads[event.thread].events[event.index..]
            .iter()
            .take(1 + usize::from(is_update))
        {
            self.is_left[done] = false;
            self.next[event.thread] += 1;
            let period = graph.events[done].spin_period;
            if period > 0 {
                self.decisions.push(Decision::Spin { thread, period });
            }
        }
    }

    fn is_written(&self, stamp: Stamp) -> bool {
        let event = &self.execution.graph.events[stamp];
        event.index < self.next[event.thread]
    }
}

/// Which of `heads`, the next events of their threads, comes first among the events that are left.
pub(super) fn first_in_order(
    graph: &Graph,
    is_left: &[bool],
    heads: impl Iterator<Item = Stamp> + Clone,
) -> Option<Stamp> {
    let mut enabled = heads.filter(|&stamp| is_enabled(graph, is_left, stamp));
    enabled.clone().find(|&stamp| is_in_order(graph, is_left, stamp)).or_else(|| enabled.next())
}

fn is_enabled(graph: &Graph, is_left: &[bool], stamp: Stamp) -> bool {
    let cause = match graph.events[stamp].kind {
        Kind::Read { source, .. } => Some(source),
        Kind::Join(thread) => graph.threads[thread].events.last().copied(),
        _ => None,
    };
    is_left[stamp] && cause.is_none_or(|cause| is_left.get(cause) != Some(&true))
}

/// Whether the event can come now without making another access stale.
fn is_in_order(graph: &Graph, is_left: &[bool], stamp: Stamp) -> bool {
    let event = &graph.events[stamp];
    let position = match event.kind {
        Kind::Write { position, .. } => position,
        Kind::Read { outcome: Outcome::Write(_), .. } => graph.position_seen(stamp) + 1,
        // A time-out reads best when all else has been done.
        Kind::Retry | Kind::Expiry | Kind::Overrun => return false,
        _ => return true,
    };
    let history = &graph.locations[event.location];
    let mut others = history.writes.iter().chain(&history.reads).filter(|&&it| it != stamp);
    !others.any(|&other| is_left[other] && graph.position_seen(other) < position)
}
