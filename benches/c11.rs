//! The C11 engine: its counts of executions, its memory, and its speed beside loom in the same run.

// The tests use the rest of it.
#[allow(dead_code)]
#[path = "../crates/check/tests/c11/programs.rs"]
mod programs;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

const REPETITIONS: usize = 15;
/// One search is over in less time than an idle core of a VM needs to come up to speed.
const SEARCHES_IN_A_TURN: usize = 4;

/// Standard benchmarks, each with a size and the number of its executions.
const OPTIMAL: [(&str, usize, u64); 16] = [
    ("readers", 3, 8),
    ("readers", 13, 8_192),
    ("ainc", 4, 24),
    ("ainc", 8, 40_320),
    ("casrot", 4, 14),
    ("casrot", 9, 8_597),
    ("casw", 4, 1_200),
    ("casw", 5, 32_880),
    ("lastzero", 3, 12),
    ("lastzero", 10, 3_328),
    ("lastzero", 15, 147_456),
    ("fib", 2, 153),
    ("fib", 3, 2_258),
    ("fib", 5, 525_630),
    ("mutex", 4, 24),
    ("mutex", 7, 5_040),
];

/// One text for both checkers: `fib` 4, and four threads that each add 1 to an atomic.
macro_rules! programs {
    ($module:ident, $($library:ident)::+) => {
        mod $module {
            use $($library)::+::{sync::atomic::AtomicUsize, thread};
            use std::sync::Arc;
            use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

            fn in_threads(count: usize, code: fn(&[AtomicUsize; 2], usize)) {
                let atomics = Arc::new([AtomicUsize::new(1), AtomicUsize::new(1)]);
                let spawn = |me| {
                    let atomics = atomics.clone();
                    thread::spawn(move || code(&atomics, me))
                };
                for thread in (0..count).map(spawn).collect::<Vec<_>>() {
                    thread.join().unwrap();
                }
            }

            pub fn fib() {
                in_threads(3, |atomics, me| {
                    for _ in 0..if me == 2 { 1 } else { 4 } {
                        let sum = atomics[0].load(Acquire) + atomics[1].load(Acquire);
                        if me < 2 {
                            atomics[me].store(sum, Release);
                        }
                    }
                });
            }

            pub fn increments() {
                in_threads(4, |atomics, _| _ = atomics[0].fetch_add(1, Relaxed));
            }
        }
    };
}

programs!(on_loom, loom);
programs!(on_riffle, riffle::std);

/// loom does not finish `fib` 4, so it is stopped after `most` executions.
fn with_loom(code: fn(), most: Option<usize>) -> u64 {
    let executions = Arc::new(AtomicU64::new(0));
    let tally = executions.clone();
    let mut builder = loom::model::Builder::new();
    (builder.max_permutations, builder.checkpoint_interval) = (most, 100);
    builder.check(move || {
        code();
        tally.fetch_add(1, Relaxed);
    });
    executions.load(Relaxed)
}

fn with_riffle(jobs: usize, code: impl Fn() + Send + Sync + 'static) -> u64 {
    riffle::Checker::new().jobs(jobs).run(code).unwrap().checks[0].executions.unwrap()
}

fn per_second(search: impl Fn() -> u64) -> f64 {
    let started = Instant::now();
    (0..SEARCHES_IN_A_TURN).map(|_| search()).sum::<u64>() as f64 / started.elapsed().as_secs_f64()
}

fn peak_memory() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    peak.unwrap_or("unknown").trim().to_owned()
}

fn main() {
    for threads in [6, 9] {
        let executions = with_riffle(1, move || drop(programs::benchmark("ainc", threads)));
        println!("peak memory after {executions} executions: {}", peak_memory());
    }
    for (name, size, optimal) in OPTIMAL {
        let started = Instant::now();
        let findings = riffle::Checker::new().run(move || drop(programs::benchmark(name, size)));
        assert_eq!(findings.unwrap().checks[0].executions, Some(optimal), "{name} {size}");
        println!("{name} {size}: {optimal} executions in {:.2?}", started.elapsed());
    }

    let (ours, looms) =
        (with_riffle(1, on_riffle::increments), with_loom(on_loom::increments, None));
    println!("four increments: {ours} executions, and {looms} on loom");

    // They take turns, since a machine's speed drifts.
    let [mut one_core, mut two_cores, mut loom] = [0.0_f64; 3];
    for _ in 0..REPETITIONS {
        one_core = one_core.max(per_second(|| with_riffle(1, on_riffle::fib)));
        two_cores = two_cores.max(per_second(|| with_riffle(2, on_riffle::fib)));
        loom = loom.max(per_second(|| with_loom(on_loom::fib, Some(2_000))));
    }
    println!("fib 4 on loom: {loom:.0} executions a second");
    println!("one core: {one_core:.0}, which is {:.1} times loom", one_core / loom);
    println!("two cores: {two_cores:.0}, which is {:.2} times one", two_cores / one_core);
}
