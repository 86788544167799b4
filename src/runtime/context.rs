//! What the current thread is doing for riffle. The primitives look here to find their engine.

use super::coroutine::Dropped;
use super::frame::Frame;
use super::step::misuse;
use super::{Id, Object, ObjectKind, coroutine, panics, untracked};
use crate::base::phrase::Phrase;
use crate::base::unpoisoned;
use rustc_hash::FxHashMap;
use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, Location, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::{mem, ptr};

/// A destructor that makes more operations than this is waiting for a process that will never run.
const MOST_OPERATIONS_IN_TEARDOWN: u32 = 100_000;

/// From `Running` on, a plain std primitive would hide something from an engine.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mode {
    Outside,
    /// In a step on a real thread, with primitives that are plain std ones.
    Unwatched,
    /// In the `Clone`, `Debug` or `Drop` of a copy that riffle keeps. The real program has no such
    /// copy, so nothing that is done to a primitive here has any effect.
    Copying,
    /// In a destructor after the end of a run. Nothing that it does is published.
    TearingDown,
    Building,
    /// In a step whose every operation goes to an engine.
    Running,
    /// In an invariant or another check, which reads the data without locking.
    Inspecting,
}

/// Something that a check read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Read {
    Object(Id),
    Process(Id),
}

/// Names a primitive or a process of one instance.
#[derive(Clone, Copy)]
pub(crate) struct Handle {
    pub instance: u64,
    pub id: Id,
}

struct Context {
    mode: Cell<Mode>,
    instance: Cell<u64>,
    frame: Cell<*const Frame>,
    /// See [`discard_carefully`].
    is_careful: Cell<bool>,
}

thread_local! {
    static CONTEXT: Context = const {
        Context {
            mode: Cell::new(Mode::Outside),
            instance: Cell::new(0),
            frame: Cell::new(ptr::null()),
            is_careful: Cell::new(false),
        }
    };
    static BUILT: RefCell<Built> = RefCell::default();
    static TEARDOWN_OPERATIONS: Cell<u32> = const { Cell::new(0) };
    static READS: RefCell<Vec<Read>> = const { RefCell::new(Vec::new()) };
}

/// Unlike a thread-local's other methods, `try_with` is always inlined.
#[inline(always)]
fn with_context<T>(code: impl FnOnce(&Context) -> T) -> T {
    CONTEXT.try_with(code).expect("it has no destructor")
}

#[inline]
pub(crate) fn mode() -> Mode {
    with_context(|now| now.mode.get())
}

/// Whether a plain std primitive may be used here.
#[inline]
pub(crate) fn is_plain() -> bool {
    mode() < Mode::Running
}

#[inline]
pub(crate) fn in_step() -> bool {
    matches!(mode(), Mode::Running | Mode::Unwatched)
}

/// Whether the code here is outside the run, so that its operations must change nothing.
#[inline]
pub(crate) fn is_aside() -> bool {
    matches!(mode(), Mode::Copying | Mode::TearingDown)
}

/// The context from before, which it restores when dropped.
pub(super) struct Entered {
    mode: Mode,
    instance: u64,
    frame: *const Frame,
}

#[inline(always)]
fn enter(mode: Mode, instance: u64, frame: *const Frame) -> Entered {
    with_context(|now| Entered {
        mode: now.mode.replace(mode),
        instance: now.instance.replace(instance),
        frame: now.frame.replace(frame),
    })
}

impl Drop for Entered {
    #[inline(always)]
    fn drop(&mut self) {
        with_context(|now| {
            now.mode.set(self.mode);
            now.instance.set(self.instance);
            now.frame.set(self.frame);
        });
    }
}

/// Has the rest of the running step torn down.
pub(super) fn begin_teardown() {
    if mode() != Mode::TearingDown {
        TEARDOWN_OPERATIONS.set(0);
    }
    with_context(|now| {
        now.mode.set(Mode::TearingDown);
        now.instance.set(NO_INSTANCE);
    });
}

/// Resumes the coroutine of a process, which must always be given the same `frame`.
#[inline(always)]
pub(super) fn resume(
    mode: Mode,
    instance: u64,
    frame: &Frame,
    coroutine: &mut coroutine::Coroutine,
    answer: u64,
) -> coroutine::Stop {
    let _running = enter(mode, instance, frame);
    coroutine.resume(answer)
}

/// Like [`resume`], for a step that is to unwind.
pub(super) fn cancel(frame: &Frame, coroutine: &mut coroutine::Coroutine) -> coroutine::Stop {
    TEARDOWN_OPERATIONS.set(0);
    resume(Mode::TearingDown, NO_INSTANCE, frame, coroutine, 0)
}

/// Drops what an instance owns.
pub(super) fn tear_down<T: 'static>(value: T) {
    TEARDOWN_OPERATIONS.set(0);
    let _tearing_down = enter(Mode::TearingDown, NO_INSTANCE, ptr::null());
    coroutine::drop_safely(Box::new(value));
}

/// Runs code that makes or reads one of riffle's copies of a value.
#[inline(always)]
pub(super) fn copying<T>(code: impl FnOnce() -> T) -> T {
    let _copying = enter(Mode::Copying, NO_INSTANCE, ptr::null());
    code()
}

/// Some copy's destructor has panicked, as that of a value which must be used up does.
static COPIES_CAN_PANIC: AtomicBool = AtomicBool::new(false);

/// Drops one of riffle's copies of a value. If its destructor panics, that is not the model's fault.
#[inline(always)]
pub(crate) fn discard<T: 'static>(copy: Option<T>) {
    if mem::needs_drop::<T>() && copy.is_some() {
        if COPIES_CAN_PANIC.load(Relaxed) || with_context(|now| now.is_careful.get()) {
            discard_safely(copy)
        } else {
            discard_here(copy)
        }
    }
}

/// The quick way, which survives only one panic.
#[inline(always)]
pub(super) fn discard_here<T>(copy: T) {
    if copying(|| catch_unwind(AssertUnwindSafe(|| drop(copy)))).is_err() {
        COPIES_CAN_PANIC.store(true, Relaxed);
    }
}

/// The slow way, which survives any number of panics.
#[inline(never)]
pub(super) fn discard_safely<T: 'static>(copy: T) {
    if mem::needs_drop::<T>() {
        discard_boxed(Box::new(copy));
    }
}

fn discard_boxed(copy: Box<dyn Any>) {
    /// Each copy of these has cost a stack, and a message from std. Leaking one costs less.
    static ABORTING_TYPES: Mutex<Vec<TypeId>> = Mutex::new(Vec::new());
    let kind = (*copy).type_id();
    if COPIES_CAN_PANIC.load(Relaxed) && unpoisoned(ABORTING_TYPES.lock()).contains(&kind) {
        return mem::forget(copy);
    }
    let dropped = copying(|| coroutine::drop_safely(copy));
    if dropped == Dropped::Stranded {
        unpoisoned(ABORTING_TYPES.lock()).push(kind);
    }
    if dropped != Dropped::Cleanly {
        COPIES_CAN_PANIC.store(true, Relaxed);
    }
}

/// Is told of each panic, which may yet abort before anybody can catch it.
pub(super) fn note_panic() {
    if mode() == Mode::Copying {
        COPIES_CAN_PANIC.store(true, Relaxed);
    }
}

/// Makes a run again if it was the first in which a copy's destructor panicked. The quick way of
/// dropping may then have failed a step that is not at fault.
pub(crate) fn again_if_copies_panic<T>(run: impl Fn() -> T) -> T {
    let was_known = COPIES_CAN_PANIC.load(Relaxed);
    let result = run();
    if was_known || !COPIES_CAN_PANIC.load(Relaxed) { result } else { run() }
}

/// Has [`discard`] take the slow way on this thread, until the guard is dropped.
pub(crate) fn discard_carefully() -> impl Sized {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            with_context(|now| now.is_careful.set(self.0));
        }
    }
    Restore(with_context(|now| now.is_careful.replace(true)))
}

/// `None` unless the caller is a step.
#[inline(always)]
pub(super) fn with_frame<T>(code: impl FnOnce(&Frame) -> T) -> Option<T> {
    // SAFETY: the pointer is null except in `resume`, which borrows the frame. If `code` suspends
    // the coroutine, it goes on only inside another `resume`, with the same frame.
    Some(code(unsafe { with_context(|now| now.frame.get()).as_ref() }?))
}

#[inline]
pub(crate) fn instance() -> u64 {
    with_context(|now| now.instance.get())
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

/// No primitive belongs to this instance, so every use of one leaves [`touch`]'s quick path.
const NO_INSTANCE: u64 = 0;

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
    let _building = enter(Mode::Building, instance, ptr::null());
    let outer = BUILT.replace(Built { makes_copies, ..Built::default() });
    (set_up(), BUILT.replace(outer))
}

/// Whether the instance being built keeps a copy of each value, for checks and stories to read.
pub(super) fn makes_copies() -> bool {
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

/// Runs a check, and gives its result or its panic, with what it read.
pub(crate) fn inspect<T>(
    instance: u64,
    check: impl FnOnce() -> T,
) -> (Result<T, String>, Vec<Read>) {
    let _inspecting = enter(Mode::Inspecting, instance, ptr::null());
    let outer = READS.take();
    (panics::quietly(check), READS.replace(outer))
}

#[cold]
#[track_caller]
pub(crate) fn foreign_primitive() -> ! {
    misuse(
        "a primitive is used away from the model that created it, which hides state from the \
         checker; create it inside the closure given to Model::new, and use it in that model's \
         processes",
    )
}

/// Refuses a primitive of another instance, and notes what a check reads.
#[inline(always)]
#[track_caller]
pub(crate) fn touch(handle: Handle, read: fn(Id) -> Read) -> Id {
    if handle.instance != instance() {
        touch_foreign(handle);
    }
    if mode() == Mode::Inspecting {
        note_read(read(handle.id));
    }
    handle.id
}

#[cold]
#[track_caller]
fn touch_foreign(handle: Handle) {
    match mode() {
        Mode::Copying => {}
        Mode::TearingDown => {
            TEARDOWN_OPERATIONS.set(TEARDOWN_OPERATIONS.get() + 1);
            if TEARDOWN_OPERATIONS.get() > MOST_OPERATIONS_IN_TEARDOWN {
                misuse("a destructor never ends");
            }
        }
        Mode::Outside => {
            untracked::note_stray_use(handle.instance, Location::caller());
            foreign_primitive();
        }
        _ => foreign_primitive(),
    }
}

#[inline(never)]
fn note_read(read: Read) {
    READS.with_borrow_mut(|reads| reads.push(read));
}
