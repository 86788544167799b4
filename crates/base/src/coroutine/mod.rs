//! Coroutines for users' code, which an engine may leave half way.
//!
//! An engine ends such a coroutine by resuming it with word to [`cancel`] itself, which unwinds
//! it as a panic would. That can fail: a destructor may wait for ever, or panic, and then std
//! aborts the program. Such a coroutine is *stranded*. It is like a thread that is blocked for
//! good: it never runs again, and its stack is never freed, because a pinned value or a scoped
//! thread may still point into it. Whoever owns the coroutine must leak what it borrows, too.

mod overflow;
mod sentry;
mod signals;
pub mod unwinding;

pub use sentry::Sentry;

use crate::Result;
use crate::limits::stopped;
use crate::phrase::phrase;
use corosensei::stack::{DefaultStack, Stack as _};
use corosensei::{CoroutineResult, Yielder};
use overflow::{Extent, RESERVE_BYTES, Stage};
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr;
use std::rc::Rc;

/// What std gives a new thread.
pub const DEFAULT_STACK_BYTES: usize = 2 << 20;
/// Room for riffle's own frames, so that the user's code has all that it asked for.
const OWN_FRAMES_BYTES: usize = 64 << 10;

thread_local! {
    /// Mapping a stack takes longer than most steps, so each thread keeps those that it has used.
    static SPARE_STACKS: RefCell<Vec<Stack>> = const { RefCell::new(Vec::new()) };
    /// The innermost coroutine that is running on this thread.
    static RUNNING: Cell<*const Header> = const { Cell::new(ptr::null()) };
}

pub struct Stack {
    memory: DefaultStack,
    bytes: usize,
}

impl Stack {
    /// A stack with at least `bytes` for the user's code.
    #[inline(always)]
    pub fn new(bytes: usize) -> Result<Self> {
        let spare = SPARE_STACKS.try_with(|spares| spares.borrow_mut().pop()).ok().flatten();
        if let Some(spare) = spare.filter(|spare| spare.bytes >= bytes) {
            return Ok(spare);
        }
        Self::map(bytes)
    }

    #[cold]
    fn map(bytes: usize) -> Result<Self> {
        signals::install();
        match DefaultStack::new(bytes.min(isize::MAX as usize) + OWN_FRAMES_BYTES + RESERVE_BYTES) {
            Ok(memory) => {
                Extent::close_reserve(memory.limit().get());
                Ok(Self { memory, bytes })
            }
            Err(cause) => Err(stopped(phrase!(
                "there is no memory for another stack of {size} KiB: {cause}",
                size = bytes >> 10,
                cause = cause.to_string()
            ))),
        }
    }
}

/// Why [`Coroutine::resume`] came back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// It called [`suspend`].
    Suspended,
    Returned,
    /// It called [`strand`].
    Stranded,
    /// A panic in it would have aborted the program. It is stranded.
    Aborted,
    /// Its stack has overflowed. It is stranded.
    Overflowed,
}

/// What code inside a coroutine needs to know about it.
struct Header {
    /// Null until the coroutine has started.
    yielder: Cell<*const Yielder<u64, Stop>>,
    stack: Extent,
}

pub struct Coroutine {
    /// `None` once it is stranded, and while it is dropped.
    inner: Option<corosensei::Coroutine<u64, Stop, Stop>>,
    header: Header,
    stack_bytes: usize,
}

impl Coroutine {
    /// `body` starts at the first [`resume`](Self::resume), and must catch its own panics.
    #[inline(always)]
    pub fn new(stack: Stack, body: impl FnOnce() + 'static) -> Self {
        let addresses = stack.memory.limit().get()..stack.memory.base().get();
        let extent = Extent { addresses, stage: Cell::new(Stage::None) };
        let header = Header { yielder: Cell::new(ptr::null()), stack: extent };
        let inner = corosensei::Coroutine::with_stack(stack.memory, move |yielder, _| {
            with_running(|header| header.yielder.set(yielder));
            body();
            Stop::Returned
        });
        Self { inner: Some(inner), header, stack_bytes: stack.bytes }
    }

    /// Runs the coroutine until it stops. `answer` is what its [`suspend`] gives.
    ///
    /// # Panics
    /// If it has returned, or is stranded.
    #[inline(always)]
    pub fn resume(&mut self, answer: u64) -> Stop {
        let inner = self.inner.as_mut().expect("a stranded coroutine is never resumed");
        let _outer = Outer(set_running(&raw const self.header));
        let (CoroutineResult::Yield(stop) | CoroutineResult::Return(stop)) = inner.resume(answer);
        if matches!(stop, Stop::Stranded | Stop::Aborted | Stop::Overflowed) {
            self.leak();
        }
        stop
    }

    /// Whether it has started, and can be resumed.
    pub fn is_suspended(&self) -> bool {
        self.inner.as_ref().is_some_and(|inner| inner.started() && !inner.done())
    }

    pub fn is_stranded(&self) -> bool {
        self.inner.is_none()
    }

    /// Strands the coroutine where it is.
    #[cold]
    pub fn leak(&mut self) {
        if let Some(inner) = self.inner.take() {
            std::mem::forget(inner);
            self.header.stack.remove_guard();
        }
    }
}

impl Drop for Coroutine {
    #[inline]
    fn drop(&mut self) {
        if self.is_suspended() {
            return self.leak();
        }
        let has_reserve = self.header.stack.stage.get() == Stage::None;
        if let Some(inner) = self.inner.take().filter(|inner| inner.done() && has_reserve) {
            let stack = Stack { memory: inner.into_stack(), bytes: self.stack_bytes };
            // At the end of a thread the pool may be gone, and then the stack is simply freed.
            let _ = SPARE_STACKS.try_with(|spares| spares.borrow_mut().push(stack));
        }
    }
}

/// Restores [`RUNNING`] when dropped.
struct Outer(*const Header);

impl Drop for Outer {
    #[inline(always)]
    fn drop(&mut self) {
        set_running(self.0);
    }
}

/// Gives the one before. Unlike a thread-local's other methods, `try_with` is always inlined.
#[inline(always)]
fn set_running(header: *const Header) -> *const Header {
    RUNNING.try_with(|running| running.replace(header)).unwrap_or(ptr::null())
}

/// `None` outside a coroutine. `code` must not suspend it, since its header may then move.
#[inline(always)]
fn with_running<T>(code: impl FnOnce(&Header) -> T) -> Option<T> {
    // SAFETY: `RUNNING` is not null only inside `resume`, which borrows that header.
    unsafe { RUNNING.try_with(Cell::get).ok()?.as_ref() }.map(code)
}

/// Leaves the running coroutine. `None` if there is none.
#[inline(always)]
fn leave(stop: Stop) -> Option<u64> {
    let yielder = with_running(|header| header.yielder.get())?;
    // SAFETY: the only code that runs inside `resume` is the coroutine's own, or a signal handler
    // on top of it. The yielder is null or the coroutine's, and that lives as long as its body.
    Some(unsafe { yielder.as_ref() }?.suspend(stop))
}

/// Looks at the running coroutine's stack, if there is one.
#[cfg(unix)]
fn with_stack<T>(look: impl FnOnce(&Extent) -> T) -> Option<T> {
    with_running(|header| look(&header.stack))
}

/// Gives control back to whoever resumed this coroutine, and gives the next answer.
#[inline(always)]
pub fn suspend() -> u64 {
    leave(Stop::Suspended).expect("only a coroutine can suspend")
}

/// Gives up this coroutine, which cannot go on.
#[cold]
pub fn strand() -> ! {
    leave(Stop::Stranded);
    unreachable!("only a coroutine can be stranded, and it is never resumed")
}

/// The payload with which [`cancel`] unwinds.
pub struct Cancelled;

/// Unwinds this coroutine, without calling the panic hook. Do not call it from a destructor that
/// an unwinding runs.
#[cold]
pub fn cancel() -> ! {
    if cfg!(panic = "abort") {
        strand();
    }
    resume_unwind(Box::new(Cancelled))
}

/// A payload's destructor may panic too, and no panic may leave a coroutine.
pub fn drop_payload(payload: Box<dyn Any + Send>) {
    std::mem::forget(catch_unwind(AssertUnwindSafe(|| drop(payload))));
}

/// How [`drop_safely`] went.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dropped {
    Cleanly,
    WithAPanic,
    Stranded,
}

/// Drops `value`, whose destructors may panic any number of times.
pub fn drop_safely(value: Box<dyn Any>) -> Dropped {
    let Ok(stack) = Stack::new(DEFAULT_STACK_BYTES) else {
        std::mem::forget(value);
        return Dropped::Cleanly;
    };
    let was_panicking = std::thread::panicking();
    let dropped = Rc::new(Cell::new(Dropped::Stranded));
    let report = dropped.clone();
    let body = move || match catch_unwind(AssertUnwindSafe(|| drop(value))) {
        Ok(()) => report.set(Dropped::Cleanly),
        Err(payload) => {
            drop_payload(payload);
            report.set(Dropped::WithAPanic);
        }
    };
    if Coroutine::new(stack, body).resume(0) != Stop::Returned && !was_panicking {
        unwinding::hide_panics();
    }
    dropped.get()
}
