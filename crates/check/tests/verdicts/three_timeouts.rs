//! A supervisor gives a worker three time-outs, then takes it for dead and pays the invoice itself.
//! A worker that is merely slow pays it too. The fix is to claim the invoice before paying.

use riffle::std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use riffle::std::sync::mpsc;
use riffle::std::thread;
use riffle::std::time::Duration;

fn supervise(claims_first: bool) {
    let (claimed, payments) = (AtomicBool::new(false), AtomicUsize::new(0));
    let pay = || {
        if !claims_first || !claimed.swap(true, SeqCst) {
            payments.fetch_add(1, SeqCst);
        }
    };
    let (report, reports) = mpsc::channel();
    thread::scope(|scope| {
        scope.spawn(|| {
            pay();
            report.send(()).unwrap();
        });
        let has_reported = (0..3).any(|_| reports.recv_timeout(Duration::from_millis(10)).is_ok());
        if !has_reported {
            pay();
        }
    });
    assert_eq!(payments.load(SeqCst), 1);
}

#[test]
#[should_panic(expected = "is violated")]
fn finds_double_payment_after_three_timeouts() {
    riffle::check(|| supervise(false));
}

#[test]
fn passes_payment_that_is_claimed_first() {
    riffle::check(|| supervise(true));
}
