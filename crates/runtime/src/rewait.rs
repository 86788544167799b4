//! Shows that a spurious wake-up has changed nothing, although the stack is not as it was.
//!
//! Unoptimised code leaves the temporaries of a loop's first round on its stack, so a thread's second wait
//! seldom looks like its first. They are the same all the same if the thread comes to the same state after
//! each. So the second wait returns at once, as a *trial*, and the two states are compared where they first
//! read shared memory. Nothing before that can depend on who has woken the thread.

use crate::call::Call;
use crate::hooks::locks;
use crate::image::IMAGE_BASE;
use crate::memory::layout::{self, Address, Area, area_of};
use crate::world::{World, with_world};
use riffle_check::primitives::{Caller, Topic};
use riffle_check::program::{Detail, Op};

/// A poisoned mutex would send a woken thread another way, before it reads anything.
pub const NO_TRIALS: Detail = Topic::Own.of(7 << 32);

const LARGEST_STACK: u64 = 32 << 10;

/// What the running thread has done since it woke spuriously. Any request ends that.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Unwatched,
    Woken,
    HasRead,
    /// `failure` rules out further trials of this wait.
    OnTrial {
        mutex: Address,
        failure: Detail,
    },
}

#[derive(Default, PartialEq, Eq)]
struct State {
    changes: u64,
    registers: [u64; 6],
    stack: Vec<u8>,
}

#[derive(Default)]
pub struct Rewait {
    stage: Stage,
    /// The wait that has ended, and the thread's count of changes then.
    wait: (u64, Address, Address, u64),
    at_first_read: Option<State>,
}

impl Rewait {
    /// Whether it must hear of each access.
    #[inline]
    pub fn is_watching(&self) -> bool {
        matches!(self.stage, Stage::Woken | Stage::OnTrial { .. })
    }

    /// Stops watching. If that ends a trial, it gives the detail with which the search must start again.
    #[inline]
    pub fn interrupt(&mut self) -> Option<Detail> {
        match std::mem::take(&mut self.stage) {
            Stage::OnTrial { failure, .. } => Some(failure),
            _ => None,
        }
    }
}

impl World {
    fn is_shared(&self, address: Address) -> bool {
        area_of(address.0) != Area::Stack(self.running)
            || address.0 + 16 > self.known_to_be_shared_from(self.running)
    }

    fn state_of_thread(&self) -> Option<State> {
        let context = &self.threads[self.running].context;
        let bytes = layout::stack_of(self.running).end - context.stack_pointer;
        (bytes <= LARGEST_STACK).then(|| State {
            changes: context.changes,
            registers: context.registers,
            stack: Address(context.stack_pointer).bytes(bytes).to_vec(),
        })
    }
}

/// Says that the running thread has woken spuriously, and has its mutex again.
pub fn watch(call: Call, condvar: Address, mutex: Address) {
    with_world(|world| {
        world.rewait.wait = (call.place, condvar, mutex, world.thread().context.changes);
        // Once accesses are known to race, it is no longer learnt which locals are shared.
        if world.racy.is_empty() {
            (world.rewait.stage, world.needs_care) = (Stage::Woken, true);
        }
    });
}

/// Whether this wait is to return at once.
pub fn begin_trial(call: Call, condvar: Address, mutex: Address) -> bool {
    with_world(|world| {
        let failure = NO_TRIALS | u64::from(world.return_address().wrapping_sub(IMAGE_BASE) as u32);
        let wait = (call.place, condvar, mutex, world.thread().context.changes);
        let is_promising = (world.rewait.stage, world.rewait.wait) == (Stage::HasRead, wait)
            && !world.tables.details.iter().any(|&it| it == NO_TRIALS || it == failure);
        if is_promising {
            (world.rewait.stage, world.needs_care) = (Stage::OnTrial { mutex, failure }, true);
        }
        is_promising
    })
}

/// Comes before a plain read by the guest's own code.
pub fn note_read(address: Address) {
    let verdict = with_world(|world| match world.rewait.stage {
        _ if !world.rewait.is_watching() || !world.is_shared(address) => None,
        Stage::OnTrial { mutex, .. } => {
            let is_same =
                world.state_of_thread().is_some_and(|it| Some(it) == world.rewait.at_first_read);
            is_same.then(|| {
                world.rewait.stage = Stage::Unwatched;
                mutex
            })
        }
        _ => {
            (world.rewait.stage, world.rewait.at_first_read) =
                (Stage::HasRead, world.state_of_thread());
            None
        }
    });
    if let Some(mutex) = verdict {
        locks::leave_redundant_wait(mutex);
        locks::lock_word(mutex);
    }
}

/// Comes before any access. A shared one that [`note_read`] has not dealt with ends the watch.
pub fn note_access(address: Address) {
    let failure = with_world(|world| {
        (world.rewait.is_watching() && world.is_shared(address))
            .then(|| world.rewait.interrupt())?
    });
    if let Some(detail) = failure {
        Call::new().ask(Op::Need(detail));
    }
}
