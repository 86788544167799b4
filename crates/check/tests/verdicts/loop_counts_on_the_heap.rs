//! A waiter keeps its count of attempts behind a pointer, so its stack looks the same in each round.
//! The loop is counted all the same. The faulty waiter uses the value after it has given up.

use riffle::std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use riffle::std::{hint, thread};

#[inline(never)]
fn may_try_again(attempts_left: &mut [u32]) -> bool {
    attempts_left[0] -= 1;
    attempts_left[0] > 0
}

fn wait_for_a_while(is_sent: bool, heeds_giving_up: bool) {
    let (is_ready, value) = (AtomicBool::new(false), AtomicU64::new(0));
    thread::scope(|scope| {
        scope.spawn(|| {
            value.store(7, SeqCst);
            is_ready.store(is_sent, SeqCst);
        });
        let mut attempts_left = vec![15_000];
        while !is_ready.load(SeqCst) && may_try_again(&mut attempts_left) {
            hint::spin_loop();
        }
        if attempts_left[0] > 0 || !heeds_giving_up {
            assert_eq!(value.load(SeqCst), 7);
        }
    });
}

#[test]
#[should_panic(expected = "is violated")]
fn finds_value_used_after_giving_up() {
    riffle::check(|| wait_for_a_while(true, false));
}

#[test]
fn passes_waiter_that_gives_up_on_a_value_that_never_comes() {
    riffle::check(|| wait_for_a_while(false, true));
}
