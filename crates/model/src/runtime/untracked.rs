//! Notices two kinds of shared state that no engine can follow: data that changes outside a
//! primitive, and a primitive that is used from a thread of the step's own.

use riffle_base::Site;
use riffle_base::source_line;
use riffle_base::unpoisoned;
use std::collections::BTreeMap;
use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

/// Of larger data only the start is compared, since that is done after every operation.
const MOST_BYTES: usize = 1 << 14;

/// Data that the processes share, with the bytes that it had when the set-up ended.
///
/// riffle's primitives keep what changes on the heap, so their own bytes never do. Those of a std
/// atomic, a std lock or a cell do. What lies behind a pointer is not seen.
pub struct Constant {
    data: Arc<dyn Send + Sync>,
    original: Vec<u8>,
}

impl Constant {
    pub fn new(data: Arc<dyn Send + Sync>) -> Self {
        Self { data, original: Vec::new() }
    }

    pub fn size(&self) -> usize {
        size_of_val(&*self.data)
    }

    pub fn remember(&mut self) {
        // SAFETY: the range lies within the data.
        self.original = unsafe { bytes_at(self.start(), self.size().min(MOST_BYTES)) };
    }

    pub fn has_changed(&self) -> bool {
        let compare = black_box(memcmp as unsafe extern "C" fn(_, _, _) -> _);
        let Self { original, .. } = self;
        // SAFETY: `original` is no longer than the data. See also `memcmp` below.
        !original.is_empty()
            && unsafe { compare(original.as_ptr(), self.start(), original.len()) } != 0
    }

    fn start(&self) -> *const u8 {
        Arc::as_ptr(&self.data).cast()
    }
}

/// A copy of whatever bits are in a range of memory.
///
/// # Safety
/// The range must be allocated.
pub(super) unsafe fn bytes_at(start: *const u8, count: usize) -> Vec<u8> {
    let mut bytes = vec![0; count];
    let copy = black_box(memcpy as unsafe extern "C" fn(_, _, _) -> _);
    // SAFETY: both ranges are allocated, and apart. See also `memcpy` below.
    unsafe { copy(bytes.as_mut_ptr(), start, count) };
    bytes
}

// The data may hold padding, and atomics that another thread is writing, which Rust code must not
// read as bytes. Foreign code reads whatever bits are there. These are called through `black_box`,
// or the compiler would know them, and take the call for a read made in Rust.
unsafe extern "C" {
    fn memcpy(to: *mut u8, from: *const u8, count: usize) -> *mut u8;
    fn memcmp(one: *const u8, other: *const u8, count: usize) -> std::ffi::c_int;
}

/// The instances that have been used from a thread that no engine runs, and where that happened.
static STRAYS: Mutex<BTreeMap<u64, Site>> = Mutex::new(BTreeMap::new());
/// The size of [`STRAYS`], which is nearly always empty.
static STRAY_COUNT: AtomicUsize = AtomicUsize::new(0);

fn change_strays<T>(change: impl FnOnce(&mut BTreeMap<u64, Site>) -> T) -> T {
    let mut strays = unpoisoned(STRAYS.lock());
    let result = change(&mut strays);
    STRAY_COUNT.store(strays.len(), SeqCst);
    result
}

pub(super) fn note_stray_use(instance: u64, site: Site) {
    change_strays(|strays| strays.insert(instance, site));
}

pub(super) fn forget_stray_use(instance: u64) {
    if STRAY_COUNT.load(SeqCst) > 0 {
        change_strays(|strays| strays.remove(&instance));
    }
}

/// What to tell the user, if `instance` has been used from a stray thread.
pub(super) fn stray_use(instance: u64) -> Option<String> {
    if STRAY_COUNT.load(SeqCst) == 0 {
        return None;
    }
    let site = change_strays(|strays| strays.get(&instance).copied())?;
    Some(format!(
        "a primitive is used on a thread that std::thread started ({}). Make that thread a process \
         of the system, or use riffle::std::thread under riffle::check",
        source_line(site)
    ))
}
