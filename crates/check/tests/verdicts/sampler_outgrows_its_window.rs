//! A sampler takes a reading each millisecond, for a second, and should keep only the last four.
//! The faulty one keeps them all, which shows on nearly every real run.

use riffle::std::sync::Mutex;
use riffle::std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use riffle::std::thread;
use riffle::std::time::Duration;

fn sample(wraps: bool) {
    let readings = Mutex::new(Vec::new());
    let stop = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !stop.load(SeqCst) {
                let mut readings = readings.lock().unwrap();
                if wraps && readings.len() == 4 {
                    readings.remove(0);
                }
                readings.push(7);
                drop(readings);
                thread::sleep(Duration::from_millis(1));
            }
        });
        thread::sleep(Duration::from_secs(1));
        stop.store(true, SeqCst);
    });
    assert!(readings.lock().unwrap().len() <= 4, "the window has grown beyond its size");
}

#[test]
#[should_panic(expected = "is violated")]
fn finds_window_that_outgrows_its_size() {
    riffle::check(|| sample(false));
}

#[test]
fn passes_window_that_drops_its_oldest() {
    riffle::check(|| sample(true));
}
