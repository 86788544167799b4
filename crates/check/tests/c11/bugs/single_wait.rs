//! The owner of a task waits once, and takes any wake-up to mean that the task is over.
//!
//! <https://github.com/surrealdb/affinitypool/pull/8>

use riffle::std::sync::{Arc, Condvar, Mutex};
use riffle::std::thread;

fn program(waits_in_a_loop: bool) {
    let task = Arc::new((Mutex::new(true), Condvar::new()));
    let worker = thread::spawn({
        let task = task.clone();
        move || {
            *task.0.lock().unwrap() = false;
            task.1.notify_one();
        }
    });

    let mut running = task.0.lock().unwrap();
    if waits_in_a_loop {
        while *running {
            running = task.1.wait(running).unwrap();
        }
    } else if *running {
        running = task.1.wait(running).unwrap();
    }
    assert!(!*running, "the owner frees what the task still borrows");
    drop(running);
    worker.join().unwrap();
}

#[test]
fn single_wait_broken() {
    crate::violation("no-panic", || program(false));
}

#[test]
fn single_wait_fixed() {
    riffle::check(|| program(true));
}
