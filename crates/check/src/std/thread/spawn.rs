//! Starting a thread, and waiting for its result.

use super::checked::CheckedThread;
use super::local::drop_locals_apart;
use super::{Handle, Result, Thread, drop_locals};
use crate::native::{Kind, ThreadId, Wording, calls};
use crate::primitives::{Caller, Part};
use crate::program::ENDS_OF_THREADS;
use crate::std::word::Word;
use riffle_base::unpoisoned;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::{Arc, Mutex};
use std::{fmt, io, mem};

/// As [`std::thread::Builder`].
#[derive(Debug, Default)]
#[must_use]
pub struct Builder {
    name: Option<String>,
    stack_bytes: Option<usize>,
}

impl Builder {
    /// A thread with no name, and the usual stack.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the thread, in stories too.
    pub fn name(self, name: String) -> Self {
        Self { name: Some(name), ..self }
    }

    /// Sets the size of its stack, in bytes.
    pub fn stack_size(self, size: usize) -> Self {
        Self { stack_bytes: Some(size), ..self }
    }

    /// Starts the thread.
    #[track_caller]
    pub fn spawn<F, T>(self, code: F) -> io::Result<JoinHandle<T>>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        // SAFETY: the code and its result borrow nothing.
        unsafe { self.spawn_unchecked(code) }
    }

    /// Starts a thread whose code may borrow.
    ///
    /// # Safety
    /// The thread must have ended before anything that `code` or its result borrows is gone, also if
    /// the caller unwinds: a check does that to a run which it needs no more.
    #[track_caller]
    pub unsafe fn spawn_unchecked<F: FnOnce() -> T + Send, T: Send>(
        self,
        code: F,
    ) -> io::Result<JoinHandle<T>> {
        if calls::is_checking() {
            // SAFETY: the caller's promise.
            return Ok(JoinHandle(unsafe { self.spawn_checked(code, false) }));
        }
        // SAFETY: the caller's promise is std's.
        let handle = unsafe { self.real().spawn_unchecked(code) }?;
        Ok(JoinHandle(Joining::Real {
            thread: Thread(Handle::Real(handle.thread().clone())),
            handle,
        }))
    }

    pub(super) fn real(self) -> std::thread::Builder {
        let mut builder = std::thread::Builder::new();
        if let Some(name) = self.name {
            builder = builder.name(name);
        }
        if let Some(bytes) = self.stack_bytes {
            builder = builder.stack_size(bytes);
        }
        builder
    }

    /// # Safety
    /// The thread must be joined before anything that `code` or its result borrows is gone.
    #[track_caller]
    pub(in crate::std) unsafe fn spawn_checked<'a, T: 'a, H>(
        self,
        code: impl FnOnce() -> T + 'a,
        is_scoped: bool,
    ) -> Joining<H, T> {
        let packet = Arc::new(Packet {
            owners_gone: Word::new(Kind::Named(&"JoinHandle")),
            result: Mutex::new(None),
        });
        let own_packet = packet.clone();
        let body: Box<dyn FnOnce() + 'a> = Box::new(move || {
            own_packet.fill(code);
            drop(own_packet);
            if !is_scoped {
                drop_locals();
            } else if let Some(successor) = drop_locals_apart() {
                let successors = calls::execution_data::<Successors>();
                successors.0.borrow_mut().insert(calls::current_thread(), successor);
            }
        });
        // SAFETY: only the lifetime changes, and the caller answers for that.
        let body = unsafe { mem::transmute::<Box<dyn FnOnce() + 'a>, Box<dyn FnOnce()>>(body) };
        let number = calls::spawn(self.name.clone(), self.stack_bytes, body);
        let thread = Thread(Handle::Checked(CheckedThread::new(number, self.name)));
        Joining::Checked { thread, claim: Claim(Some(packet)) }
    }
}

/// For a scoped thread, the one that drops its thread-locals.
#[derive(Default)]
struct Successors(RefCell<FxHashMap<ThreadId, ThreadId>>);

/// What a checked thread shares with its handle.
struct Packet<T> {
    /// Counts the thread and its handle as they let go of a result that nobody has taken.
    owners_gone: Word,
    result: Mutex<Option<Result<T>>>,
}

impl<T> Packet<T> {
    /// The life of a checked thread.
    fn fill(&self, code: impl FnOnce() -> T) {
        let result = catch_unwind(AssertUnwindSafe(code));
        if let Err(payload) = &result {
            calls::note_panic(&**payload);
        }
        *unpoisoned(self.result.lock()) = Some(result);
        if calls::is_ending() {
            return;
        }
        self.let_go();
        let call = calls::here();
        if call.has(ENDS_OF_THREADS) {
            call.store(call.part(None, Part::End(call.thread())), 1, Relaxed, Wording::SILENT);
        }
    }

    /// The engine, and not the order of a replay, must decide who runs the result's destructor.
    fn let_go(&self) {
        if mem::needs_drop::<T>()
            && calls::here().add(self.owners_gone.variable(), 1, AcqRel, Wording::SILENT) == 1
        {
            calls::without_unwinding(|| drop(self.take()));
        }
    }

    fn take(&self) -> Option<Result<T>> {
        unpoisoned(self.result.lock()).take()
    }
}

/// A handle's right to the result. `None` once it is used.
pub(in crate::std) struct Claim<T>(Option<Arc<Packet<T>>>);

impl<T> Claim<T> {
    #[track_caller]
    pub(super) fn join(mut self, thread: &Thread) -> Result<T> {
        let number = checked_number(thread);
        calls::join(number, true);
        let successors = calls::existing_execution_data::<Successors>();
        if let Some(successor) = successors.and_then(|it| it.0.borrow().get(&number).copied()) {
            calls::join(successor, true);
        }
        let result = self.0.take().and_then(|packet| match Arc::try_unwrap(packet) {
            // That spares two atomic operations, which a search would make in every run.
            Ok(packet) => unpoisoned(packet.result.into_inner()),
            Err(packet) => packet.take(),
        });
        result.unwrap_or_else(|| Err(Box::new("the thread never ran")))
    }

    #[track_caller]
    pub(super) fn is_finished(&self, thread: &Thread) -> bool {
        let number = checked_number(thread);
        let call = calls::here();
        call.need(ENDS_OF_THREADS);
        call.load(call.part(None, Part::End(number)), Relaxed, Wording::SILENT) == 1
    }
}

impl<T> Drop for Claim<T> {
    fn drop(&mut self) {
        if let Some(packet) = self.0.as_ref().filter(|_| calls::is_checking()) {
            packet.let_go();
        }
    }
}

#[inline]
#[track_caller]
pub(super) fn checked_number(thread: &Thread) -> ThreadId {
    let Handle::Checked(thread) = &thread.0 else { unreachable!("a check has spawned it") };
    thread.live_number()
}

/// `H` is std's handle.
pub(in crate::std) enum Joining<H, T> {
    Real { thread: Thread, handle: H },
    Checked { thread: Thread, claim: Claim<T> },
}

/// As [`std::thread::JoinHandle`].
pub struct JoinHandle<T>(pub(in crate::std) Joining<std::thread::JoinHandle<T>, T>);

macro_rules! handle_methods {
    () => {
        /// The thread itself.
        pub fn thread(&self) -> &Thread {
            let (Joining::Real { thread, .. } | Joining::Checked { thread, .. }) = &self.0;
            thread
        }

        /// Waits for the thread, and gives its result or its panic.
        #[track_caller]
        pub fn join(self) -> Result<T> {
            match self.0 {
                Joining::Real { handle, .. } => handle.join(),
                Joining::Checked { thread, claim } => claim.join(&thread),
            }
        }

        /// Whether the thread's code has returned. This orders nothing.
        #[track_caller]
        pub fn is_finished(&self) -> bool {
            match &self.0 {
                Joining::Real { handle, .. } => handle.is_finished(),
                Joining::Checked { thread, claim } => claim.is_finished(thread),
            }
        }
    };
}
pub(super) use handle_methods;

impl<T> JoinHandle<T> {
    handle_methods!();
}

impl<T> fmt::Debug for JoinHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JoinHandle").finish_non_exhaustive()
    }
}

/// Starts a thread.
#[track_caller]
pub fn spawn<F, T>(code: F) -> JoinHandle<T>
where
    F: FnOnce() -> T + Send + 'static,
    T: Send + 'static,
{
    Builder::new().spawn(code).expect("failed to spawn thread")
}
