//! A mutex is a word that is 1 while it is held.

use super::{Caller, Topic, write_if};
use crate::program::{Op, Outcome, Read, Variable, Waiting, Wording};
use riffle_base::phrase::phrase;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

const LOCKED: u64 = 1;

pub const LOCK: &Wording = &Wording {
    name: "lock",
    tell: |seen| {
        let mutex = seen.object;
        Some(match seen.written {
            _ if seen.is_blocked => phrase!("waits for {mutex}", mutex),
            Some(_) => phrase!("locks {mutex}", mutex),
            None => phrase!("tries {mutex}, which is taken", mutex),
        })
    },
};
pub const UNLOCK: &Wording =
    &Wording { name: "unlock", tell: |seen| Some(phrase!("unlocks {mutex}", mutex = seen.object)) };

#[inline]
pub fn lock(caller: impl Caller, mutex: Variable) {
    take(caller, mutex, LOCK);
}

#[inline]
pub(super) fn take(caller: impl Caller, mutex: Variable, wording: &'static Wording) {
    let rule = |word, _| write_if(word != LOCKED, LOCKED, Outcome::Block);
    let read = Read { waiting: Waiting::ForMutex, ..Read::new(rule, [0; 2], Acquire, Relaxed) };
    caller.request(Op::Read(mutex, read), wording);
}

pub fn try_lock(caller: impl Caller, mutex: Variable) -> bool {
    note(caller, mutex, true);
    caller.update(
        mutex,
        |word, _| write_if(word != LOCKED, LOCKED, Outcome::Keep),
        0,
        Acquire,
        LOCK,
    ) != LOCKED
}

/// False if the `deadline` comes first.
pub fn lock_until(caller: impl Caller, mutex: Variable, deadline: u64) -> bool {
    note(caller, mutex, true);
    let rule = |word, _| write_if(word != LOCKED, LOCKED, Outcome::Block);
    super::time::update_until(caller, mutex, rule, Acquire, deadline, LOCK).is_some()
}

#[inline]
pub fn unlock(caller: impl Caller, mutex: Variable) {
    caller.store(mutex, 0, Release, UNLOCK);
}

/// Whether a waiter that has woken in vain, and has changed nothing, may be left out of a search.
pub fn may_skip_idle_rounds(caller: impl Caller) -> bool {
    !caller.is_ordered(Topic::TriedWaits.of(0))
}

/// Follows the unlock that ends such a round. A run in which the thread has not woken has all the rest.
pub fn skip_idle_round(caller: impl Caller, mutex: Variable) {
    note(caller, mutex, false);
    caller.ask(Op::Redundant);
}

/// An idle round holds the mutex, and so can make a try fail.
fn note(caller: impl Caller, mutex: Variable, is_try: bool) {
    if caller.with_tables(|tables| tables.has_observing_try(mutex.object, is_try)) {
        caller.need(Topic::TriedWaits.of(0));
    }
}
