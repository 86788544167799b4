//! Sleeps and timed waits. Times are nanoseconds since the execution began.

use super::{Caller, Rule};
use crate::program::{Deviation, MUST_SLEEP, Op, Outcome, Read, Variable, Waiting, Wording};
use std::sync::atomic::Ordering::{self, Relaxed};
use std::time::Duration;

/// About 146 years. A program that asks for longer means that there is no limit.
const LONGEST_WAIT_NANOS: u128 = 1 << 62;

/// A look at the clock.
pub fn now(caller: impl Caller) -> u64 {
    let time = caller.ask(Op::Deviate(Deviation::Clock));
    if time != MUST_SLEEP {
        return time;
    }
    caller.ask(Op::Sleep);
    caller.ask(Op::Now)
}

/// `None` if that is as good as never.
pub fn deadline_after(caller: impl Caller, limit: Duration) -> Option<u64> {
    (limit.as_nanos() < LONGEST_WAIT_NANOS)
        .then(|| caller.ask(Op::Now).saturating_add(limit.as_nanos() as u64))
}

pub fn sleep_until(caller: impl Caller, deadline: Option<u64>) {
    let deadline = deadline.unwrap_or(u64::MAX);
    loop {
        caller.ask(Op::Deadline(deadline));
        caller.ask(Op::Sleep);
        if has_come(caller, deadline) {
            return;
        }
    }
}

pub(super) fn has_come(caller: impl Caller, deadline: u64) -> bool {
    caller.ask(Op::Now) >= deadline
}

/// Whether the thread's wait runs out although others could still run.
pub(super) fn runs_out_early(
    caller: impl Caller,
    deadline: u64,
    wording: &'static Wording,
) -> bool {
    caller.ask(Op::Deadline(deadline));
    caller.deviates(Deviation::TimeOut, wording)
}

/// Makes timed `attempt`s until one succeeds, or the time is up. One may also end because the
/// deadline has come within reach of a delay.
pub(super) fn until<T>(
    caller: impl Caller,
    deadline: u64,
    mut attempt: impl FnMut() -> Option<T>,
) -> Option<T> {
    while !runs_out_early(caller, deadline, Wording::SILENT) {
        let result = attempt();
        if result.is_some() || has_come(caller, deadline) {
            return result;
        }
    }
    None
}

pub(super) fn timed_update(
    caller: impl Caller,
    word: Variable,
    rule: Rule,
    order: Ordering,
    wording: &'static Wording,
) -> Option<u64> {
    let read = Read { waiting: Waiting::Timed, ..Read::new(rule, [0; 2], order, Relaxed) };
    let found = caller.request(Op::Read(word, read), wording);
    (read.outcome(found) != Outcome::Block).then_some(found)
}

/// Waits until the rule does not block, and gives the value found. It times out only if a last look
/// finds that it would block.
pub fn update_until(
    caller: impl Caller,
    word: Variable,
    rule: Rule,
    order: Ordering,
    deadline: u64,
    wording: &'static Wording,
) -> Option<u64> {
    loop {
        if let Some(found) =
            until(caller, deadline, || timed_update(caller, word, rule, order, wording))
        {
            return Some(found);
        }
        caller.hint();
        if rule(caller.load(word, Relaxed, Wording::SILENT), [0; 2]) == Outcome::Block {
            return None;
        }
    }
}
