//! The automaton of one process, as plain data.

use super::binding::Binding;
use super::values::{ValueId, Values};
use crate::runtime::{Id, Kept, Next};
use riffle_base::Site;
use rustc_hash::FxHashMap;

/// The index of a position in its automaton.
pub(crate) type PositionId = u32;

/// What a process does next at a position, and what the input of its edges means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pending {
    /// A lock, or the second half of a wait. The input is the value found.
    Acquire(Id),
    /// The input is [`Pending::TAKEN`], or else one more than the value found.
    TryLock(Id),
    /// An unlock, or the first half of a wait.
    Release(Id),
    /// The input is [`Pending::WOKEN`] or [`Pending::TIMED_OUT`].
    Parked {
        condvar: Id,
        timed: bool,
    },
    Notify {
        condvar: Id,
        all: bool,
    },
    /// An operation that reads an atomic, and may write it. The input is the value found.
    Atomic(Id),
    Store(Id),
    /// The input is the option taken, out of this many.
    Choose(u32),
    Join(Id),
    Sleep,
    Done,
    /// The process has violated this property, by a panic or an assertion.
    Failed(&'static str),
}

impl Pending {
    /// The input of an operation that has no answer.
    pub const NO_ANSWER: u32 = 0;
    /// The input of a `try_lock` that fails.
    pub const TAKEN: u32 = 0;
    pub const WOKEN: u32 = 0;
    pub const TIMED_OUT: u32 = 1;

    /// The mutex or the atomic that the operation works on.
    pub fn object(self) -> Option<Id> {
        match self {
            Pending::Acquire(id) | Pending::TryLock(id) | Pending::Release(id) => Some(id),
            Pending::Atomic(id) | Pending::Store(id) => Some(id),
            _ => None,
        }
    }

    pub fn is_failed(self) -> bool {
        matches!(self, Pending::Failed(_))
    }
}

pub struct Position {
    pub pending: Pending,
    /// The local state when the step began, or at the end.
    pub local: ValueId,
    /// A timed wait that was woken may still report a time-out. This is then the position at which
    /// it locks again, and the process can do from here whatever it can do from there.
    pub late_time_out: Option<PositionId>,
    /// The process wants its mutex back after a time-out, so time has passed since it let go.
    pub has_timed_out: bool,
    /// The operation in full, which the code must come to again whenever it is run.
    pub(in crate::learn) next: Next,
    /// The first edge that led here, within the step.
    pub(in crate::learn) parent: Option<EdgeId>,
    /// The operations since the step began.
    pub(super) depth: u32,
}

impl Position {
    /// Where the operation is called. The process must not have ended.
    pub(super) fn site(&self) -> Site {
        let Next::Op(_, site) = self.next else { unreachable!("only operations have edges") };
        site
    }

    /// The primitive whose value the operation may change.
    pub(super) fn written(&self) -> Option<Id> {
        match self.next {
            Next::Op(op, _) => op.written(),
            _ => None,
        }
    }
}

/// Names an edge of one automaton.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct EdgeId {
    pub from: PositionId,
    pub input: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Edge {
    pub to: PositionId,
    /// The value that the operation leaves in its primitive.
    pub writes: Option<ValueId>,
    /// The code calls `progress` before its next operation.
    pub progress: bool,
}

/// A process between two steps. It may end and go on with equal local states.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct StepStart {
    pub local: ValueId,
    pub has_ended: bool,
}

/// Position 0 is the start.
#[derive(Default)]
pub struct Automaton {
    pub positions: Vec<Position>,
    pub edges: FxHashMap<EdgeId, Edge>,
    pub locals: Values,
    pub(super) step_starts: FxHashMap<StepStart, PositionId>,
    /// By the position at which a call of a primitive began, and what it has kept.
    pub(super) calls: FxHashMap<(PositionId, Kept), PositionId>,
    /// The positions that bind a condvar.
    pub(super) bindings: FxHashMap<PositionId, Binding>,
    /// For a wait that has one, the binding position before it.
    pub(super) entrances: FxHashMap<PositionId, PositionId>,
}

impl Automaton {
    pub fn position(&self, position: PositionId) -> &Position {
        &self.positions[position as usize]
    }

    /// The edges that lead to `position` within its step, the last one first.
    pub(super) fn edges_before(&self, position: PositionId) -> impl Iterator<Item = EdgeId> {
        let last = self.position(position).parent;
        std::iter::successors(last, |edge| self.position(edge.from).parent)
    }

    /// `position`, and then those before it in its step.
    pub(in crate::learn) fn ancestors(
        &self,
        position: PositionId,
    ) -> impl Iterator<Item = PositionId> {
        std::iter::successors(Some(position), |&at| Some(self.position(at).parent?.from))
    }
}
