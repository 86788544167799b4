//! Turns each operation of a model into loom's.
//!
//! loom reorders two operations only if they are on the same object of its own. A *marker* is a
//! condvar on which nobody waits: notifying it tells loom that the order of those calls matters,
//! and synchronises nothing.
//!
//! loom takes `SeqCst` for `AcqRel`, and would show stale values that cannot occur. But its
//! read-modify-writes always see the latest value. So while a model uses only `SeqCst`, each access
//! becomes one of those, which is exactly sequential consistency. Beside any weaker access that
//! would hide real runs, so then every access is loom's own, and a failure has to be confirmed.

use super::state::{ChoicePoint, SharedState, Usage};
use crate::results::Move;
use crate::runtime::{Action, Id, Instance, ObjectKind, Op};
use loom::sync::atomic::AtomicU64;
use loom::sync::{Condvar, Mutex, MutexGuard};
use riffle_base::unpoisoned;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::mem::{ManuallyDrop, replace};
use std::rc::Rc;
use std::sync::atomic::Ordering;

/// A condition variable on loom's `park`. loom's own aborts the program at a deadlock, because
/// the guard inside its `wait` panics while unwinding.
#[derive(Default)]
struct Waiters {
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

/// A process's latest load of an atomic since that was last written.
///
/// loom looks for a race only with the last access to an atomic. So a later load, even the writer's
/// own, would hide this one from a store. The store then shows the race by way of the marker.
#[derive(Clone)]
struct Load {
    process: Id,
    marker: Rc<Condvar>,
}

enum Primitive {
    Mutex {
        mutex: Mutex<()>,
        /// Lets loom switch threads while the mutex is held, which only a `try_lock` can tell.
        marker: Option<Condvar>,
    },
    Condvar(Waiters),
    Atomic {
        word: AtomicU64,
        loads: RefCell<Vec<Load>>,
    },
}

/// What a `join` waits for.
#[derive(Default)]
struct EndSignal {
    has_ended: Mutex<bool>,
    joiners: Waiters,
}

/// loom's counterparts of the primitives of one instance.
pub(super) struct Primitives {
    objects: Vec<Primitive>,
    /// Empty if the model never joins.
    ends: Vec<EndSignal>,
    /// loom orders `SeqCst` fences as they run, but by itself tries only one order of them.
    fence_marker: Condvar,
    is_weak: bool,
}

impl Primitives {
    pub fn new(instance: &Instance, usage: &Usage) -> Self {
        let objects = instance.objects.iter().enumerate().map(|(id, object)| match &object.kind {
            ObjectKind::Mutex(_) => Primitive::Mutex {
                mutex: Mutex::new(()),
                marker: usage.try_locked.contains(&id).then(Condvar::new),
            },
            ObjectKind::Condvar => Primitive::Condvar(Waiters::default()),
            ObjectKind::Atomic(word) => {
                Primitive::Atomic { word: AtomicU64::new(word.read()), loads: RefCell::default() }
            }
        });
        let signals = if usage.joins { instance.processes.len() } else { 0 };
        Self {
            objects: objects.collect(),
            ends: (0..signals).map(|_| EndSignal::default()).collect(),
            fence_marker: Condvar::new(),
            is_weak: usage.is_weak,
        }
    }

    fn mutex(&self, id: Id) -> &Mutex<()> {
        let Primitive::Mutex { mutex, .. } = &self.objects[id] else { unreachable!("not a mutex") };
        mutex
    }

    fn mark(&self, id: Id) {
        if let Primitive::Mutex { marker: Some(marker), .. } = &self.objects[id] {
            marker.notify_all();
        }
    }

    fn condvar(&self, id: Id) -> &Waiters {
        let Primitive::Condvar(waiters) = &self.objects[id] else { unreachable!("not a condvar") };
        waiters
    }

    fn atomic(&self, id: Id) -> (&AtomicU64, &RefCell<Vec<Load>>) {
        let Primitive::Atomic { word, loads } = &self.objects[id] else {
            unreachable!("not an atomic")
        };
        (word, loads)
    }
}

/// Performs the operations of one process.
pub(super) struct Performer<'a> {
    process: Id,
    instance: &'a Instance,
    primitives: &'a Primitives,
    state: &'a SharedState,
    /// Never dropped by unwinding: after a deadlock, loom would panic again and abort.
    guards: Vec<Option<ManuallyDrop<MutexGuard<'a, ()>>>>,
    choices_made: u32,
    has_paused: bool,
}

impl<'a> Performer<'a> {
    pub fn new(
        process: Id,
        instance: &'a Instance,
        primitives: &'a Primitives,
        state: &'a SharedState,
    ) -> Self {
        let guards = primitives.objects.iter().map(|_| None).collect();
        Self { process, instance, primitives, state, guards, choices_made: 0, has_paused: false }
    }

    /// Gives the answer of `op`.
    pub fn perform(&mut self, op: Op) -> u64 {
        match op {
            Op::Lock(mutex) => self.lock(mutex),
            Op::TryLock(mutex) => return self.try_lock(mutex).into(),
            Op::Unlock(mutex) | Op::Wait { mutex, deadline_nanos: Some(_), .. } => {
                self.primitives.mark(mutex);
                self.release(mutex);
            }
            Op::Wait { condvar, mutex, deadline_nanos: None } => {
                self.primitives.mark(mutex);
                self.primitives.condvar(condvar).join();
                self.release(mutex);
            }
            Op::Wake { mutex, deadline_nanos: None, .. } => {
                loom::thread::park();
                self.lock(mutex);
            }
            Op::Wake { mutex, deadline_nanos: Some(_), .. } => {
                self.time_out();
                self.lock(mutex);
                return 1;
            }
            Op::NotifyOne(condvar) => self.primitives.condvar(condvar).wake(1),
            Op::NotifyAll(condvar) => self.primitives.condvar(condvar).wake(usize::MAX),
            Op::Atomic { atomic, action, order } => return self.access(atomic, action, order),
            Op::Fence(order) => self.fence(order),
            Op::Choose(options) => return self.choose(options).into(),
            Op::Join(other) => self.join(other),
            Op::Sleep { .. } => self.pause(),
        }
        0
    }

    /// Without this a loop would never end under loom, but it hides the runs in which it goes on.
    pub fn let_others_run(&self) {
        self.state.with(|state| state.caveats.spins = true);
        loom::thread::yield_now();
    }

    pub fn signal_end(&self) {
        if let Some(end) = self.primitives.ends.get(self.process) {
            let mut has_ended = unpoisoned(end.has_ended.lock());
            *has_ended = true;
            end.joiners.wake(usize::MAX);
        }
    }

    fn lock(&mut self, mutex: Id) {
        let guard = unpoisoned(self.primitives.mutex(mutex).lock());
        self.guards[mutex] = Some(ManuallyDrop::new(guard));
    }

    fn try_lock(&mut self, mutex: Id) -> bool {
        self.state.note_usage(|usage| usage.try_locked.insert(mutex));
        self.primitives.mark(mutex);
        let Ok(guard) = self.primitives.mutex(mutex).try_lock() else { return false };
        self.guards[mutex] = Some(ManuallyDrop::new(guard));
        true
    }

    fn release(&mut self, mutex: Id) {
        self.instance.objects[mutex].commit();
        drop(self.guards[mutex].take().map(ManuallyDrop::into_inner));
    }

    /// loom has no clock, and a wait that never timed out would give false deadlocks.
    fn time_out(&mut self) {
        self.state.with(|state| {
            state.caveats.times_out = true;
            state.moves.push(Move::new(self.process, Move::TIMEOUT));
        });
        self.pause();
    }

    /// A first sleep or time-out is no loop yet, and must not pass for synchronisation.
    fn pause(&mut self) {
        if replace(&mut self.has_paused, true) {
            self.let_others_run();
        }
    }

    fn choose(&mut self, options: u32) -> u32 {
        let point =
            ChoicePoint { process: self.process, earlier_choices: self.choices_made, options };
        self.choices_made += 1;
        self.state.with(|state| *state.answers.entry(point).or_insert(0))
    }

    fn join(&self, other: Id) {
        self.state.note_usage(|usage| !replace(&mut usage.joins, true));
        let end = &self.primitives.ends[other];
        let has_ended = unpoisoned(end.has_ended.lock());
        if !*has_ended {
            end.joiners.join();
            drop(has_ended);
            loom::thread::park();
        }
    }

    fn fence(&self, order: Ordering) {
        // Among sequentially consistent accesses a fence has nothing to add.
        if self.primitives.is_weak {
            if order == Ordering::SeqCst {
                self.primitives.fence_marker.notify_all();
            }
            loom::sync::atomic::fence(order);
        }
    }

    /// Has a write that is about to be made race with each load that is not the last.
    fn mark_hidden_loads(&self, loads: &RefCell<Vec<Load>>) {
        // loom may switch threads at each marker, so the list is not borrowed then.
        let hidden = loads.borrow().split_last().map(|(_, earlier)| earlier.to_vec());
        for load in hidden.iter().flatten().filter(|load| load.process != self.process) {
            load.marker.notify_all();
        }
    }

    fn access(&self, atomic: Id, action: Action, order: Ordering) -> u64 {
        if action.is_weak(order) {
            self.state.note_usage(|usage| !replace(&mut usage.is_weak, true));
        }
        let (word, loads) = self.primitives.atomic(atomic);
        let is_sequential = !self.primitives.is_weak;
        if action != Action::Load {
            self.mark_hidden_loads(loads);
        }
        let old = match action {
            Action::Load if is_sequential => return word.fetch_add(0, Ordering::Acquire),
            Action::Store(new) if is_sequential => {
                word.swap(new, Ordering::Release);
                0
            }
            Action::Load => {
                let marker = Rc::new(Condvar::new());
                marker.notify_all();
                let found = word.load(order);
                let mut loads = loads.borrow_mut();
                loads.retain(|load| load.process != self.process);
                loads.push(Load { process: self.process, marker });
                return found;
            }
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
        loads.borrow_mut().clear();
        // Checks read this copy, because a load of theirs would be a step for loom.
        let (new, _) = action.apply(old);
        self.instance.objects[atomic].word().write(new);
        old
    }
}
