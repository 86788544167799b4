//! The handle of a finished thread is dropped, and with it a result whose destructor panics. std
//! aborts the process there ("thread result panicked on drop"), so no `catch_unwind` can contain
//! it, and the check must fail.

use riffle::std::thread;
use std::panic::{AssertUnwindSafe, catch_unwind};

struct Receipt;

impl Drop for Receipt {
    fn drop(&mut self) {
        panic!("a receipt was dropped unread");
    }
}

#[test]
#[should_panic(expected = "is violated")]
fn finds_panic_in_dropping_the_handle() {
    riffle::check(|| {
        let worker = thread::spawn(|| Receipt);
        while !worker.is_finished() {
            thread::yield_now();
        }
        let _ = catch_unwind(AssertUnwindSafe(|| drop(worker)));
    });
}

#[test]
#[should_panic(expected = "is violated")]
fn finds_panic_when_detached() {
    riffle::check(|| drop(thread::spawn(|| Receipt)));
}

#[test]
fn passes_panic_caught_after_a_join() {
    riffle::check(|| {
        let receipt = thread::spawn(|| Receipt).join().unwrap();
        assert!(catch_unwind(|| drop(receipt)).is_err());
    });
}
