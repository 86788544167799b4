//! Collects the primitives that a model's set-up makes.

use super::context::{Handle, Mode, enter_set_up, instance, mode};
use super::step::misuse;
use super::{Object, ObjectKind};
use riffle_base::phrase::Phrase;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

thread_local! {
    static BUILT: RefCell<Built> = RefCell::default();
}

/// What a set-up made, besides its result.
#[derive(Default)]
pub(crate) struct Built {
    pub objects: Vec<Object>,
    pub locks_held: i32,
    /// The size of the largest value, if that is more than [`SMALL_VALUE_BYTES`].
    pub large_value_bytes: usize,
    makes_copies: bool,
    /// How many unnamed primitives of each kind each line has made.
    made_at: FxHashMap<(String, Phrase), u32>,
}

pub(crate) fn new_instance() -> u64 {
    static INSTANCES: AtomicU64 = AtomicU64::new(1);
    INSTANCES.fetch_add(1, Relaxed)
}

/// Runs the set-up of `instance`.
pub(crate) fn build<T>(
    instance: u64,
    makes_copies: bool,
    set_up: impl FnOnce() -> T,
) -> (T, Built) {
    let _building = enter_set_up(instance);
    let outer = BUILT.replace(Built { makes_copies, ..Built::default() });
    (set_up(), BUILT.replace(outer))
}

/// Whether the instance being built keeps a copy of each value, for checks and stories to read.
pub(crate) fn makes_copies() -> bool {
    mode() == Mode::Building && BUILT.with_borrow(|built| built.makes_copies)
}

/// Copies of a value up to this size fit in the room that every stack has for riffle's frames.
const SMALL_VALUE_BYTES: usize = 2048;

/// Says that the instance being built has a value of this size.
#[inline]
pub(super) fn note_size(bytes: usize) {
    if bytes > SMALL_VALUE_BYTES && mode() == Mode::Building {
        BUILT.with_borrow_mut(|built| built.large_value_bytes = built.large_value_bytes.max(bytes));
    }
}

/// Notes a lock or an unlock that no engine saw.
#[cold]
pub(crate) fn count_direct_locks(change: i32) {
    if mode() == Mode::Building {
        BUILT.with_borrow_mut(|built| built.locks_held += change);
    }
}

/// Adds a primitive to the instance being built. Outside a model there is none.
#[track_caller]
pub(crate) fn register(name: Phrase, kind: ObjectKind) -> Handle {
    if mode() != Mode::Building {
        misuse("a primitive is created in a step or a check; create it in the model's set-up");
    }
    let id = BUILT.with_borrow(|built| built.objects.len());
    let object = Object::new(id, name, kind);
    BUILT.with_borrow_mut(|built| built.objects.push(object));
    Handle { instance: instance(), id }
}

/// Counts one more unnamed primitive of `kind` that is made at `line`.
pub(super) fn count_made_at(line: &str, kind: &Phrase) -> u32 {
    BUILT.with_borrow_mut(|built| {
        let count = built.made_at.entry((line.to_owned(), kind.clone())).or_default();
        *count += 1;
        *count
    })
}

pub(crate) fn makes_plain_primitives() -> bool {
    mode() < Mode::Building
}
