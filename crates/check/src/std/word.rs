//! The checked state of a primitive.
//!
//! A thread runs on from an answer to its next request, and the updates of one word read from one
//! another. So what threads do to real memory just after an update is done in the updates' order.

use crate::native::{Deviation, Identity, Kind, Outcome, Read, Waiting, Wording, calls};
use std::sync::atomic::Ordering::{self, Relaxed};

/// What to do with the value found, given one operand and a spare.
pub(super) type Rule = fn(u64, [u64; 2]) -> Outcome;

/// A word that is 0 at the start of each execution.
#[derive(Debug)]
pub(super) struct Word(pub Identity);

impl Word {
    #[track_caller]
    pub const fn new(kind: Kind) -> Self {
        Self(Identity::new(kind))
    }

    #[track_caller]
    pub fn load(&self, order: Ordering) -> u64 {
        calls::read(&self.0, 0, Read::load(order), Wording::SILENT)
    }

    #[track_caller]
    pub fn store(&self, value: u64, order: Ordering) {
        calls::store(&self.0, 0, value, order, Wording::SILENT);
    }

    /// Gives the value found. It is ordered only if the rule writes.
    #[track_caller]
    pub fn update(&self, rule: Rule, operand: u64, order: Ordering, told: &'static Wording) -> u64 {
        calls::read(&self.0, 0, Read::new(rule, [operand, 0], order, Relaxed), told)
    }

    #[track_caller]
    pub fn add(&self, amount: u64, order: Ordering, told: &'static Wording) -> u64 {
        self.update(|word, [more, _]| Outcome::Write(word.wrapping_add(more)), amount, order, told)
    }

    #[track_caller]
    pub fn subtract(&self, amount: u64, order: Ordering, told: &'static Wording) -> u64 {
        self.add(amount.wrapping_neg(), order, told)
    }

    /// Waits for a value that the rule keeps, and acquires it.
    #[track_caller]
    pub fn acquire(&self, rule: Rule, operand: u64, told: &'static Wording) -> u64 {
        let read = Read::new(rule, [operand, 0], Ordering::Acquire, Ordering::Acquire);
        calls::read(&self.0, 0, read, told)
    }

    /// Like `update`, but gives `None` if the wait times out.
    #[track_caller]
    pub fn update_in_time(
        &self,
        rule: Rule,
        order: Ordering,
        told: &'static Wording,
    ) -> Option<u64> {
        if calls::deviates(Deviation::TimeOut) {
            return None;
        }
        let read = Read { waiting: Waiting::Timed, ..Read::new(rule, [0; 2], order, Relaxed) };
        let found = calls::read(&self.0, 0, read, told);
        (read.outcome(found) != Outcome::Block).then_some(found)
    }
}

/// The outcome of a wait that writes nothing.
pub(super) fn keep_if(is_ready: bool) -> Outcome {
    if is_ready { Outcome::Keep } else { Outcome::Block }
}

/// Tells a wait only if it never ends.
pub(super) const WAITING: &Wording = &Wording {
    name: "wait",
    tell: |seen| {
        let mutex = seen.object;
        seen.is_blocked.then(|| riffle_base::phrase::phrase!("waits for {mutex}", mutex))
    },
};
