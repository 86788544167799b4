//! Lazy statics with destructors are used in a model. loom makes such a value afresh in each
//! execution and drops it at the end of that execution, so its destructor runs, and may fail.

use loom::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use loom::thread;

static LIVE_POOLS: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);

struct Pool(AtomicUsize);

impl Pool {
    fn new() -> Self {
        LIVE_POOLS.fetch_add(1, Relaxed);
        Self(AtomicUsize::new(0))
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        LIVE_POOLS.fetch_sub(1, Relaxed);
    }
}

struct Loans(AtomicUsize);

impl Drop for Loans {
    fn drop(&mut self) {
        assert_eq!(self.0.load(Relaxed), 0, "a loan was never returned");
    }
}

loom::lazy_static! {
    static ref POOL: Pool = Pool::new();
    static ref LOANS: Loans = Loans(AtomicUsize::new(0));
}

#[test]
fn passes_with_every_value_dropped() {
    loom::model(|| {
        POOL.0.fetch_add(1, Relaxed);
        let other = thread::spawn(|| POOL.0.fetch_add(1, Relaxed));
        POOL.0.fetch_add(1, Relaxed);
        other.join().unwrap();
    });
    assert_eq!(LIVE_POOLS.load(Relaxed), 0);
}

#[test]
#[should_panic(expected = "is violated")]
fn finds_failed_assertion_in_the_destructor() {
    loom::model(|| {
        LOANS.0.fetch_add(1, Relaxed);
    });
}
