//! The code under check calls `process::exit(0)` in its first execution, and fails in another one.
//! std's `exit` ends the whole process with that status, which a test runner takes for a pass, so
//! the check must turn it into a failure that says what happened.

use riffle::std::sync::Arc;
use riffle::std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use riffle::std::{process, thread};

#[test]
#[should_panic(expected = "process::exit(0) is called")]
fn stops_at_exit_with_status_zero() {
    riffle::check(|| {
        let has_failed = Arc::new(AtomicBool::new(false));
        let theirs = has_failed.clone();
        thread::spawn(move || theirs.store(true, SeqCst));
        assert!(!has_failed.load(SeqCst), "the worker has failed");
        process::exit(0);
    });
}
