//! Turns each operation of one process into the engine's, and notes it as a move.
//!
//! One operation can take several of the engine's, so this is written as `async` code, in which
//! each `await` hands a request to the engine.

use super::loops::Loops;
use super::program::thread_of;
use super::record::{Access, Node, NodeId, Record, Rest};
use super::words;
use super::world::World;
use crate::runtime::{Action, Id, Next, Op, Runner, Value};
use riffle_base::Result;
use riffle_base::Site;
use riffle_check::program::{self as engine, Variable, Waiting};
use std::cell::RefMut;
use std::rc::Rc;
use std::sync::atomic::Ordering::{self, Acquire, Release};

pub(super) struct Process {
    pub world: Rc<World>,
    pub id: Id,
    runner: Runner,
    loops: Option<Loops>,
    /// Where the pending operation was called.
    site: Site,
    pub waits: super::condvars::Waits,
}

impl Process {
    pub fn new(world: Rc<World>, id: Id) -> Self {
        let runner = Runner::new(&world.instance, id);
        let site = std::panic::Location::caller();
        Self { world, id, runner, loops: None, site, waits: Default::default() }
    }

    /// Runs until the process ends or fails. Gives its last request.
    pub async fn live(mut self) -> Result<engine::Op> {
        let mut answer = 0;
        let rest = loop {
            let op = match self.advance(answer)? {
                Next::Op(op, site) => {
                    self.site = site;
                    op
                }
                Next::Done => break Rest::Done,
                Next::Failed(failure) => break Rest::Failed(self.world.instance.blamed(&failure)),
            };
            if let Some(rest) = self.reason_to_stop(op) {
                self.rest(rest);
                // Its moves stay in the graph, where later stores can give them other values.
                self.ask(words::await_flag(self.world.flag_never_raised(), Waiting::Untimed)).await;
                unreachable!("the flag is never raised");
            }
            match self.perform(op).await {
                Ok(given) => answer = given,
                Err(property) => break Rest::Failed(property),
            }
        };
        self.rest(rest);
        Ok(if rest == Rest::Done { engine::Op::Finish } else { engine::Op::Fail })
    }

    fn advance(&mut self, answer: u64) -> Result<Next> {
        let World { instance, heartbeat, .. } = &*self.world;
        heartbeat.check()?;
        let steps_before = self.runner.steps();
        let name = &instance.processes[self.id].name;
        let next = heartbeat.during(name, || self.runner.advance(answer))?;
        instance.check_tracked(self.id)?;
        let mut record = self.record();
        let thread = &mut record.threads[self.id];
        if thread.nodes.len() > super::MOST_MOVES {
            return Err(super::too_long());
        }
        if self.world.keeps_values {
            match thread.nodes.last_mut() {
                None => thread.first_local = Some(self.local()),
                Some(last) if self.runner.steps() > steps_before => last.local = Some(self.local()),
                Some(_) => {}
            }
        }
        Ok(next)
    }

    fn local(&self) -> Value {
        self.world.instance.processes[self.id].local.get()
    }

    fn reason_to_stop(&mut self, op: Op) -> Option<Rest> {
        let moves = self.next_node().index;
        let waits_again = self.runner.looped() && matches!(op, Op::Wake { .. });
        if waits_again && self.waits.woke_spuriously {
            return Some(Rest::Redundant);
        }
        let local = || self.world.instance.processes[self.id].local.get();
        let spinning = match &mut self.loops {
            Some(loops) => loops.arrive(&self.runner, moves, !waits_again, local),
            None => {
                self.loops = Some(Loops::new(&self.runner, local()));
                None
            }
        };
        let is_at_the_bound = self.world.options.steps.is_some_and(|it| self.runner.steps() >= it);
        if is_at_the_bound { Some(Rest::CutOff) } else { spinning }
    }

    /// Gives the answer of `op`, or the property that making it violates.
    async fn perform(&mut self, op: Op) -> Result<u64, &'static str> {
        let mut node = Node::new(op);
        let mut answer = 0;
        match op {
            Op::Lock(mutex) => self.lock(mutex, &mut node).await,
            Op::TryLock(mutex) => answer = self.try_lock(mutex, &mut node).await.into(),
            Op::Unlock(mutex) => {
                let unlock = self.note_release(mutex, node);
                self.ask(unlock).await;
                return Ok(0);
            }
            Op::Wait { condvar, mutex, .. } => return self.wait(condvar, mutex, node).await,
            Op::Wake { .. } => answer = self.wake(&mut node).await.into(),
            Op::NotifyOne(condvar) | Op::NotifyAll(condvar) => {
                self.notify(condvar, node).await;
                return Ok(0);
            }
            Op::Atomic { atomic, action, order } => {
                answer = self.access(atomic, action, order, &mut node).await;
            }
            Op::Fence(order) => _ = self.ask(engine::Op::Fence(order)).await,
            Op::Choose(options) => {
                node.choice = self.choose(options).await;
                answer = node.choice.into();
            }
            Op::Join(other) => {
                self.ask(engine::Op::Join(thread_of(other))).await;
                let last = self.record().threads[other].nodes.len().checked_sub(1);
                node.causes[0] = last.map(|index| NodeId { process: other, index });
            }
            Op::Sleep { .. } => {}
        }
        self.note(node);
        Ok(answer)
    }

    pub async fn lock(&mut self, mutex: Id, node: &mut Node) {
        let found = self.ask(words::lock(mutex, Acquire)).await;
        self.note_attempt(mutex, found, node);
    }

    async fn try_lock(&mut self, mutex: Id, node: &mut Node) -> bool {
        let found = self.ask(words::try_lock(mutex)).await;
        self.note_attempt(mutex, found, node);
        !words::is_held(found)
    }

    /// Fills in the `node` of an attempt to lock `mutex`, which has `found` this in its word.
    fn note_attempt(&mut self, mutex: Id, found: u64, node: &mut Node) {
        let rank = found as usize;
        let takes_it = !words::is_held(found);
        let write_rank = takes_it.then_some(rank + 1);
        node.access = Some(Access { object: mutex, read_rank: Some(rank), write_rank });
        let mut state = self.world.object(mutex);
        node.causes[0] = rank.checked_sub(1).map(|earlier| state.writers[earlier]);
        if takes_it {
            state.writers.push(self.next_node());
            state.fingerprint = self.world.fingerprint(mutex);
            drop(state);
            self.count_write(false);
        }
    }

    /// Publishes what the holder wrote, and notes `node`. Gives the store that frees the mutex.
    pub fn note_release(&mut self, mutex: Id, mut node: Node) -> engine::Op {
        let object = &self.world.instance.objects[mutex];
        object.commit();
        let mut state = self.world.object(mutex);
        state.writers.push(self.next_node());
        let rank = state.writers.len();
        let has_changed = state.fingerprint != self.world.fingerprint(mutex);
        drop(state);
        node.access = Some(Access { object: mutex, read_rank: None, write_rank: Some(rank) });
        node.published = object.cell().filter(|_| self.world.keeps_values).map(|it| it.get());
        self.count_write(has_changed);
        self.note(node);
        words::unlock(mutex, rank, Release)
    }

    /// The ranks and the source are only known at the end of the execution.
    async fn access(
        &mut self,
        atomic: Id,
        action: Action,
        order: Ordering,
        node: &mut Node,
    ) -> u64 {
        // The model's own copy of the word keeps its first value until then.
        let initial = self.world.instance.objects[atomic].word().read();
        let variable = Variable { object: atomic, initial };
        let found = self.ask(words::access(variable, action, order)).await;
        let (written, answer) = action.apply(found);
        if action.writes_on(found) {
            node.published = Some(Value::new(written));
            self.count_write(written != found || matches!(action, Action::Store(_)));
        }
        answer
    }

    pub async fn choose(&self, options: u32) -> u32 {
        if options > 1 { self.ask(engine::Op::Choose(options)).await as u32 } else { 0 }
    }

    pub async fn ask(&self, op: engine::Op) -> u64 {
        self.world.ask(op, self.site).await
    }

    pub fn count_write(&mut self, is_a_change: bool) {
        self.loops.as_mut().expect("it has come to an operation").count_write(is_a_change);
    }

    pub fn record(&self) -> RefMut<'_, Record> {
        self.world.record.borrow_mut()
    }

    pub fn next_node(&self) -> NodeId {
        NodeId { process: self.id, index: self.record().threads[self.id].nodes.len() }
    }

    pub fn note(&self, node: Node) {
        self.record().threads[self.id].nodes.push(node);
    }

    pub fn rest(&self, rest: Rest) {
        self.record().threads[self.id].rest = rest;
    }
}
