//! Loops that give up after more rounds than any bound has.

use crate::violation;
use riffle::std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use riffle::std::sync::mpsc;
use riffle::std::time::Duration;
use riffle::std::{hint, thread};

fn spin_and_then_park(looks_again: bool) {
    let (is_ready, is_parking) = (AtomicBool::new(false), AtomicBool::new(false));
    let waiter = thread::current();
    thread::scope(|scope| {
        scope.spawn(|| {
            is_ready.store(true, SeqCst);
            is_parking.load(SeqCst).then(|| waiter.unpark());
        });
        for _ in 0..5_000 {
            if is_ready.load(SeqCst) {
                return;
            }
            hint::spin_loop();
        }
        is_parking.store(true, SeqCst);
        if !(looks_again && is_ready.load(SeqCst)) {
            thread::park();
        }
    });
}

#[test]
fn others_may_run_just_as_a_loop_gives_up() {
    violation("no-deadlock", || spin_and_then_park(false));
    riffle::check(|| spin_and_then_park(true));
}

#[test]
fn every_one_of_many_waits_may_time_out() {
    for receiver_is_spawned in [false, true] {
        violation("no-panic", move || {
            let (sender, receiver) = mpsc::channel();
            thread::spawn(move || _ = sender.send(()));
            let receive = move || {
                assert!((0..500).any(|_| receiver.recv_timeout(Duration::from_millis(1)).is_ok()))
            };
            if receiver_is_spawned { drop(thread::spawn(receive)) } else { receive() }
        });
    }
}
