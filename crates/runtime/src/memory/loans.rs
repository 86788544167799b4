//! Finds uses of a stack frame by another thread that are not ordered before the frame's end.

use super::layout::{self, Address};
use super::shadow::Access;
use crate::debug::Frame;
use riffle_check::program::ThreadId;
use std::ops::Range;

/// The last access by one thread to one frame of another.
#[derive(Clone, Copy)]
pub struct Loan {
    frame: u64,
    returns_to: u64,
    pub address: u64,
    pub access: Access,
}

#[derive(Default)]
pub struct Loans {
    all: Vec<Loan>,
    /// The addresses of the frame that was lent last, and its loan, until the owner runs again.
    latest: Option<(Range<u64>, usize)>,
}

impl Loans {
    pub fn clear(&mut self) {
        self.all.clear();
        self.latest = None;
    }

    /// False if it needs [`add`](Self::add).
    #[inline]
    pub fn renew(&mut self, address: u64, access: Access) -> bool {
        let is_its_own = |(range, index): &&(Range<u64>, usize)| {
            range.contains(&address) && self.all[*index].access.thread == access.thread
        };
        let Some(&(_, index)) = self.latest.as_ref().filter(is_its_own) else { return false };
        (self.all[index].address, self.all[index].access) = (address, access);
        true
    }

    /// `frames` are the owner's.
    pub fn add(
        &mut self,
        owner: ThreadId,
        frames: impl Iterator<Item = Frame>,
        stack_pointer: u64,
        address: u64,
        access: Access,
    ) {
        let mut start = stack_pointer;
        let mut pointers =
            frames.map(|it| it.pointer).filter(|it| layout::stack_of(owner).contains(it));
        let is_above = |&pointer: &u64| {
            start = if pointer > address { start } else { pointer };
            pointer > address
        };
        let Some(frame) = pointers.find(is_above) else { return };
        self.all.retain(|it| (it.frame, it.access.thread) != (frame, access.thread));
        self.latest = Some((start..frame, self.all.len()));
        self.all.push(Loan { frame, returns_to: Address(frame + 8).read(), address, access });
    }

    /// One that is not yet known to be over.
    pub fn open(&self) -> Option<Loan> {
        self.all.first().copied()
    }

    /// For the owner, which has run on with this `clock`: a loan whose frame has ended too early.
    #[inline]
    pub fn broken<I: Iterator<Item = Frame>>(
        &mut self,
        owner: ThreadId,
        frames: impl Fn() -> I,
        clock: &[u32],
    ) -> Option<Loan> {
        self.latest = None;
        self.all.retain(|it| !it.access.happens_before(owner, clock));
        let is_alive = |loan: &Loan| {
            Address(loan.frame + 8).read::<u64>() == loan.returns_to
                && frames().any(|it| it.pointer == loan.frame)
        };
        self.all.iter().find(|it| !is_alive(it)).copied()
    }
}
