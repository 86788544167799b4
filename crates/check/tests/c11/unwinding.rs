//! Threads that panic, or are abandoned, while others run.

use riffle::std::sync::Mutex;
use riffle::std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use riffle::std::thread;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// Lets other threads run in the middle of an unwinding.
struct Counted<'a>(&'a AtomicUsize);

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.0.fetch_add(1, Relaxed);
        self.0.fetch_add(1, Relaxed);
    }
}

fn fail(count: &AtomicUsize) {
    let _counted = Counted(count);
    panic!("on purpose");
}

#[test]
fn each_thread_knows_only_its_own_panic() {
    riffle::check(|| {
        let count = AtomicUsize::new(0);
        let worker = || {
            let lock = Mutex::new(());
            let guard = lock.lock();
            assert!(catch_unwind(AssertUnwindSafe(|| fail(&count))).is_err());
            assert!(!std::thread::panicking());
            drop(guard);
            assert!(!lock.is_poisoned());
        };
        thread::scope(|scope| {
            scope.spawn(worker);
            scope.spawn(worker);
        });
    });
    assert!(!std::thread::panicking());
}

#[test]
fn a_resumed_panic_poisons_while_another_thread_unwinds() {
    riffle::check(|| {
        let count = AtomicUsize::new(0);
        let lock = Mutex::new(());
        thread::scope(|scope| {
            let other = scope.spawn(|| fail(&count));
            let holder = scope.spawn(|| {
                let _guard = lock.lock();
                count.load(Relaxed);
                resume_unwind(Box::new(()));
            });
            assert!(other.join().is_err() && holder.join().is_err());
        });
        assert!(lock.is_poisoned());
    });
}

#[test]
fn a_panics_message_may_read_an_atomic() {
    riffle::check(|| {
        let count = AtomicUsize::new(0);
        let fail = || {
            count.fetch_add(1, Relaxed);
            panic!("the count is {count:?}");
        };
        thread::scope(|scope| {
            let threads = [scope.spawn(fail), scope.spawn(fail)];
            assert!(threads.into_iter().all(|thread| thread.join().is_err()));
        });
    });
}

/// The child's first request starts the search again, before its parent has heard of it.
#[test]
fn a_scope_outlives_a_child_that_ends_the_execution_at_once() {
    use std::sync::atomic::AtomicBool;
    static IS_FREED: AtomicBool = AtomicBool::new(false);
    static WAS_USED_AFTER: AtomicBool = AtomicBool::new(false);
    struct Borrowed;
    impl Drop for Borrowed {
        fn drop(&mut self) {
            IS_FREED.store(true, Relaxed);
        }
    }
    struct Borrower(&'static Mutex<()>);
    impl Drop for Borrower {
        fn drop(&mut self) {
            let _guard = self.0.lock();
            WAS_USED_AFTER.fetch_or(IS_FREED.load(Relaxed), Relaxed);
        }
    }
    riffle::Checker::new().jobs(1).check(|| {
        IS_FREED.store(false, Relaxed);
        let other = thread::spawn(|| ());
        let lock: &Mutex<()> = Box::leak(Box::default());
        let _borrowed = Borrowed;
        thread::scope(|scope| {
            let _guard = lock.lock();
            scope.spawn(|| {
                let _borrower = Borrower(lock);
                other.is_finished();
            });
        });
    });
    assert!(!WAS_USED_AFTER.load(Relaxed));
}
