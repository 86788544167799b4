//! Where the guest's memory lies.
//!
//! The image has the first *region*, and each thread one more: its stack, its thread-locals, and its
//! arena of the heap. So addresses are the same in every run, in whatever order the threads are replayed.

use riffle_check::program::ThreadId;
use std::ffi::CStr;
use std::io;
use std::ops::Range;

pub const BASE: u64 = 0x2000_0000_0000;
pub const MOST_THREADS: usize = 1_024;
pub const MOST_IMAGE_BYTES: u64 = 1 << 30;
pub const REGION_BITS: u32 = 32;
pub const PAGE: u64 = 4_096;

// Offsets in a thread's region. The space before the stack is left unmapped, to catch an overflow.
pub const STACK: Range<u64> = 1 << 20..17 << 20;
/// The thread-locals lie below it, and glibc's part of a thread above.
pub const THREAD_POINTER: u64 = 32 << 20;
pub const ARENA: u64 = 33 << 20;

pub fn region_of(thread: ThreadId) -> u64 {
    BASE + ((thread as u64 + 1) << REGION_BITS)
}

pub fn stack_of(thread: ThreadId) -> Range<u64> {
    region_of(thread) + STACK.start..region_of(thread) + STACK.end
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Area {
    Image,
    Stack(ThreadId),
    ThreadLocals(ThreadId),
    Heap(ThreadId),
    /// The host's own memory, such as `errno`, or no memory at all.
    Outside,
}

#[inline]
pub fn area_of(address: u64) -> Area {
    let (region, offset) = (address.wrapping_sub(BASE) >> REGION_BITS, address as u32 as u64);
    match (region as usize).checked_sub(1) {
        None => Area::Image,
        Some(MOST_THREADS..) => Area::Outside,
        Some(thread) if offset < STACK.end => Area::Stack(thread),
        Some(thread) if offset < ARENA => Area::ThreadLocals(thread),
        Some(thread) => Area::Heap(thread),
    }
}

/// Maps fresh zeros, and fails if anything is there already.
pub fn map(range: Range<u64>) -> io::Result<()> {
    let flags =
        libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED_NOREPLACE;
    // SAFETY: the flags keep it from replacing any mapping.
    let mapped = unsafe {
        libc::mmap(
            range.start as *mut _,
            (range.end - range.start) as usize,
            libc::PROT_READ | libc::PROT_WRITE,
            flags,
            -1,
            0,
        )
    };
    if mapped as u64 == range.start { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Makes the whole pages in a part of the image executable, and no longer writable.
pub fn make_code(range: Range<u64>) -> io::Result<()> {
    // SAFETY: only the guest uses the image.
    let result = unsafe {
        libc::mprotect(
            range.start as *mut _,
            ((range.end - range.start) / PAGE * PAGE) as usize,
            libc::PROT_READ | libc::PROT_EXEC,
        )
    };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Makes a mapped part of a thread's region as it was at first.
pub fn clear(range: Range<u64>) {
    const WORTH_GIVING_BACK: u64 = 4 << 20;
    if range.end - range.start < WORTH_GIVING_BACK {
        return Address(range.start).fill(0, range.end - range.start);
    }
    let start = range.start / PAGE * PAGE;
    // SAFETY: only the guest uses its regions, and no run is under way.
    unsafe { libc::madvise(start as *mut _, (range.end - start) as usize, libc::MADV_DONTNEED) };
}

/// A pointer of the guest's. The host follows it just as the guest's own libc would.
///
/// Nothing can be promised of it, since the guest may be wrong. If it is wild, the fault is the guest's
/// crash. If it damages the host, that ends a process which has been made for this one guest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Address(pub u64);

impl Address {
    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    pub fn plus(self, bytes: u64) -> Self {
        Self(self.0.wrapping_add(bytes))
    }

    /// `T` must be valid with any bytes.
    #[inline]
    pub fn read<T: Copy>(self) -> T {
        self.insist_on_memory();
        // SAFETY: see the type.
        unsafe { (self.0 as *const T).read_unaligned() }
    }

    #[inline]
    pub fn write<T: Copy>(self, value: T) {
        self.insist_on_memory();
        // SAFETY: see the type.
        unsafe { (self.0 as *mut T).write_unaligned(value) }
    }

    /// An unsigned number of 1, 2, 4 or 8 bytes.
    #[inline]
    pub fn read_number(self, bytes: u64) -> u64 {
        match bytes {
            1 => self.read::<u8>().into(),
            2 => self.read::<u16>().into(),
            4 => self.read::<u32>().into(),
            _ => self.read(),
        }
    }

    #[inline]
    pub fn write_number(self, bytes: u64, value: u64) {
        match bytes {
            1 => self.write(value as u8),
            2 => self.write(value as u16),
            4 => self.write(value as u32),
            _ => self.write(value),
        }
    }

    /// Do not keep it while the guest runs.
    pub fn bytes<'a>(self, length: u64) -> &'a [u8] {
        if length == 0 {
            return &[];
        }
        self.insist_on_memory();
        // SAFETY: see the type.
        unsafe { std::slice::from_raw_parts(self.0 as *const u8, length as usize) }
    }

    /// Do not keep it while the guest runs.
    pub fn string<'a>(self) -> &'a CStr {
        self.insist_on_memory();
        // SAFETY: see the type.
        unsafe { CStr::from_ptr(self.0 as *const _) }
    }

    pub fn write_bytes(self, bytes: &[u8]) {
        self.copy_from(Self(bytes.as_ptr() as u64), bytes.len() as u64);
    }

    pub fn copy_from(self, source: Self, length: u64) {
        // SAFETY: see the type.
        unsafe { libc::memmove(self.0 as *mut _, source.0 as *const _, length as usize) };
    }

    pub fn fill(self, byte: u8, length: u64) {
        // SAFETY: see the type.
        unsafe { libc::memset(self.0 as *mut _, byte.into(), length as usize) };
    }

    /// Rust does not let a null pointer fault, so this does.
    #[inline]
    fn insist_on_memory(self) {
        if self.is_null() {
            // SAFETY: it only raises a signal, whose handler ends the thread.
            unsafe { libc::raise(libc::SIGSEGV) };
        }
    }
}
