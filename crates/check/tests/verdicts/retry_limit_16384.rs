//! A waiter spins at most 16,384 times for a value. The faulty one then uses the value although it
//! may not be there. The loop is counted, so it is no endless spin, and giving up must be searched.

use riffle::std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use riffle::std::{hint, thread};

const MOST_SPINS: u32 = 1 << 14;

fn wait_for_a_while(heeds_giving_up: bool) {
    let (is_ready, value) = (AtomicBool::new(false), AtomicU64::new(0));
    thread::scope(|scope| {
        scope.spawn(|| {
            value.store(7, SeqCst);
            is_ready.store(true, SeqCst);
        });
        let has_arrived = (0..MOST_SPINS).any(|_| {
            hint::spin_loop();
            is_ready.load(SeqCst)
        });
        if has_arrived || !heeds_giving_up {
            assert_eq!(value.load(SeqCst), 7);
        }
    });
}

#[test]
#[should_panic(expected = "is violated")]
fn finds_value_used_after_giving_up() {
    riffle::check(|| wait_for_a_while(false));
}

#[test]
fn passes_value_used_only_once_it_is_ready() {
    riffle::check(|| wait_for_a_while(true));
}
