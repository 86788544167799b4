//! Backward revisits: a new write is offered to reads that were added before it.
//!
//! A revisit deletes whatever was added after the read and is no cause of the write. Many graphs
//! would give the same result, so only one of them may do it: the one in which the read and all
//! the deleted events were added in the *maximal* way. That is why no execution is visited twice.

use super::Graph;
use super::event::{Event, INITIAL, Kind, Position, Stamp};
use crate::program::{Outcome, Waiting};

/// A graph just after a revisit. Its last event is the write, which is not yet placed.
pub struct Revisited {
    pub write: Stamp,
    /// `None` if the read was deleted too.
    pub read: Option<Stamp>,
}

impl Graph {
    /// Gives each read that `write`, the last event and not yet placed, may revisit.
    pub fn for_each_revisit(&self, write: Stamp, mut visit: impl FnMut(Stamp)) {
        let location = self.events[write].location;
        let reads = &self.locations[location].reads;
        let is_cause = self.causes_of(write);
        let Some(&oldest) = reads.iter().find(|&&it| !is_cause(&self.events[it])) else { return };
        // A graph that keeps the rival would have no place for the write.
        let rival = self.rival_of(write);
        if rival.is_some_and(|rival| is_cause(&self.events[rival])) {
            return;
        }
        for stamp in (oldest..write).rev() {
            let event = &self.events[stamp];
            if event.is_fixed {
                return;
            }
            if is_cause(event) {
                continue;
            }
            if !self.is_maximal(stamp, is_cause) {
                return;
            }
            let is_read = event.location == location && event.source().is_some();
            if is_read && rival.is_none_or(|rival| stamp < rival) {
                visit(stamp);
            }
        }
    }

    /// For the write of an update, that of another update which has read the same source.
    fn rival_of(&self, write: Stamp) -> Option<Stamp> {
        let event = &self.events[write];
        let source = event.is_update().then(|| self.position_seen(self.read_of(write)))?;
        self.is_taken(event.location, source).then(|| self.write_at(event.location, source + 1))
    }

    #[inline]
    fn is_maximal(&self, stamp: Stamp, is_cause: impl Fn(&Event) -> bool) -> bool {
        let event = &self.events[stamp];
        let was_there = |write: Stamp| write <= stamp || is_cause(&self.events[write]);
        let was_last = |write: Stamp| {
            let later = &self.locations[event.location].writes[self.position(write)..];
            !later.iter().any(|&later| was_there(later))
        };
        match event.kind {
            Kind::Read { source, .. } => {
                (source == INITIAL || was_there(source)) && was_last(source)
            }
            Kind::Write { .. } => !event.is_committed && was_last(stamp),
            Kind::Choice(_) => event.value == 0,
            _ => true,
        }
    }

    /// Becomes the graph in which `read` reads the last event of `whole`.
    pub fn revisit(
        &mut self,
        whole: &Graph,
        read: Stamp,
        new_stamps: &mut Vec<Option<Stamp>>,
    ) -> Revisited {
        let write = whole.len() - 1;
        // A thread that would now wait for a mutex is put back to before its `lock`. The search
        // postpones it until the mutex is free, which saves runs that lead nowhere.
        let is_postponed = matches!(whole.events[read].kind, Kind::Read { read, .. }
            if read.waiting == Waiting::ForMutex
                && read.outcome(whole.events[write].value) == Outcome::Block);
        let first_deleted = if is_postponed { read } else { read + 1 };
        self.copy_part(whole, first_deleted, whole.causes_of(write), new_stamps);
        let write = self.len() - 1;
        self.events[write].is_committed = true;
        let read = (!is_postponed).then_some(read);
        if let Some(read) = read {
            self.set_source(read, write);
            self.events[read].is_committed = false;
        }
        Revisited { write, read }
    }

    /// The positions after which a write that is not yet placed may go, if `reader` has read it.
    pub fn places(&self, write: Stamp, reader: Option<Stamp>) -> impl Iterator<Item = Position> {
        let event = &self.events[write];
        let readers_floor = reader.map_or(0, |reader| self.floor_of(reader));
        let (first, last) = if event.is_update() {
            let source = self.position_seen(self.read_of(write));
            (source, source)
        } else {
            (self.floor_of(write), self.last_position(event.location))
        };
        (first.max(readers_floor)..=last).filter(|&after| !self.is_taken(event.location, after))
    }
}
