//! Two threads each raise a flag, call `notify` on one `Notify`, and read the other's flag. loom's
//! `Notify` is an acquire and release point between a notifier and the waiter, as park and unpark
//! are, so nothing orders two notifiers, and without a fence each can miss the other's flag.

use loom::sync::atomic::Ordering::{Relaxed, SeqCst};
use loom::sync::atomic::{AtomicBool, fence};
use loom::sync::{Arc, Notify};
use loom::thread;

#[derive(Default)]
struct Shared {
    flags: [AtomicBool; 2],
    notify: Notify,
}

fn sees_the_other(shared: &Shared, me: usize, has_fence: bool) -> bool {
    shared.flags[me].store(true, Relaxed);
    shared.notify.notify();
    if has_fence {
        fence(SeqCst);
    }
    shared.flags[1 - me].load(Relaxed)
}

fn notify_twice(has_fence: bool) {
    loom::model(move || {
        let shared = Arc::new(Shared::default());
        let theirs = shared.clone();
        let other = thread::spawn(move || sees_the_other(&theirs, 1, has_fence));
        let first_sees = sees_the_other(&shared, 0, has_fence);
        let second_sees = other.join().unwrap();
        assert!(first_sees || second_sees, "each has missed the other's flag");
    });
}

#[test]
#[should_panic(expected = "is violated")]
fn finds_notifiers_that_miss_each_other() {
    notify_twice(false);
}

#[test]
fn passes_notifiers_with_fences() {
    notify_twice(true);
}
