//! A value in a `static mut` atomic is handed over behind a flag, and read with `get_mut` after the
//! join. Every execution stands for a fresh process, in which a static has its initial value, so a
//! `Relaxed` flag lets the reader see 0, and a `Release` one is correct.

use riffle::std::sync::Arc;
use riffle::std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release};
use riffle::std::sync::atomic::{AtomicBool, AtomicU32};
use riffle::std::thread;

/// Each test has a static of its own, and checks on one core.
fn hand_over(data: fn() -> *mut AtomicU32, value: u32, publish: Ordering) {
    riffle::Checker::new().jobs(1).check(move || {
        let is_ready = Arc::new(AtomicBool::new(false));
        let theirs = is_ready.clone();
        let reader = thread::spawn(move || {
            if theirs.load(Acquire) {
                // SAFETY: only shared references exist before the join.
                assert_eq!(unsafe { &*data() }.load(Relaxed), value);
            }
        });
        // SAFETY: as above.
        unsafe { &*data() }.store(value, Relaxed);
        is_ready.store(true, publish);
        reader.join().unwrap();
        // SAFETY: the only other thread is joined.
        assert_eq!(*unsafe { &mut *data() }.get_mut(), value);
    });
}

#[test]
#[should_panic(expected = "is violated")]
fn finds_stale_read_of_the_initial_value() {
    static mut DATA: AtomicU32 = AtomicU32::new(0);
    hand_over(|| &raw mut DATA, 1_000_000, Relaxed);
}

#[test]
fn passes_hand_over_with_release() {
    static mut DATA: AtomicU32 = AtomicU32::new(0);
    hand_over(|| &raw mut DATA, 7, Release);
}
