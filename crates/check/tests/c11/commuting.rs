//! Where an order can be observed it is searched, and elsewhere it is not.

use crate::violation;
use riffle::Checker;
use riffle::std::cell::UnsafeCell;
use riffle::std::sync::{Arc, Barrier, RwLock};
use riffle::std::time::Instant;
use riffle::std::{hint, thread};

fn in_threads(count: usize, code: impl Fn(usize) + Sync) {
    let code = &code;
    thread::scope(|scope| (0..count).for_each(|number| _ = scope.spawn(move || code(number))));
}

fn executions(code: fn()) -> u64 {
    let findings = Checker::new().search_only().run(code).unwrap();
    assert!(findings.counterexample().is_none(), "{findings}");
    findings.checks[0].executions.unwrap()
}

#[test]
fn into_inner_may_come_before_or_after_a_drop() {
    for is_last in [false, true] {
        let findings = Checker::new().search_only().run(move || {
            let ours = Arc::new(1);
            let theirs = ours.clone();
            thread::spawn(move || drop(theirs));
            assert_eq!(Arc::into_inner(ours).is_some(), is_last);
        });
        assert!(findings.unwrap().counterexample().is_some(), "{is_last}");
    }
}

struct Cell(UnsafeCell<u8>);

// SAFETY: the tests never follow the cell's pointer.
unsafe impl Sync for Cell {}

struct WritesAtTheEnd<'a>(&'a Cell);

impl Drop for WritesAtTheEnd<'_> {
    fn drop(&mut self) {
        self.0.0.with_mut(|_| ());
    }
}

#[test]
fn a_destructor_races_with_whichever_owner_goes_on() {
    for reader in 0..3 {
        let findings = Checker::new().search_only().run(move || {
            let cell = &Cell(UnsafeCell::new(0));
            let owners = std::iter::repeat_n(Arc::new(WritesAtTheEnd(cell)), 3);
            thread::scope(|scope| {
                for (number, owner) in owners.enumerate() {
                    scope.spawn(move || {
                        drop(owner);
                        (number == reader).then(|| cell.0.with(|_| ()));
                    });
                }
            });
        });
        let findings = findings.unwrap();
        let violated = findings.counterexample().and_then(|it| it.violates());
        assert_eq!(violated, Some("no-data-race"), "{reader}");
    }
}

#[test]
fn a_loop_may_wait_for_the_count_of_an_arc() {
    Checker::new().max_operations(10_000).check(|| {
        let ours = Arc::new(1);
        let theirs = ours.clone();
        thread::spawn(move || drop(theirs));
        while Arc::strong_count(&ours) > 1 {
            hint::spin_loop();
        }
    });
}

#[test]
fn tries_to_read_commute_until_there_is_a_writer() {
    let readers = || {
        let lock = RwLock::new(());
        in_threads(20, |_| drop(lock.try_read().unwrap()));
    };
    assert_eq!(executions(readers), 1);
    for writer in 0..2 {
        violation("no-panic", move || {
            let lock = RwLock::new(());
            in_threads(2, |me| match me == writer {
                true => drop(lock.write()),
                false => drop(lock.try_read().unwrap()),
            });
        });
    }
}

#[test]
fn two_barriers_of_one_size_may_have_different_threads() {
    let teams = || {
        let barriers = [Barrier::new(4), Barrier::new(4)];
        in_threads(8, |me| _ = barriers[me / 4].wait());
    };
    assert_eq!(executions(teams), 1);
}

#[test]
fn a_clock_that_stands_adds_executions_and_does_not_multiply_them() {
    assert_eq!(executions(|| in_threads(5, |_| _ = Instant::now().elapsed())), 3_u64.pow(5) + 10);
    violation("no-panic", || {
        let stands = std::sync::atomic::AtomicU8::new(0);
        in_threads(2, |_| {
            let has_stood = Instant::now().elapsed().is_zero();
            stands.fetch_add(has_stood.into(), std::sync::atomic::Ordering::Relaxed);
        });
        assert_ne!(stands.into_inner(), 2);
    });
}

#[test]
fn a_try_sees_a_waiter_that_has_woken_in_vain() {
    use riffle::std::sync::{Condvar, Mutex};
    let findings = Checker::new().run(|| {
        let (is_open, opened) = (Mutex::new(false), Condvar::new());
        let guard = is_open.lock().unwrap();
        thread::scope(|scope| {
            let opener = scope.spawn(|| {
                drop(is_open.lock());
                let is_busy = is_open.try_lock().is_err();
                *is_open.lock().unwrap() = true;
                opened.notify_all();
                is_busy
            });
            drop(opened.wait_while(guard, |is_open| !*is_open));
            assert!(!opener.join().unwrap());
        });
    });
    assert_eq!(findings.unwrap().counterexample().unwrap().violates(), Some("no-panic"));
}
