//! The few operations that every primitive is built from.

use riffle_base::{Failure, Site};
use std::sync::atomic::Ordering;

/// The index of a primitive or of a process in its instance.
pub type Id = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
// A narrower tag has the compiler copy this in odd pieces, which stalls the simulator.
#[repr(u64)]
pub enum Op {
    Lock(Id),
    /// Answered with 1 if the lock was taken.
    TryLock(Id),
    Unlock(Id),
    /// Joins the waiters and releases the mutex. `Wake` always follows.
    Wait {
        condvar: Id,
        mutex: Id,
        deadline_nanos: Option<u64>,
    },
    /// Takes the mutex again, once woken. Answered with 1 after a time-out.
    /// `bare` means that any loop around the wait is the caller's own.
    Wake {
        condvar: Id,
        mutex: Id,
        deadline_nanos: Option<u64>,
        bare: bool,
    },
    NotifyOne(Id),
    NotifyAll(Id),
    /// Answered with the old value.
    Atomic {
        atomic: Id,
        action: Action,
        order: Ordering,
    },
    /// Orders atomic accesses. Under sequential consistency it does nothing.
    Fence(Ordering),
    Choose(u32),
    Join(Id),
    Sleep {
        nanos: u64,
    },
}

/// Operands sit in the high bits of the word, so that integers of every width wrap alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Load,
    Store(u64),
    Swap(u64),
    CompareExchange { expected: u64, new: u64, failure: Ordering },
    Add(u64),
    And(u64),
    Or(u64),
    Xor(u64),
}

impl Action {
    /// Whether it writes if it finds `old`.
    pub fn writes_on(self, old: u64) -> bool {
        match self {
            Action::Load => false,
            Action::CompareExchange { expected, .. } => old == expected,
            _ => true,
        }
    }

    /// Whether any part of the action, made with `order`, is weaker than `SeqCst`.
    pub fn is_weak(self, order: Ordering) -> bool {
        let fails_weakly =
            matches!(self, Action::CompareExchange { failure, .. } if failure != Ordering::SeqCst);
        order != Ordering::SeqCst || fails_weakly
    }

    /// The value after the action, and the answer that the process gets.
    pub fn apply(self, old: u64) -> (u64, u64) {
        let new = match self {
            Action::Store(new) => return (new, 0),
            Action::Swap(new) => new,
            Action::CompareExchange { expected, new, .. } if old == expected => new,
            Action::Load | Action::CompareExchange { .. } => old,
            Action::Add(operand) => old.wrapping_add(operand),
            Action::And(operand) => old & operand,
            Action::Or(operand) => old | operand,
            Action::Xor(operand) => old ^ operand,
        };
        (new, old)
    }
}

impl Op {
    /// The name in traces. It is part of the file format, and of every digest.
    pub fn name(self) -> &'static str {
        match self {
            Op::Lock(_) => "lock",
            Op::TryLock(_) => "try-lock",
            Op::Unlock(_) => "unlock",
            Op::Wait { .. } => "wait",
            Op::Wake { .. } => "wake",
            Op::NotifyOne(_) => "notify-one",
            Op::NotifyAll(_) => "notify-all",
            Op::Atomic { action: Action::Load, .. } => "load",
            Op::Atomic { action: Action::Store(_), .. } => "store",
            Op::Atomic { action: Action::CompareExchange { .. }, .. } => "compare-exchange",
            Op::Atomic { .. } => "update",
            Op::Fence(_) => "fence",
            Op::Choose(_) => "choose",
            Op::Join(_) => "join",
            Op::Sleep { .. } => "sleep",
        }
    }

    /// Its memory orderings, as traces give them.
    pub fn orderings(self) -> Option<String> {
        match self {
            Op::Atomic { action: Action::CompareExchange { failure, .. }, order, .. } => {
                Some(format!("{order:?}, {failure:?}"))
            }
            Op::TryLock(_) => Some("Acquire, Relaxed".to_owned()),
            Op::Atomic { order, .. } | Op::Fence(order) => Some(format!("{order:?}")),
            _ => None,
        }
    }

    /// The primitive whose value the operation may change.
    pub fn written(self) -> Option<Id> {
        match self {
            Op::Unlock(id) | Op::Wait { mutex: id, .. } | Op::Atomic { atomic: id, .. } => Some(id),
            _ => None,
        }
    }

    /// Like [`written`](Self::written), but leaves out loads.
    pub fn changed(self) -> Option<Id> {
        self.written().filter(|_| !matches!(self, Op::Atomic { action: Action::Load, .. }))
    }

    /// The primitive that the operation is called on.
    pub fn object(self) -> Option<Id> {
        match self {
            Op::Lock(id) | Op::TryLock(id) | Op::Unlock(id) => Some(id),
            Op::NotifyOne(id) | Op::NotifyAll(id) | Op::Atomic { atomic: id, .. } => Some(id),
            Op::Wait { condvar, .. } | Op::Wake { condvar, .. } => Some(condvar),
            Op::Fence(_) | Op::Choose(_) | Op::Join(_) | Op::Sleep { .. } => None,
        }
    }
}

/// Where a process stopped.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Next {
    Op(Op, Site),
    Done,
    Failed(Box<Failure>),
}
