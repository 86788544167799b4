//! Destructors that use primitives, above all while a panic unwinds.

use crate::{NOTHING, model, violated};
use riffle::sync::{AtomicU8, Barrier, Channel, Condvar, Mutex, Ordering::SeqCst};
use riffle::{Explorer, Fairness, Loom, Model, Simulator, Threads, Verdict, ensure, sleep};
use std::thread::panicking;
use std::time::Duration;

struct OnDrop<F: Fn()>(F);

impl<F: Fn()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

/// Learning ahead makes the true assertion fail, with a count from which nothing can be taken.
#[test]
fn a_destructor_is_not_run_on_made_up_values() {
    let permits = model(
        || Mutex::new(0u8),
        |system| {
            for name in ["Ada", "Ben"] {
                system.thread(name, |count| {
                    *count.lock() += 1;
                    let _permit = OnDrop(|| *count.lock() -= 1);
                    let now = *count.lock();
                    assert!(now >= 1);
                });
            }
        },
    );
    assert_eq!(violated(Fairness::Weak, &permits), NOTHING);
}

#[test]
fn an_abandoned_panic_hides_no_later_one() {
    let hidden = model(
        || (Barrier::new(2), Mutex::new(0u8)),
        |system| {
            for name in ["Ada", "Ben"] {
                system.thread(name, |(barrier, count)| {
                    *count.lock() += 1;
                    let _leave = OnDrop(|| _ = barrier.wait());
                    let now = *count.lock();
                    assert!(now >= 1);
                });
            }
            system.thread("Cy", |_| {
                (0..8).for_each(|_| sleep(Duration::ZERO));
                let _must_commit = OnDrop(|| assert!(panicking(), "not committed"));
            });
        },
    );
    let findings = Explorer::new().learn_ahead_after(0).run(&hidden).unwrap();
    assert!(findings.counterexample().unwrap().to_string().contains("not committed"));
}

fn joins_on_drop(expected: u8) -> Model {
    model(AtomicU8::default, move |system| {
        let worker = system.thread("worker", |_| sleep(Duration::ZERO));
        system.thread("main", move |flag| {
            let _join = OnDrop(|| worker.join());
            flag.store(1, SeqCst);
            assert_eq!(flag.load(SeqCst), expected);
        });
    })
}

#[test]
fn a_guard_that_joins_is_judged_and_leaves_the_thread_as_it_was() {
    assert_eq!(violated(Fairness::Weak, &joins_on_drop(1)), NOTHING);
    let fails = joins_on_drop(2);
    assert_eq!(Simulator::new(1).run(&fails).unwrap().violates(), Some("no-panic"));
    assert!(!panicking());
    for findings in [riffle::verify(&fails), Loom::new().run(&fails).unwrap()] {
        assert_eq!(findings.check("no-panic").unwrap().verdict, Verdict::Violated);
    }
    assert!(!panicking());
}

#[test]
fn the_first_failure_is_blamed_when_a_destructor_fails_too() {
    let twice = model(
        || (),
        |system| {
            system.assertion("tidy");
            system.thread("Ada", |()| {
                let _check = OnDrop(|| ensure("tidy", false, "untidy"));
                panic!("first");
            });
        },
    );
    let findings = riffle::verify(&twice);
    assert!(crate::story("no-panic", &findings).contains("first"));
}

#[test]
fn shared_data_may_use_its_primitives_when_it_is_dropped() {
    struct Pool(Channel<u8>);
    impl Drop for Pool {
        fn drop(&mut self) {
            assert_eq!(self.0.recv(), Some(1));
            // Nobody is left to end this wait.
            self.0.recv();
        }
    }
    let pool = model(
        || Pool(Channel::unbounded()),
        |system| _ = system.thread("Ada", |pool| pool.0.send(1).unwrap()),
    );
    assert_eq!(violated(Fairness::Weak, &pool), NOTHING);
    Simulator::new(1).run(&pool).unwrap().assert_finished();
    Threads::new().run(&pool).unwrap().assert_finished();
    assert_eq!(Loom::new().run(&pool).unwrap().verdict(), Verdict::HoldsWithinBound);
}

#[test]
fn a_caught_panic_in_the_test_of_a_wait_is_a_panic_and_no_deadlock() {
    let caught = model(<(Mutex<bool>, Condvar)>::default, |system| {
        system.thread("waiter", |(ready, changed)| {
            let wait =
                || drop(changed.wait_while(ready.lock(), |&ready| !ready || panic!("woken")));
            let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(wait));
            drop(ready.lock());
        });
        system.thread("waker", |(ready, changed)| {
            *ready.lock() = true;
            changed.notify_all();
        });
    });
    let verdict = |property| crate::verdict_on(property, Explorer::new(), &caught);
    assert_eq!(["no-panic", "no-deadlock"].map(verdict), [Verdict::Violated, Verdict::Incomplete]);
}

#[test]
fn loom_can_be_run_while_its_caller_panics() {
    let verdict = std::cell::Cell::new(None);
    let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        let _check =
            OnDrop(|| verdict.set(Loom::new().run(&joins_on_drop(1)).ok().map(|it| it.verdict())));
        std::panic::resume_unwind(Box::new(()));
    }));
    assert_eq!(verdict.get(), Some(Verdict::HoldsWithinBound));
}
