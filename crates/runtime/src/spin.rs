//! Knows exactly when a loop changes nothing.
//!
//! A thread that comes back to a place with the same registers and the same stack, and has changed
//! nothing else, will do the same again on the same values.

use crate::call::Call;
use crate::memory::layout::{self, Address};
use crate::world::with_world;
use riffle_check::primitives::Caller;
use riffle_check::program::Op;
use std::ops::Range;

const LARGEST_STACK: u64 = 32 << 10;
/// A round may pass so many places.
const MOST_PLACES: usize = 32;

/// A thread's state at one visit to a place.
#[derive(Default)]
struct Snapshot {
    place: (u64, Address),
    events: u32,
    registers: [u64; 6],
    start: u64,
    stack: Vec<u8>,
}

#[derive(Default)]
pub struct Spin {
    /// The thread's count of changes when `places` began.
    changes: u64,
    places: Vec<(u64, Address)>,
    snapshot: Snapshot,
    /// As in Brent's search for a cycle, each snapshot is kept for twice as many visits as the last.
    /// That is 0 if there is none.
    patience: u32,
    visits: u32,
    /// What other threads have written to the stack since the snapshot. That is not the thread's doing.
    foreign: Vec<Range<u64>>,
}

impl Spin {
    pub fn clear(&mut self) {
        self.places.clear();
        self.patience = 0;
    }

    #[inline]
    pub fn has_snapshot(&self) -> bool {
        self.patience > 0
    }

    pub fn note_write(&mut self, address: u64, bytes: u64, writes: bool) {
        let range = address..address + bytes;
        if writes && self.has_snapshot() && !self.foreign.contains(&range) {
            self.foreign.push(range);
        }
    }

    fn is_as_before(&mut self, registers: [u64; 6], stack: &Range<u64>) -> bool {
        let snapshot = &mut self.snapshot;
        if (snapshot.registers, snapshot.start) != (registers, stack.start) {
            return false;
        }
        for range in self.foreign.iter().filter(|it| it.start >= stack.start && it.end <= stack.end)
        {
            let now = Address(range.start).bytes(range.end - range.start);
            snapshot.stack[(range.start - stack.start) as usize..][..now.len()]
                .copy_from_slice(now);
        }
        snapshot.stack == Address(stack.start).bytes(stack.end - stack.start)
    }
}

/// If the running thread has been at this place in just this state, how many events ago that was.
pub fn repeats(place: u64, address: Address) -> Option<u32> {
    visit((place, address), false)
}

/// Like [`repeats`], but what it finds now is remembered at once.
pub fn repeats_or_remember(place: u64, address: Address) -> Option<u32> {
    visit((place, address), true)
}

fn visit(place: (u64, Address), is_eager: bool) -> Option<u32> {
    with_world(|world| {
        let (events, top) = (world.events(), layout::stack_of(world.running).end);
        let thread = world.thread();
        let (spin, context) = (&mut thread.spin, &thread.context);
        let stack = context.stack_pointer..top;
        if std::mem::replace(&mut spin.changes, context.changes) != context.changes {
            spin.clear();
        }
        if spin.has_snapshot()
            && spin.snapshot.place == place
            && spin.is_as_before(context.registers, &stack)
        {
            return Some(events - std::mem::replace(&mut spin.snapshot.events, events));
        }
        if !is_eager && !spin.places.contains(&place) {
            if spin.places.len() < MOST_PLACES {
                spin.places.push(place);
            }
            return None;
        }
        spin.visits += 1;
        if (is_eager || spin.visits >= spin.patience) && stack.end - stack.start <= LARGEST_STACK {
            let mut bytes = std::mem::take(&mut spin.snapshot.stack);
            Address(stack.start).bytes(stack.end - stack.start).clone_into(&mut bytes);
            spin.snapshot = Snapshot {
                place,
                events,
                registers: context.registers,
                start: stack.start,
                stack: bytes,
            };
            (spin.visits, spin.patience) = (0, (2 * spin.patience).clamp(1, 1 << 20));
            spin.foreign.clear();
        }
        None
    })
}

/// Comes before an operation that may only read. If the last round has changed nothing, the thread
/// waits until it could read something new.
pub fn wait_if_idle(call: Call, address: Address) {
    if let Some(events) = repeats(call.place, address).filter(|&it| it > 0) {
        call.ask(Op::Spin(events as usize));
        with_world(|world| world.thread().spin.snapshot.events = world.events());
    }
}
