//! What riffle's primitives cost outside a model, against std's:
//! `cargo bench --bench primitives`. It marks each call that takes over 5% longer.
//!
//! The two sides take turns at many short batches, and the fastest batch of each counts, so that
//! other work on the machine does not. No thread contends: that is where overhead shows most.

use riffle::sync as ours;
use std::hint::black_box;
use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::sync::{self as stds, atomic};
use std::time::Instant;

const BATCHES: usize = 2000;
const CALLS_IN_A_BATCH: u32 = 2000;
const MOST_RATIO: f64 = 1.05;

#[inline(never)]
fn nanos_a_call<S, T>(shared: &S, call: impl Fn(&S) -> T) -> f64 {
    let started = Instant::now();
    for _ in 0..CALLS_IN_A_BATCH {
        black_box(call(black_box(shared)));
    }
    started.elapsed().as_secs_f64() * 1e9 / f64::from(CALLS_IN_A_BATCH)
}

fn compare<A: Default, B: Default, T>(
    name: &str,
    with_std: impl Fn(&A) -> T,
    with_riffle: impl Fn(&B) -> T,
) {
    let (theirs, own) = (Box::<A>::default(), Box::<B>::default());
    let (mut std_nanos, mut riffle_nanos) = (f64::MAX, f64::MAX);
    for _ in 0..BATCHES {
        std_nanos = std_nanos.min(nanos_a_call(&*theirs, &with_std));
        riffle_nanos = riffle_nanos.min(nanos_a_call(&*own, &with_riffle));
    }
    let ratio = riffle_nanos / std_nanos;
    let mark = if ratio > MOST_RATIO { "   over 5%" } else { "" };
    println!("{name:28} std {std_nanos:7.2} ns   riffle {riffle_nanos:7.2} ns   {ratio:.3}{mark}");
}

/// For calls that are spelled the same on both sides.
macro_rules! compare_atomic {
    ($name:literal, $call:expr) => {
        compare::<atomic::AtomicU64, ours::AtomicU64, _>($name, $call, $call)
    };
}

fn main() {
    compare(
        "Mutex lock, add, unlock",
        |count: &stds::Mutex<u64>| *count.lock().unwrap() += 1,
        |count: &ours::Mutex<u64>| *count.lock() += 1,
    );
    compare(
        "Mutex try_lock, add, unlock",
        |count: &stds::Mutex<u64>| *count.try_lock().unwrap() += 1,
        |count: &ours::Mutex<u64>| *count.try_lock().unwrap() += 1,
    );
    compare(
        "Condvar wait_while, no wait",
        |(count, changed): &(stds::Mutex<u64>, stds::Condvar)| {
            *changed.wait_while(count.lock().unwrap(), |count| *count == 1).unwrap() += 2;
        },
        |(count, changed): &(ours::Mutex<u64>, ours::Condvar)| {
            *changed.wait_while(count.lock(), |count| *count == 1) += 2;
        },
    );
    compare("Condvar notify_one", stds::Condvar::notify_one, ours::Condvar::notify_one);
    compare_atomic!("atomic fetch_add", |it| it.fetch_add(1, SeqCst));
    compare_atomic!("atomic compare_exchange", |it| it.compare_exchange(0, 0, SeqCst, SeqCst));
    compare_atomic!("atomic store, SeqCst", |it| it.store(1, SeqCst));
    compare_atomic!("atomic store, Release", |it| it.store(1, Release));
    compare_atomic!("atomic load", |it| it.load(Acquire));
}
