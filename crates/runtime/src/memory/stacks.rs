//! Learns how much of each thread's stack other threads use.
//!
//! Most accesses are to the thread's own stack, and are not even recorded unless they lie in that part.
//! When another thread reaches below it, the check starts again with a larger one.

use super::layout::{Address, stack_of};
use crate::call::Call;
use crate::world::{World, with_world};
use riffle_check::primitives::{Caller, Topic};
use riffle_check::program::{Detail, Op, ThreadId};

const STEP_BYTES: u64 = 256;
const SUBJECT: u64 = 2 << 32;
const DEPTH_BITS: u32 = 20;

/// The threads whose stacks are shared, each with an address from which on it is.
pub fn shared_parts(details: &[Detail]) -> impl Iterator<Item = (ThreadId, u64)> {
    Topic::Own.subjects(details).filter(|it| it >> 32 == SUBJECT >> 32).map(|it| {
        let thread = (it as u32 >> DEPTH_BITS) as ThreadId;
        (thread, stack_of(thread).end - it % (1 << DEPTH_BITS) * STEP_BYTES)
    })
}

impl World {
    pub fn shared_from(&self, thread: ThreadId) -> u64 {
        if self.narration.is_some() || !self.racy.is_empty() {
            return 0;
        }
        self.known_to_be_shared_from(thread)
    }

    /// The same in a run that is told as in any other.
    pub fn known_to_be_shared_from(&self, thread: ThreadId) -> u64 {
        let known = self.shared_stacks.iter().filter(|it| it.0 == thread);
        known.map(|it| it.1).min().unwrap_or(stack_of(thread).end)
    }
}

/// Comes before an access of the running thread's to the stack of `owner`.
pub fn share(owner: ThreadId, address: Address) {
    if with_world(|world| owner != world.running) {
        learn(owner, address.0);
    }
}

/// For a thread that seems to loop for ever, since it may be waiting on a local of its own.
pub fn share_own() {
    if let Some((thread, address)) = with_world(|world| {
        (world.started > 1).then(|| (world.running, world.thread().context.stack_pointer))
    }) {
        learn(thread, address);
    }
}

fn learn(owner: ThreadId, address: u64) {
    if with_world(|world| {
        world.threads.get(owner).is_some_and(|it| address < it.context.shared_from)
    }) {
        let depth = (stack_of(owner).end - address).div_ceil(STEP_BYTES);
        Call::new().ask(Op::Need(Topic::Own.of(SUBJECT | (owner as u64) << DEPTH_BITS | depth)));
    }
}
