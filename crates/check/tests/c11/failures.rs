//! Each kind of failure is found, told and replayed, and correct code is left in peace.

use crate::violation;
use riffle::std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use riffle::std::sync::atomic::{AtomicBool, AtomicUsize};
use riffle::std::sync::{Arc, Condvar, Mutex};
use riffle::std::{hint, thread};
use riffle::{Checker, Verdict};

fn relaxed_message() {
    static DATA: AtomicUsize = AtomicUsize::new(0);
    static READY: AtomicBool = AtomicBool::new(false);
    thread::spawn(|| {
        DATA.store(7, Relaxed);
        READY.store(true, Relaxed);
    });
    if READY.load(Relaxed) {
        assert_eq!(DATA.load(Relaxed), 7);
    }
}

#[test]
fn a_stale_read_is_told_saved_and_replayed() {
    let trace = violation("no-panic", relaxed_message);
    assert!(trace.to_string().contains("stale: the initial value, not that of step 2"), "{trace}");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("failure.json");
    trace.save(&path).unwrap();
    let replayed = Checker::new().replay(&path).run(relaxed_message).unwrap();
    assert_eq!(replayed.counterexample().unwrap().events(), trace.events());
    let error = Checker::new().replay(&path).run(|| {}).unwrap_err();
    assert!(error.to_string().contains("does not fit this code"), "{error}");
}

#[test]
fn random_runs_find_a_stale_read_alike_on_any_number_of_cores() {
    let run = |jobs| Checker::new().jobs(jobs).random(2_000, 5).run(relaxed_message).unwrap();
    assert_eq!(run(1).verdict(), Verdict::Violated);
    assert_eq!(run(1).to_string(), run(3).to_string());
}

#[test]
fn locks_in_opposite_orders_deadlock() {
    let trace = violation("no-deadlock", || {
        let locks = Arc::new((Mutex::new(()), Mutex::new(())));
        let theirs = locks.clone();
        thread::spawn(move || drop((theirs.0.lock(), theirs.1.lock())));
        drop((locks.1.lock(), locks.0.lock()));
    });
    assert!(trace.to_string().contains("held by main"), "{trace}");
}

#[test]
fn notify_one_can_wake_either_waiter() {
    for favourite in 0..2 {
        let findings = Checker::new().spurious_wake_ups(0).run(move || {
            let shared = std::sync::Arc::new((Mutex::new(0), Condvar::new(), Condvar::new()));
            for waiter in 0..2 {
                let shared = shared.clone();
                thread::spawn(move || {
                    let (waiting, arrived, go) = &*shared;
                    let mut waiting = waiting.lock().unwrap();
                    *waiting += 1;
                    arrived.notify_one();
                    let mut waiting = go.wait(waiting).unwrap();
                    assert!(*waiting < 2 || waiter == favourite);
                    *waiting -= 1;
                    go.notify_one();
                });
            }
            let (waiting, arrived, go) = &*shared;
            let mut waiting = waiting.lock().unwrap();
            while *waiting < 2 {
                waiting = arrived.wait(waiting).unwrap();
            }
            go.notify_one();
        });
        assert_eq!(findings.unwrap().counterexample().unwrap().violates(), Some("no-panic"));
    }
}

#[test]
fn a_forgotten_arc_is_a_leak() {
    violation("no-leak", || std::mem::forget(Arc::new(0)));
}

#[test]
fn a_panic_that_is_joined_poisons_and_does_not_fail() {
    riffle::check(|| {
        let lock = Arc::new(Mutex::new(0));
        let theirs = lock.clone();
        let worker = thread::spawn(move || {
            let _guard = theirs.lock().unwrap();
            panic!("on purpose");
        });
        drop(lock.lock());
        assert!(worker.join().is_err());
        assert!(lock.lock().is_err());
    });
    violation("no-panic", || drop(thread::spawn(|| panic!("nobody joins"))));
}

#[test]
fn a_spin_on_a_flag_that_nobody_raises_is_a_livelock() {
    violation("no-livelock", || {
        let flag = AtomicBool::new(false);
        while !flag.load(Acquire) {}
    });
}

#[test]
fn a_long_loop_that_ends_is_no_spin() {
    violation("no-panic", || {
        let flag = AtomicBool::new(false);
        assert!((0..500).any(|_| flag.load(Acquire)));
    });
}

#[test]
fn a_swap_spinlock_holds_within_a_bound() {
    static LOCK: AtomicBool = AtomicBool::new(false);
    let section = || {
        while LOCK.swap(true, Acquire) {
            hint::spin_loop();
        }
        LOCK.store(false, Release);
    };
    let findings = Checker::new().run(move || {
        thread::spawn(section);
        section();
    });
    assert_eq!(findings.unwrap().verdict(), Verdict::HoldsWithinBound);
}

#[test]
fn a_search_that_is_cut_is_incomplete() {
    let findings = Checker::new().max_executions(1).run(relaxed_message).unwrap();
    assert_eq!(findings.verdict(), Verdict::Incomplete);
}

#[test]
fn code_that_does_not_repeat_itself_is_refused() {
    let runs = std::sync::atomic::AtomicUsize::new(0);
    let result = Checker::new().run(move || {
        let word = Arc::new(AtomicUsize::new(0));
        word.store(runs.fetch_add(1, Relaxed), Relaxed);
        let theirs = word.clone();
        thread::spawn(move || theirs.load(Relaxed));
        word.store(0, Relaxed);
    });
    assert!(result.unwrap_err().to_string().contains("does not repeat itself"));
}

#[test]
fn a_static_mutex_with_data_is_refused() {
    static COUNT: Mutex<u32> = Mutex::new(0);
    let result = Checker::new().run(|| {
        thread::spawn(|| *COUNT.lock().unwrap() += 1);
        *COUNT.lock().unwrap() += 1;
    });
    assert!(result.unwrap_err().to_string().contains("would carry over"));
}

#[test]
fn a_thread_that_remembers_having_spun_gets_no_full_pass() {
    use riffle::std::sync::atomic::{AtomicBool, Ordering::SeqCst};
    fn program() {
        let flag = riffle::std::sync::Arc::new(AtomicBool::new(false));
        let theirs = flag.clone();
        riffle::std::thread::spawn(move || theirs.store(true, SeqCst));
        let mut has_spun = false;
        while !flag.load(SeqCst) {
            has_spun = true;
            riffle::std::hint::spin_loop();
        }
        assert!(!has_spun);
    }
    let verdict = |checker: riffle::Checker| checker.run(program).unwrap().verdict();
    assert_ne!(verdict(riffle::Checker::new()), Verdict::Holds);
    assert_eq!(verdict(riffle::Checker::new().spin_rounds(2)), Verdict::Violated);
}

#[test]
fn a_spin_on_stds_own_atomic_is_refused() {
    let result = Checker::new().run(|| {
        let flag = std::sync::atomic::AtomicBool::new(false);
        while !flag.load(Acquire) {
            hint::spin_loop();
        }
    });
    let error = result.unwrap_err().to_string();
    assert!(error.contains("not from riffle::std") && error.contains("failures.rs"), "{error}");
}

fn trusts_is_finished() {
    let data = Arc::new(AtomicUsize::new(0));
    let theirs = data.clone();
    let worker = thread::spawn(move || theirs.store(7, Relaxed));
    while !worker.is_finished() {
        thread::yield_now();
    }
    assert_eq!(data.load(Relaxed), 7);
}

#[test]
fn is_finished_comes_true_but_orders_nothing() {
    let trace = violation("no-panic", trusts_is_finished);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("failure.json");
    trace.save(&path).unwrap();
    for checker in [Checker::new().replay(&path), Checker::new().random(200, 1)] {
        assert_eq!(checker.run(trusts_is_finished).unwrap().verdict(), Verdict::Violated);
    }
    riffle::check(|| {
        let worker = thread::spawn(|| ());
        while !worker.is_finished() {
            thread::yield_now();
        }
    });
}

#[test]
fn a_handle_from_an_earlier_execution_is_refused() {
    let kept = std::sync::Mutex::new(None);
    let result = Checker::new().jobs(1).run(move || {
        let word = Arc::new(AtomicUsize::new(0));
        let theirs = word.clone();
        let worker = thread::spawn(move || theirs.store(1, Relaxed));
        word.load(Relaxed);
        let earlier = kept.lock().unwrap().replace(worker);
        drop(earlier.map(thread::JoinHandle::join));
    });
    assert!(result.unwrap_err().to_string().contains("kept from one execution to the next"));
}

/// The test runs itself again, with the variable set.
#[test]
fn the_variable_replays_a_saved_failure() {
    const NAME: &str = "failures::the_variable_replays_a_saved_failure";
    if std::env::var_os("RIFFLE_REPLAY").is_some() {
        return println!("{}", Checker::new().run(relaxed_message).unwrap());
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("failure.json");
    drop(Checker::new().save_to(&path).run(relaxed_message).unwrap());
    let mut again = std::process::Command::new(std::env::current_exe().unwrap());
    let output = again.args(["--exact", NAME, "--nocapture"]).env("RIFFLE_REPLAY", &path).output();
    let said = String::from_utf8(output.unwrap().stdout).unwrap();
    assert!(said.contains("one saved execution") && said.contains("stale"), "{said}");
}
