//! What the current thread is doing for riffle. The primitives look here to find their engine.

use super::copies;
use super::frame::Frame;
use super::step::{misuse, misuse_at};
use super::{Id, untracked};
use riffle_base::coroutine;
use riffle_base::model_hooks::{MODEL_HOOKS, ModelHooks};
use riffle_base::panics;
use std::cell::{Cell, RefCell};
use std::panic::Location;
use std::ptr;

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
pub enum Read {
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
}

thread_local! {
    static CONTEXT: Context = const {
        Context {
            mode: Cell::new(Mode::Outside),
            instance: Cell::new(0),
            frame: Cell::new(ptr::null()),
        }
    };
    static TEARDOWN_OPERATIONS: Cell<u32> = const { Cell::new(0) };
    static READS: RefCell<Vec<Read>> = const { RefCell::new(Vec::new()) };
    /// `None` unless somebody wants them.
    static ANSWERS: RefCell<Option<Vec<(Read, bool)>>> = const { RefCell::new(None) };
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

/// No primitive belongs to this instance, so every use of one leaves [`touch`]'s quick path.
const NO_INSTANCE: u64 = 0;

/// Has this thread build `instance`, until the guard is dropped.
pub(super) fn enter_set_up(instance: u64) -> Entered {
    MODEL_HOOKS.get_or_init(|| ModelHooks { claims_panic, refuse_in_step });
    enter(Mode::Building, instance, ptr::null())
}

fn claims_panic() -> bool {
    copies::note_panic();
    !matches!(mode(), Mode::Outside | Mode::Building)
}

fn refuse_in_step(explanation: &str, site: riffle_base::Site) {
    if mode() == Mode::Running {
        misuse_at(explanation, site);
    }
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

/// Gives, for each read by a check in `code` that has shown it only a yes or a no, which that was.
pub(crate) fn with_answers<T>(code: impl FnOnce() -> T) -> (T, Vec<(Read, bool)>) {
    let outer = ANSWERS.replace(Some(Vec::new()));
    (code(), ANSWERS.replace(outer).unwrap_or_default())
}

pub(crate) fn note_answer(read: Read, answer: bool) {
    ANSWERS.with_borrow_mut(|answers| answers.iter_mut().for_each(|it| it.push((read, answer))));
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
