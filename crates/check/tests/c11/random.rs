//! Seeded random programs give the engine and the reference the same behaviour.
//!
//! `RIFFLE_PROGRAMS` sets how many are tried.

use crate::programs::Outcome;
use crate::reference::{MUTEXES, Op, behaviour};
use riffle::std::sync::atomic::{AtomicUsize, fence};
use riffle::std::sync::{Condvar, Mutex};
use riffle::std::thread::{self, Thread};
use riffle::{Checker, Findings};
use riffle_base::Random;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::*;

fn pick<T: Copy>(random: &mut Random, items: &[T]) -> T {
    items[random.below(items.len() as u32) as usize]
}

fn access(random: &mut Random) -> Op {
    let at = pick(random, &[0, 1]);
    let read = pick(random, &[Relaxed, Acquire, SeqCst]);
    let update = pick(random, &[Relaxed, Acquire, Release, AcqRel, SeqCst]);
    match random.below(9) {
        0..3 => Op::Load(at, read),
        3..6 => Op::Store(at, pick(random, &[1, 2]), pick(random, &[Relaxed, Release, SeqCst])),
        6 => Op::Add(at, update),
        7 => Op::Exchange { at, from: pick(random, &[0, 1]), success: update, failure: read },
        _ => Op::Fence(pick(random, &[Acquire, Release, SeqCst])),
    }
}

fn block(random: &mut Random, thread: usize) -> Vec<Op> {
    let outer = pick(random, &MUTEXES);
    let inner = MUTEXES[0] + MUTEXES[1] - outer;
    let (lock, unlock) = (Op::Lock(MUTEXES[0]), Op::Unlock(MUTEXES[0]));
    match random.below(16) {
        0..5 => vec![access(random), access(random)],
        5..7 => vec![Op::IfZero, access(random)],
        7..11 => vec![Op::Lock(outer), access(random), Op::Unlock(outer)],
        11 => vec![Op::Lock(outer), Op::Lock(inner), Op::Unlock(inner), Op::Unlock(outer)],
        12 => vec![lock, Op::Load(0, Relaxed), Op::IfZero, Op::Wait, unlock],
        13 => vec![
            lock,
            Op::Store(0, 1, Relaxed),
            unlock,
            pick(random, &[Op::NotifyOne, Op::NotifyAll]),
        ],
        _ if thread == 0 => vec![Op::Park],
        _ => vec![Op::Unpark],
    }
}

fn generate(seed: u64) -> Vec<Vec<Op>> {
    let random = &mut Random::new(seed);
    let threads = pick(random, &[2, 3, 3]);
    let mut program: Vec<Vec<Op>> = vec![Vec::new(); threads];
    let nests = threads == 3 && random.below(3) == 0;
    for (thread, code) in program.iter_mut().enumerate() {
        if nests && thread == 2 {
            code.push(Op::Start);
        }
        code.extend(block(random, thread));
        if nests && thread == 1 {
            code.push(Op::Spawn);
        }
        if random.below(2) == 0 {
            code.extend(block(random, thread));
        }
    }
    program
}

/// The reference has no operation with several steps, so a wait is spelled out for it.
fn spelled_out(code: &[Op]) -> Vec<Op> {
    let wait = [Op::Wait, Op::Unlock(MUTEXES[0]), Op::Wake, Op::Lock(MUTEXES[0])];
    let mut steps = Vec::new();
    for &op in code {
        if op == Op::Wait {
            steps.pop();
            steps.extend(wait.into_iter().flat_map(|step| [Op::IfZero, step]));
        } else {
            steps.push(op);
        }
    }
    steps
}

struct Shared {
    program: Vec<Vec<Op>>,
    atomics: [AtomicUsize; 2],
    mutexes: [Mutex<()>; 2],
    condvar: Condvar,
}

fn spawn(shared: &Arc<Shared>, me: usize, sleeper: Option<Thread>) -> thread::JoinHandle<Outcome> {
    let shared = shared.clone();
    thread::spawn(move || interpret(&shared, me, sleeper))
}

fn interpret(shared: &Arc<Shared>, me: usize, sleeper: Option<Thread>) -> Outcome {
    let Shared { program, atomics, mutexes, condvar } = &**shared;
    let mut seen = Vec::new();
    let mut guards = [None, None];
    let mut child = None;
    let mut code = program[me].iter();
    while let Some(&op) = code.next() {
        match op {
            Op::Load(at, order) => seen.push(atomics[at].load(order)),
            Op::Store(at, value, order) => atomics[at].store(value, order),
            Op::Add(at, order) => seen.push(atomics[at].fetch_add(1, order)),
            Op::Exchange { at, from, success, failure } => {
                let (Ok(old) | Err(old)) =
                    atomics[at].compare_exchange(from, from + 2, success, failure);
                seen.push(old);
            }
            Op::Fence(order) => fence(order),
            Op::Lock(at) => guards[at - MUTEXES[0]] = mutexes[at - MUTEXES[0]].lock().ok(),
            Op::Unlock(at) => drop(guards[at - MUTEXES[0]].take()),
            Op::Wait => guards[0] = condvar.wait(guards[0].take().unwrap()).ok(),
            Op::NotifyOne => condvar.notify_one(),
            Op::NotifyAll => condvar.notify_all(),
            Op::Park => thread::park(),
            Op::Unpark => sleeper.as_ref().unwrap().unpark(),
            Op::Spawn => child = Some(spawn(shared, 2, sleeper.clone())),
            Op::IfZero if seen.last().is_some_and(|&value| value != 0) => _ = code.next(),
            Op::IfZero | Op::Start | Op::Wake => {}
        }
    }
    seen.extend(child.into_iter().flat_map(|child| child.join().unwrap()));
    seen
}

fn run(program: &[Vec<Op>]) -> Outcome {
    let shared = Arc::new(Shared {
        program: program.to_vec(),
        atomics: [AtomicUsize::new(0), AtomicUsize::new(0)],
        mutexes: [Mutex::new(()), Mutex::new(())],
        condvar: Condvar::new(),
    });
    let mut threads = vec![spawn(&shared, 0, None)];
    for me in (1..program.len()).filter(|&me| program[me][0] != Op::Start) {
        threads.push(spawn(&shared, me, Some(threads[0].thread().clone())));
    }
    let mut outcome: Outcome = threads.into_iter().flat_map(|it| it.join().unwrap()).collect();
    outcome.extend(shared.atomics.iter().map(|atomic| atomic.load(Relaxed)));
    outcome
}

/// What each run has seen, with the findings.
fn search(checker: Checker, program: &[Vec<Op>]) -> (Vec<Outcome>, Findings) {
    let seen = Arc::new(std::sync::Mutex::new(Vec::new()));
    let (tally, code) = (seen.clone(), program.to_vec());
    let findings = checker.search_only().spurious_wake_ups(0).run(move || {
        let outcome = run(&code);
        tally.lock().unwrap().push(outcome);
    });
    let findings = findings.unwrap_or_else(|error| panic!("{error}\n{program:?}"));
    (seen.lock().unwrap().clone(), findings)
}

fn compare(program: Vec<Vec<Op>>) {
    let expected = behaviour(&program.iter().map(|code| spelled_out(code)).collect::<Vec<_>>());
    for is_by_schedules in [false, true] {
        let checker = if is_by_schedules { Checker::new().by_schedules() } else { Checker::new() };
        let (seen, findings) = search(checker, &program);
        let violated = findings.counterexample().and_then(|trace| trace.violates());
        assert_eq!(violated, expected.deadlocks.then_some("no-deadlock"), "{program:?}");
        if expected.deadlocks {
            continue;
        }
        // The engine also tells executions apart by the order of a condvar's operations.
        if !program.iter().flatten().any(|&op| op == Op::Wait) {
            assert_eq!(
                findings.checks[0].executions,
                Some(expected.executions as u64),
                "{program:?}"
            );
            assert!(is_by_schedules || seen.len() == expected.executions, "{program:?}");
        }
        assert_eq!(BTreeSet::from_iter(seen), expected.outcomes, "{program:?}");
    }
}

#[test]
fn random_programs_agree_with_the_reference() {
    let count = std::env::var("RIFFLE_PROGRAMS").map_or(200, |count| count.parse().unwrap());
    for seed in 0..count {
        compare(generate(seed));
    }
}

#[test]
fn only_an_update_continues_a_release_sequence() {
    let writer = vec![Op::Store(0, 1, Relaxed), Op::Store(1, 1, Release), Op::Store(1, 5, Relaxed)];
    let reader = vec![Op::Load(1, Acquire), Op::Load(0, Relaxed)];
    compare(vec![writer, vec![Op::Add(1, Relaxed)], reader]);
}
