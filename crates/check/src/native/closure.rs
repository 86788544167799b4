//! A closure of ordinary code, as a [`Program`].

use super::calls;
use super::identity::{REAL_THREAD, RunningCheck};
use super::quarantine;
use super::world::{Child, ThreadState, World, with_world};
use crate::primitives::Caller;
use crate::program::{Detail, LATE_STARTS, Object, Op, Place, Program, Remains, Request, ThreadId};
use riffle_base::Result;
use riffle_base::coroutine::unwinding::{hide_panics, restore_panics};
use riffle_base::coroutine::{
    self, Cancelled, Coroutine, DEFAULT_STACK_BYTES, Sentry, Stack, Stop,
};
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::{Failure, Site, panics, source_line};
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

/// riffle's types make frames larger than std's, so an overflow here is no proof of one there.
const OVERFLOW: &str = "the thread has overflowed its stack. Look for an endless recursion, or \
    give it more with thread::Builder::stack_size";
const BLOCKED: &str = "the thread waits on one of std's own locks, channels or threads, which this \
    check cannot see, and so no other thread can run. Take it from riffle::std, or use `cargo riffle \
    test`, which sees those too";

pub(super) struct Thread {
    pub coroutine: Coroutine,
    /// It will not run again.
    pub has_ended: bool,
    /// The thread that it has spawned last.
    pub last_child: ThreadId,
    /// Its panics that are taken off std's count while other threads run.
    hidden_panics: usize,
}

pub(crate) struct Closure {
    code: Rc<dyn Fn()>,
    pub(super) site: Site,
    /// As under loom, the code need only make the same operations in each run, with any values.
    allows_any_values: bool,
    pub(super) world: Rc<World>,
    _running: RunningCheck,
    sentry: Sentry,
    pub(super) threads: Vec<Option<Thread>>,
    /// The threads, each after its parent.
    pub(super) spawn_order: Vec<ThreadId>,
    /// The thread whose panics are on std's count.
    unwinder: Option<ThreadId>,
    /// Those of the caller, if a destructor has started the check.
    outer_panics: usize,
    /// The objects that a story has named so far.
    named: Vec<Object>,
    /// Keeps the panics of an execution from being printed.
    silence: Option<panics::Silence>,
}

impl Closure {
    /// `site` is where the check was asked for.
    pub fn new(code: Rc<dyn Fn()>, site: Site, allows_any_values: bool) -> Self {
        riffle_base::exit::fail_if(super::world::is_entered);
        Self {
            code,
            site,
            allows_any_values,
            world: Rc::new(World::new()),
            _running: RunningCheck::begin(),
            sentry: Sentry::post(),
            threads: Vec::new(),
            spawn_order: Vec::new(),
            unwinder: None,
            outer_panics: 0,
            named: Vec::new(),
            silence: None,
        }
    }

    #[inline]
    pub(super) fn add_thread(&mut self, id: ThreadId, child: Child) -> Result<()> {
        let Child { body, name, stack_bytes } = child;
        // A smaller stack is not honoured: riffle's own types make frames larger.
        let stack = Stack::new(stack_bytes.unwrap_or(0).max(DEFAULT_STACK_BYTES))?;
        let coroutine = Coroutine::new(stack, move || live(body));
        let mut states = self.world.threads.borrow_mut();
        if self.threads.len() <= id {
            self.threads.resize_with(id + 1, || None);
            states.resize_with(id + 1, ThreadState::default);
        }
        states[id].name = name;
        self.threads[id] =
            Some(Thread { coroutine, has_ended: false, last_child: 0, hidden_panics: 0 });
        self.spawn_order.push(id);
        Ok(())
    }

    /// Leaves on std's count only the panics of thread `id`.
    #[cold]
    fn switch_panics(&mut self, id: ThreadId) {
        if self.unwinder == Some(id) {
            return;
        }
        if let Some(other) = self.unwinder.take().and_then(|it| self.threads[it].as_mut()) {
            other.hidden_panics = hide_panics();
        }
        if let Some(thread) = &mut self.threads[id] {
            restore_panics(std::mem::take(&mut thread.hidden_panics));
        }
    }

    /// The last request of a thread that will not run again.
    #[inline]
    fn last_request(&self, id: ThreadId, stop: Stop) -> Request {
        let state = &mut self.world.threads.borrow_mut()[id];
        let op = match stop {
            Stop::Overflowed => {
                state.message = Some(OVERFLOW.to_owned());
                Op::Refuse
            }
            Stop::Stranded if self.sentry.has_struck() => {
                state.message = Some(BLOCKED.to_owned());
                Op::Refuse
            }
            _ if self.world.objects.borrow().has_met_a_real_thread() => {
                state.message = Some(REAL_THREAD.to_owned());
                Op::Refuse
            }
            Stop::Returned if !state.has_panicked => Op::Finish,
            Stop::Returned if id != 0 => Op::Panic,
            Stop::Returned => Op::Fail,
            _ => {
                let first = state.message.take().or_else(panics::before_abort);
                let first = first.unwrap_or_else(|| "a panic".to_owned());
                state.message = Some(format!("{first}, and then the program aborts"));
                Op::Fail
            }
        };
        self.world.hints.set(0);
        Request::silent(op, Place::Source(self.site))
    }
}

/// The whole life of a thread.
#[inline]
fn live(body: Box<dyn FnOnce()>) {
    let is_wanted = !with_world(|world| world.is_ending.get());
    let result = catch_unwind(AssertUnwindSafe(|| {
        if is_wanted {
            if calls::here().has(LATE_STARTS) {
                calls::fence(Relaxed);
            }
            body();
        } else {
            drop(body);
        }
    }));
    if let Err(payload) = result {
        note_panic(&*payload);
        coroutine::drop_payload(payload);
    }
}

pub(super) fn note_panic(payload: &(dyn Any + Send)) {
    with_world(|world| {
        world.with_running(|thread| {
            thread.is_unwinding = false;
            if payload.is::<Cancelled>() {
                return;
            }
            // If a destructor made a request meanwhile, the message with its place is here.
            let bare = panics::message(payload);
            let latest = panics::caught(payload);
            let earlier = thread.message.take().filter(|it| latest == bare && it.starts_with(bare));
            thread.message = Some(earlier.unwrap_or(latest));
            thread.has_panicked = true;
        });
    });
}

impl Program for Closure {
    fn begin(&mut self, details: &[Detail], _stream: u64) -> Result<()> {
        self.silence = Some(panics::silence());
        self.world.tables.borrow_mut().begin(details);
        self.outer_panics = if std::thread::panicking() { hide_panics() } else { 0 };
        self.world.objects.borrow_mut().begin_execution();
        self.named.clear();
        let code = self.code.clone();
        let body = Box::new(move || code());
        let main = Child { body, name: None, stack_bytes: None };
        self.add_thread(0, main)
    }

    #[inline]
    fn resume(&mut self, id: ThreadId, answer: u64, next: &mut Request) {
        if self.world.has_unwound.get() {
            self.switch_panics(id);
        }
        let thread = self.threads[id].as_mut().expect("the thread has been spawned");
        self.world.running.set(id);
        let stop = self.world.enter(
            next,
            #[inline(always)]
            || thread.coroutine.resume(answer),
        );
        self.unwinder = std::thread::panicking().then_some(id);
        if self.unwinder.is_some() {
            self.world.has_unwound.set(true);
        }
        if stop != Stop::Suspended {
            thread.has_ended = true;
            *next = self.last_request(id, stop);
        }
    }

    fn spawn(&mut self, parent: ThreadId, id: ThreadId) -> Result<()> {
        let child = self.world.threads.borrow_mut()[parent].child.take();
        self.add_thread(id, child.expect("the parent has left a child"))?;
        self.threads[parent].as_mut().expect("the parent has been spawned").last_child = id;
        Ok(())
    }

    fn selected(&self, object: Object) -> Option<u64> {
        self.world.tables.borrow().selected(object)
    }

    fn holders(&self, object: Object) -> Vec<ThreadId> {
        self.world.tables.borrow().holders(object)
    }

    fn failure(&self, thread: ThreadId) -> Failure {
        let message = self.world.threads.borrow()[thread].message.clone();
        Failure { property: None, message: message.unwrap_or_default() }
    }

    fn end(&mut self, remains: Remains) {
        self.world.on_behalf.set(None);
        self.world.used_on_behalf.borrow_mut().clear();
        let has_stranded = self.unwind_threads(remains);
        if self.unwinder.take().is_some() {
            // It is stranded, so its panic would never end.
            hide_panics();
        }
        self.world.has_unwound.set(false);
        let mut data = self.world.data.take();
        let mut states = self.world.threads.borrow_mut();
        for id in self.spawn_order.drain(..) {
            self.threads[id] = None;
            states[id].reset(&mut data);
        }
        drop(states);
        if has_stranded {
            // A stranded stack may point into it.
            std::mem::forget(data);
        } else if !data.is_empty() {
            coroutine::drop_safely(Box::new(data));
        }
        quarantine::release();
        self.silence = None;
        if self.outer_panics > 0 {
            restore_panics(self.outer_panics);
        }
    }

    fn thread_name(&self, thread: ThreadId) -> Phrase {
        match &self.world.threads.borrow()[thread].name {
            Some(name) => name.into(),
            None if thread == 0 => "main".into(),
            None => phrase!("thread {number}", number = thread),
        }
    }

    fn object_name(&mut self, object: Object) -> Phrase {
        let object = self.world.tables.borrow().owner(object);
        if !self.named.contains(&object) {
            self.named.push(object);
        }
        let descriptions = &self.world.objects.borrow().descriptions;
        let kind = descriptions[object].kind;
        let earlier = self.named.iter().take_while(|&&other| other != object);
        kind.numbered(1 + earlier.filter(|&&other| descriptions[other].kind == kind).count())
    }

    fn object_place(&self, object: Object) -> Option<Place> {
        let object = self.world.tables.borrow().owner(object);
        let description = self.world.objects.borrow().descriptions[object];
        (description.address != 0).then_some(Place::Source(description.made_at))
    }

    fn source_of(&self, place: Place) -> Option<String> {
        let Place::Source(site) = place else { return None };
        let own_source = Path::new(file!()).ancestors().nth(2).expect("this file is in src/native");
        let is_own = ["std", "native"]
            .iter()
            .any(|it| Path::new(site.file()).starts_with(own_source.join(it)));
        (!is_own).then(|| source_line(site))
    }

    /// Only addresses may, and none is much below that of the program's own statics.
    fn may_differ(&self, old: u64, new: u64) -> bool {
        let lowest_address = (OVERFLOW.as_ptr().addr() as u64 / 2).min(1 << 32);
        self.allows_any_values || old.min(new) >= lowest_address
    }

    fn assumptions(&self) -> Vec<Phrase> {
        let mut assumptions = vec![phrase!(
            "threads share data only through the types of riffle::std, which are all that it sees"
        )];
        assumptions.extend(
            quarantine::is_in_use()
                .then(|| phrase!("no address is given out again after it is freed")),
        );
        assumptions
    }
}
