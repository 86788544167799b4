//! What the current thread is doing for riffle. The primitives look here to find their engine.

use super::{Failure, Id, Op, Site, panics};
use crate::model::Object;
use corosensei::Yielder;
use std::cell::{Cell, RefCell};
use std::panic::Location;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Outside,
    /// In a step on a real thread, with primitives that are plain std ones.
    Unwatched,
    Building,
    /// In a step whose every operation goes to an engine.
    Running,
    /// In an invariant or another check, which reads the data without locking.
    Inspecting,
}

/// Why a step gave control back.
pub(super) enum Pause {
    Op(Op, Site),
    Ended(crate::Step),
    Failed(Box<Failure>),
    Misuse(String),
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

/// The running step. Its runner fills this in before each resume, and reads it afterwards.
pub(super) struct Frame {
    pub yielder: Cell<*const Yielder<u64, Pause>>,
    pub depth: Cell<u32>,
    pub loop_back: Cell<Option<u32>>,
    pub progress: Cell<u32>,
    pub now_nanos: Cell<u64>,
    pub wants_notes: Cell<bool>,
    pub was_panicking: Cell<bool>,
    /// An unlock was skipped while unwinding, so the step cannot go on.
    pub unwound: Cell<bool>,
}

thread_local! {
    static MODE: Cell<Mode> = const { Cell::new(Mode::Outside) };
    static INSTANCE: Cell<u64> = const { Cell::new(0) };
    pub(super) static FRAME: Frame = const {
        Frame {
            yielder: Cell::new(std::ptr::null()),
            depth: Cell::new(0),
            loop_back: Cell::new(None),
            progress: Cell::new(0),
            now_nanos: Cell::new(0),
            wants_notes: Cell::new(false),
            was_panicking: Cell::new(false),
            unwound: Cell::new(false),
        }
    };
    pub(super) static NOTES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    static OBJECTS: RefCell<Vec<Object>> = const { RefCell::new(Vec::new()) };
    static READS: RefCell<Vec<Read>> = const { RefCell::new(Vec::new()) };
}

#[inline]
pub(crate) fn mode() -> Mode {
    MODE.get()
}

/// Whether a plain std primitive may be used here without hiding anything from an engine.
#[inline]
pub(crate) fn is_plain() -> bool {
    matches!(mode(), Mode::Outside | Mode::Unwatched | Mode::Building)
}

pub(crate) fn in_step() -> bool {
    matches!(mode(), Mode::Running | Mode::Unwatched)
}

/// Restores the mode when dropped.
pub(super) struct Entered(Mode, u64);

#[inline]
pub(super) fn enter(mode: Mode, instance: u64) -> Entered {
    Entered(MODE.replace(mode), INSTANCE.replace(instance))
}

impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
        MODE.set(self.0);
        INSTANCE.set(self.1);
    }
}

pub(crate) fn instance() -> u64 {
    INSTANCE.get()
}

/// Runs a model's set-up, and gives the new instance's number and primitives.
pub(crate) fn build<T>(set_up: impl FnOnce() -> T) -> (T, u64, Vec<Object>) {
    static INSTANCES: AtomicU64 = AtomicU64::new(1);
    let instance = INSTANCES.fetch_add(1, Relaxed);
    let _building = enter(Mode::Building, instance);
    let outer = OBJECTS.replace(Vec::with_capacity(16));
    let built = set_up();
    (built, instance, OBJECTS.replace(outer))
}

/// Adds a primitive to the instance being built. Outside a model there is none.
#[track_caller]
pub(crate) fn register(object: impl FnOnce(Id) -> Object) -> Handle {
    if mode() != Mode::Building {
        misuse("a primitive is created in a step or a check; create it in the model's set-up");
    }
    let id = OBJECTS.with_borrow(Vec::len);
    let object = object(id);
    OBJECTS.with_borrow_mut(|objects| objects.push(object));
    Handle { instance: instance(), id }
}

pub(crate) fn makes_plain_primitives() -> bool {
    matches!(mode(), Mode::Outside | Mode::Unwatched)
}

/// Runs a check, and gives its result or its panic, with what it read.
pub(crate) fn inspect<T>(
    instance: u64,
    check: impl FnOnce() -> T,
) -> (Result<T, String>, Vec<Read>) {
    let _inspecting = enter(Mode::Inspecting, instance);
    (panics::quietly(check), READS.take())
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
#[inline]
#[track_caller]
pub(crate) fn touch(handle: Handle, read: fn(Id) -> Read) -> Id {
    if handle.instance != instance() {
        foreign_primitive();
    }
    if mode() == Mode::Inspecting {
        READS.with_borrow_mut(|reads| reads.push(read(handle.id)));
    }
    handle.id
}

/// Hands `op` to the engine. `None` means that there is none to ask: the caller is a check, the
/// set-up, or a guard dropped by a panic, and works on the data directly.
#[inline(always)]
pub(crate) fn perform(op: Op, site: Site) -> Option<u64> {
    if !in_step() {
        return None;
    }
    if is_unwinding() {
        FRAME.with(|frame| frame.unwound.set(true));
        // Any other operation stops the step: a destructor must not go on with a made-up answer.
        if matches!(op, Op::Unlock(_)) {
            return None;
        }
    }
    if FRAME.with(|frame| frame.unwound.get()) {
        stop(Pause::Failed(panics::last_failure()));
    }
    Some(suspend(Pause::Op(op, site)))
}

/// Like [`perform`], for an operation that needs another process.
#[track_caller]
pub(crate) fn perform_blocking(op: Op, site: Site) -> u64 {
    match perform(op, site) {
        Some(answer) => answer,
        None => misuse(&format!("only a process can {}", op.name())),
    }
}

/// Whether a panic of the running step is under way.
#[inline(always)]
pub(super) fn is_unwinding() -> bool {
    std::thread::panicking() && !FRAME.with(|frame| frame.was_panicking.get())
}

#[inline(always)]
fn suspend(pause: Pause) -> u64 {
    let yielder = FRAME.with(|frame| frame.yielder.get());
    // SAFETY: callers have checked `in_step`, so this code runs inside a runner's coroutine.
    // The pointer is that coroutine's own yielder: it is set on entry and again after each resume.
    let answer = unsafe { &*yielder }.suspend(pause);
    FRAME.with(|frame| frame.yielder.set(yielder));
    answer
}

fn stop(pause: Pause) -> ! {
    suspend(pause);
    unreachable!("a stopped step is never resumed")
}

#[cold]
#[track_caller]
pub(crate) fn misuse(explanation: &str) -> ! {
    if in_step() {
        let site = Location::caller();
        stop(Pause::Misuse(format!("{explanation} ({}:{})", site.file(), site.line())));
    }
    panic!("{explanation}")
}

pub(crate) fn fail(failure: Failure) -> ! {
    if in_step() {
        stop(Pause::Failed(if is_unwinding() {
            panics::last_failure()
        } else {
            Box::new(failure)
        }));
    }
    panic!("{}", failure.message)
}

/// The start of a loop whose rounds have no memory, so that the explorer can fold them.
pub(crate) struct LoopStart(u32);

impl LoopStart {
    pub fn here() -> Self {
        Self(FRAME.with(|frame| frame.depth.get()))
    }

    /// Says that the code is where it was at the start, and has forgotten the round.
    #[track_caller]
    pub fn repeat(&self) {
        if !in_step() || FRAME.with(|frame| frame.depth.get() == self.0) {
            misuse(
                "a retry loop would never end: it tests nothing that another process can change",
            );
        }
        FRAME.with(|frame| {
            frame.depth.set(self.0);
            frame.loop_back.set(Some(self.0));
        });
    }
}

/// Whether an engine runs this step, and has had no operation from it.
#[inline]
pub(crate) fn is_step_silent() -> bool {
    mode() == Mode::Running && FRAME.with(|frame| frame.depth.get() == 0)
}

pub(crate) fn now_nanos() -> u64 {
    FRAME.with(|frame| frame.now_nanos.get())
}

pub(crate) fn add_progress() {
    if in_step() {
        FRAME.with(|frame| frame.progress.set(frame.progress.get().saturating_add(1)));
    }
}

#[inline]
pub(crate) fn add_note(text: std::fmt::Arguments<'_>) {
    if in_step() && FRAME.with(|frame| frame.wants_notes.get()) {
        let text = text.to_string();
        NOTES.with_borrow_mut(|notes| notes.push(text));
    }
}
