//! The atomic words that stand for a model's primitives, as operations of the engine.

use crate::runtime::{Action, Id};
use riffle_check::program::{Op, Outcome, Read, Variable, Waiting};
use std::sync::atomic::Ordering::{self, Relaxed};

pub(super) fn word(object: usize) -> Variable {
    Variable { object, initial: 0 }
}

/// A lock is a word that counts its writes, and is held while that count is odd. So the value that
/// a read finds is also the rank of its source.
pub(super) fn is_held(rank: u64) -> bool {
    rank % 2 == 1
}

pub(super) fn lock(object: Id, order: Ordering) -> Op {
    let rule = |rank, _| if is_held(rank) { Outcome::Block } else { Outcome::Write(rank + 1) };
    let read = Read::new(rule, [0; 2], order, Relaxed);
    Op::Read(word(object), Read { waiting: Waiting::ForMutex, ..read })
}

pub(super) fn try_lock(object: Id) -> Op {
    let rule = |rank, _| if is_held(rank) { Outcome::Keep } else { Outcome::Write(rank + 1) };
    Op::Read(word(object), Read::new(rule, [0; 2], Ordering::Acquire, Relaxed))
}

pub(super) fn unlock(object: Id, rank: usize, order: Ordering) -> Op {
    Op::Store { variable: word(object), value: rank as u64, order }
}

/// Sets a flag that is set only once.
pub(super) fn raise(flag: usize) -> Op {
    Op::Store { variable: word(flag), value: 1, order: Relaxed }
}

pub(super) fn await_flag(flag: usize, waiting: Waiting) -> Op {
    let rule = |value, _| if value == 0 { Outcome::Block } else { Outcome::Keep };
    Op::Read(word(flag), Read { waiting, ..Read::new(rule, [0; 2], Relaxed, Relaxed) })
}

pub(super) fn access(variable: Variable, action: Action, order: Ordering) -> Op {
    let update = |rule, operand| Read::new(rule, [operand, 0], order, Relaxed);
    let read = match action {
        Action::Store(value) => return Op::Store { variable, value, order },
        Action::Load => Read::load(order),
        Action::CompareExchange { expected, new, failure } => {
            let rule = |old, [expected, new]: [u64; 2]| {
                if old == expected { Outcome::Write(new) } else { Outcome::Keep }
            };
            Read::new(rule, [expected, new], order, failure)
        }
        Action::Swap(new) => update(|_, [new, _]| Outcome::Write(new), new),
        Action::Add(term) => update(|old, [term, _]| Outcome::Write(old.wrapping_add(term)), term),
        Action::And(mask) => update(|old, [mask, _]| Outcome::Write(old & mask), mask),
        Action::Or(mask) => update(|old, [mask, _]| Outcome::Write(old | mask), mask),
        Action::Xor(mask) => update(|old, [mask, _]| Outcome::Write(old ^ mask), mask),
    };
    Op::Read(variable, read)
}
