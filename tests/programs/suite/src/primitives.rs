use crate::together;
use std::collections::HashMap;
use std::sync::{Barrier, Condvar, LazyLock, Mutex, OnceLock, RwLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

struct Bank {
    savings: Mutex<u32>,
    current: Mutex<u32>,
}

// no-deadlock | waits for bank.current, held by | src/primitives.rs:18
#[test]
fn opposite_orders() {
    let bank = Bank { savings: Mutex::new(1), current: Mutex::new(2) };
    let save = || {
        let savings = bank.savings.lock().unwrap();
        *bank.current.lock().unwrap() += *savings;
    };
    together(save, || drop((bank.current.lock(), bank.savings.lock())));
}

// no-panic | wakes spuriously
#[test]
fn wait_under_if() {
    let (is_ready, changed) = (Mutex::new(false), Condvar::new());
    let wait = || {
        let guard = is_ready.lock().unwrap();
        assert!(*guard || *changed.wait(guard).unwrap());
    };
    together(wait, || {
        *is_ready.lock().unwrap() = true;
        changed.notify_one();
    });
}

// no-deadlock
#[test]
fn reads_twice_around_a_writer() {
    let lock = RwLock::new(0);
    together(|| drop((lock.read(), lock.read())), || *lock.write().unwrap() += 1);
}

// holds
#[test]
fn poison() {
    let lock = Mutex::new(0);
    thread::scope(|scope| {
        let fail = || {
            let _guard = lock.lock();
            panic!("on purpose");
        };
        assert!(scope.spawn(fail).join().is_err());
    });
    assert!(lock.is_poisoned());
}

// holds
#[test]
fn made_once() {
    static MADE: Mutex<u32> = Mutex::new(0);
    static LAZY: LazyLock<Vec<u32>> = LazyLock::new(|| vec![*MADE.lock().unwrap()]);
    let (cell, barrier) = (OnceLock::new(), Barrier::new(2));
    let work = || {
        cell.get_or_init(|| *MADE.lock().unwrap() += 1);
        barrier.wait();
        assert_eq!(LAZY[0], 1);
    };
    together(work, work);
}

// no-deadlock | the channel from src/primitives.rs
#[test]
fn sender_kept() {
    let (sender, receiver) = mpsc::channel();
    let theirs = sender.clone();
    thread::spawn(move || theirs.send(1).unwrap());
    assert_eq!(receiver.iter().sum::<u32>(), 1);
}

fn answer_within(limit: Duration) {
    let (sender, receiver) = mpsc::sync_channel(0);
    thread::spawn(move || sender.send(1));
    assert_eq!(receiver.recv_timeout(limit), Ok(1));
}

// no-panic | is held up for 50ms
#[test]
fn short_limit() {
    answer_within(Duration::from_millis(50));
}

// passes | no thread held up for more than 1s
#[test]
fn watchdog() {
    answer_within(Duration::from_secs(30));
}

// passes
#[test]
fn sleeps_take_no_real_time() {
    let start = Instant::now();
    together(|| thread::sleep(Duration::from_secs(86_400)), || ());
    assert!(start.elapsed().as_secs() >= 86_400);
}

// passes | random numbers
#[test]
fn hash_maps_repeat() {
    let locks: HashMap<u32, Mutex<()>> = (0..3).map(|it| (it, Mutex::default())).collect();
    let visit = || locks.values().for_each(|it| drop(it.lock()));
    together(visit, visit);
}

// no-panic | dealer
#[test]
fn named_thread() {
    thread::Builder::new().name("dealer".into()).spawn(|| panic!()).unwrap().join().unwrap();
}

// no-livelock | can spin for ever
#[test]
fn polls_a_lock_in_vain() {
    let is_done = Mutex::new(false);
    together(|| while !*is_done.lock().unwrap() {}, || ());
}

// incomplete | more than 2,000,000 operations
#[test]
fn goes_round_too_often_to_be_checked() {
    let lock = Mutex::new(());
    together(|| (0..1_100_000).for_each(|_| drop(lock.lock())), || ());
}

// holds
#[test]
fn a_new_lock_where_one_was_left_locked() {
    (0..2).for_each(|_| std::mem::forget(RwLock::new(0).write()));
}

// no-panic | failed to join
#[test]
fn joins_itself() {
    let (sender, receiver) = mpsc::channel::<thread::JoinHandle<()>>();
    sender.send(thread::spawn(move || receiver.recv().unwrap().join().unwrap())).unwrap();
}

// holds
#[test]
fn lock_of_standard_output() {
    use std::io::{IsTerminal, Write};
    static mut LINES: u32 = 0;
    let print = || {
        let mut output = std::io::stdout().lock();
        // SAFETY: the lock guards it.
        unsafe { LINES += 1 };
        println!("{}", std::io::stdout().lock().is_terminal());
        output.write_all(b"done").unwrap();
    };
    together(print, print);
}

// no-deadlock
#[test]
fn both_standard_streams_in_opposite_orders() {
    use std::io::{stderr, stdout};
    together(
        || drop((stdout().lock(), stderr().lock())),
        || drop((stderr().lock(), stdout().lock())),
    );
}

// no-deadlock
#[test]
fn printing_while_another_holds_the_stream() {
    let _output = std::io::stdout().lock();
    thread::spawn(|| println!("done")).join().unwrap();
}

// no-panic | is held up for 300ms
#[test]
fn trusts_a_sleep_to_come_last() {
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
    let is_closed = AtomicBool::new(false);
    let close = || {
        thread::sleep(Duration::from_millis(300));
        is_closed.store(true, SeqCst);
    };
    together(|| assert!(!is_closed.load(SeqCst)), close);
}
