use crate::runtime::*;
use std::cell::{Cell, UnsafeCell};
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit, needs_drop};
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, RefUnwindSafe, UnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering::AcqRel};
use std::time::Duration;
use std::{fmt, io, ptr};

pub use std::thread::*;

std::thread_local!(static NAME: Cell<Option<&'static str>> = const { Cell::new(None) });

pub(crate) fn set_name(name: &'static str) {
    NAME.set(Some(name));
}

pub fn available_parallelism() -> io::Result<NonZero<usize>> {
    Ok(NonZero::new(2).expect("it is not zero"))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ThreadId(NonZero<u64>);

#[derive(Clone)]
pub struct Thread {
    id: ThreadId,
    name: Option<&'static str>,
}

impl Thread {
    fn new(number: usize, name: Option<&'static str>) -> Self {
        Self { id: ThreadId(NonZero::<u64>::MIN.saturating_add(number as u64)), name }
    }

    fn number(&self) -> usize {
        self.id.0.get() as usize - 1
    }

    pub fn id(&self) -> ThreadId {
        self.id
    }

    pub fn name(&self) -> Option<&str> {
        self.name
    }

    pub fn unpark(&self) {
        riffle_unpark(self.number());
    }
}

impl fmt::Debug for Thread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Thread")
            .field("id", &self.id)
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}

pub fn current() -> Thread {
    Thread::new(pthread_self() - 1, NAME.get())
}

pub fn panicking() -> bool {
    riffle_depend_on_the_thread();
    std::thread::panicking()
}

pub fn park() {
    riffle_park(NO_LIMIT);
}

pub fn park_timeout(limit: Duration) {
    riffle_park(nanos(limit));
}

#[deprecated = "use `park_timeout`"]
pub fn park_timeout_ms(millis: u32) {
    park_timeout(Duration::from_millis(millis.into()));
}

/// What a thread shares with its handle.
#[repr(C)]
struct Packet<T> {
    result: UnsafeCell<Option<Result<T>>>,
    /// The thread or its handle has let go of the result.
    has_one_owner: AtomicBool,
}

#[repr(C)]
struct Start<T, F> {
    packet: Packet<T>,
    name: Option<&'static str>,
    code: MaybeUninit<F>,
}

impl<T> Packet<T> {
    /// The second to call it drops a result that nobody has taken.
    fn let_go(&self) {
        if needs_drop::<T>() && self.has_one_owner.swap(true, AcqRel) {
            // SAFETY: the other owner is done with it.
            if catch_unwind(AssertUnwindSafe(|| unsafe { *self.result.get() = None })).is_err() {
                std::process::abort();
            }
        }
    }
}

extern "C" fn live<T, F: FnOnce() -> T>(start: *mut ()) -> usize {
    // SAFETY: `Builder::start` has leaked it, for this one thread.
    let start = unsafe { &*start.cast::<Start<T, F>>() };
    NAME.set(start.name);
    // SAFETY: the code is read only here.
    let result = catch_unwind(AssertUnwindSafe(unsafe { start.code.assume_init_read() }));
    let has_panicked =
        result.as_ref().inspect_err(|payload| fail(text_of(&***payload), false)).is_err();
    // SAFETY: the handle waits for the join, or for `let_go`.
    unsafe { *start.packet.result.get() = Some(result) };
    start.packet.let_go();
    riffle_returned(has_panicked, riffle_has_farewells());
    0
}

struct Handle<T> {
    thread: Thread,
    packet: *const Packet<T>,
}

// SAFETY: std's are too. Only a thread that could be spawned has one, and its result is `Send`.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: a shared handle cannot reach the result.
unsafe impl<T> Sync for Handle<T> {}

impl<T> Drop for Handle<T> {
    fn drop(&mut self) {
        // SAFETY: a packet is never freed.
        unsafe { &*self.packet }.let_go();
    }
}

macro_rules! handle {
    ($name:ident $(<$life:lifetime>)?) => {
        pub struct $name<$($life,)? T>(Handle<T>, PhantomData<$(&$life)? ()>);

        impl<$($life,)? T> $name<$($life,)? T> {
            pub fn thread(&self) -> &Thread {
                riffle_observe(self.0.thread.number());
                &self.0.thread
            }

            pub fn is_finished(&self) -> bool {
                riffle_is_finished(self.0.thread.number())
            }

            pub fn join(self) -> Result<T> {
                let handle = ManuallyDrop::new(self.0);
                assert!(riffle_join(handle.thread.number()), "failed to join thread: it is the current one");
                // SAFETY: a packet is never freed, and its thread has ended.
                unsafe { (*(*handle.packet).result.get()).take() }.expect("the thread has left it")
            }
        }

        impl<$($life,)? T> fmt::Debug for $name<$($life,)? T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}

handle!(JoinHandle);
handle!(ScopedJoinHandle<'scope>);

impl<T> std::os::unix::thread::JoinHandleExt for JoinHandle<T> {
    fn as_pthread_t(&self) -> u64 {
        self.thread().id.0.get()
    }

    fn into_pthread_t(self) -> u64 {
        self.as_pthread_t()
    }
}

#[derive(Debug)]
pub struct Builder {
    name: Option<String>,
    stack_bytes: usize,
}

impl Builder {
    pub fn new() -> Self {
        Self { name: None, stack_bytes: 0 }
    }

    pub fn name(self, name: String) -> Self {
        Self { name: Some(name), ..self }
    }

    pub fn stack_size(self, size: usize) -> Self {
        Self { stack_bytes: size, ..self }
    }

    pub fn spawn<F: FnOnce() -> T + Send + 'static, T: Send + 'static>(
        self,
        code: F,
    ) -> io::Result<JoinHandle<T>> {
        // SAFETY: the code and its result borrow nothing.
        unsafe { self.spawn_unchecked(code) }
    }

    /// # Safety
    /// The thread must end before anything that it borrows.
    pub unsafe fn spawn_unchecked<F: FnOnce() -> T + Send, T: Send>(
        self,
        code: F,
    ) -> io::Result<JoinHandle<T>> {
        // SAFETY: the caller's promise.
        Ok(JoinHandle(unsafe { self.start(code, 0) }, PhantomData))
    }

    pub fn spawn_scoped<'scope, 'env, F, T>(
        self,
        scope: &'scope Scope<'scope, 'env>,
        code: F,
    ) -> io::Result<ScopedJoinHandle<'scope, T>>
    where
        F: FnOnce() -> T + Send + 'scope,
        T: Send + 'scope,
    {
        // SAFETY: the scope joins the thread.
        Ok(ScopedJoinHandle(unsafe { self.start(code, scope.id) }, PhantomData))
    }

    /// # Safety
    /// The thread must end before anything that it borrows.
    unsafe fn start<F: FnOnce() -> T, T>(self, code: F, scope: usize) -> Handle<T> {
        let name: Option<&'static str> = self.name.map(|it| &*it.leak());
        let packet =
            Packet { result: UnsafeCell::new(None), has_one_owner: AtomicBool::new(false) };
        let start =
            Box::into_raw(Box::new(Start::<T, F> { packet, name, code: MaybeUninit::new(code) }));
        // A result or a name would tell the thread from others with the same code.
        let may_have_twins = size_of::<T>() == 0 && !needs_drop::<T>() && name.is_none();
        // SAFETY: the pointers are to the box and the name, which are never freed, and `live` is of its type.
        let number = unsafe {
            riffle_spawn(&Spawn {
                function: live::<T, F>,
                packet: start.cast(),
                packet_bytes: size_of::<Start<T, F>>(),
                code: if may_have_twins { (&raw const (*start).code).cast() } else { ptr::null() },
                code_bytes: size_of::<F>(),
                name: name.map_or(ptr::null(), str::as_ptr),
                name_bytes: name.map_or(0, str::len),
                scope,
                stack_bytes: self.stack_bytes,
            })
        };
        Handle { thread: Thread::new(number, name), packet: start.cast() }
    }
}

pub fn spawn<F: FnOnce() -> T + Send + 'static, T: Send + 'static>(code: F) -> JoinHandle<T> {
    Builder::new().spawn(code).expect("failed to spawn thread")
}

pub struct Scope<'scope, 'env: 'scope> {
    /// An address that no other scope has.
    id: usize,
    lifetimes: PhantomData<(&'scope mut &'scope (), &'env mut &'env ())>,
}

impl RefUnwindSafe for Scope<'_, '_> {}
impl<T> UnwindSafe for JoinHandle<T> {}

impl<'scope> Scope<'scope, '_> {
    pub fn spawn<F: FnOnce() -> T + Send + 'scope, T: Send + 'scope>(
        &'scope self,
        code: F,
    ) -> ScopedJoinHandle<'scope, T> {
        Builder::new().spawn_scoped(self, code).expect("failed to spawn thread")
    }
}

impl fmt::Debug for Scope<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").finish_non_exhaustive()
    }
}

#[track_caller]
pub fn scope<'env, F: for<'scope> FnOnce(&'scope Scope<'scope, 'env>) -> T, T>(code: F) -> T {
    let scope = Scope { id: Box::into_raw(Box::new(0_u8)) as usize, lifetimes: PhantomData };
    let result = catch_unwind(AssertUnwindSafe(|| code(&scope)));
    let has_panicked = riffle_join_scope(scope.id);
    let value = result.unwrap_or_else(|payload| resume_unwind(payload));
    assert!(!has_panicked, "a scoped thread panicked");
    value
}
