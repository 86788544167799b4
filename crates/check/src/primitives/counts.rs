//! The count of an `Arc`, whose clones and drops commute.
//!
//! The real count decides who is last. That depends on the order of a replay, unless all other drops
//! happen before the last. If they do not, the destructor runs *on behalf of* all who could have been
//! last, which is sound for as long as it does nothing but touch and free its data. If it does more,
//! the drops of its class are ordered from then on. A look at the count must likewise be ordered with
//! every change, or else all of them become events.

use super::{Caller, Topic, word};
use crate::program::{Detail, Object, Op, Wording, parts_of};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// The latest point of each thread at which it has done each thing.
#[derive(Default)]
pub(super) struct History {
    changes: Vec<u64>,
    drops: Vec<u64>,
    looks: Vec<u64>,
}

#[derive(Clone, Copy)]
pub struct Count {
    pub object: Object,
    /// What is learnt of one count holds for all of its class.
    pub class: u64,
}

impl Count {
    /// Whether the caller must treat it as any atomic, and call nothing else here.
    pub fn is_an_atomic(self, caller: impl Caller) -> bool {
        caller.is_ordered(Topic::Counts.of(self.class))
    }

    /// Comes before a clone.
    pub fn change(self, caller: impl Caller) {
        self.note(caller, |history| (&mut history.changes, &history.looks));
    }

    /// Comes before anything that depends on the count.
    pub fn look(self, caller: impl Caller) {
        // An event lets others run, whom a loop may be waiting for.
        caller.ask(Op::Fence(Relaxed));
        self.note(caller, |history| (&mut history.looks, &history.changes));
    }

    /// Comes before a drop.
    pub fn release(self, caller: impl Caller) {
        if caller.has(self.ordered_drops()) {
            caller.add(word(self.object), 1, Release, Wording::SILENT);
        } else {
            // An event of its own tells the thread's accesses before the drop from those after it.
            caller.ask(Op::Fence(Relaxed));
        }
        let point = self.note(caller, |history| (&mut history.changes, &history.looks));
        self.with_history(caller, |history| set_point(&mut history.drops, point));
    }

    /// Follows the last drop. If the destructor runs on behalf of others, this gives the detail that
    /// is wanted once it does more than it may. Ask for `Op::Follow(None)` when it is over.
    pub fn destroy(self, caller: impl Caller) -> Option<Detail> {
        if caller.has(self.ordered_drops()) {
            caller.load(word(self.object), Acquire, Wording::SILENT);
            return None;
        }
        let mut drops = self.with_history(caller, |history| std::mem::take(&mut history.drops));
        drops.retain(|&point| !is_after(caller, point));
        drops.iter().for_each(|&point| _ = caller.ask(Op::Follow(Some(point))));
        (!drops.is_empty()).then(|| self.ordered_drops())
    }

    fn ordered_drops(self) -> Detail {
        Topic::Drops.of(self.class)
    }

    /// Adds this point to the first list, and gives it. All of the second must happen before it.
    fn note(
        self,
        caller: impl Caller,
        lists: fn(&mut History) -> (&mut Vec<u64>, &Vec<u64>),
    ) -> u64 {
        let here = caller.ask(Op::Here);
        let rivals = self.with_history(caller, |history| {
            let (own, rivals) = lists(history);
            set_point(own, here);
            rivals.clone()
        });
        if !rivals.into_iter().all(|point| is_after(caller, point)) {
            caller.ask(Op::Want(Topic::Counts.of(self.class)));
        }
        here
    }

    fn with_history<T>(self, caller: impl Caller, code: impl FnOnce(&mut History) -> T) -> T {
        caller.with_tables(|tables| code(tables.counts.entry(self.object).or_default()))
    }
}

fn is_after(caller: impl Caller, point: u64) -> bool {
    parts_of(point).0 == caller.thread() || caller.ask(Op::IsAfter(point)) == 1
}

fn set_point(points: &mut Vec<u64>, point: u64) {
    match points.iter_mut().find(|it| parts_of(**it).0 == parts_of(point).0) {
        Some(earlier) => *earlier = point,
        None => points.push(point),
    }
}
