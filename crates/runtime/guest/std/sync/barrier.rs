use crate::runtime::{Word, riffle_meet, riffle_need_leaders};
use std::fmt;

const LEADER: u8 = 1;
const NOT_KNOWN: u8 = 2;

pub struct Barrier {
    word: Word,
    parties: usize,
}

pub struct BarrierWaitResult(u8);

impl Barrier {
    pub const fn new(parties: usize) -> Self {
        Self { word: Word::new(0), parties }
    }

    pub fn wait(&self) -> BarrierWaitResult {
        BarrierWaitResult(riffle_meet(&self.word, self.parties))
    }
}

impl BarrierWaitResult {
    pub fn is_leader(&self) -> bool {
        if self.0 == NOT_KNOWN {
            riffle_need_leaders();
        }
        self.0 == LEADER
    }
}

impl fmt::Debug for Barrier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Barrier").finish_non_exhaustive()
    }
}

impl fmt::Debug for BarrierWaitResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BarrierWaitResult").field("is_leader", &self.is_leader()).finish()
    }
}
