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

/// What to do after the first fault.
#[cfg(unix)]
pub(super) enum Remedy {
    GoOn,
    /// The interrupted code is part of the recursion itself.
    Leave,
    /// A frame that would be stranded is formatting, perhaps under the lock of the output or of the
    /// panic hook. The program would hang at its next use of that.
    Abort,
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
    use super::Remedy;
    use libc::{REG_RIP, REG_RSP, c_int, c_void, ucontext_t};

    const FRAMES_EXAMINED: usize = 512;

    // The unwinder that std links, from the Itanium C++ ABI.
    unsafe extern "C" {
        fn _Unwind_Backtrace(
            visit: extern "C" fn(frame: *mut c_void, walk: *mut c_void) -> c_int,
            walk: *mut c_void,
        ) -> c_int;
        fn _Unwind_GetIP(frame: *mut c_void) -> usize;
        fn _Unwind_GetRegionStart(frame: *mut c_void) -> usize;
    }

    struct Walk {
        /// Where each of the innermost frames will go on.
        places: [usize; FRAMES_EXAMINED],
        frames: usize,
        /// The depth of the outermost frame that formats.
        formatter: Option<usize>,
    }

    extern "C" fn visit(frame: *mut c_void, walk: *mut c_void) -> c_int {
        // SAFETY: the unwinder passes one of its frames, and the walk that `trap` has lent it.
        let (walk, place, function) = unsafe {
            (&mut *walk.cast::<Walk>(), _Unwind_GetIP(frame), _Unwind_GetRegionStart(frame))
        };
        if let Some(slot) = walk.places.get_mut(walk.frames) {
            *slot = place;
        }
        if function == std::fmt::write as *const () as usize {
            walk.formatter = Some(walk.frames);
        }
        walk.frames += 1;
        0
    }

    /// Makes the return into the endless recursion fault, if there is one.
    ///
    /// # Safety
    /// `context` is that of a signal which has interrupted the coroutine whose stack is `stack`.
    pub unsafe fn trap(stack: &Extent, context: *mut c_void) -> Remedy {
        let mut walk = Walk { places: [0; FRAMES_EXAMINED], frames: 0, formatter: None };
        // SAFETY: `visit` has the signature that the unwinder calls, and gets what it expects.
        unsafe { _Unwind_Backtrace(visit, (&raw mut walk).cast()) };
        let places = &walk.places[..walk.frames.min(FRAMES_EXAMINED)];
        // A short recursion, as through a nested value, may be part of the deepest call.
        let (near, far) = places.split_at(places.len() / 2);
        // What a recurring call has called is the innermost function of the recursion.
        let depth = near.windows(2).position(|pair| far.contains(&pair[1]));
        if walk.formatter.is_some_and(|formatter| formatter >= depth.unwrap_or(0)) {
            return Remedy::Abort;
        }
        let Some(innermost) = depth.map(|depth| places[depth]) else { return Remedy::GoOn };
        // SAFETY: the caller's promise.
        let registers = unsafe { &(*context.cast::<ucontext_t>()).uc_mcontext.gregs };
        if innermost == registers[REG_RIP as usize] as usize {
            return Remedy::Leave;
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
        Remedy::GoOn
    }
}

#[cfg(all(unix, not(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64"))))]
pub(super) mod recursion {
    pub unsafe fn trap(_stack: &super::Extent, _context: *mut libc::c_void) -> super::Remedy {
        unreachable!("an overflow is not survived here")
    }
}
