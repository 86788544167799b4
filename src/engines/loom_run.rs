//! One execution under loom: each operation of the model becomes the same one of loom's.

use crate::machine::{Move, Watch};
use crate::model::{Instance, ObjectKind, Rule};
use crate::runtime::{Action, Id, Next, Op, Runner, Value, unpoisoned};
use crate::{Error, Model, Result};
use corosensei::stack::DefaultStack;
use indexmap::{IndexMap, IndexSet};
use loom::sync::atomic::AtomicU64;
use loom::sync::{Condvar, Mutex, MutexGuard};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::mem::ManuallyDrop;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// A process, how many choices it has made before, and the number of options.
pub(super) type ChoicePoint = (Id, u32, u32);

/// Why an execution was left.
pub(super) enum Halt {
    Violated(&'static str),
    /// The model joins, so every process must signal its end.
    NeedsJoins,
    Error(Error),
}

/// What outlives an execution.
#[derive(Default)]
pub(super) struct Ledger {
    pub executions: u64,
    pub halt: Option<Halt>,
    /// The answer to each `choose`. One that is not here yet is added, as 0.
    pub choices: IndexMap<ChoicePoint, u32>,
    pub outcomes: IndexSet<Value>,
    /// The moves of the latest execution, in the order in which loom made them.
    pub moves: Vec<Move>,
    pub joins: bool,
    pub try_locks: bool,
    pub times_out: bool,
    pub spins: bool,
}

pub(super) type SharedLedger = Arc<std::sync::Mutex<Ledger>>;

pub(super) fn halt(ledger: &SharedLedger, halt: Halt) -> ! {
    unpoisoned(ledger.lock()).halt = Some(halt);
    std::panic::resume_unwind(Box::new("the execution was left"))
}

/// Runs model code that is not a step. loom's own stacks are too small for it.
fn with_room<T>(code: impl FnOnce() -> T) -> T {
    thread_local! {
        static STACK: RefCell<DefaultStack> = RefCell::default();
    }
    STACK.with_borrow_mut(|stack| corosensei::on_stack(stack, code))
}

/// A condition variable on loom's `park`. loom's own aborts the program at a deadlock, because
/// the guard inside its `wait` panics while unwinding.
#[derive(Default)]
struct Waiters {
    /// Nobody waits on this. Notifying it tells loom that the order of these calls matters.
    marker: Condvar,
    parked: RefCell<VecDeque<loom::thread::Thread>>,
}

impl Waiters {
    /// loom switches threads neither at an unlock nor before a park, so both may follow this.
    fn join(&self) {
        self.marker.notify_all();
        self.parked.borrow_mut().push_back(loom::thread::current());
    }

    fn wake(&self, most: usize) {
        self.marker.notify_all();
        let mut parked = self.parked.borrow_mut();
        let count = most.min(parked.len());
        parked.drain(..count).for_each(|thread| thread.unpark());
    }
}

enum Primitive {
    Mutex(Mutex<()>),
    Condvar(Waiters),
    Atomic(AtomicU64),
}

struct Execution {
    instance: Arc<Instance>,
    primitives: Vec<Primitive>,
    ends: Vec<(Mutex<bool>, Waiters)>,
    watch: RefCell<Watch>,
    ledger: SharedLedger,
}

/// Guards are never dropped by unwinding: after a deadlock, loom would panic again and abort.
type Guards<'a> = Vec<Option<ManuallyDrop<MutexGuard<'a, ()>>>>;

pub(super) fn execute(model: &Model, properties: &[&'static str], ledger: &SharedLedger) {
    let or_halt = |error| halt(ledger, Halt::Error(error));
    let instance = with_room(|| model.instance());
    let watch = with_room(|| Watch::new(&instance, |property| properties.contains(&property)));
    let primitives = instance.objects.iter().map(|object| match &object.kind {
        ObjectKind::Mutex(_) => Primitive::Mutex(Mutex::new(())),
        ObjectKind::Condvar => Primitive::Condvar(Waiters::default()),
        ObjectKind::Atomic(word) => Primitive::Atomic(AtomicU64::new(word.read())),
    });
    let count = instance.processes.len();
    let signals = if unpoisoned(ledger.lock()).joins { count } else { 0 };
    let execution = Rc::new(Execution {
        primitives: primitives.collect(),
        ends: (0..signals).map(|_| (Mutex::new(false), Waiters::default())).collect(),
        watch: RefCell::new(watch.unwrap_or_else(or_halt)),
        instance: instance.clone(),
        ledger: ledger.clone(),
    });
    let spawn = |process| {
        let execution = execution.clone();
        loom::thread::spawn(move || execution.drive(process))
    };
    let others: Vec<_> = (1..count).map(spawn).collect();
    execution.drive(0);
    others.into_iter().for_each(|other| drop(other.join()));

    execution.require(with_room(|| {
        for check in
            instance.conditions(Rule::AtEnd).filter(|check| properties.contains(&check.property))
        {
            if !instance.is_true(check)? {
                return Ok(Some(check.property));
            }
        }
        let outcome = instance.read_outcome()?;
        unpoisoned(ledger.lock()).outcomes.extend(outcome);
        Ok(None)
    }));
}

impl Execution {
    fn require(&self, violated: Result<Option<&'static str>>) {
        match violated {
            Ok(None) => {}
            Ok(Some(property)) => halt(&self.ledger, Halt::Violated(property)),
            Err(error) => halt(&self.ledger, Halt::Error(error)),
        }
    }

    fn note<T>(&self, change: impl FnOnce(&mut Ledger) -> T) -> T {
        let mut ledger = unpoisoned(self.ledger.lock());
        change(&mut ledger)
    }

    fn drive(&self, process: Id) {
        let mut runner = Runner::new(&self.instance, process);
        let mut guards: Guards<'_> = self.primitives.iter().map(|_| None).collect();
        let (mut answer, mut choices_made, mut last_op) = (0, 0, None);
        loop {
            let steps = runner.steps;
            let next = runner
                .advance(answer)
                .unwrap_or_else(|error| halt(&self.ledger, Halt::Error(error)));
            if let Next::Failed(failure) = &next {
                halt(&self.ledger, Halt::Violated(self.instance.blamed(failure)));
            }
            self.require(with_room(|| {
                let mut watch = self.watch.borrow_mut();
                // Before the first operation, only the local state can have changed.
                let op = last_op.unwrap_or(Op::Choose(1));
                watch
                    .after(&self.instance, process, op, runner.steps > steps)
                    .map(|()| watch.broken)
            }));
            let Next::Op(op, _) = next else { break };
            if runner.looped && !matches!(op, Op::Wake { .. }) {
                self.note(|ledger| ledger.spins = true);
                loom::thread::yield_now();
            }
            answer = self.perform(process, op, &mut guards, &mut choices_made);
            let choice = if matches!(op, Op::Choose(_)) { answer as u32 } else { 0 };
            self.note(|ledger| ledger.moves.push(Move::new(process, choice)));
            last_op = Some(op);
        }
        if let Some((has_ended, ended)) = self.ends.get(process) {
            let mut has_ended = unpoisoned(has_ended.lock());
            *has_ended = true;
            ended.wake(usize::MAX);
        }
    }

    fn mutex(&self, id: Id) -> &Mutex<()> {
        let Primitive::Mutex(mutex) = &self.primitives[id] else { unreachable!("not a mutex") };
        mutex
    }

    fn condvar(&self, id: Id) -> &Waiters {
        let Primitive::Condvar(condvar) = &self.primitives[id] else {
            unreachable!("not a condvar")
        };
        condvar
    }

    fn perform<'a>(
        &'a self,
        process: Id,
        op: Op,
        guards: &mut Guards<'a>,
        choices_made: &mut u32,
    ) -> u64 {
        let lock = |mutex| Some(ManuallyDrop::new(unpoisoned(self.mutex(mutex).lock())));
        match op {
            Op::Lock(mutex) => guards[mutex] = lock(mutex),
            Op::TryLock(mutex) => {
                self.note(|ledger| ledger.try_locks = true);
                let Ok(guard) = self.mutex(mutex).try_lock() else { return 0 };
                guards[mutex] = Some(ManuallyDrop::new(guard));
                return 1;
            }
            Op::Unlock(mutex) | Op::Wait { mutex, .. } => {
                if let Op::Wait { condvar, deadline_nanos: None, .. } = op {
                    self.condvar(condvar).join();
                }
                self.instance.objects[mutex].commit();
                drop(guards[mutex].take().map(ManuallyDrop::into_inner));
            }
            Op::Wake { mutex, deadline_nanos: None, .. } => {
                loom::thread::park();
                guards[mutex] = lock(mutex);
            }
            // loom has no clock, and a wait that never timed out would give false deadlocks.
            Op::Wake { mutex, .. } => {
                self.note(|ledger| {
                    ledger.times_out = true;
                    ledger.moves.push(Move::new(process, Move::TIMEOUT));
                });
                loom::thread::yield_now();
                guards[mutex] = lock(mutex);
                return 1;
            }
            Op::NotifyOne(condvar) => self.condvar(condvar).wake(1),
            Op::NotifyAll(condvar) => self.condvar(condvar).wake(usize::MAX),
            Op::Atomic { atomic, action, order } => {
                let Primitive::Atomic(word) = &self.primitives[atomic] else {
                    unreachable!("not an atomic")
                };
                let old = match action {
                    // loom takes SeqCst for AcqRel, and would show stale values that cannot occur.
                    // Its read-modify-writes always see the latest one.
                    Action::Load if order == Ordering::SeqCst => {
                        return word.fetch_add(0, Ordering::Acquire);
                    }
                    Action::Store(new) if order == Ordering::SeqCst => {
                        word.swap(new, Ordering::Release);
                        0
                    }
                    Action::Load => return word.load(order),
                    Action::Store(new) => {
                        word.store(new, order);
                        0
                    }
                    Action::Swap(new) => word.swap(new, order),
                    Action::CompareExchange { expected, new, failure } => {
                        match word.compare_exchange(expected, new, order, failure) {
                            Ok(old) => old,
                            Err(found) => return found,
                        }
                    }
                    Action::Add(operand) => word.fetch_add(operand, order),
                    Action::And(operand) => word.fetch_and(operand, order),
                    Action::Or(operand) => word.fetch_or(operand, order),
                    Action::Xor(operand) => word.fetch_xor(operand, order),
                };
                // Checks read this copy, because a load of theirs would be a step for loom.
                self.instance.objects[atomic].word().write(action.apply(old).0);
                return old;
            }
            Op::Choose(count) => {
                *choices_made += 1;
                return self
                    .note(|ledger| {
                        *ledger.choices.entry((process, *choices_made, count)).or_insert(0)
                    })
                    .into();
            }
            Op::Join(other) => {
                let Some((has_ended, ended)) = self.ends.get(other) else {
                    halt(&self.ledger, Halt::NeedsJoins)
                };
                let has_ended = unpoisoned(has_ended.lock());
                if !*has_ended {
                    ended.join();
                    drop(has_ended);
                    loom::thread::park();
                }
            }
            Op::Sleep { .. } => loom::thread::yield_now(),
        }
        0
    }
}
