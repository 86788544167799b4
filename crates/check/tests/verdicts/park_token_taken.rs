//! A thread is unparked while it may wait in `recv` or at the end of a scope, and parks afterwards.
//! The documentation of `thread::park` warns that other code may park and so consume the token, as
//! both of these do in std, so the last `park` can wait for ever.

use riffle::std::sync::atomic::{AtomicBool, Ordering::Acquire, Ordering::Release};
use riffle::std::sync::{Arc, mpsc};
use riffle::std::thread;

#[test]
#[should_panic(expected = "is violated")]
fn finds_token_taken_by_recv() {
    riffle::check(|| {
        let (sender, receiver) = mpsc::channel();
        let main = thread::current();
        let worker = thread::spawn(move || {
            main.unpark();
            sender.send(7).unwrap();
        });
        receiver.recv().unwrap();
        thread::park();
        worker.join().unwrap();
    });
}

#[test]
#[should_panic(expected = "is violated")]
fn finds_token_taken_by_scope() {
    riffle::check(|| {
        let main = thread::current();
        thread::scope(|scope| {
            scope.spawn(|| main.unpark());
        });
        thread::park();
    });
}

#[test]
fn passes_park_behind_a_flag() {
    riffle::check(|| {
        let (sender, receiver) = mpsc::channel();
        let is_done = Arc::new(AtomicBool::new(false));
        let (main, theirs) = (thread::current(), is_done.clone());
        let worker = thread::spawn(move || {
            theirs.store(true, Release);
            main.unpark();
            sender.send(7).unwrap();
        });
        receiver.recv().unwrap();
        while !is_done.load(Acquire) {
            thread::park();
        }
        worker.join().unwrap();
    });
}
