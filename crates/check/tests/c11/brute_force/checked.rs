//! Runs a program on riffle's types.

use super::{DISCONNECTED, NOT_NOW, Op, Outcome, Program};
use riffle::Checker;
use riffle::std::sync::atomic::{AtomicU8, Ordering};
use riffle::std::sync::mpsc::{self, Receiver, RecvTimeoutError, TryRecvError, TrySendError};
use riffle::std::sync::{Arc, Barrier, Condvar, Mutex, RwLock};
use riffle::std::time::Duration;
use riffle::std::{hint, thread, thread_local};
use std::cell::Cell;
use std::collections::BTreeSet;

const MOMENT: Duration = Duration::from_millis(1);

thread_local!(static NUMBER: Cell<u8> = const { Cell::new(0) });

struct Shared {
    atomics: [AtomicU8; 2],
    order: Ordering,
    mutex: Mutex<()>,
    inner: Mutex<()>,
    condvar: Condvar,
    lock: RwLock<()>,
    barrier: Barrier,
}

struct Farewell<'a>(&'a Shared);

impl Drop for Farewell<'_> {
    fn drop(&mut self) {
        self.0.atomics[0].store(NUMBER.get() + 50, self.0.order);
    }
}

#[derive(Clone)]
enum Sender {
    Unbounded(mpsc::Sender<u8>),
    Bounded(mpsc::SyncSender<u8>),
}

/// What one thread owns.
struct Own<'a> {
    sender: Option<Sender>,
    receiver: Option<Receiver<u8>>,
    farewell: Option<Arc<Farewell<'a>>>,
}

/// With the property that is violated, if any.
pub fn outcomes(checker: Checker, program: &Program) -> (BTreeSet<Outcome>, Option<String>) {
    let seen = std::sync::Arc::new(std::sync::Mutex::new(BTreeSet::new()));
    let (tally, code) = (seen.clone(), program.clone());
    let findings = checker.run(move || {
        let outcome = run(&code);
        tally.lock().unwrap().insert(outcome);
    });
    let findings = findings.unwrap_or_else(|error| panic!("{error}\n{program:?}"));
    assert!(findings.verdict() != riffle::Verdict::Incomplete, "{findings}\n{program:?}");
    let violated = findings.counterexample().and_then(|trace| trace.violates()).map(str::to_owned);
    assert!(
        matches!(violated.as_deref(), None | Some("no-deadlock" | "no-livelock")),
        "{findings}\n{program:?}"
    );
    (seen.lock().unwrap().clone(), violated)
}

fn run(program: &Program) -> Outcome {
    let shared = &Shared {
        atomics: [0; 2].map(AtomicU8::new),
        order: if program.is_weak { Ordering::Relaxed } else { Ordering::SeqCst },
        mutex: Mutex::new(()),
        inner: Mutex::new(()),
        condvar: Condvar::new(),
        lock: RwLock::new(()),
        barrier: Barrier::new(2),
    };
    let (sender, receiver) = match program.capacity {
        None => {
            let (sender, receiver) = mpsc::channel();
            (Sender::Unbounded(sender), receiver)
        }
        Some(bound) => {
            let (sender, receiver) = mpsc::sync_channel(bound);
            (Sender::Bounded(sender), receiver)
        }
    };
    let farewell = program.has_counts().then(|| Arc::new(Farewell(shared)));
    let mut owned =
        vec![Own { sender: None, receiver: Some(receiver), farewell: farewell.clone() }];
    let others = std::iter::repeat_n((sender, farewell), program.threads.len() - 1);
    owned.extend(others.map(|(sender, farewell)| Own {
        sender: Some(sender),
        receiver: None,
        farewell,
    }));
    let mut outcome: Outcome = thread::scope(|scope| {
        let spawn =
            |(me, own)| scope.spawn(move || interpret(shared, me, &program.threads[me], own));
        let threads: Vec<_> = owned.into_iter().enumerate().map(spawn).collect();
        threads.into_iter().map(|it| it.join().unwrap()).collect()
    });
    outcome.push(shared.atomics.iter().map(|it| it.load(shared.order)).collect());
    outcome
}

fn interpret(shared: &Shared, me: usize, code: &[Op], mut own: Own) -> Vec<u8> {
    NUMBER.set(me as u8);
    let (Shared { atomics, mutex, condvar, lock, barrier, .. }, order) = (shared, shared.order);
    let (mut seen, mut guard, mut readers, mut writer) = (Vec::new(), None, Vec::new(), None);
    let (mut inner, mut code) = (None, code.iter());
    while let Some(&op) = code.next() {
        match op {
            Op::Load(at) => seen.push(atomics[at].load(order)),
            Op::Store(at, value) => atomics[at].store(value, order),
            Op::Add(at) => seen.push(atomics[at].fetch_add(1, order)),
            Op::AddIf(at, value) => {
                let result = atomics[at].compare_exchange(value, value + 1, order, order);
                seen.push(result.unwrap_or_else(|found| found));
            }
            Op::IfZero if seen.last().is_some_and(|&it| it != 0) => _ = code.next(),
            Op::IfZero => {}
            Op::Await(at) => {
                while atomics[at].load(order) == 0 {
                    hint::spin_loop();
                }
            }
            Op::Retry(at, most) => {
                seen.push((0..most).take_while(|_| atomics[at].load(order) == 0).count() as u8)
            }
            Op::Lock => guard = mutex.lock().ok(),
            Op::Unlock => drop(guard.take()),
            Op::LockInner => inner = shared.inner.lock().ok(),
            Op::UnlockInner => drop(inner.take()),
            Op::Yield => thread::yield_now(),
            Op::Wait { is_timed } => {
                let limit = if is_timed { MOMENT } else { Duration::MAX };
                let (relocked, ending) =
                    condvar.wait_timeout(guard.take().unwrap(), limit).unwrap();
                guard = Some(relocked);
                seen.push(ending.timed_out().into());
            }
            Op::Notify { all: true } => condvar.notify_all(),
            Op::Notify { all: false } => condvar.notify_one(),
            Op::ReadLock => readers.push(lock.read().unwrap()),
            Op::ReadUnlock => drop(readers.pop()),
            Op::WriteLock => writer = lock.write().ok(),
            Op::WriteUnlock => drop(writer.take()),
            Op::Meet => _ = barrier.wait(),
            Op::Send(message) | Op::TrySend(message) => {
                seen.extend(own.sender.as_ref().map(|it| send(it, message, op)))
            }
            Op::HangUp => own.sender = None,
            Op::Receive | Op::TryReceive | Op::TimedReceive => {
                seen.extend(own.receiver.as_ref().map(|it| receive(it, op)))
            }
            Op::Close => own.receiver = None,
            Op::Release => own.farewell = None,
            Op::Count => seen.extend(own.farewell.as_ref().map(|it| Arc::strong_count(it) as u8)),
        }
    }
    seen
}

fn send(sender: &Sender, message: u8, op: Op) -> u8 {
    match sender {
        Sender::Unbounded(sender) => sender.send(message).map_or(DISCONNECTED, |()| 0),
        Sender::Bounded(sender) if op == Op::Send(message) => {
            sender.send(message).map_or(DISCONNECTED, |()| 0)
        }
        Sender::Bounded(sender) => match sender.try_send(message) {
            Ok(()) => 0,
            Err(TrySendError::Full(_)) => NOT_NOW,
            Err(TrySendError::Disconnected(_)) => DISCONNECTED,
        },
    }
}

fn receive(receiver: &Receiver<u8>, op: Op) -> u8 {
    let or_not = |is_disconnected| if is_disconnected { DISCONNECTED } else { NOT_NOW };
    match op {
        Op::Receive => receiver.recv().unwrap_or(DISCONNECTED),
        Op::TryReceive => {
            receiver.try_recv().unwrap_or_else(|it| or_not(it == TryRecvError::Disconnected))
        }
        _ => receiver
            .recv_timeout(MOMENT)
            .unwrap_or_else(|it| or_not(it == RecvTimeoutError::Disconnected)),
    }
}
