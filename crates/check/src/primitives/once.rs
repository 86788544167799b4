//! Something that is done once, while all others who come wait.

use super::{Caller, WAITING, keep_if};
use crate::program::{Outcome, Variable, Wording};
use riffle_base::phrase::phrase;
use std::sync::atomic::Ordering::{Acquire, Release};

pub const FRESH: u64 = 0;
pub const RUNNING: u64 = 1;
pub const COMPLETE: u64 = 2;
pub const POISONED: u64 = 3;

const BEGIN: &Wording = &Wording {
    name: "once",
    tell: |seen| match seen.written {
        Some(_) => Some(phrase!("begins to initialise {once}", once = seen.object)),
        None => (WAITING.tell)(seen),
    },
};
const END: &Wording = &Wording {
    name: "once",
    tell: |seen| {
        (seen.written == Some(COMPLETE))
            .then(|| phrase!("has initialised {once}", once = seen.object))
    },
};
const LOOK: &Wording = &Wording {
    name: "load",
    tell: |seen| {
        (seen.found != COMPLETE)
            .then(|| phrase!("finds {once} not initialised", once = seen.object))
    },
};

/// Gives the state found. Unless that is `COMPLETE`, the caller must do the work and then [`end`].
pub fn begin(caller: impl Caller, once: Variable) -> u64 {
    let rule = |state, _| match state {
        COMPLETE => Outcome::Keep,
        RUNNING => Outcome::Block,
        _ => Outcome::Write(RUNNING),
    };
    caller.wait(once, rule, 0, Acquire, BEGIN)
}

pub fn end(caller: impl Caller, once: Variable, state: u64) {
    caller.store(once, state, Release, END);
}

pub fn is_complete(caller: impl Caller, once: Variable) -> bool {
    caller.load(once, Acquire, LOOK) == COMPLETE
}

/// Waits for the work to be complete, or else poisoned if `poison_ends_it`. Gives which.
pub fn wait(caller: impl Caller, once: Variable, poison_ends_it: bool) -> u64 {
    let other = if poison_ends_it { POISONED } else { COMPLETE };
    caller.wait(
        once,
        |state, [other, _]| keep_if(state == COMPLETE || state == other),
        other,
        Acquire,
        WAITING,
    )
}
