//! The condition variable.

use super::mutex::{Guard, Modelled, MutexGuard};
use crate::runtime::context::{self, Handle, Mode, Read};
use crate::runtime::step::{self, LoopStart};
use crate::runtime::{Call, Data, Id, ObjectKind, Op, set_up};
use riffle_base::Site;
use riffle_base::phrase::Phrase;
use riffle_base::unpoisoned;
use std::panic::Location;
use std::time::Duration;
use std::{fmt, sync};

/// A place to wait for a change to the value in a [`Mutex`](super::Mutex).
///
/// As with std's, a wait may end without a notification, and `notify_one` may wake any waiter.
/// A timed wait may use up a notification and still report a time-out. Waiting on one condvar with
/// two mutexes is a panic, as it may be with std's.
pub struct Condvar(Kind);

enum Kind {
    Plain(sync::Condvar),
    Modelled(Handle),
}

/// Whether a timed wait ran out of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitTimeoutResult(bool);

impl WaitTimeoutResult {
    /// True if the wait ended because its time was up.
    pub fn timed_out(self) -> bool {
        self.0
    }
}

impl Condvar {
    /// A condition variable with no waiters.
    #[track_caller]
    pub fn new() -> Self {
        Self::named("")
    }

    /// A condition variable that traces call `name`.
    #[track_caller]
    pub fn named(name: impl Into<String>) -> Self {
        Self::called(Phrase::Verbatim(name.into()))
    }

    /// Like [`named`](Self::named), in words that can be translated.
    #[track_caller]
    #[doc(hidden)]
    pub fn called(name: Phrase) -> Self {
        if set_up::makes_plain_primitives() {
            return Self(Kind::Plain(sync::Condvar::new()));
        }
        Self(Kind::Modelled(set_up::register(name, ObjectKind::Condvar)))
    }

    /// Unlocks, waits to be woken, and locks again.
    ///
    /// The explorer must test whether a loop around this call remembers its rounds. With
    /// [`wait_while`](Self::wait_while) it knows.
    #[inline]
    #[track_caller]
    pub fn wait<'a, T: Data>(&self, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
        match (&self.0, guard.0) {
            (Kind::Plain(condvar), Guard::Plain(guard)) => {
                MutexGuard(Guard::Plain(unpoisoned(condvar.wait(guard))))
            }
            (_, guard) => self.wait_modelled(guard, None, None, &|| ()).0,
        }
    }

    /// Waits for as long as `blocked` is true. The test must depend on nothing that changes,
    /// other than its argument and other primitives. `Fn + Sync` keeps out counters and `Cell`s.
    #[inline]
    #[track_caller]
    pub fn wait_while<'a, T: Data>(
        &self,
        guard: MutexGuard<'a, T>,
        blocked: impl Fn(&T) -> bool + Sync,
    ) -> MutexGuard<'a, T> {
        match (&self.0, guard.0) {
            (Kind::Plain(condvar), Guard::Plain(guard)) => {
                MutexGuard(Guard::Plain(unpoisoned(condvar.wait_while(guard, |now| blocked(now)))))
            }
            (_, guard) => self.wait_modelled(guard, None, Some(&blocked), &|| ()).0,
        }
    }

    /// Like [`wait_while`](Self::wait_while), as the wait of this `number` in a `call` that has no
    /// more use for anything that it has seen so far.
    #[inline]
    #[track_caller]
    pub(super) fn wait_in<'a, T: Data>(
        &self,
        call: &Call,
        number: u8,
        guard: MutexGuard<'a, T>,
        blocked: impl Fn(&T) -> bool + Sync,
    ) -> MutexGuard<'a, T> {
        match guard.0 {
            Guard::Plain(guard) => self.wait_while(MutexGuard(Guard::Plain(guard)), blocked),
            guard => self.wait_modelled(guard, None, Some(&blocked), &|| call.is_parked(number)).0,
        }
    }

    /// Like [`wait`](Self::wait), for at most `limit`. In the explorer it can always time out.
    #[track_caller]
    pub fn wait_timeout<'a, T: Data>(
        &self,
        guard: MutexGuard<'a, T>,
        limit: Duration,
    ) -> (MutexGuard<'a, T>, WaitTimeoutResult) {
        match (&self.0, guard.0) {
            (Kind::Plain(condvar), Guard::Plain(guard)) => {
                from_std(unpoisoned(condvar.wait_timeout(guard, limit)))
            }
            (_, guard) => self.wait_modelled(guard, Some(limit), None, &|| ()),
        }
    }

    /// Like [`wait_while`](Self::wait_while), for at most `limit` in all.
    /// It has timed out only if `blocked` is still true.
    #[track_caller]
    pub fn wait_timeout_while<'a, T: Data>(
        &self,
        guard: MutexGuard<'a, T>,
        limit: Duration,
        blocked: impl Fn(&T) -> bool + Sync,
    ) -> (MutexGuard<'a, T>, WaitTimeoutResult) {
        match (&self.0, guard.0) {
            (Kind::Plain(condvar), Guard::Plain(guard)) => {
                from_std(unpoisoned(condvar.wait_timeout_while(guard, limit, |now| blocked(now))))
            }
            (_, guard) => self.wait_modelled(guard, Some(limit), Some(&blocked), &|| ()),
        }
    }

    /// Wakes one waiter, if there is any.
    #[inline]
    #[track_caller]
    pub fn notify_one(&self) {
        match &self.0 {
            Kind::Plain(condvar) if context::is_plain() => condvar.notify_one(),
            _ => self.notify(Op::NotifyOne),
        }
    }

    /// Wakes every waiter.
    #[inline]
    #[track_caller]
    pub fn notify_all(&self) {
        match &self.0 {
            Kind::Plain(condvar) if context::is_plain() => condvar.notify_all(),
            _ => self.notify(Op::NotifyAll),
        }
    }

    #[inline]
    #[track_caller]
    fn id(&self) -> Id {
        let Kind::Modelled(handle) = self.0 else { context::foreign_primitive() };
        context::touch(handle, Read::Object)
    }

    #[cold]
    #[inline(never)]
    #[track_caller]
    fn notify(&self, op: impl Fn(Id) -> Op) {
        step::perform(op(self.id()), Location::caller());
    }

    #[inline(always)]
    #[track_caller]
    fn wait_modelled<'a, T: Data>(
        &self,
        guard: Guard<'a, T>,
        limit: Option<Duration>,
        blocked: Option<&dyn Fn(&T) -> bool>,
        once_parked: &dyn Fn(),
    ) -> (MutexGuard<'a, T>, WaitTimeoutResult) {
        let Guard::Modelled(mut held) = guard else { context::foreign_primitive() };
        let timed_out = blocked.is_none_or(|blocked| blocked(held.value())) && {
            std::hint::cold_path();
            let condvar = self.id();
            let site = Location::caller();
            held.during(|mutex, value| {
                park(condvar, mutex, value, limit, blocked, once_parked, site)
            })
        };
        (MutexGuard(Guard::Modelled(held)), WaitTimeoutResult(timed_out))
    }
}

/// Waits at least once. Gives the value found at the end, and whether the wait timed out.
#[inline(never)]
fn park<T: Data>(
    condvar: Id,
    mutex: &Modelled<T>,
    value: Box<T>,
    limit: Option<Duration>,
    blocked: Option<&dyn Fn(&T) -> bool>,
    once_parked: &dyn Fn(),
    site: Site,
) -> (Box<T>, bool) {
    // This comes first, so that a check's copy is never staged as the real value.
    if context::mode() != Mode::Running {
        step::misuse("only a process can wait");
    }
    let slot = &mutex.slot;
    let mutex = mutex.handle.id;
    let deadline_nanos = limit.and_then(step::deadline_nanos);
    let release = |value| {
        slot.stage(value);
        step::perform_blocking(Op::Wait { condvar, mutex, deadline_nanos }, site);
    };
    release(value);
    once_parked();
    let parked = LoopStart::here();
    loop {
        let wake = Op::Wake { condvar, mutex, deadline_nanos, bare: blocked.is_none() };
        if blocked.is_none() {
            step::mark_stack();
        }
        let timed_out = step::perform_blocking(wake, site) == 1;
        let value = slot.lend();
        match blocked.map(|blocked| blocked(&value)) {
            Some(false) => return (value, false),
            Some(true) if !timed_out => release(value),
            _ => return (value, timed_out),
        }
        parked.repeat();
    }
}

fn from_std<'a, T: Data>(
    (guard, result): (sync::MutexGuard<'a, T>, sync::WaitTimeoutResult),
) -> (MutexGuard<'a, T>, WaitTimeoutResult) {
    (MutexGuard(Guard::Plain(guard)), WaitTimeoutResult(result.timed_out()))
}

impl Default for Condvar {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Condvar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Condvar").finish_non_exhaustive()
    }
}
