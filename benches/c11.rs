//! The C11 engine: its counts of executions, its memory, and its speed beside loom in the same run.

// The tests use the rest of it.
#[allow(dead_code)]
#[path = "../crates/check/tests/c11/programs.rs"]
mod programs;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

const REPETITIONS: usize = 5;

/// Standard benchmarks, each with a size and the number of its executions.
const OPTIMAL: [(&str, usize, u64); 18] = [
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

/// Each of some threads adds 1 to an atomic. loom takes at most four, and riffle gets eight.
macro_rules! increments {
    ($($library:ident)::+, $threads:expr) => {{
        let count = Arc::new($($library)::+::sync::atomic::AtomicUsize::new(0));
        let spawn = |_| {
            let count = count.clone();
            $($library)::+::thread::spawn(move || count.fetch_add(1, Relaxed))
        };
        for thread in (0..$threads).map(spawn).collect::<Vec<_>>() {
            thread.join().unwrap();
        }
    }};
}

fn with_loom() -> u64 {
    let executions = Arc::new(std::sync::atomic::AtomicU64::new(0));
    let tally = executions.clone();
    loom::model(move || {
        increments!(loom, 4);
        tally.fetch_add(1, Relaxed);
    });
    executions.load(Relaxed)
}

fn with_riffle(jobs: usize, threads: usize) -> u64 {
    let findings = riffle::Checker::new().jobs(jobs).run(move || increments!(riffle::std, threads));
    findings.unwrap().checks[0].executions.unwrap()
}

fn per_second(search: impl Fn() -> u64) -> f64 {
    let started = Instant::now();
    search() as f64 / started.elapsed().as_secs_f64()
}

fn peak_memory() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    peak.unwrap_or("unknown").trim().to_owned()
}

fn main() {
    for threads in [6, 9] {
        let executions = with_riffle(1, threads);
        println!("peak memory after {executions} executions: {}", peak_memory());
    }
    for (name, size, optimal) in OPTIMAL {
        let started = Instant::now();
        let findings = riffle::Checker::new().run(move || drop(programs::benchmark(name, size)));
        assert_eq!(findings.unwrap().checks[0].executions, Some(optimal), "{name} {size}");
        println!("{name} {size}: {optimal} executions in {:.2?}", started.elapsed());
    }

    // They take turns, since a machine's speed drifts.
    let [mut one_core, mut two_cores, mut loom] = [0.0_f64; 3];
    for _ in 0..REPETITIONS {
        one_core = one_core.max(per_second(|| with_riffle(1, 8)));
        two_cores = two_cores.max(per_second(|| with_riffle(2, 8)));
        loom = loom.max(per_second(with_loom));
    }
    println!("loom: {loom:.0} executions a second");
    println!("one core: {one_core:.0}, which is {:.1} times loom", one_core / loom);
    println!("two cores: {two_cores:.0}, which is {:.2} times one", two_cores / one_core);
}
