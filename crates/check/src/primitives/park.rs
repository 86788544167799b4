//! The token that `unpark` leaves.

use super::{Caller, Part, Topic, time, write_if};
use crate::program::{Deviation, Op, Outcome, ThreadId, Variable, Wording};
use riffle_base::phrase::phrase;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

const PARK: &Wording = &Wording {
    name: "park",
    tell: |seen| Some(if seen.is_blocked { phrase!("is parked") } else { phrase!("is unparked") }),
};
const UNPARK: &Wording = &Wording { name: "unpark", tell: |_| Some(phrase!("unparks a thread")) };
const LOSS: &Wording = &Wording {
    name: "park",
    tell: |_| Some(phrase!("parks while it waits, which takes its token")),
};

/// What the threads have done that makes the loss of a token possible.
#[derive(Default)]
pub(super) struct Uses {
    unparked: Vec<ThreadId>,
    waited: Vec<ThreadId>,
}

pub fn token_of(caller: impl Caller, thread: ThreadId) -> Variable {
    caller.part(None, Part::Token(thread))
}

pub fn park(caller: impl Caller, token: Variable, deadline: Option<u64>) {
    if caller.deviates(Deviation::SpuriousWake, Wording::SILENT) {
        return caller.hint();
    }
    take_token(caller, token, deadline);
}

pub fn take_token(caller: impl Caller, token: Variable, deadline: Option<u64>) {
    let take = |token, _| write_if(token == 1, 0, Outcome::Block);
    match deadline {
        None => _ = caller.wait(token, take, 0, Acquire, PARK),
        Some(deadline) => {
            _ = time::until(caller, deadline, || {
                time::timed_update(caller, token, take, Acquire, PARK)
            })
        }
    }
}

pub fn unpark(caller: impl Caller, thread: ThreadId) {
    note(caller, thread, |uses| (&mut uses.unparked, &uses.waited));
    leave_token(caller, token_of(caller, thread));
}

pub fn leave_token(caller: impl Caller, token: Variable) {
    caller.update(token, |_, _| Outcome::Write(1), 0, Release, UNPARK);
}

/// Comes before a wait in which std parks, unless that `is_over` at once.
pub fn may_lose_token(caller: impl Caller, is_over: impl FnOnce() -> bool) {
    note(caller, caller.thread(), |uses| (&mut uses.waited, &uses.unparked));
    if caller.has(Topic::Tokens.of(0)) {
        let token = token_of(caller, caller.thread());
        if caller.load(token, Relaxed, Wording::SILENT) == 1 && !is_over() && caller.choose(2) == 1
        {
            caller.update(token, |_, _| Outcome::Write(0), 0, Acquire, LOSS);
        }
    }
}

/// Adds the thread to the first list. If it is in the second, a token may be lost.
fn note(
    caller: impl Caller,
    thread: ThreadId,
    lists: fn(&mut Uses) -> (&mut Vec<ThreadId>, &Vec<ThreadId>),
) {
    let is_in_both = caller.with_tables(|tables| {
        let (ours, others) = lists(&mut tables.tokens);
        if !ours.contains(&thread) {
            ours.push(thread);
        }
        others.contains(&thread)
    });
    if is_in_both && !caller.has(Topic::Tokens.of(0)) {
        caller.ask(Op::Want(Topic::Tokens.of(0)));
    }
}
