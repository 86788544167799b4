//! The reusable barrier.

use super::{Condvar, Mutex};
use crate::runtime::{Call, unnamed};
use riffle_base::phrase::{Phrase, phrase};

/// Holds processes back until a given number have arrived. It can be used again and again.
#[derive(Debug)]
pub struct Barrier {
    parties: usize,
    gate: Mutex<Gate>,
    moved: Condvar,
}

/// A count of rounds would be simpler, but would make a looping model's states endless.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Gate {
    inside: usize,
    open: bool,
}

impl Barrier {
    /// A barrier for `parties` processes.
    #[track_caller]
    pub fn new(parties: usize) -> Self {
        Self::called(unnamed(phrase!("the barrier"), "barrier".into()), parties)
    }

    /// A barrier that traces call `name`.
    #[track_caller]
    pub fn named(name: impl Into<String>, parties: usize) -> Self {
        Self::called(Phrase::Verbatim(name.into()), parties)
    }

    #[track_caller]
    fn called(name: Phrase, parties: usize) -> Self {
        let moved = Condvar::called(phrase!("the others at {barrier}", barrier = &name));
        Self { parties, gate: Mutex::called(name, Gate { inside: 0, open: false }), moved }
    }

    /// Waits for the others. Gives true to one process of each round, the last to arrive.
    #[track_caller]
    pub fn wait(&self) -> bool {
        let call = Call::begin();
        let mut gate = self.moved.wait_in(&call, 0, self.gate.lock(), |gate| gate.open);
        gate.inside += 1;
        let is_last = gate.inside >= self.parties;
        gate.open = is_last;
        // The last does not wait, so whoever is parked here knows that it is not the last.
        gate = self.moved.wait_in(&call, 1, gate, |gate| !gate.open);
        gate.inside -= 1;
        gate.open = gate.inside > 0;
        if is_last || !gate.open {
            self.moved.notify_all();
        }
        drop(gate);
        call.returns(|| is_last);
        is_last
    }
}
