//! What the facade adds to `riffle::std`.

use riffle_loom as loom;

use loom::cell::{Cell, UnsafeCell};
use loom::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use loom::sync::{Arc, Notify};
use loom::thread;
use std::rc::Rc;

#[test]
fn a_lazy_static_starts_afresh_and_its_arc_is_no_leak() {
    loom::lazy_static! {
        static ref COUNT: Arc<AtomicUsize> = Arc::new(AtomicUsize::new(0));
    }
    loom::model(|| {
        let other = thread::spawn(|| COUNT.fetch_add(1, Relaxed));
        assert_eq!(COUNT.fetch_add(1, Relaxed) + other.join().unwrap(), 1);
    });
}

#[test]
#[should_panic(expected = "race")]
fn a_notify_may_wake_spuriously() {
    loom::model(|| {
        let shared = Rc::new((Notify::new(), Cell::new(0)));
        let theirs = shared.clone();
        thread::spawn(move || {
            theirs.1.set(1);
            theirs.0.notify();
        });
        shared.0.wait();
        shared.1.get();
    });
}

#[test]
#[should_panic(expected = "currently reading from cell")]
fn a_pointer_reads_until_it_is_dropped() {
    loom::model(|| {
        let cell = UnsafeCell::new(0);
        let _reading = cell.get();
        cell.with_mut(|_| ());
    });
}

#[test]
#[should_panic(expected = "out of paper")]
fn a_panic_fails_the_test_even_if_the_join_ignores_it() {
    loom::model(|| _ = thread::spawn(|| panic!("out of paper")).join());
}

#[test]
#[should_panic(expected = "leak")]
fn a_forgotten_allocation_is_a_leak() {
    loom::model(|| std::mem::forget(loom::alloc::Track::new(0)));
}

#[test]
fn a_search_stops_at_its_bound_on_permutations() {
    static RUNS: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);
    let mut builder = loom::model::Builder::new();
    builder.max_permutations = Some(1);
    builder.check(|| {
        RUNS.fetch_add(1, Relaxed);
        let count = Arc::new(AtomicUsize::new(0));
        let theirs = count.clone();
        thread::spawn(move || theirs.fetch_add(1, Relaxed));
        count.fetch_add(1, Relaxed);
    });
    assert_eq!(RUNS.load(Relaxed), 1);
}

#[test]
#[should_panic(expected = "stale")]
fn a_small_test_is_searched_beyond_its_bound() {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(0);
    builder.check(|| {
        let words = Rc::new([AtomicUsize::new(0), AtomicUsize::new(0)]);
        let theirs = words.clone();
        thread::spawn(move || theirs.iter().for_each(|word| word.store(1, Relaxed)));
        assert!(words[1].load(Relaxed) <= words[0].load(Relaxed));
    });
}

#[test]
fn a_hinted_loop_that_gives_up_is_no_livelock() {
    loom::model(|| {
        let flag = AtomicUsize::new(0);
        let is_raised = |_| {
            thread::yield_now();
            flag.load(Relaxed) == 1
        };
        assert!(!(0..500).any(is_raised));
    });
}

#[test]
#[should_panic(expected = "only a single thread may wait")]
fn a_notify_has_one_waiter() {
    loom::model(|| {
        let notify = loom::sync::Arc::new(loom::sync::Notify::new());
        let theirs = notify.clone();
        loom::thread::spawn(move || theirs.wait());
        notify.wait();
    });
}

#[test]
#[cfg(feature = "futures")]
#[should_panic(expected = "leaked")]
fn a_waker_that_is_never_dropped_is_a_leak() {
    loom::model(|| {
        loom::future::block_on(std::future::poll_fn(|context| {
            std::mem::forget(context.waker().clone());
            std::task::Poll::Ready(())
        }));
    });
}

#[test]
#[should_panic(expected = "fail spuriously")]
fn a_weak_compare_exchange_fails_under_a_bound_too() {
    use loom::sync::atomic::{AtomicU8, Ordering::Relaxed};
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(1);
    builder.check(|| _ = AtomicU8::new(0).compare_exchange_weak(0, 1, Relaxed, Relaxed).unwrap());
}

/// Two threads share by std's `Arc` a value whose destructor raises a flag. `judge` gets what the
/// first has seen of that flag just after its own drop.
fn drop_stds_arc_in_two_threads(bound: Option<usize>, judge: fn(usize)) {
    struct Farewell(std::sync::Arc<AtomicUsize>);
    impl Drop for Farewell {
        fn drop(&mut self) {
            self.0.fetch_add(1, Relaxed);
        }
    }
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = bound;
    builder.check(move || {
        let flag = std::sync::Arc::new(AtomicUsize::new(0));
        let turns = std::sync::Arc::new(AtomicUsize::new(0));
        let farewell = std::sync::Arc::new(Farewell(flag.clone()));
        let (their_turns, theirs) = (turns.clone(), farewell.clone());
        let other = thread::spawn(move || {
            their_turns.fetch_add(1, Relaxed);
            drop(theirs);
        });
        turns.fetch_add(1, Relaxed);
        drop(farewell);
        judge(flag.load(Relaxed));
        other.join().unwrap();
        assert_eq!(flag.load(Relaxed), 1);
    });
}

#[test]
fn either_thread_may_run_the_destructor_in_stds_arc() {
    for bound in [None, Some(1), Some(3)] {
        drop_stds_arc_in_two_threads(bound, |_| ());
        for judge in [|seen| assert_eq!(seen, 0), |seen| assert_eq!(seen, 1)] {
            let panic = std::panic::catch_unwind(|| drop_stds_arc_in_two_threads(bound, judge));
            let story = *panic.unwrap_err().downcast::<String>().unwrap();
            assert!(story.contains("assertion") && story.contains("replay:"), "{story}");
        }
    }
}

/// No operation of loom's tells the two orders of the drops apart, but loom comes to both.
#[test]
fn a_load_may_come_before_a_store_with_all_that_follows_it() {
    for bound in [None, Some(2), Some(3)] {
        let mut builder = loom::model::Builder::new();
        builder.preemption_bound = bound;
        let program = || {
            let flag = std::sync::Arc::new(AtomicUsize::new(0));
            let theirs = flag.clone();
            let other = thread::spawn(move || theirs.load(Relaxed));
            flag.store(1, Relaxed);
            assert!(std::sync::Arc::into_inner(flag).is_none(), "main is the last owner");
            other.join().unwrap();
        };
        let panic = std::panic::catch_unwind(|| builder.check(program)).unwrap_err();
        let story = panic.downcast::<String>().unwrap();
        assert!(story.contains("the last owner") && story.contains("replay:"), "{story}");
    }
}
