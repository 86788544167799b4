//! What the threads of one execution share with whoever runs them.

use super::identity::Objects;
use crate::primitives::Tables;
use crate::program::{Detail, Object, Pointee, Request, ThreadId};
use riffle_base::coroutine::unwinding::CAN_HIDE_PANICS;
use riffle_base::panics;
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ptr;
use std::rc::Rc;

thread_local! {
    static CURRENT: Cell<*const World> = const { Cell::new(ptr::null()) };
}

/// A thread that is waiting to be spawned.
pub(super) struct Child {
    pub body: Box<dyn FnOnce()>,
    pub name: Option<String>,
    pub stack_bytes: Option<usize>,
}

#[derive(Default)]
pub(super) struct ThreadState {
    pub name: Option<String>,
    pub child: Option<Child>,
    /// The message of its latest panic, or of its refusal.
    pub message: Option<String>,
    pub is_unwinding: bool,
    /// A panic has left its body.
    pub has_panicked: bool,
    /// Its `JoinHandle` has been joined.
    pub is_claimed: bool,
    pub children: Vec<ThreadId>,
    /// The threads whose handles it has joined.
    pub claimed: Vec<ThreadId>,
    /// The memory behind each pointer that it has read from an atomic.
    pub pointees: Vec<Pointee>,
    pub data: Vec<Rc<dyn Any>>,
}

impl ThreadState {
    /// Readies it for the next execution. Its data, whose destructors are the user's, is moved out.
    #[inline]
    pub fn reset(&mut self, leftovers: &mut Vec<Rc<dyn Any>>) {
        if !self.data.is_empty() {
            leftovers.append(&mut self.data);
        }
        // Only a stranded parent leaves one, and its destructors may need the check.
        std::mem::forget(self.child.take());
        self.message = None;
        self.is_unwinding = false;
        self.has_panicked = false;
        self.is_claimed = false;
        self.pointees.clear();
        self.children.clear();
        self.claimed.clear();
    }
}

pub(super) struct World {
    pub running: Cell<ThreadId>,
    /// Where the running thread leaves its request for the engine. Copying it there took a tenth of a search.
    request: Cell<*mut Request>,
    /// While a destructor runs on behalf of several threads, what is wanted if it does too much.
    pub on_behalf: Cell<Option<Detail>>,
    /// The cells that such destructors have used, each with that detail, and whether its own is over.
    pub used_on_behalf: RefCell<Vec<(Object, Detail, bool)>>,
    /// How often the running thread has hinted at a spin since its last request.
    pub hints: Cell<u32>,
    /// How many requests have been made.
    pub requests: Cell<u64>,
    pub tables: RefCell<Tables>,
    /// The execution is over, and its threads are being unwound.
    pub is_ending: Cell<bool>,
    /// Whether some thread has been seen unwinding in this execution.
    pub has_unwound: Cell<bool>,
    pub objects: RefCell<Objects>,
    pub threads: RefCell<Vec<ThreadState>>,
    pub data: RefCell<Vec<Rc<dyn Any>>>,
}

impl World {
    pub fn new() -> Self {
        Self {
            running: Cell::new(0),
            request: Cell::new(ptr::null_mut()),
            on_behalf: Cell::new(None),
            used_on_behalf: RefCell::default(),
            hints: Cell::new(0),
            requests: Cell::new(0),
            tables: RefCell::default(),
            is_ending: Cell::new(false),
            has_unwound: Cell::new(false),
            objects: RefCell::default(),
            threads: RefCell::default(),
            data: RefCell::default(),
        }
    }

    /// Runs `code`, which resumes one of this world's threads. That leaves its `next` request.
    #[inline(always)]
    pub fn enter<T>(&self, next: &mut Request, code: impl FnOnce() -> T) -> T {
        struct Restore(*const World);
        impl Drop for Restore {
            #[inline(always)]
            fn drop(&mut self) {
                with_current(|current| current.set(self.0));
            }
        }
        self.request.set(next);
        let _outer = Restore(with_current(|current| current.replace(self)));
        code()
    }

    #[inline]
    pub fn with_running<T>(&self, code: impl FnOnce(&mut ThreadState) -> T) -> T {
        code(&mut self.threads.borrow_mut()[self.running.get()])
    }

    /// Whether the running thread is unwinding. It remembers the answer, for the teardown.
    #[inline]
    pub fn is_unwinding(&self) -> bool {
        (std::thread::panicking() || self.has_unwound.get()) && self.look_for_unwinding()
    }

    #[cold]
    fn look_for_unwinding(&self) -> bool {
        self.has_unwound.set(true);
        let mut threads = self.threads.borrow_mut();
        // Where the panics of others cannot be hidden, std's answer may be about one of those.
        let may_be_anothers = !CAN_HIDE_PANICS && threads.iter().any(|it| it.is_unwinding);
        let thread = &mut threads[self.running.get()];
        if !std::thread::panicking() {
            thread.is_unwinding = false;
        } else if let Some(message) = panics::under_way() {
            thread.message = Some(message);
            thread.is_unwinding = true;
        } else if !may_be_anothers {
            thread.is_unwinding = true;
        }
        thread.is_unwinding
    }
}

/// Unlike a thread-local's other methods, `try_with` is always inlined.
#[inline(always)]
fn with_current<T>(code: impl FnOnce(&Cell<*const World>) -> T) -> T {
    CURRENT.try_with(code).expect("it has no destructor")
}

#[inline]
pub(super) fn is_entered() -> bool {
    !with_current(Cell::get).is_null()
}

/// Leaves the running thread's request for the engine.
///
/// # Panics
/// Outside a check.
#[inline(always)]
pub(super) fn leave(request: Request) {
    // SAFETY: a world is current only inside `enter`, which has set the pointer and borrows its target.
    with_world(|world| unsafe { world.request.get().write(request) });
}

/// # Panics
/// Outside a check.
#[inline(always)]
pub(super) fn with_world<T>(code: impl FnOnce(&World) -> T) -> T {
    // SAFETY: the pointer is null except in `enter`, which borrows the world. If `code` suspends
    // its coroutine, that goes on only inside another `enter` of the same world.
    let world = unsafe { with_current(Cell::get).as_ref() };
    code(world.expect("this belongs to a check, and is used outside it"))
}
