//! A loop that polls gets only values that it can really read, and misleads no verdict.

use crate::violation;
use riffle::std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use riffle::std::sync::atomic::{AtomicBool, AtomicUsize, fence};
use riffle::std::sync::{Condvar, Mutex, RwLock, mpsc};
use riffle::std::time::{Duration, Instant};
use riffle::std::{hint, thread};
use riffle::{Checker, Verdict};
use std::sync::atomic::Ordering;

const MOMENT: Duration = Duration::from_millis(10);

fn verdict(code: impl Fn() + Send + Sync + 'static) -> Verdict {
    Checker::new().run(code).unwrap().verdict()
}

fn both(first: impl FnOnce(), second: impl FnOnce() + Send) {
    thread::scope(|scope| {
        scope.spawn(second);
        first();
    });
}

/// `reader` gets a flag, and data that is set before the flag is released.
fn with_message(reader: impl FnOnce(&AtomicBool, &AtomicBool) + Send) {
    let [ready, data] = [false; 2].map(AtomicBool::new);
    let writer = || {
        data.store(true, Relaxed);
        ready.store(true, Release);
    };
    both(writer, || reader(&ready, &data));
}

fn tries_and_then_fences(slow_path: fn(bool)) {
    with_message(|ready, data| {
        let is_set = || data.load(Relaxed);
        if ready.load(Relaxed) && !(0..5).any(|_| is_set()) {
            fence(Acquire);
            slow_path(is_set());
        }
    });
}

#[test]
fn a_fence_after_some_tries_brings_the_new_value() {
    violation("no-panic", || tries_and_then_fences(|is_set| assert!(!is_set)));
    assert_eq!(verdict(|| tries_and_then_fences(|is_set| assert!(is_set))), Verdict::Holds);
}

#[test]
fn a_stronger_ordering_after_some_tries_brings_the_new_value() {
    let program = || {
        with_message(|ready, data| {
            for round in 0..10 {
                let order = if round < 5 { Relaxed } else { Acquire };
                let has_acquired = ready.load(order) && order == Acquire;
                if data.load(Relaxed) {
                    break;
                }
                assert!(!has_acquired);
            }
        });
    };
    assert_eq!(verdict(program), Verdict::Holds);
}

#[test]
fn a_loop_that_writes_never_gets_a_value_that_its_fence_forbids() {
    static IS_MISLED: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
    // With a period of 1 every round has the fence, and it acts on the round before.
    for (period, swaps) in [(1, false), (5, false), (5, true)] {
        riffle::check(move || {
            with_message(|ready, data| {
                let beat = AtomicUsize::new(0);
                let mut was_ready = false;
                for round in 1.. {
                    let has_fence = period == 1 || was_ready && round % period == 0;
                    if has_fence {
                        fence(Acquire);
                    }
                    let is_set = if swaps { data.swap(false, Relaxed) } else { data.load(Relaxed) };
                    if was_ready && has_fence || swaps && is_set {
                        IS_MISLED.fetch_or(!is_set, Ordering::Relaxed);
                        break;
                    }
                    was_ready = ready.load(Relaxed);
                    beat.store(round, Relaxed);
                }
            });
        });
        assert!(!IS_MISLED.load(Ordering::Relaxed), "period {period}, swaps: {swaps}");
    }
}

#[test]
fn a_spin_loop_may_fence_now_and_then_or_from_some_round_on() {
    let rules: [fn(usize) -> bool; 2] = [|round| round % 100 == 0, |round| round > 100];
    for has_fence in rules {
        let program = move || {
            let flag = AtomicBool::new(false);
            let spinner = || {
                for round in (1..).take_while(|_| !flag.load(Relaxed)) {
                    if has_fence(round) {
                        fence(SeqCst);
                    }
                }
            };
            let setter = || {
                thread::park_timeout(MOMENT);
                flag.store(true, Release);
            };
            both(setter, spinner);
        };
        assert_eq!(verdict(program), Verdict::HoldsWithinBound);
    }
}

#[test]
fn a_loop_that_fences_and_gives_up_late_does_so_in_each_run() {
    let program = || {
        let [flag, other] = [false; 2].map(AtomicBool::new);
        for round in (1..15_000).take_while(|_| !flag.load(Relaxed)) {
            if round % 1000 == 0 {
                fence(SeqCst);
            }
        }
        flag.store(true, Relaxed);
        both(|| other.store(true, Relaxed), || _ = other.load(Relaxed));
    };
    assert_eq!(verdict(program), Verdict::HoldsWithinBound);
}

#[test]
fn a_loop_that_has_a_limit_in_some_runs_is_no_livelock_there() {
    let program = || {
        let [is_asked, is_ready] = [false; 2].map(AtomicBool::new);
        let waiter = || {
            let will_be_told = !is_asked.swap(true, SeqCst);
            let mut tries = 0;
            while !is_ready.load(SeqCst) && (will_be_told || tries < 1000) {
                tries += 1;
                hint::spin_loop();
            }
        };
        both(waiter, || {
            if is_asked.swap(true, SeqCst) {
                is_ready.store(true, SeqCst);
            }
        });
    };
    assert_eq!(verdict(program), Verdict::HoldsWithinBound);
}

#[test]
#[ignore = "slow"]
fn threads_that_count_up_and_down_can_keep_each_other_from_a_free_lock() {
    violation("no-livelock", || {
        let claims = AtomicUsize::new(0);
        let lock_and_unlock = || {
            while claims.fetch_add(1, Acquire) != 0 {
                claims.fetch_sub(1, Relaxed);
            }
            claims.fetch_sub(1, Release);
        };
        both(|| (0..2).for_each(|_| lock_and_unlock()), lock_and_unlock);
    });
}

/// Each thread draws numbers until its own is the highest, or until it `gives_up`.
fn draw_the_highest(gives_up: fn(usize) -> bool) {
    let highest = AtomicUsize::new(0);
    let draw = || loop {
        let own = highest.fetch_add(1, SeqCst) + 1;
        if highest.load(SeqCst) == own || gives_up(own) {
            break;
        }
    };
    both(draw, draw);
}

#[test]
#[ignore = "slow"]
fn threads_that_outbid_each_other_are_in_a_livelock_unless_they_give_up() {
    violation("no-livelock", || draw_the_highest(|_| false));
    riffle::check(|| draw_the_highest(|own| own > 6));
}

fn poll_and_park(is_ever_stopped: bool) {
    let is_stopped = AtomicBool::new(false);
    let poller = || {
        while !is_stopped.load(Acquire) {
            thread::park_timeout(MOMENT);
        }
    };
    both(poller, || is_stopped.store(is_ever_stopped, Release));
}

#[test]
#[ignore = "slow"]
fn a_poll_with_a_timed_wait_is_a_livelock_only_if_it_is_never_stopped() {
    assert_eq!(verdict(|| poll_and_park(true)), Verdict::HoldsWithinBound);
    violation("no-livelock", || poll_and_park(false));
}

#[test]
fn two_threads_may_poll_for_each_other() {
    let program = || {
        let [question, answer] = [false; 2].map(AtomicBool::new);
        let asker = || {
            while !answer.load(Acquire) {
                thread::park_timeout(MOMENT);
                question.store(true, Release);
            }
        };
        both(asker, || {
            while !question.load(Acquire) {
                thread::park_timeout(MOMENT);
            }
            answer.store(true, Release);
        });
    };
    let findings = Checker::new().timeouts(0).run(program).unwrap();
    assert_eq!(findings.verdict(), Verdict::HoldsWithinBound);
    assert!(findings.to_string().contains("rounds of a long loop"), "{findings}");
}

#[test]
fn a_poll_may_miss_the_flag_although_it_has_met_the_notification() {
    let program = || {
        let (is_stopped, mutex, changed) = (AtomicBool::new(false), Mutex::new(()), Condvar::new());
        let poller = || {
            let mut guard = mutex.lock().unwrap();
            while !is_stopped.load(SeqCst) {
                guard = changed.wait_timeout(guard, MOMENT).unwrap().0;
            }
        };
        both(poller, || {
            is_stopped.store(true, SeqCst);
            changed.notify_all();
        });
    };
    assert_eq!(verdict(program), Verdict::HoldsWithinBound);
}

#[test]
fn a_spin_loop_comes_to_any_deadline() {
    for seconds in [1, 5, 10, 30] {
        let program = move || {
            let (flag, start) = (AtomicBool::new(false), Instant::now());
            while !flag.load(Acquire) && start.elapsed() < Duration::from_secs(seconds) {}
        };
        assert_eq!(verdict(program), Verdict::HoldsWithinBound, "{seconds} s");
    }
}

#[test]
#[ignore = "slow"]
fn a_sleep_in_a_loop_takes_its_time() {
    let program = || {
        let is_stopped = AtomicBool::new(false);
        let sleeper = || {
            while !is_stopped.load(Acquire) {
                let start = Instant::now();
                thread::sleep(MOMENT);
                assert!(start.elapsed() >= MOMENT);
            }
        };
        both(sleeper, || is_stopped.store(true, Release));
    };
    assert_eq!(verdict(program), Verdict::HoldsWithinBound);
}

#[test]
fn the_clock_goes_on_after_a_long_loop_that_looks_at_it() {
    Checker::new().timeouts(0).check(|| {
        let start = (0..1200).map(|_| Instant::now()).max().unwrap();
        thread::sleep(MOMENT);
        assert!(start.elapsed() >= MOMENT);
    });
}

fn poll_a_read_lock(value: bool) {
    let lock = RwLock::new(false);
    thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| while !*lock.read().unwrap() {});
        }
        *lock.write().unwrap() = value;
    });
}

#[test]
#[ignore = "slow"]
fn polling_a_read_lock_is_a_livelock_only_if_nothing_is_set() {
    assert_eq!(verdict(|| poll_a_read_lock(true)), Verdict::HoldsWithinBound);
    violation("no-livelock", || poll_a_read_lock(false));
}

#[test]
#[ignore = "slow"]
fn an_endless_producer_does_not_make_thousands_of_large_messages() {
    static MOST_SENT: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);
    riffle::check(|| {
        let (sender, receiver) = mpsc::channel();
        let producer = move || {
            for sent in (1..).take_while(|_| sender.send(vec![1_u8; 256 << 10]).is_ok()) {
                MOST_SENT.fetch_max(sent, Ordering::Relaxed);
            }
        };
        both(move || _ = receiver.recv(), producer);
    });
    assert!((100..5_000).contains(&MOST_SENT.load(Ordering::Relaxed)), "{MOST_SENT:?}");
}
