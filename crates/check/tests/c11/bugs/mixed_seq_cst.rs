//! Store buffering under `SeqCst`, where one of the two atomics also gets a weaker store.
//!
//! The fixed program is the reported one, which Miri wrongly failed. The broken one is weakened.
//!
//! <https://github.com/rust-lang/miri/issues/5104>

use riffle::std::sync::Arc;
use riffle::std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release, SeqCst};
use riffle::std::sync::atomic::{AtomicBool, AtomicUsize};
use riffle::std::thread;

fn program(write: Ordering, read: Ordering) {
    let phase = Arc::new(AtomicUsize::new(0));
    let is_waiting = Arc::new(AtomicBool::new(false));
    let closer = thread::spawn({
        let (phase, is_waiting) = (phase.clone(), is_waiting.clone());
        move || {
            if phase.load(Relaxed) != 1 {
                return false;
            }
            phase.store(2, write);
            !is_waiting.load(read)
        }
    });
    let waiter = thread::spawn({
        let phase = phase.clone();
        move || {
            is_waiting.store(true, write);
            phase.load(read) == 1
        }
    });

    phase.store(1, Release);
    let (missed_waiter, missed_close) = (closer.join().unwrap(), waiter.join().unwrap());
    assert!(!(missed_waiter && missed_close), "each side missed the other");
}

#[test]
fn mixed_seq_cst_broken() {
    crate::violation("no-panic", || program(Release, Acquire));
}

#[test]
fn mixed_seq_cst_fixed() {
    riffle::check(|| program(SeqCst, SeqCst));
}
