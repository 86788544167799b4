//! Presents a model to the engine: a thread for each process, and a first one that spawns them.

use super::C11;
use super::process::Process;
use super::world::World;
use crate::model::Model;
use crate::runtime::Id;
use riffle_base::Failure;
use riffle_base::Result;
use riffle_base::phrase::Phrase;
use riffle_base::watchdog::Heartbeat;
use riffle_check::program::{Detail, Object, Op, Place, Program, Remains, Request, ThreadId};
use std::cell::RefCell;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

const LAUNCHER: ThreadId = 0;

/// The engine numbers threads in the order in which they are spawned.
pub(super) fn thread_of(process: Id) -> ThreadId {
    process + 1
}

/// Gives the last request of its process.
type Life = Pin<Box<dyn Future<Output = Result<Op>>>>;

pub(super) struct ModelProgram {
    options: C11,
    model: Model,
    heartbeat: Arc<Heartbeat>,
    keeps_values: bool,
    lives: Vec<Life>,
    current: Current,
}

/// The world of the execution that is under way. The engine owns the program, so this is shared.
pub(super) type Current = Rc<RefCell<Option<Rc<World>>>>;

impl ModelProgram {
    pub fn new(
        options: C11,
        model: Model,
        heartbeat: Arc<Heartbeat>,
        keeps_values: bool,
        current: Current,
    ) -> Self {
        Self { options, model, heartbeat, keeps_values, lives: Vec::new(), current }
    }

    fn next_request(&mut self, thread: ThreadId, answer: u64) -> Request {
        let world = self.world();
        let last = |op| Request::silent(op, Place::Code(0));
        if thread == LAUNCHER {
            let is_done = self.lives.len() == world.instance.processes.len();
            return last(if is_done { Op::Finish } else { Op::Spawn });
        }
        world.answer.set(answer);
        match self.lives[thread - 1].as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Pending => world.request.take().expect("a process suspends only to ask"),
            Poll::Ready(Ok(op)) => last(op),
            Poll::Ready(Err(error)) => {
                world.error.set(Some(error));
                last(Op::Refuse)
            }
        }
    }

    fn world(&self) -> Rc<World> {
        self.current.borrow().clone().expect("an execution has begun")
    }
}

impl Program for ModelProgram {
    fn begin(&mut self, _details: &[Detail], _stream: u64) -> Result<()> {
        let instance = self.heartbeat.during("the set-up", || self.model.guarded_instance());
        let heartbeat = self.heartbeat.clone();
        let world = World::new(self.options.clone(), instance, heartbeat, self.keeps_values);
        self.current.replace(Some(Rc::new(world)));
        Ok(())
    }

    fn resume(&mut self, thread: ThreadId, answer: u64, next: &mut Request) {
        *next = self.next_request(thread, answer);
    }

    fn spawn(&mut self, _parent: ThreadId, child: ThreadId) -> Result<()> {
        let process = self.lives.len();
        assert_eq!(child, thread_of(process));
        self.lives.push(Box::pin(Process::new(self.world(), process).live()));
        Ok(())
    }

    /// The record tells what has failed, and the machine will tell why.
    fn failure(&self, _thread: ThreadId) -> Failure {
        Failure { property: None, message: String::new() }
    }

    fn end(&mut self, _remains: Remains) {
        self.lives.clear();
        self.current.take();
    }

    fn thread_name(&self, thread: ThreadId) -> Phrase {
        match thread.checked_sub(1) {
            Some(process) => self.world().instance.processes[process].title(),
            None => self.model.subject(),
        }
    }

    fn object_name(&mut self, object: Object) -> Phrase {
        self.world().instance.objects.get(object).map(|it| it.name.clone()).unwrap_or_default()
    }

    fn object_place(&self, _object: Object) -> Option<Place> {
        None
    }

    fn source_of(&self, _place: Place) -> Option<String> {
        None
    }
}
