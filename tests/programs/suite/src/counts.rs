//! Each count is that of the executions which differ.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed, Ordering::SeqCst};
use std::sync::{Arc, Barrier, Condvar, Mutex, MutexGuard, RwLock, mpsc};
use std::thread;

/// Each thread has a number, so none is another's twin.
fn on_threads(count: usize, work: impl Fn(usize) + Send + Clone + 'static) {
    let spawn = |number| {
        let work = work.clone();
        thread::spawn(move || work(number))
    };
    Vec::from_iter((0..count).map(spawn)).into_iter().for_each(|it| it.join().unwrap());
}

// holds | (24 executions)
#[test]
fn four_on_a_mutex() {
    let sum = Arc::new(Mutex::new(0));
    on_threads(4, move |number| *sum.lock().unwrap() += number);
}

// holds | (1 execution)
#[test]
fn ten_twins_on_a_mutex() {
    let sum = Mutex::new(0);
    thread::scope(|scope| (0..10).for_each(|_| _ = scope.spawn(|| *sum.lock().unwrap() += 1)));
    assert_eq!(sum.into_inner().unwrap(), 10);
}

// holds | (1 execution)
#[test]
fn ten_twins_with_an_arc() {
    let (sum, mut threads) = (Arc::new(Mutex::new(0)), Vec::new());
    for _ in 0..10 {
        let sum = Arc::clone(&sum);
        threads.push(thread::spawn(move || *sum.lock().unwrap() += 1));
    }
    for thread in threads {
        thread.join().unwrap();
    }
    assert_eq!(*sum.lock().unwrap(), 10);
}

// holds | (120 executions)
#[test]
fn five_updates() {
    let sum = Arc::new(AtomicUsize::new(0));
    on_threads(5, move |number| _ = sum.fetch_add(number, Relaxed));
}

// holds | (32 executions)
#[test]
fn one_writer_and_five_readers() {
    let word = Arc::new(AtomicUsize::new(0));
    on_threads(
        6,
        move |number| if number == 0 { word.store(1, SeqCst) } else { _ = word.load(SeqCst) },
    );
}

// holds | (1 execution)
#[test]
fn ten_that_only_read() {
    let shared = Arc::new((RwLock::new(1), Barrier::new(10)));
    on_threads(10, move |_| {
        assert_eq!(*Arc::clone(&shared).0.read().unwrap(), 1);
        shared.1.wait();
    });
}

// holds | (1 execution)
#[test]
fn one_producer() {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || (0..8).for_each(|it| sender.send(it).unwrap()));
    assert!(receiver.iter().eq(0..8));
}

// holds | (6 executions)
#[test]
fn three_senders() {
    let (sender, receiver) = mpsc::channel();
    for number in 0..3 {
        let sender = sender.clone();
        thread::spawn(move || sender.send(number).unwrap());
    }
    drop(sender);
    assert_eq!(receiver.iter().sum::<u32>(), 3);
}

/// Main opens a gate, through which each of the guests passes.
fn open_a_gate(guests: usize, pass: fn(MutexGuard<bool>, &Condvar)) {
    let (is_open, opened) = (&Mutex::new(false), &Condvar::new());
    thread::scope(|scope| {
        for number in 0..guests {
            scope.spawn(move || (pass(is_open.lock().unwrap(), opened), number).1);
        }
        *is_open.lock().unwrap() = true;
        opened.notify_all();
    });
}

// holds | (26 executions)
#[test]
fn a_spurious_wake_up_changes_nothing() {
    open_a_gate(2, |mut is_open, opened| {
        while !*is_open {
            is_open = opened.wait(is_open).unwrap();
        }
    });
}

// holds | (26 executions)
#[test]
fn nor_does_it_in_wait_while() {
    open_a_gate(2, |is_open, opened| drop(opened.wait_while(is_open, |it| !*it)));
}

// no-panic | spuriously
#[test]
fn a_waiter_counts_its_wake_ups() {
    open_a_gate(1, |mut is_open, opened| {
        let mut wake_ups = 0;
        while !*is_open {
            is_open = opened.wait(is_open).unwrap();
            wake_ups += 1;
        }
        assert!(wake_ups < 2);
    });
}

// no-panic | spuriously
#[test]
fn a_waiter_remembers_a_wake_up_in_vain() {
    open_a_gate(1, |mut is_open, opened| {
        let mut was_in_vain = false;
        while !*is_open {
            is_open = opened.wait(is_open).unwrap();
            was_in_vain |= !*is_open;
        }
        assert!(!was_in_vain);
    });
}

// no-panic | spuriously
#[test]
fn a_try_sees_a_waiter_that_has_woken_in_vain() {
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
}

// no-panic | the last turn
#[test]
fn a_run_with_wake_ups_in_vain_is_told() {
    let (turn, changed) = (Mutex::new(0), Condvar::new());
    let play = |me| {
        for _ in 0..20 {
            *changed.wait_while(turn.lock().unwrap(), |turn| *turn % 2 != me).unwrap() += 1;
            changed.notify_all();
        }
    };
    thread::scope(|scope| {
        scope.spawn(|| play(1));
        play(0);
        let mut turn = turn.lock().unwrap();
        for _ in 0..2 {
            if *turn < 40 {
                turn = changed.wait(turn).unwrap();
            }
        }
        let has_seen_the_end = *turn == 40;
        drop(turn);
        assert!(has_seen_the_end, "the last turn");
    });
}
