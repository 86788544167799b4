//! Writes a failing execution down as a list of decisions, and follows such a list.

use super::execution::{Execution, Logged, Status};
use super::graph::{Kind, NOWHERE, Stamp};
use super::halt::{Step, Violation};
use super::livelock::Cycle;
use crate::program::{ENDS_OF_THREADS, Place, ThreadId, parts_of};
use riffle_base::results::{Decision, Script};
use riffle_base::{Error, ErrorKind};
use serde::{Deserialize, Serialize};

/// It changes whenever a primitive comes to make other operations.
pub const EDITION: u32 = 2;
/// A stretch of up to so many decisions is folded if it comes so often in a row.
const LONGEST_FOLDED: usize = 64;
const FEWEST_REPEATS: usize = 8;

/// A violation, and how to make it happen again.
#[derive(Serialize, Deserialize)]
pub struct Found {
    pub property: String,
    /// That of a panic, in case it does not happen again.
    pub message: String,
    /// First one that reads well, and then the run just as it was made.
    pub scripts: Vec<Script>,
}

impl Execution<'_> {
    pub fn write_down(&self, violation: &Violation) -> Found {
        let mut scripts = Vec::new();
        if let &Violation::Livelock(Some(cycle)) = violation {
            scripts.push(self.endless_script(cycle));
        } else {
            let ends = self.last_causes(violation);
            let is_needed = |stamp: Stamp| {
                self.is_performed(stamp)
                    && ends
                        .as_ref()
                        .is_none_or(|ends| ends.iter().any(|&end| self.graph.causes(stamp, end)))
            };
            for order in [&self.graph.reading_order(is_needed), &self.performed] {
                scripts.push(self.script(self.folded(order)));
            }
        }
        let message = match *violation {
            Violation::Failure { thread, .. } => self.program.failure(thread).message,
            _ => String::new(),
        };
        Found { property: violation.property().to_owned(), message, scripts }
    }

    /// The events that the violation rests on, with their causes. `None` if it shows only at the end.
    fn last_causes(&self, violation: &Violation) -> Option<Vec<Stamp>> {
        let latest = |thread: ThreadId| (thread, self.threads[thread].done);
        let mut points = match *violation {
            Violation::Failure { thread, .. } if self.status(thread) != Status::Gone => self
                .program
                .witnesses(thread)
                .into_iter()
                .map(parts_of)
                .map(|(it, events)| (it, events.min(self.threads[it].done)))
                .chain([latest(thread)])
                .collect(),
            Violation::Race { first, second, .. } => {
                vec![
                    (first.thread, first.index + usize::from(first.is_atomic)),
                    latest(second.thread),
                ]
            }
            _ => return None,
        };
        // Time has passed only because nothing else could happen.
        let last_wait = self
            .graph
            .events
            .iter()
            .rposition(|it| matches!(it.kind, Kind::Expiry))
            .map_or(0, |it| it + 1);
        let before_it = |thread: ThreadId| {
            (thread, self.graph.threads[thread].events.partition_point(|&it| it < last_wait))
        };
        points.extend(self.graph.thread_ids().map(before_it).filter(|&(_, events)| events > 0));
        Some(
            points
                .into_iter()
                .filter_map(|(thread, events)| self.graph.predecessor(thread, events))
                .collect(),
        )
    }

    fn endless_script(&self, Cycle { start, period }: Cycle) -> Script {
        let mut order = self.graph.reading_order(|stamp| stamp < start);
        let mut decisions = self.folded(&order);
        order.extend(start..start + period);
        let all = self.decisions(&order);
        let last = (start..start + period).filter(|&it| !self.graph.events[it].is_update()).count();
        decisions.extend(&all[all.len() - last..]);
        decisions.push(Decision::Again { last, times: None });
        self.script(decisions)
    }

    fn folded(&self, order: &[Stamp]) -> Vec<Decision> {
        let events = order.iter().map(|&it| &self.graph.events[it]).filter(|it| !it.is_update());
        fold(&Vec::from_iter(self.decisions(order).into_iter().zip(events.map(|it| it.place))))
    }

    fn script(&self, decisions: Vec<Decision>) -> Script {
        let [spurious_wake_ups, timeouts, weak_failures] = self.deviations;
        let details = &self.lessons.details;
        Script {
            edition: Some(EDITION),
            spurious_wake_ups,
            timeouts,
            weak_failures,
            watches_ends: details.contains(&ENDS_OF_THREADS),
            details: details.iter().copied().filter(|&it| it != ENDS_OF_THREADS).collect(),
            stream: (self.stream != 0).then(|| self.stream.to_string()),
            max_delay_nanos: self
                .settings
                .max_delay
                .map(|it| it.as_nanos().try_into().unwrap_or(u64::MAX)),
            decisions,
        }
    }

    pub(super) fn decisions(&self, order: &[Stamp]) -> Vec<Decision> {
        let graph = &self.graph;
        // For each location, the positions that have been written, in order.
        let mut written = vec![Vec::new(); graph.locations.len()];
        let mut decisions = Vec::new();
        for &stamp in order.iter().filter(|&&it| !graph.events[it].is_update()) {
            let event = &graph.events[stamp];
            let thread = event.thread;
            decisions.push(match event.kind {
                Kind::Retry => Decision::Retry { thread },
                Kind::Expiry => Decision::Expire { thread },
                Kind::Spawn(child) => Decision::Step { thread, pick: child },
                _ if event.location == NOWHERE => {
                    Decision::Step { thread, pick: event.value as usize }
                }
                _ => {
                    let (written, position) =
                        (&mut written[event.location], graph.position_seen(stamp));
                    let older = written.partition_point(|&it| it <= position);
                    let pick = written.len() - older;
                    if event.is_write() || event.begins_update() {
                        written.insert(older, position + usize::from(!event.is_write()));
                    }
                    Decision::Step { thread, pick }
                }
            });
        }
        decisions
    }

    /// Runs the program as the script says. It is an error if that does not fit the program, or if
    /// RC11 forbids it.
    pub fn follow(&mut self, script: &Script) -> Step {
        self.restart()?;
        let decisions = &script.decisions;
        let mut logged_before = Vec::new();
        for (index, &decision) in decisions.iter().enumerate() {
            logged_before.push(self.log.as_ref().map_or(0, Vec::len));
            let is_allowed = match decision {
                Decision::Again { last, times } if (1..=index).contains(&last) => self.repeat(
                    &decisions[index - last..index],
                    logged_before[index - last],
                    times,
                )?,
                _ => self.decide(decision)?,
            };
            if !is_allowed {
                let message =
                    format!("the code does not allow decision {} of the trace", index + 1);
                return Err(Error::new(ErrorKind::Mismatch, message).into());
            }
        }
        let can_move = |thread| {
            self.can_run(thread) || self.waits_on_an_old_value(thread) || self.has_timer(thread)
        };
        if self.has_exited() || !self.graph.thread_ids().any(can_move) {
            return self.judge_standstill();
        }
        self.check_locks()
    }

    /// Makes `decisions` again, untold. They were first logged from the entry `first` on.
    fn repeat(&mut self, decisions: &[Decision], first: usize, times: Option<usize>) -> Step<bool> {
        let mut log = self.log.take();
        log.iter_mut().for_each(|log| log.push(Logged::Repetition { first, times }));
        let count = times.map_or(self.settings.max_operations() as usize, |it| {
            it.saturating_mul(decisions.len())
        });
        let refusal = decisions
            .iter()
            .cycle()
            .take(count)
            .map(|&it| self.decide(it))
            .find(|it| !matches!(it, Ok(true)));
        self.log = log;
        match refusal {
            None if times.is_none() => Err(Violation::Livelock(None).into()),
            refusal => refusal.unwrap_or(Ok(true)),
        }
    }

    pub(super) fn decide(&mut self, decision: Decision) -> Step<bool> {
        let can_step = |thread| {
            matches!(self.status(thread), Status::Ready | Status::WouldBlock(_) | Status::Selecting)
        };
        let waits = |thread| {
            matches!(self.status(thread), Status::Blocked | Status::Spinning)
                || self.has_timer(thread)
        };
        let (mut event, pick) = match decision {
            Decision::Step { thread, pick } | Decision::Run { thread, pick }
                if can_step(thread) =>
            {
                (self.next_event(thread), pick)
            }
            Decision::Retry { thread } if waits(thread) => {
                return self.release(thread, Kind::Retry).map(|()| true);
            }
            Decision::Expire { thread } if self.has_timer(thread) => {
                return self.release(thread, Kind::Expiry).map(|()| true);
            }
            _ => return Ok(matches!(decision, Decision::Spin { .. } | Decision::Overrun { .. })),
        };
        let picks = self.picks(&event);
        let pick = match &mut event.kind {
            _ if matches!(decision, Decision::Run { .. }) => {
                Some(pick).filter(|it| picks.contains(it))
            }
            Kind::Spawn(child) => {
                *child = pick;
                (pick <= u16::MAX.into() && !self.graph.has_thread(pick)).then_some(0)
            }
            // The reads that follow show whether it is right.
            Kind::Selection => Some(pick),
            _ if event.location == NOWHERE => Some(pick).filter(|it| picks.contains(it)),
            _ => picks.rev().nth(pick),
        };
        let stamp = self.graph.len();
        if !pick.is_some_and(|pick| self.graph.try_push(event, pick, &mut self.seq_cst)) {
            return Ok(false);
        }
        self.perform_from(stamp).map(|()| true)
    }
}

/// Puts `Again` for the middle of each stretch that is repeated often, at the same places.
fn fold(decisions: &[(Decision, Place)]) -> Vec<Decision> {
    let mut folded = Vec::new();
    let mut rest = decisions;
    while let Some(&(next, _)) = rest.first() {
        let repeats =
            |length: usize| rest.chunks(length).take_while(|&it| it == &rest[..length]).count();
        let stretch = (1..=LONGEST_FOLDED.min(rest.len()))
            .map(|it| (it, repeats(it)))
            .find(|it| it.1 >= FEWEST_REPEATS);
        let Some((length, count)) = stretch else {
            folded.push(next);
            rest = &rest[1..];
            continue;
        };
        folded.extend(rest[..length].iter().map(|it| it.0));
        folded.push(Decision::Again { last: length, times: Some(count - 2) });
        rest = &rest[length * (count - 1)..];
    }
    folded
}
