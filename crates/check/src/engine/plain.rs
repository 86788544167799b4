//! Data races and leaks.
//!
//! Plain accesses are not events: where there is no race, each has only one value to read. They
//! are checked against happens-before whenever the program makes them, in a replay too.

use super::event::{Event, Stamp};
use super::graph::Graph;
use super::halt::{Step, Violation};
use crate::native::{Object, ThreadId};
use riffle_base::Site;

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub thread: ThreadId,
    /// The index of the first event of its thread that it is not after.
    pub index: usize,
    pub writes: bool,
    pub is_atomic: bool,
    pub site: Site,
}

impl Access {
    pub fn atomic(event: &Event) -> Self {
        let Event { thread, index, site, .. } = *event;
        Self { thread, index, writes: event.is_write(), is_atomic: true, site }
    }

    /// `seen` is the latest event that happens before `later`.
    fn races_with(&self, later: &Access, seen: Option<Stamp>, graph: &Graph) -> bool {
        let is_ordered = self.thread == later.thread
            || seen.is_some_and(|seen| graph.events_seen(seen, self.thread) > self.index);
        (self.writes || later.writes) && !is_ordered
    }
}

#[derive(Default)]
pub struct PlainMemory {
    /// For each object: its last write, and each thread's last read since.
    accesses: Vec<Vec<Access>>,
    /// Where each live allocation was made.
    allocations: Vec<(Object, Site)>,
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
    pub fn check(
        &self,
        object: Object,
        access: Access,
        seen: Option<Stamp>,
        graph: &Graph,
    ) -> Step {
        let earlier = self.accesses.get(object).into_iter().flatten().copied();
        check_against(earlier, object, access, seen, graph)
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

    /// For a thread whose events from `length` on have been taken back.
    pub fn rewind(&mut self, thread: ThreadId, length: usize) {
        for access in self.accesses.iter_mut().flatten().filter(|it| it.thread == thread) {
            access.index = access.index.min(length);
        }
    }

    pub fn allocate(&mut self, object: Object, site: Site) {
        self.allocations.push((object, site));
    }

    pub fn free(&mut self, object: Object) {
        self.allocations.retain(|&(other, _)| other != object);
    }

    pub fn check_leaks(&self) -> Step {
        match self.allocations.first() {
            Some(&(object, site)) => Err(Violation::Leak { object, site }.into()),
            None => Ok(()),
        }
    }
}

pub(super) fn check_against(
    mut earlier: impl Iterator<Item = Access>,
    object: Object,
    second: Access,
    seen: Option<Stamp>,
    graph: &Graph,
) -> Step {
    match earlier.find(|first| first.races_with(&second, seen, graph)) {
        Some(first) => Err(Violation::Race { object, first, second }.into()),
        None => Ok(()),
    }
}
