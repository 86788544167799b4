//! One node of an execution graph.

use crate::native::{Deviation, Outcome, Read, ThreadId};
use riffle_base::Site;
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

/// An event's place in the order in which events were added to the graph.
pub(super) type Stamp = usize;
/// The write that gives a location its first value. It is not stored as an event.
pub(super) const INITIAL: Stamp = Stamp::MAX;

/// An atomic word, as the graph numbers it.
pub(super) type Location = usize;
pub(super) const NOWHERE: Location = Location::MAX;

/// A write's place in the modification order of its location. The initial write has 0.
pub(super) type Position = usize;

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Read {
        read: Read,
        source: Stamp,
        outcome: Outcome,
    },
    /// `position` is 0 until the write is placed. An update is the write of a read-modify-write.
    /// A write is pinned once it has revisited a read.
    Write {
        position: Position,
        is_update: bool,
        is_pinned: bool,
    },
    Fence,
    Choice(Option<Deviation>),
    Spawn(ThreadId),
    Join(ThreadId),
    Finish,
    /// A thread that was blocked or spinning tries again.
    Retry,
    /// A timed wait ends, because no thread could run.
    Expiry,
    /// A thread goes on past the bound of its spin loop, because no other could run.
    Overrun,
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
    pub site: Site,
    /// The thread hinted at a spin after this event.
    pub precedes_hint: bool,
    /// If not 0, the thread is stopped here, in a spin loop whose rounds have this many events.
    pub spin_period: u8,
}

impl Event {
    /// The graph fills in the index, and whatever follows from a read's source.
    #[inline]
    pub fn new(kind: Kind, thread: ThreadId, site: Site) -> Self {
        Self {
            kind,
            thread,
            index: 0,
            location: NOWHERE,
            value: 0,
            order: Relaxed,
            site,
            precedes_hint: false,
            spin_period: 0,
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

    /// Whether a loop that has it cannot be taken back out of the graph, as one that only reads can.
    pub fn has_an_effect(&self) -> bool {
        self.is_write() || matches!(self.kind, Kind::Expiry)
    }

    #[inline]
    pub fn is_update(&self) -> bool {
        matches!(self.kind, Kind::Write { is_update: true, .. })
    }

    #[inline]
    pub fn is_blocked(&self) -> bool {
        matches!(self.kind, Kind::Read { outcome: Outcome::Block, .. })
    }

    /// Whether it was added because no thread could run.
    #[inline]
    pub fn ends_standstill(&self) -> bool {
        matches!(self.kind, Kind::Retry | Kind::Expiry | Kind::Overrun)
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

/// What is the same in each round of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Beat {
    pub site: Site,
    pub is_access: bool,
    writes: bool,
    order: Ordering,
    precedes_hint: bool,
}

impl Beat {
    #[inline]
    pub fn of(event: &Event) -> Self {
        Self {
            site: event.site,
            is_access: event.location != NOWHERE,
            writes: event.is_write(),
            order: event.order,
            precedes_hint: event.precedes_hint,
        }
    }
}
