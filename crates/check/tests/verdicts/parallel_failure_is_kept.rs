//! An assertion fails in just one run, late in the search, because it depends on one of std's own
//! statics. The verdict is documented not to depend on `jobs`, and a panic that was seen must never
//! end as a pass, so the check must fail with two workers as it does with one.

use riffle::std::sync::Arc;
use riffle::std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use riffle::std::thread;
use std::sync::atomic::AtomicUsize as RealAtomicUsize;

/// Late enough for the search to have started its other workers.
const FAILING_RUN: usize = 500;

fn fail_once(jobs: usize, runs: &'static RealAtomicUsize) {
    riffle::Checker::new().jobs(jobs).check(move || {
        let count = Arc::new(AtomicUsize::new(0));
        let workers = [1, 10, 100].map(|amount| {
            let count = count.clone();
            thread::spawn(move || (0..3).for_each(|_| _ = count.fetch_add(amount, Relaxed)))
        });
        for worker in workers {
            worker.join().unwrap();
        }
        assert_ne!(runs.fetch_add(1, Relaxed), FAILING_RUN, "the rare failure");
    });
}

#[test]
#[should_panic(expected = "the rare failure")]
fn stops_with_two_workers() {
    static RUNS: RealAtomicUsize = RealAtomicUsize::new(0);
    fail_once(2, &RUNS);
}

#[test]
#[should_panic(expected = "the rare failure")]
fn stops_with_one_worker() {
    static RUNS: RealAtomicUsize = RealAtomicUsize::new(0);
    fail_once(1, &RUNS);
}
