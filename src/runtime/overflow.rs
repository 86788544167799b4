//! Lets the program outlive a stack overflow in a coroutine, which is then stranded.
//!
//! The coroutine must not be left where the overflow strikes. That is in its deepest call, which is
//! often the allocator or `println!`, with a lock held. So each stack has a *reserve* below it:
//!
//! 1. The first fault opens most of the reserve, and the deepest call goes on.
//! 2. If the stack shows a recursion, the return into it is made to fault as well.
//! 3. The coroutine is left at the second fault. That is this return, or else a frame far larger
//!    than any of an allocator's.
//!
//! A fault's handler has only a small stack, so it leaves the work to that of `SIGABRT`, which runs
//! in the reserve.

use std::cell::Cell;
use std::ops::Range;

/// Finding a return address takes knowledge of the platform. Elsewhere an overflow aborts.
pub(super) const CAN_SURVIVE: bool =
    cfg!(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64"));

/// No system has larger pages, so the guard page lies within this much of a stack's limit.
const GUARD_BYTES: usize = 64 << 10;
const BYTES_FOR_THE_HANDLER: usize = 64 << 10;
const BYTES_FOR_THE_DEEPEST_CALL: usize = 256 << 10;
pub(super) const RESERVE_BYTES: usize =
    GUARD_BYTES + BYTES_FOR_THE_HANDLER + BYTES_FOR_THE_DEEPEST_CALL;

/// How far an overflow of one stack has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    None,
    /// The first fault has come, and the recursion is yet to be looked for.
    Struck,
    InReserve,
    /// The second fault has come.
    Spent,
}

/// The memory of a coroutine's stack, from its guard page up.
pub(super) struct Extent {
    pub addresses: Range<usize>,
    pub stage: Cell<Stage>,
}

#[cfg(unix)]
impl Extent {
    /// Makes the reserve of a new stack fault.
    pub fn close_reserve(limit: usize) {
        // SAFETY: the pages belong to a stack that nothing has run on.
        unsafe { libc::mprotect(limit as *mut _, RESERVE_BYTES, libc::PROT_NONE) };
    }

    pub fn has_in_reserve(&self, address: usize) -> bool {
        address.wrapping_sub(self.addresses.start) < RESERVE_BYTES
    }

    /// Answers a fault in the reserve.
    pub fn give_way(&self) {
        if self.stage.get() == Stage::None {
            self.open_reserve_above(GUARD_BYTES + BYTES_FOR_THE_HANDLER);
            self.stage.set(Stage::Struck);
        } else {
            self.open_reserve_above(GUARD_BYTES);
            self.stage.set(Stage::Spent);
        }
    }

    /// A stranded stack needs no guard. Without it the system can join the mapping to its
    /// neighbours, and Linux allows a program only 65,530 mappings.
    pub fn remove_guard(&self) {
        self.open_reserve_above(0);
    }

    fn open_reserve_above(&self, offset: usize) {
        let start = (self.addresses.start + offset) as *mut _;
        // SAFETY: the pages belong to this stack, and this only allows more access.
        unsafe {
            libc::mprotect(start, RESERVE_BYTES - offset, libc::PROT_READ | libc::PROT_WRITE)
        };
    }
}

#[cfg(not(unix))]
impl Extent {
    pub fn close_reserve(_limit: usize) {}

    pub fn remove_guard(&self) {}
}

#[cfg(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64"))]
pub(super) mod recursion {
    use super::Extent;
    use libc::{REG_RIP, REG_RSP, c_void, ucontext_t};

    const FRAMES_EXAMINED: usize = 512;
    const CALLS_OF_A_RECURSION: usize = 3;

    /// Where each frame will go on, the innermost first.
    fn frames(buffer: &mut [usize]) -> &[usize] {
        // SAFETY: the buffer has room for that many pointers.
        let count = unsafe { libc::backtrace(buffer.as_mut_ptr().cast(), buffer.len() as i32) };
        &buffer[..count as usize]
    }

    /// The first backtrace loads the unwinder, which a signal handler must not do.
    pub fn prepare() {
        frames(&mut [0]);
    }

    /// Makes the return into the innermost recursion fault. True if the interrupted code is part
    /// of that recursion itself, so that it can be left now.
    ///
    /// # Safety
    /// `context` is that of a signal which has interrupted the coroutine whose stack is `stack`.
    pub unsafe fn trap(stack: &Extent, context: *mut c_void) -> bool {
        let mut buffer = [0; FRAMES_EXAMINED];
        let frames = frames(&mut buffer);
        let recurs =
            |place: &usize| frames.iter().filter(|&it| it == place).count() >= CALLS_OF_A_RECURSION;
        // What a recurring call has called is the innermost function of the recursion.
        let Some(&[innermost, _]) = frames.windows(2).find(|pair| recurs(&pair[1])) else {
            return false;
        };
        // SAFETY: the caller's promise.
        let registers = unsafe { &(*context.cast::<ucontext_t>()).uc_mcontext.gregs };
        if innermost == registers[REG_RIP as usize] as usize {
            return true;
        }
        let top = (registers[REG_RSP as usize] as usize).next_multiple_of(size_of::<usize>());
        for address in (top..stack.addresses.end).step_by(size_of::<usize>()) {
            let word = address as *mut usize;
            // SAFETY: the word is in the stack, whose code stands still. Only a return address
            // points into the middle of a function, and a return to the guard page just faults.
            unsafe {
                if word.read_volatile() == innermost {
                    word.write_volatile(stack.addresses.start);
                }
            }
        }
        false
    }
}

#[cfg(all(unix, not(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64"))))]
pub(super) mod recursion {
    pub fn prepare() {}

    pub unsafe fn trap(_stack: &super::Extent, _context: *mut libc::c_void) -> bool {
        unreachable!("an overflow is not survived here")
    }
}
