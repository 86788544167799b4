//! Threads that borrow from their parent.

use super::spawn::{Joining, checked_number, handle_methods};
use super::{Builder, Handle, Result, Thread};
use crate::native::{ThreadId, calls};
use crate::primitives::park;
use riffle_base::unpoisoned;
use std::marker::PhantomData;
use std::sync::{Mutex, OnceLock};
use std::{fmt, io, ptr};

type RealScope<'scope, 'env> = std::thread::Scope<'scope, 'env>;

/// As [`std::thread::Scope`].
pub struct Scope<'scope, 'env: 'scope> {
    /// Set outside a check. Its true lifetimes are `'scope` and `'env`.
    real: OnceLock<&'static RealScope<'static, 'static>>,
    /// The real thread of the check, whose coroutines alone can be joined here.
    home: std::thread::ThreadId,
    unjoined: Mutex<Vec<Child>>,
    lifetimes: PhantomData<(&'scope mut &'scope (), &'env mut &'env ())>,
}

struct Child {
    parent: ThreadId,
    number: ThreadId,
}

/// As [`std::thread::ScopedJoinHandle`].
pub struct ScopedJoinHandle<'scope, T>(Joining<std::thread::ScopedJoinHandle<'scope, T>, T>);

impl<T> ScopedJoinHandle<'_, T> {
    handle_methods!();
}

/// Runs `code`, and then waits for every thread that it has spawned in the scope.
#[track_caller]
pub fn scope<'env, F, T>(code: F) -> T
where
    F: for<'scope> FnOnce(&'scope Scope<'scope, 'env>) -> T,
{
    let scope = Scope {
        real: OnceLock::new(),
        home: std::thread::current().id(),
        unjoined: Mutex::default(),
        lifetimes: PhantomData,
    };
    if !calls::is_checking() {
        return std::thread::scope(|real| {
            // SAFETY: only `code` and the scope's threads can reach `scope`, and std's scope
            // outlives them all.
            scope.real.get_or_init(|| unsafe { &*ptr::from_ref(real).cast() });
            code(&scope)
        });
    }
    let joiner = Joiner(&scope.unjoined);
    let result = code(&scope);
    let is_running = |child: &Child| !calls::is_claimed(child.number);
    if unpoisoned(scope.unjoined.lock())
        .iter()
        .filter(|it| it.parent == calls::current_thread())
        .any(is_running)
    {
        park::may_lose_token(calls::here(), || false);
    }
    let children = joiner.join_all();
    assert!(!children.into_iter().any(calls::has_unclaimed_panic), "a scoped thread panicked");
    result
}

/// Joins the children even if the scope unwinds.
struct Joiner<'a>(&'a Mutex<Vec<Child>>);

impl Joiner<'_> {
    #[track_caller]
    fn join_all(&self) -> Vec<ThreadId> {
        let mut joined = Vec::new();
        while let Some(number) = self.next() {
            // It stays listed until the join returns, because the join may unwind.
            calls::join(number, false);
            unpoisoned(self.0.lock()).retain(|child| child.number != number);
            joined.push(number);
        }
        joined
    }

    /// The order must be the same in every replay, so a child comes after the one that spawned it.
    fn next(&self) -> Option<ThreadId> {
        let children = unpoisoned(self.0.lock());
        let is_unjoined = |thread| children.iter().any(|child| child.number == thread);
        let ready = children.iter().filter(|child| !is_unjoined(child.parent));
        let owner = calls::current_thread();
        let first = ready.min_by_key(|child| (child.parent != owner, child.parent));
        first.map(|child| child.number)
    }
}

impl Drop for Joiner<'_> {
    fn drop(&mut self) {
        self.join_all();
    }
}

impl<'scope> Scope<'scope, '_> {
    /// Starts a thread that may borrow what outlives the scope.
    #[track_caller]
    pub fn spawn<F, T>(&'scope self, code: F) -> ScopedJoinHandle<'scope, T>
    where
        F: FnOnce() -> T + Send + 'scope,
        T: Send + 'scope,
    {
        Builder::new().spawn_scoped(self, code).expect("failed to spawn thread")
    }
}

impl Builder {
    /// Starts the thread in a scope.
    #[track_caller]
    pub fn spawn_scoped<'scope, 'env, F, T>(
        self,
        scope: &'scope Scope<'scope, 'env>,
        code: F,
    ) -> io::Result<ScopedJoinHandle<'scope, T>>
    where
        F: FnOnce() -> T + Send + 'scope,
        T: Send + 'scope,
    {
        if let Some(&real) = scope.real.get() {
            // SAFETY: this gives back the lifetimes that `scope` took away.
            let real: &'scope RealScope<'scope, 'env> = unsafe { &*ptr::from_ref(real).cast() };
            let handle = self.real().spawn_scoped(real, code)?;
            let thread = Thread(Handle::Real(handle.thread().clone()));
            return Ok(ScopedJoinHandle(Joining::Real { thread, handle }));
        }
        assert!(scope.home == std::thread::current().id(), "this scope belongs to another check");
        // SAFETY: the thread is listed before anything can unwind, and `Joiner` joins all that are
        // listed before the scope ends. If one never ends, the scope's stack is leaked with it.
        let joining = unsafe { self.spawn_checked(code, true) };
        if let Joining::Checked { thread, .. } = &joining {
            let child = Child { parent: calls::current_thread(), number: checked_number(thread) };
            unpoisoned(scope.unjoined.lock()).push(child);
        }
        Ok(ScopedJoinHandle(joining))
    }
}

impl fmt::Debug for Scope<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for ScopedJoinHandle<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ScopedJoinHandle").finish_non_exhaustive()
    }
}
