//! What a story says after its steps: what has failed, who waits for whom, and where things were made.

use super::{Teller, duration, unseen};
use crate::engine::execution::{Access, Logged, Status};
use crate::engine::halt::Violation;
use crate::program::{Object, Op, Seen, ThreadId, Waiting};
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::results::{Remark, Wait};

/// A shorter delay is part of any schedule.
const SHORTEST_DELAY_NANOS: u64 = 10_000;
const MOST_LINES_OF_OUTPUT: usize = 20;

impl Teller<'_, '_> {
    pub(super) fn explain(&mut self, violation: &Violation, log: &[Logged]) -> Vec<Remark> {
        let threads: Vec<ThreadId> = self.execution.graph.thread_ids().collect();
        let has_failed = |&it: &ThreadId| {
            matches!(self.execution.threads[it].request.op, Op::Panic)
                || matches!(*violation, Violation::Failure { thread, .. } if thread == it)
        };
        let mut failed: Vec<ThreadId> = threads.iter().copied().filter(has_failed).collect();
        failed.sort_by_key(|&it| !self.execution.threads[it].is_gone);
        let mut remarks: Vec<Remark> =
            failed.into_iter().flat_map(|it| self.execution.program.explain(it)).collect();
        match *violation {
            Violation::Failure { .. } => {}
            Violation::Deadlock | Violation::Livelock(_) => {
                let cycle = match log.last() {
                    Some(&Logged::Repetition { first, times: None }) => &log[first..],
                    _ => &[],
                };
                remarks
                    .extend(threads.into_iter().filter_map(|thread| self.why_stuck(thread, cycle)));
            }
            Violation::Race { object, first, second } => {
                remarks.extend([first, second].map(|access| self.side_of_race(object, access)));
                remarks.push(Remark::Told(phrase!("Neither happens before the other")));
            }
            Violation::Leak { object, place } => {
                let (object, place) =
                    (self.execution.program.object_name(object), self.execution.source_of(place));
                remarks.push(Remark::Told(phrase!(
                    "{object}, made at {place}, is never freed",
                    object,
                    place
                )));
            }
        }
        remarks.extend(self.delay(log));
        remarks
    }

    /// The longest that a thread has lagged behind the others, where the settings limit that.
    fn delay(&self, log: &[Logged]) -> Option<Remark> {
        let execution = &self.execution;
        execution.settings.max_delay.filter(|it| !it.is_zero())?;
        let mut latest = 0;
        let mut lags = vec![execution.longest_lag()];
        for logged in log {
            if let &Logged::Request { thread, nanos, .. } = logged {
                latest = nanos.max(latest);
                lags.push((latest - nanos, thread));
            }
        }
        latest = execution.threads.iter().map(|it| it.time.now).fold(latest, u64::max);
        let ready =
            execution.graph.thread_ids().filter(|&it| execution.status(it) == Status::Ready);
        lags.extend(ready.map(|it| (latest - execution.threads[it].time.now, it)));
        for thread in execution.graph.thread_ids() {
            // It could have run until the lock was taken.
            let live = &execution.threads[thread];
            let is_taking = |it: &Logged| match *it {
                Logged::Request { request, nanos, .. }
                    if request.op.object() == live.request.op.object() =>
                {
                    Some(nanos)
                }
                _ => None,
            };
            if execution.status(thread) == Status::WouldBlock(Waiting::ForMutex) {
                lags.extend(
                    log.iter()
                        .rev()
                        .find_map(is_taking)
                        .map(|it| (it.saturating_sub(live.time.now), thread)),
                );
            }
        }
        let (nanos, thread) = lags.into_iter().max().filter(|it| it.0 >= SHORTEST_DELAY_NANOS)?;
        let (who, time) = (self.who(thread), duration(nanos));
        Some(Remark::Told(phrase!(
            "{who} is held up for {time} while it could run, as on a busy machine",
            who,
            time
        )))
    }

    fn side_of_race(&mut self, object: Object, access: Access) -> Remark {
        let who = self.who(access.thread);
        let cell = self.name(object);
        Remark::Told(match (access.writes, self.execution.program.source_of(access.place)) {
            // Only a destructor has no place in the user's code.
            (_, None) => phrase!(
                "{who} drops {cell} (if std's own Arc did that, use riffle::std's, which a check sees)",
                who,
                cell
            ),
            (true, Some(place)) => phrase!("{who} writes {cell} at {place}", who, cell, place),
            (false, Some(place)) => phrase!("{who} reads {cell} at {place}", who, cell, place),
        })
    }

    fn why_stuck(&mut self, thread: ThreadId, cycle: &[Logged]) -> Option<Remark> {
        let who = self.who(thread);
        let request = self.execution.threads[thread].request;
        let place = self.execution.source_of(request.place);
        let is_in_cycle = cycle
            .iter()
            .any(|it| matches!(it, Logged::Request { thread: other, .. } if *other == thread));
        match self.execution.status(thread) {
            status if is_in_cycle || status == Status::Spinning => {
                Some(Remark::Told(phrase!("{who} can spin for ever at {place}", who, place)))
            }
            Status::Joining(other) => {
                Some(Remark::Waits { who, wait: Wait::End { process: self.who(other) } })
            }
            Status::Blocked | Status::WouldBlock(_) | Status::Selecting => {
                let found = if let Op::Read(variable, _) = request.op {
                    self.execution.latest_value(variable)
                } else {
                    0
                };
                if let Some(function) = self.execution.program.call_around(request.place) {
                    if place.is_empty() {
                        return Some(Remark::Told(phrase!(
                            "{who} waits in {function}",
                            who,
                            function
                        )));
                    }
                    return Some(Remark::Told(phrase!(
                        "{who} waits in {function} ({place})",
                        who,
                        function,
                        place
                    )));
                }
                let waits = self
                    .action(request, Seen { found, ..unseen(true) })
                    .unwrap_or_else(|| phrase!("is blocked"));
                let holders: Vec<Phrase> =
                    self.holders(request.op).into_iter().map(|it| self.who(it)).collect();
                Some(Remark::Told(match holders.is_empty() {
                    true => phrase!("{who} {waits} ({place})", who, waits, place),
                    false => phrase!(
                        "{who} {waits}, held by {holder} ({place})",
                        who,
                        waits,
                        holder = Phrase::all_of(holders),
                        place
                    ),
                }))
            }
            _ => None,
        }
    }

    /// Who has the lock that `op` waits for.
    fn holders(&self, op: Op) -> Vec<ThreadId> {
        let Op::Read(variable, read) = op else { return Vec::new() };
        let graph = &self.execution.graph;
        let location = self
            .execution
            .known_location(variable.object)
            .filter(|_| read.waiting == Waiting::ForMutex);
        let lock = location.and_then(|it| graph.locations[it].writes.last());
        let mut holders = self.execution.program.holders(variable.object);
        holders.extend(lock.map(|&it| graph.events[it].thread).filter(|_| holders.is_empty()));
        holders
    }

    /// Where each object was made, and the end of what the run has printed.
    pub(super) fn legend(&mut self) -> Phrase {
        let program = &mut self.execution.program;
        let mut lines = Vec::new();
        for &object in &self.named {
            let Some(place) = program.object_place(object).and_then(|it| program.source_of(it))
            else {
                continue;
            };
            let line = phrase!(
                "{object} was made at {place}",
                object = program.object_name(object),
                place
            );
            // The words of one primitive have one name.
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
        let output = program.output();
        let count = output.lines().count();
        if count > 0 {
            lines.push(if count > MOST_LINES_OF_OUTPUT {
                phrase!("The run's output ends with:")
            } else {
                phrase!("The run's output:")
            });
            lines.extend(
                output
                    .lines()
                    .skip(count.saturating_sub(MOST_LINES_OF_OUTPUT))
                    .map(|it| format!("| {it}").into()),
            );
        }
        Phrase::joined(lines, "\n")
    }
}
