//! One node of an execution graph.

use crate::program::{Deviation, Outcome, Place, Read, ThreadId, Waiting};
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

/// An event's place in the order in which events were added to the graph.
pub type Stamp = usize;
/// The write that gives a location its first value. It is not stored as an event.
pub const INITIAL: Stamp = Stamp::MAX;

/// An atomic word, as the graph numbers it.
pub type Location = usize;
pub const NOWHERE: Location = Location::MAX;

/// A write's place in the modification order of its location. The initial write has 0.
pub type Position = usize;

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Read {
        read: Read,
        source: Stamp,
        outcome: Outcome,
    },
    /// `position` is 0 until the write is placed. An update is the write of a read-modify-write.
    /// A write is committed once it has revisited a read.
    Write {
        position: Position,
        is_update: bool,
    },
    Fence,
    Choice(Option<Deviation>),
    /// Like a join, it is added only once it has its value, and has no other.
    Selection,
    Spawn(ThreadId),
    Join(ThreadId),
    Finish,
    /// A thread that was waiting tries again.
    Retry,
    /// Time passes, until a timed wait or a sleep ends.
    Expiry,
}

/// What a thread asks for after an event, as far as it lets others run without a preemption.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Then {
    GoesOn,
    Yields,
    MayWait,
}

#[derive(Clone, Copy, Debug)]
pub struct Event {
    pub kind: Kind,
    pub thread: ThreadId,
    /// Its place in its thread.
    pub index: usize,
    pub location: Location,
    /// What it read, wrote or chose.
    pub value: u64,
    pub order: Ordering,
    pub place: Place,
    pub then: Then,
    /// It was not added in the maximal way, so no revisit can take it back.
    pub is_committed: bool,
    /// It was added outside the search, so no revisit reaches it or anything before it.
    pub is_fixed: bool,
}

impl Event {
    /// The graph fills in the index, and whatever follows from a read's source.
    #[inline]
    pub fn new(kind: Kind, thread: ThreadId, place: Place) -> Self {
        Self {
            kind,
            thread,
            index: 0,
            location: NOWHERE,
            value: 0,
            order: Relaxed,
            place,
            then: Then::GoesOn,
            is_committed: false,
            is_fixed: false,
        }
    }

    #[inline]
    pub fn acquires(&self) -> bool {
        matches!(self.order, Acquire | AcqRel | SeqCst)
    }

    #[inline]
    pub fn releases(&self) -> bool {
        matches!(self.order, Release | AcqRel | SeqCst)
    }

    #[inline]
    pub fn is_write(&self) -> bool {
        matches!(self.kind, Kind::Write { .. })
    }

    #[inline]
    pub fn is_update(&self) -> bool {
        matches!(self.kind, Kind::Write { is_update: true, .. })
    }

    #[inline]
    pub fn begins_update(&self) -> bool {
        matches!(self.kind, Kind::Read { outcome: Outcome::Write(_), .. })
    }

    #[inline]
    pub fn is_blocked(&self) -> bool {
        matches!(self.kind, Kind::Read { outcome: Outcome::Block, .. })
    }

    #[inline]
    pub fn is_load(&self) -> bool {
        matches!(self.kind, Kind::Read { read, .. } if read.is_load)
    }

    /// Whether it is a compare-exchange or a try that has failed.
    #[inline]
    pub fn is_failure(&self) -> bool {
        matches!(self.kind, Kind::Read { read, outcome: Outcome::Keep, .. }
            if !read.is_load && read.waiting == Waiting::Never)
    }

    /// Whether it only lets a thread go on, and is no operation of the program's.
    #[inline]
    pub fn ends_wait(&self) -> bool {
        matches!(self.kind, Kind::Retry | Kind::Expiry)
    }

    #[inline]
    pub fn is_release_fence(&self) -> bool {
        self.releases() && matches!(self.kind, Kind::Fence)
    }

    #[inline]
    pub fn is_seq_cst_fence(&self) -> bool {
        self.order == SeqCst && matches!(self.kind, Kind::Fence)
    }

    /// The write that a read has read.
    #[inline]
    pub fn source(&self) -> Option<Stamp> {
        match self.kind {
            Kind::Read { source, .. } => Some(source),
            _ => None,
        }
    }
}
