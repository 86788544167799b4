//! Accesses and orders that are easy to overlook.

use crate::violation;
use riffle::Checker;
use riffle::std::cell::UnsafeCell;
use riffle::std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use riffle::std::sync::atomic::{AtomicBool, AtomicUsize};
use riffle::std::sync::{Arc, Barrier, Condvar, LazyLock, Mutex, Once, OnceLock, mpsc};
use riffle::std::time::{Duration, Instant};
use riffle::std::{thread, thread_local};
use std::any::type_name;
use std::cell::RefCell;

#[derive(Default)]
struct Shared(UnsafeCell<u8>);

// SAFETY: the tests never follow the cell's pointer.
unsafe impl Sync for Shared {}

impl Shared {
    fn read(&self) {
        self.0.with(|_| ());
    }

    fn write(&self, meanwhile: impl FnOnce()) {
        self.0.with_mut(|_| meanwhile());
    }
}

#[test]
fn a_write_lasts_to_the_end_of_its_closure() {
    violation("no-data-race", || {
        let data = Shared::default();
        let is_ready = AtomicBool::new(false);
        thread::scope(|scope| {
            scope.spawn(|| data.write(|| is_ready.store(true, Release)));
            is_ready.load(Acquire).then(|| data.read());
        });
    });
}

#[test]
fn dropping_a_cell_is_a_write() {
    let trace = violation("no-data-race", || {
        // This Arc stands for a home-made one whose count orders nothing.
        let data = std::sync::Arc::new(Shared::default());
        let is_done = std::sync::Arc::new(AtomicBool::new(false));
        let theirs = (data.clone(), is_done.clone());
        let reader = thread::spawn(move || {
            let (data, is_done) = theirs;
            data.read();
            drop(data);
            is_done.store(true, Relaxed);
        });
        if is_done.load(Relaxed) {
            drop(data);
        }
        reader.join().unwrap();
    });
    assert!(trace.to_string().contains("main drops cell 1"), "{trace}");
}

#[test]
fn a_real_thread_in_a_check_is_refused() {
    let result = Checker::new().run(|| {
        let count = AtomicUsize::new(0);
        std::thread::scope(|scope| drop(scope.spawn(|| count.fetch_add(1, Relaxed))));
        count.load(Relaxed);
    });
    assert!(result.unwrap_err().to_string().contains("used by a real thread"));
}

/// The real thread comes to the primitive before the check does, and then after.
fn assert_real_use_is_refused<T: Sync + 'static>(make: fn() -> T, checked: fn(&T), real: fn(&T)) {
    for is_first in [true, false] {
        let result = Checker::new().run(move || {
            let primitive = make();
            (!is_first).then(|| checked(&primitive));
            std::thread::scope(|scope| drop(scope.spawn(|| real(&primitive)).join()));
            is_first.then(|| checked(&primitive));
        });
        let error = result.unwrap_err().to_string();
        assert!(error.contains("used by a real thread"), "{}: {error}", type_name::<T>());
    }
}

#[test]
fn a_real_thread_is_refused_at_every_kind_of_primitive() {
    fn by_both<T: Sync + 'static>(make: fn() -> T, call: fn(&T)) {
        assert_real_use_is_refused(make, call, call);
    }
    by_both(AtomicBool::default, |flag| flag.store(true, Relaxed));
    by_both(Mutex::<u8>::default, |lock| drop(lock.lock()));
    by_both(Condvar::new, Condvar::notify_one);
    by_both(|| Barrier::new(1), |barrier| _ = barrier.wait());
    by_both(Shared::default, |cell| cell.write(|| ()));
    by_both(|| Arc::new(0), |shared| drop(shared.clone()));
    by_both(|| mpsc::channel().0, |sender| _ = sender.send(0));
    assert_real_use_is_refused(Once::new, |it| _ = it.is_completed(), |it| it.call_once(|| ()));
    assert_real_use_is_refused(OnceLock::new, |it| _ = it.get(), |it| _ = it.set(0));
}

#[test]
fn a_real_thread_that_only_reads_what_the_check_wrote_is_refused() {
    let result = Checker::new().run(|| {
        let flag = AtomicBool::new(false);
        flag.store(true, Relaxed);
        std::thread::scope(|scope| drop(scope.spawn(|| flag.load(Relaxed))));
    });
    assert!(result.unwrap_err().to_string().contains("used by a real thread"));
}

struct Farewell(mpsc::Sender<thread::ThreadId>);

impl Drop for Farewell {
    fn drop(&mut self) {
        let _ = self.0.send(thread::current().id());
    }
}

fn leave_a_local(joins: bool) {
    thread_local!(static FAREWELL: RefCell<Option<Farewell>> = panic!("`set` does not run this"));
    let (sender, receiver) = mpsc::channel();
    let id = thread::scope(|scope| {
        let child = scope.spawn(|| FAREWELL.set(Some(Farewell(sender))));
        let id = child.thread().id();
        joins.then(|| child.join().unwrap());
        id
    });
    assert_eq!(receiver.try_recv(), Ok(id));
}

#[test]
fn only_a_join_waits_for_a_scoped_threads_locals() {
    riffle::check(|| leave_a_local(true));
    violation("no-panic", || leave_a_local(false));
}

#[test]
fn what_was_made_once_before_the_check_stays_made() {
    static ANSWER: LazyLock<u8> = LazyLock::new(|| 42);
    LazyLock::force(&ANSWER);
    riffle::check(|| {
        let lock = Mutex::new(());
        thread::scope(|scope| {
            scope.spawn(|| drop(lock.lock()));
            drop(lock.lock());
        });
        assert_eq!(LazyLock::get(&ANSWER), Some(&42));
    });
}

#[test]
fn a_sleep_has_passed_for_whoever_hears_from_the_sleeper() {
    const NAP: Duration = Duration::from_millis(50);
    riffle::check(|| {
        let start = Instant::now();
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || {
            thread::sleep(NAP);
            sender.send(()).unwrap();
        });
        receiver.recv().unwrap();
        assert!(start.elapsed() >= NAP);
    });
}

#[test]
fn a_rendezvous_orders_both_ways() {
    riffle::check(|| {
        let data = Shared::default();
        let (sender, receiver) = mpsc::sync_channel(0);
        thread::scope(|scope| {
            scope.spawn(|| sender.send(()).map(|()| data.read()));
            data.write(|| ());
            receiver.recv().unwrap();
        });
    });
}

#[test]
fn a_thread_locals_destructor_is_no_real_thread() {
    static LIVE: AtomicUsize = AtomicUsize::new(0);
    struct Registered;
    impl Drop for Registered {
        fn drop(&mut self) {
            LIVE.fetch_sub(1, Relaxed);
        }
    }
    thread_local!(static SLOT: Registered = (LIVE.fetch_add(1, Relaxed), Registered).1);
    riffle::check(|| {
        SLOT.with(|_| assert_eq!(LIVE.load(Relaxed), 1));
        let flag = AtomicBool::new(false);
        thread::scope(|scope| {
            scope.spawn(|| flag.store(true, Release));
            while !flag.load(Acquire) {}
        });
    });
}

#[test]
fn make_mut_moves_a_value_that_has_only_weak_references() {
    struct Unique;
    impl Clone for Unique {
        fn clone(&self) -> Self {
            panic!("it is cloned")
        }
    }
    riffle::check(|| {
        let mut owner = Arc::new(Unique);
        let weak = Arc::downgrade(&owner);
        Arc::make_mut(&mut owner);
        assert!(weak.upgrade().is_none());
        assert_eq!((Arc::strong_count(&owner), Arc::weak_count(&owner)), (1, 0));
    });
}

#[test]
fn threads_that_share_only_stds_types_are_tried_in_other_orders() {
    violation("no-panic", || {
        let arrivals = std::sync::Mutex::new(Vec::new());
        thread::scope(|scope| {
            scope.spawn(|| arrivals.lock().unwrap().push(1));
            scope.spawn(|| arrivals.lock().unwrap().push(2));
        });
        assert_eq!(arrivals.into_inner().unwrap(), [1, 2]);
    });
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "slow"]
fn a_wait_on_one_of_stds_own_primitives_is_refused() {
    let result = Checker::new().run(|| {
        let (sender, receiver) = std::sync::mpsc::channel();
        thread::spawn(move || receiver.recv());
        sender.send(()).unwrap();
    });
    assert!(result.unwrap_err().to_string().contains("waits on one of std's own"));
}
