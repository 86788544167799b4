//! Standard benchmarks of stateless model checking, and an interpreter for litmus tests.

use riffle::std::cell::UnsafeCell;
use riffle::std::sync::Mutex;
use riffle::std::sync::atomic::{AtomicUsize, fence};
use riffle::std::{hint, thread};
use serde_json::Value;
use std::sync::Arc;
use std::sync::atomic::Ordering::{self, *};

pub type Outcome = Vec<usize>;

struct Count(UnsafeCell<usize>);

// SAFETY: a ticket lock guards it.
unsafe impl Sync for Count {}

fn threads<S: Send + Sync + 'static>(
    shared: &Arc<S>,
    count: usize,
    code: impl Fn(&S, usize) -> Outcome + Clone + Send + 'static,
) -> Outcome {
    let spawn = |number| {
        let (shared, code) = (shared.clone(), code.clone());
        thread::spawn(move || code(&shared, number))
    };
    let handles: Vec<_> = (0..count).map(spawn).collect();
    handles.into_iter().flat_map(|handle| handle.join().unwrap()).collect()
}

fn atomics(count: usize, value: usize) -> Arc<Vec<AtomicUsize>> {
    Arc::new((0..count).map(|_| AtomicUsize::new(value)).collect())
}

pub fn benchmark(name: &str, n: usize) -> Outcome {
    let found = |result: Result<usize, usize>| result.unwrap_or_else(|value| value);
    match name {
        "readers" => threads(&atomics(1, 0), n + 1, |x, me| {
            if me > 0 {
                return vec![x[0].load(Acquire)];
            }
            x[0].store(42, Release);
            vec![]
        }),
        "ainc" => threads(&atomics(1, 0), n, |x, _| vec![x[0].fetch_add(1, Relaxed)]),
        "casrot" => threads(&atomics(1, 0), n, move |x, me| {
            vec![found(x[0].compare_exchange(me, me + 1, Relaxed, Relaxed))]
        }),
        "casw" => threads(&atomics(1, 0), n, move |x, me| {
            let old = found(x[0].compare_exchange(0, 1, Relaxed, Relaxed));
            x[0].store(me + 3, Release);
            vec![old]
        }),
        "lastzero" => threads(&atomics(n + 1, 0), n + 1, move |x, me| {
            if me == 0 {
                return vec![(0..=n).rev().find(|&at| x[at].load(Acquire) == 0).unwrap()];
            }
            let before = x[me - 1].load(Acquire);
            x[me].store(before + 1, Release);
            vec![before]
        }),
        "fib" => threads(&atomics(2, 1), 3, move |x, me| {
            let mut seen = vec![];
            for _ in 0..if me == 2 { 1 } else { n } {
                let pair = [x[0].load(Acquire), x[1].load(Acquire)];
                if me < 2 {
                    x[me].store(pair[0] + pair[1], Release);
                }
                seen.extend(pair);
            }
            seen
        }),
        "mutex" => threads(&Arc::new(Mutex::new(0)), n, |count, _| {
            let mut count = count.lock().unwrap();
            *count += 1;
            vec![*count]
        }),
        "ticket" => {
            threads(&Arc::new((atomics(2, 0), Count(UnsafeCell::new(0)))), n, |(x, count), _| {
                let ticket = x[0].fetch_add(1, Relaxed);
                while x[1].load(Acquire) != ticket {
                    hint::spin_loop();
                }
                // SAFETY: only the holder of the current ticket is here.
                let place = count.0.with_mut(|count| unsafe { count.replace(*count + 1) });
                x[1].store(ticket + 1, Release);
                vec![place]
            })
        }
        _ => panic!("no benchmark is called {name}"),
    }
}

/// What each operation read, thread after thread, and then the last values of x, y and z.
pub fn litmus(program: &Arc<Vec<Vec<Vec<Value>>>>) -> Outcome {
    let (memory, code) = (atomics(3, 0), program.clone());
    let mut outcome = threads(&memory, program.len(), move |memory, me| {
        code[me].iter().filter_map(|op| perform(memory, op)).collect()
    });
    outcome.extend(memory.iter().map(|atomic| atomic.load(Relaxed)));
    outcome
}

fn perform(memory: &[AtomicUsize], op: &[Value]) -> Option<usize> {
    let order: Ordering = match op[op.len() - 1].as_str()? {
        "relaxed" => Relaxed,
        "acquire" => Acquire,
        "release" => Release,
        "acq_rel" => AcqRel,
        _ => SeqCst,
    };
    let atomic = || &memory["xyz".find(op[1].as_str().unwrap()).unwrap()];
    let operand = || op[2].as_u64().unwrap() as usize;
    match op[0].as_str()? {
        "load" => return Some(atomic().load(order)),
        "add" => return Some(atomic().fetch_add(operand(), order)),
        "swap" => return Some(atomic().swap(operand(), order)),
        "store" => atomic().store(operand(), order),
        _ => fence(order),
    }
    None
}
