//! Data races and leaks.
//!
//! Plain accesses are not events: where there is no race, each has only one value to read. They
//! are checked against happens-before whenever the program makes them, in a replay too.

use crate::engine::graph::Event;
use crate::engine::halt::{Step, Violation};
use crate::program::{Object, Place, ThreadId};

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub thread: ThreadId,
    /// The index of the first event of its thread that it is not after.
    pub index: usize,
    pub writes: bool,
    pub is_atomic: bool,
    pub place: Place,
}

impl Access {
    pub fn atomic(event: &Event) -> Self {
        let Event { thread, index, place, .. } = *event;
        Self { thread, index, writes: event.is_write(), is_atomic: true, place }
    }

    /// `seen` is the clock of `later`.
    fn races_with(&self, later: &Access, seen: &[u32]) -> bool {
        let is_ordered = self.thread == later.thread
            || seen.get(self.thread).is_some_and(|&it| it as usize > self.index);
        (self.writes || later.writes) && !is_ordered
    }
}

#[derive(Default)]
pub struct PlainMemory {
    /// For each object: its last write, and each thread's last read since.
    accesses: Vec<Vec<Access>>,
    /// Where each live allocation was made.
    allocations: Vec<(Object, Place)>,
}

impl PlainMemory {
    pub fn clear(&mut self) {
        self.accesses.iter_mut().for_each(Vec::clear);
        self.allocations.clear();
    }

    #[inline]
    pub fn has_accesses(&self, object: Object) -> bool {
        self.accesses.get(object).is_some_and(|accesses| !accesses.is_empty())
    }

    /// Checks an access against the plain ones before it.
    pub fn check(&self, object: Object, access: Access, seen: &[u32]) -> Step {
        let earlier = self.accesses.get(object).into_iter().flatten().copied();
        check_against(earlier, object, access, seen)
    }

    pub fn record(&mut self, object: Object, access: Access) {
        if self.accesses.len() <= object {
            self.accesses.resize_with(object + 1, Vec::new);
        }
        let accesses = &mut self.accesses[object];
        // Whatever would race with an access that is dropped here races with the new one too.
        accesses.retain(|old| !access.writes && (old.writes || old.thread != access.thread));
        accesses.push(access);
    }

    pub fn allocate(&mut self, object: Object, place: Place) {
        self.allocations.push((object, place));
    }

    pub fn free(&mut self, object: Object) {
        if let Some(index) = self.allocations.iter().rposition(|&(other, _)| other == object) {
            self.allocations.remove(index);
        }
    }

    pub fn check_leaks(&self) -> Step {
        match self.allocations.first() {
            Some(&(object, place)) => Err(Violation::Leak { object, place }.into()),
            None => Ok(()),
        }
    }
}

pub fn check_against(
    mut earlier: impl Iterator<Item = Access>,
    object: Object,
    second: Access,
    seen: &[u32],
) -> Step {
    match earlier.find(|first| first.races_with(&second, seen)) {
        Some(first) => Err(Violation::Race { object, first, second }.into()),
        None => Ok(()),
    }
}
