//! Faulty programs whose failures were saved by an earlier release. They must not change.

use riffle::std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use riffle::std::sync::{Arc, Condvar, Mutex, mpsc};
use riffle::std::{hint, thread};

pub const PROGRAMS: [(&str, fn()); 4] =
    [("stale", stale), ("overtaken", overtaken), ("lost-wake-up", lost_wake_up), ("spin", spin)];

fn stale() {
    let shared = Arc::new((AtomicUsize::new(0), AtomicBool::new(false)));
    let theirs = shared.clone();
    thread::spawn(move || {
        theirs.0.store(7, Relaxed);
        theirs.1.store(true, Relaxed);
    });
    assert!(!shared.1.load(Relaxed) || shared.0.load(Relaxed) == 7);
}

fn overtaken() {
    let (sender, receiver) = mpsc::channel();
    for message in [1, 2] {
        let sender = sender.clone();
        thread::spawn(move || sender.send(message));
    }
    assert_eq!(receiver.recv(), Ok(1));
}

fn lost_wake_up() {
    let (mutex, condvar) = (Mutex::new(()), Condvar::new());
    thread::scope(|scope| {
        scope.spawn(|| condvar.notify_one());
        drop(condvar.wait(mutex.lock().unwrap()));
    });
}

fn spin() {
    let flag = AtomicBool::new(false);
    while !flag.load(Relaxed) {
        hint::spin_loop();
    }
}
