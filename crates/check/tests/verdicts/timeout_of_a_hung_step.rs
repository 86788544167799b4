//! A thread never comes to its next checked operation: it waits on one of std's own channels, or
//! loops without end. `Checker::timeout` is documented to stop the check as incomplete after its
//! time, so the test must fail then, and not hang.

use riffle::Checker;
use riffle::std::thread;
use std::hint::black_box;
use std::time::Duration;

fn checker() -> Checker {
    Checker::new().timeout(Duration::from_secs(1))
}

#[test]
#[ignore = "slow"]
#[should_panic(expected = "time limit was reached")]
fn stops_in_recv_of_a_real_channel() {
    checker().check(|| {
        let (sender, receiver) = std::sync::mpsc::channel::<u32>();
        let worker = thread::spawn(move || receiver.recv());
        worker.join().unwrap().unwrap();
        drop(sender);
    });
}

#[test]
#[should_panic(expected = "time limit was reached")]
fn stops_in_an_endless_pure_loop() {
    checker().check(|| {
        let mut odd = 1_u32;
        while black_box(odd) != 0 {
            odd = odd.wrapping_add(2);
        }
    });
}
