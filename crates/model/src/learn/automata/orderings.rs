//! Tells whether a model's weak orderings could allow a run that no interleaving gives.
//!
//! An atomic is *racy* unless it has one user, is never written, or is always used under one mutex.
//! If every access to a racy atomic is `SeqCst`, all runs are sequentially consistent (the DRF-SC
//! theorem of RC11). They also are if only one word is racy, whatever its orderings: a cycle that
//! no interleaving explains would then be made of happens-before and of that word's coherence
//! order, and coherence says that those two agree.
//!
//! The accesses of interleavings are all that need be looked at, since the first access that goes
//! otherwise is made from a position that an interleaving reaches.

use super::{Automata, Automaton, Pending, PositionId};
use crate::runtime::{Action, Id, Next, Op};
use std::collections::{BTreeMap, BTreeSet};

/// All accesses to one atomic.
#[derive(Default)]
struct Accesses {
    users: BTreeSet<Id>,
    has_write: bool,
    has_weak: bool,
    /// The mutexes that are held at every one. `None` before the first.
    guards: Option<BTreeSet<Id>>,
}

impl Accesses {
    fn is_racy(&self) -> bool {
        self.users.len() > 1
            && self.has_write
            && self.guards.as_ref().is_none_or(BTreeSet::is_empty)
    }
}

impl Automata {
    pub fn orderings_may_matter(&self) -> bool {
        let accesses = || {
            self.processes.iter().enumerate().flat_map(|(process, automaton)| {
                (0..).zip(&automaton.positions).filter_map(move |(at, position)| {
                    let Next::Op(Op::Atomic { atomic, action, order }, _) = position.next else {
                        return None;
                    };
                    Some((process, at, atomic, action, action.is_weak(order)))
                })
            })
        };
        if !accesses().any(|(.., is_weak)| is_weak) {
            return false;
        }
        let mut atomics: BTreeMap<Id, Accesses> = BTreeMap::new();
        for (process, at, atomic, action, is_weak) in accesses() {
            let all = atomics.entry(atomic).or_default();
            all.users.insert(process);
            all.has_write |= action != Action::Load;
            all.has_weak |= is_weak;
            let held = held_at(&self.processes[process], at);
            all.guards.get_or_insert_with(|| held.clone()).retain(|mutex| held.contains(mutex));
        }
        atomics.retain(|_, accesses| accesses.is_racy());
        // A `try_lock` that fails is a relaxed load of the mutex's own word.
        let racy_words = atomics.len() + self.is_try_locked.iter().filter(|&&it| it).count();
        racy_words > 1 && atomics.values().any(|accesses| accesses.has_weak)
    }
}

/// The mutexes that a process holds at `position`.
fn held_at(automaton: &Automaton, position: PositionId) -> BTreeSet<Id> {
    let mut is_held = BTreeMap::new();
    for edge in automaton.edges_before(position) {
        let (mutex, takes_it) = match automaton.position(edge.from).pending {
            Pending::TryLock(_) if edge.input == Pending::TAKEN => continue,
            Pending::Acquire(mutex) | Pending::TryLock(mutex) => (mutex, true),
            Pending::Release(mutex) => (mutex, false),
            _ => continue,
        };
        is_held.entry(mutex).or_insert(takes_it);
    }
    is_held.into_iter().filter_map(|(mutex, is_held)| is_held.then_some(mutex)).collect()
}
