//! A spin lock counts contention in a plain cell once a waiter has spun four times. The waiter does
//! not hold the lock then, so that races with the holder. Counting after the lock is taken is
//! right.

use riffle::std::cell::UnsafeCell;
use riffle::std::sync::atomic::AtomicBool;
use riffle::std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use riffle::std::{hint, thread};

struct Lock {
    is_taken: AtomicBool,
    statistics: UnsafeCell<u32>,
}

// SAFETY: `statistics` is meant to be used only under the lock.
unsafe impl Sync for Lock {}

impl Lock {
    fn visit(&self, counts_while_waiting: bool) {
        let mut spins = 0u64;
        while self.is_taken.compare_exchange(false, true, Acquire, Relaxed).is_err() {
            spins += 1;
            if spins == 4 && counts_while_waiting {
                // SAFETY: a check runs one thread at a time, and reports a race before the access.
                self.statistics.with_mut(|count| unsafe { *count += 1 });
            }
            hint::spin_loop();
        }
        // SAFETY: a check runs one thread at a time, and reports a race before the access.
        self.statistics.with_mut(|count| unsafe { *count += 1 });
        self.is_taken.store(false, Release);
    }
}

fn contend(counts_while_waiting: bool) {
    let lock = Lock { is_taken: AtomicBool::new(false), statistics: UnsafeCell::new(0) };
    thread::scope(|scope| {
        scope.spawn(|| lock.visit(counts_while_waiting));
        lock.visit(counts_while_waiting);
    });
}

#[test]
#[should_panic(expected = "is violated")]
fn finds_race_in_the_fourth_round() {
    riffle::check(|| contend(true));
}

#[test]
fn passes_counting_under_the_lock() {
    riffle::check(|| contend(false));
}
