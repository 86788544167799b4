//! Threads wait with `Duration::MAX`, the usual way to say that there is no limit. std times out
//! only after the given time, which here is billions of years, so a lost wake-up is a deadlock, and
//! a message that is sent is received.

use riffle::std::sync::{Arc, Condvar, Mutex, mpsc};
use riffle::std::thread;
use riffle::std::time::Duration;

fn wait_for_a_flag(notifies: bool) {
    riffle::check(move || {
        let shared = Arc::new((Mutex::new(false), Condvar::new()));
        let theirs = shared.clone();
        let setter = thread::spawn(move || {
            *theirs.0.lock().unwrap() = true;
            if notifies {
                theirs.1.notify_one();
            }
        });
        let mut is_set = shared.0.lock().unwrap();
        while !*is_set {
            is_set = shared.1.wait_timeout(is_set, Duration::MAX).unwrap().0;
        }
        drop(is_set);
        setter.join().unwrap();
    });
}

#[test]
#[should_panic(expected = "is violated")]
fn finds_missing_notification() {
    wait_for_a_flag(false);
}

#[test]
fn passes_with_the_notification() {
    wait_for_a_flag(true);
}

#[test]
fn passes_recv_that_cannot_time_out() {
    riffle::check(|| {
        let (sender, receiver) = mpsc::channel();
        let worker = thread::spawn(move || sender.send(7).unwrap());
        assert_eq!(receiver.recv_timeout(Duration::MAX), Ok(7));
        worker.join().unwrap();
    });
}
