//! What the processes of one execution share.
//!
//! The engine runs an execution in an order that respects what each read reads from. So plain
//! memory behind one of its locks is as it would be in a real run.

use super::C11;
use super::condvars::Waiter;
use super::record::{NodeId, Record, Thread};
use crate::runtime::{Id, Instance};
use riffle_base::Error;
use riffle_base::Site;
use riffle_base::watchdog::Heartbeat;
use riffle_check::program::{Op, Place, Request};
use std::cell::{Cell, RefCell, RefMut};
use std::sync::Arc;
use std::task::Poll;

pub(super) struct World {
    pub options: C11,
    pub instance: Arc<Instance>,
    pub heartbeat: Arc<Heartbeat>,
    /// Some condition is tested in every state, so the record must hold each value.
    pub keeps_values: bool,
    pub record: RefCell<Record>,
    /// For each process, the move that has ended its wait.
    pub notifiers: RefCell<Vec<Option<NodeId>>>,
    objects: Vec<RefCell<ObjectState>>,
    /// What the running process asks of the engine, and then what it is told.
    pub request: Cell<Option<Request>>,
    pub answer: Cell<u64>,
    /// Why a process has asked for [`Op::Refuse`].
    pub error: Cell<Option<Error>>,
}

#[derive(Default)]
pub(super) struct ObjectState {
    /// Of a mutex: each move that took or released it.
    pub writers: Vec<NodeId>,
    /// Of a mutex: its value when it was last taken.
    pub fingerprint: u64,
    /// Of a condvar: the last move on it, who waits, and with which mutex.
    pub last_user: Option<NodeId>,
    pub waiters: Vec<Waiter>,
    pub partner: Option<Id>,
}

impl World {
    pub fn new(
        options: C11,
        instance: Arc<Instance>,
        heartbeat: Arc<Heartbeat>,
        keeps_values: bool,
    ) -> Self {
        let threads = instance.processes.iter().map(|_| Thread::default()).collect();
        Self {
            options,
            heartbeat,
            keeps_values,
            record: RefCell::new(Record { threads, ..Record::default() }),
            notifiers: RefCell::new(vec![None; instance.processes.len()]),
            objects: instance.objects.iter().map(|_| RefCell::default()).collect(),
            request: Cell::new(None),
            answer: Cell::new(0),
            error: Cell::new(None),
            instance,
        }
    }

    /// Suspends the caller until the engine has answered `op`. The machine tells the story of a
    /// model, so the engine needs no words.
    pub async fn ask(&self, op: Op, site: Site) -> u64 {
        self.request.set(Some(Request::silent(op, Place::Source(site))));
        let mut has_asked = false;
        std::future::poll_fn(|_| match std::mem::replace(&mut has_asked, true) {
            true => Poll::Ready(self.answer.get()),
            false => Poll::Pending,
        })
        .await
    }

    pub fn object(&self, id: Id) -> RefMut<'_, ObjectState> {
        self.objects[id].borrow_mut()
    }

    pub fn fingerprint(&self, mutex: Id) -> u64 {
        self.instance.objects[mutex].cell().expect("a mutex holds a value").fingerprint()
    }

    /// The engine's objects are the model's, then this, and then the flags of the waits.
    pub fn flag_never_raised(&self) -> usize {
        self.objects.len()
    }

    /// The flag of a process's `number`th wait, counted from 1.
    pub fn flag(&self, process: Id, number: usize) -> usize {
        self.flag_never_raised() + number * self.instance.processes.len() - process
    }
}
