//! Sets of positions, each stored once, so that the same union is made only once.

use crate::learn::automata::PositionId;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::rc::Rc;

pub(super) type SetId = u32;

#[derive(Default)]
pub(super) struct Sets {
    sorted: IndexSet<Rc<[PositionId]>, FxBuildHasher>,
    unions: FxHashMap<(SetId, SetId), SetId>,
    /// The members of all sets that were asked for, as a measure of work.
    pub handled: u64,
}

impl Sets {
    pub fn of(&mut self, mut members: Vec<PositionId>) -> SetId {
        self.handled += members.len() as u64;
        members.sort();
        members.dedup();
        self.sorted.insert_full(members.into()).0 as SetId
    }

    pub fn members(&self, set: SetId) -> &Rc<[PositionId]> {
        &self.sorted[set as usize]
    }

    pub fn union(&mut self, one: SetId, other: SetId) -> SetId {
        let key = (one.min(other), one.max(other));
        if let Some(&known) = self.unions.get(&key) {
            return known;
        }
        let union = self.of([&self.members(one)[..], self.members(other)].concat());
        self.unions.insert(key, union);
        union
    }
}
