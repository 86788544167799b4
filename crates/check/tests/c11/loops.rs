//! A loop that writes or polls is followed past its bound when nobody else can run.

use crate::violation;
use riffle::std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use riffle::std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use riffle::std::sync::{Arc, Mutex, MutexGuard, mpsc};
use riffle::std::time::{Duration, Instant};
use riffle::std::{hint, thread};
use riffle::{Checker, Findings, Verdict};

/// In one order of the two threads the flag is never raised.
fn lost_signal(round: fn(&AtomicUsize, Instant)) -> Findings {
    lost_signal_within(2_000, round)
}

fn lost_signal_within(max_operations: usize, round: fn(&AtomicUsize, Instant)) -> Findings {
    let program = move || {
        let [is_waiting, flag] = [false; 2].map(AtomicBool::new);
        let tries = AtomicUsize::new(0);
        thread::scope(|scope| {
            scope.spawn(|| flag.store(is_waiting.load(SeqCst), SeqCst));
            is_waiting.store(true, SeqCst);
            let start = Instant::now();
            while !flag.load(SeqCst) {
                round(&tries, start);
                hint::spin_loop();
            }
        });
    };
    Checker::new().timeouts(0).max_operations(max_operations).run(program).unwrap()
}

#[test]
#[ignore = "slow"]
fn a_waiter_that_counts_its_tries_for_ever_is_no_pass() {
    let findings = lost_signal(|tries, _| _ = tries.fetch_add(1, Relaxed));
    assert_eq!(findings.verdict(), Verdict::Incomplete);
    assert!(findings.to_string().contains("a loop that never ends"), "{findings}");
}

#[test]
fn a_waiter_that_spins_alone_comes_to_its_deadline() {
    let findings = lost_signal(|_, start| assert!(start.elapsed() < Duration::from_secs(3600)));
    assert_eq!(findings.counterexample().unwrap().violates(), Some("no-panic"));
}

#[test]
#[ignore = "slow"]
fn a_waiter_that_only_watches_the_clock_is_in_a_livelock() {
    let findings = lost_signal_within(20_000, |_, start| _ = start.elapsed());
    assert_eq!(findings.counterexample().unwrap().violates(), Some("no-livelock"));
}

const ROUNDS_WITH_NEW_OBJECTS: [fn(&AtomicUsize, Instant); 3] = [
    |_, _| drop(Arc::new(0).clone()),
    |_, _| drop(Mutex::new(0).lock()),
    |_, _| {
        let (sender, receiver) = mpsc::channel();
        sender.send(0).unwrap();
        receiver.recv().unwrap();
    },
];

#[test]
#[ignore = "slow"]
fn a_spin_loop_may_make_new_objects_in_each_round() {
    for round in ROUNDS_WITH_NEW_OBJECTS {
        let findings = Checker::new().run(move || {
            let flag = AtomicBool::new(false);
            thread::scope(|scope| {
                scope.spawn(|| flag.store(true, SeqCst));
                let start = Instant::now();
                while !flag.load(SeqCst) {
                    round(&AtomicUsize::new(0), start);
                }
            });
        });
        assert_eq!(findings.unwrap().verdict(), Verdict::HoldsWithinBound);
    }
    let lost = lost_signal(ROUNDS_WITH_NEW_OBJECTS[1]);
    assert_eq!(lost.counterexample().and_then(|it| it.violates()), Some("no-livelock"), "{lost}");
}

/// It looks like a spin loop for long, and a made-up answer would be a wild pointer.
#[test]
fn a_loop_that_empties_a_long_list_gets_only_real_pointers() {
    struct Node(*mut Node);
    riffle::check(|| {
        let link = |next, _| Box::into_raw(Box::new(Node(next)));
        let head = AtomicPtr::new((0..500).fold(std::ptr::null_mut(), link));
        let mut popped = 0;
        while let Some(top) = std::ptr::NonNull::new(head.load(Acquire)) {
            // SAFETY: each node is a box, and is in the list once.
            let node = unsafe { Box::from_raw(top.as_ptr()) };
            head.store(node.0, Relaxed);
            popped += 1;
        }
        assert_eq!(popped, 500);
    });
}

#[test]
fn a_wait_times_out_as_often_as_it_is_tried() {
    violation("no-panic", || {
        let (_sender, receiver) = mpsc::channel::<()>();
        assert!((0..20).any(|_| receiver.recv_timeout(Duration::from_millis(1)).is_ok()));
    });
}

fn drain(made: usize, wanted: usize) {
    let queue = Mutex::new(Vec::new());
    thread::scope(|scope| {
        scope.spawn(|| queue.lock().unwrap().extend(0..made));
        let mut taken = 0;
        while taken < wanted {
            taken += queue.lock().unwrap().pop().iter().count();
        }
    });
}

#[test]
#[ignore = "slow"]
fn polling_a_locked_queue_is_a_livelock_only_if_it_stays_empty() {
    riffle::check(|| drain(9, 9));
    let trace = violation("no-livelock", || drain(9, 10));
    assert!(trace.events().len() < 40, "{trace}");
}

#[test]
fn a_loop_around_try_send_is_a_spin_loop() {
    riffle::check(|| {
        let (sender, receiver) = mpsc::sync_channel(1);
        sender.send(0).unwrap();
        thread::spawn(move || assert_eq!(Vec::from_iter(receiver.iter().take(2)), [0, 1]));
        while sender.try_send(1).is_err() {
            thread::yield_now();
        }
    });
}

#[test]
fn a_livelock_replays_whatever_came_before_the_loop() {
    violation("no-livelock", || {
        let [other, flag] = [false; 2].map(AtomicBool::new);
        other.store(true, Relaxed);
        while !flag.load(Acquire) {
            hint::spin_loop();
        }
    });
}

/// Every lock has the same place in the source.
#[derive(Default)]
struct Counter(Mutex<u32>);

impl Counter {
    fn lock(&self) -> MutexGuard<'_, u32> {
        self.0.lock().unwrap()
    }

    fn poll_for_a_helper(&self) {
        let before = *self.lock();
        thread::scope(|scope| {
            scope.spawn(|| *self.lock() += 1);
            while *self.lock() == before {}
        });
    }
}

#[test]
fn calls_that_look_like_a_known_loop_are_searched_in_full() {
    for calls_before in [0, 1, 5] {
        violation("no-panic", move || {
            let count = Counter::default();
            count.poll_for_a_helper();
            thread::scope(|scope| {
                scope.spawn(|| *count.lock() += 1);
                (0..calls_before).for_each(|_| drop(count.lock()));
                let seen = *count.lock();
                *count.lock() = seen + 1;
            });
            assert_eq!(*count.lock(), 3);
        });
    }
}

#[test]
fn a_long_loop_that_ends_is_not_taken_for_a_poll_nor_a_poll_for_it() {
    riffle::check(|| {
        let count = Counter::default();
        (0..100).for_each(|_| *count.lock() += 1);
        count.poll_for_a_helper();
        (0..3500).for_each(|_| *count.lock() += 1);
    });
}

fn stream(wanted: usize) {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || (0..).take_while(|&number| sender.send(number).is_ok()).count());
    assert!(receiver.iter().take(wanted).all(|number| number < 4));
}

#[test]
fn an_endless_producer_goes_on_for_a_consumer_that_waits() {
    riffle::check(|| stream(4));
    violation("no-panic", || stream(5));
}

#[test]
#[ignore = "slow"]
fn threads_that_each_get_out_alone_can_keep_each_other_in() {
    violation("no-livelock", || {
        let owner = AtomicUsize::new(0);
        let claim = |me| loop {
            owner.store(me, SeqCst);
            if owner.load(SeqCst) == me {
                break;
            }
        };
        thread::scope(|scope| {
            scope.spawn(|| claim(1));
            claim(2);
        });
    });
}

#[test]
fn a_long_exchange_that_ends_holds_without_a_bound() {
    let findings = Checker::new().run(|| {
        let (ask, questions) = mpsc::channel();
        let (answer, answers) = mpsc::channel();
        thread::spawn(move || {
            (0..100).for_each(|_| answer.send(questions.recv().unwrap()).unwrap())
        });
        for number in 0..100 {
            ask.send(number).unwrap();
            assert_eq!(answers.recv(), Ok(number));
        }
    });
    assert_eq!(findings.unwrap().verdict(), Verdict::Holds);
}

#[test]
fn a_poller_sees_the_signal_that_its_own_round_has_led_to() {
    riffle::check(|| {
        let [is_polling, must_stop] = [false; 2].map(AtomicBool::new);
        thread::scope(|scope| {
            scope.spawn(|| {
                while !is_polling.load(Acquire) {}
                must_stop.store(true, Relaxed);
            });
            while !must_stop.load(Relaxed) {
                is_polling.swap(true, SeqCst);
            }
        });
    });
}

/// Tries the slots in turn until `attempt` succeeds, while another thread readies the last.
fn scan<T: Default + Sync + 'static>(ready: fn(&T), attempt: fn(&T) -> bool) {
    for count in [2, 5, 6] {
        riffle::check(move || {
            let slots: Vec<T> = (0..count).map(|_| T::default()).collect();
            let must_stop = AtomicBool::new(false);
            thread::scope(|scope| {
                scope.spawn(|| ready(&slots[count - 1]));
                slots.iter().cycle().any(|slot| must_stop.load(Acquire) || attempt(slot));
            });
        });
    }
}

#[test]
fn a_loop_over_several_objects_comes_to_each() {
    scan(|flag: &AtomicBool| flag.store(true, SeqCst), |flag| flag.swap(false, SeqCst));
}

#[test]
fn a_loop_sees_what_a_lock_has_ordered() {
    scan(
        |(is_full, value): &(Mutex<bool>, AtomicUsize)| {
            let mut is_full = is_full.lock().unwrap();
            value.store(7, Relaxed);
            *is_full = true;
        },
        |(is_full, value)| {
            let is_full = is_full.lock().unwrap();
            assert!(value.load(Relaxed) == 7 || !*is_full);
            *is_full
        },
    );
}
