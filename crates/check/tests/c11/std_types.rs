//! Each type of `riffle::std`: a correct use, which also runs outside a check, and a wrong one.

use super::violation;
use riffle::Checker;
use riffle::std::sync::atomic::{Ordering::*, *};
use riffle::std::sync::*;
use riffle::std::time::{Duration, Instant};
use riffle::std::{future, thread};
use std::cell::{Cell, RefCell};
use std::task::{Poll, Waker};

const MOMENT: Duration = Duration::from_millis(5);

#[track_caller]
fn holds(code: fn()) {
    code();
    riffle::check(code);
}

fn together(other: impl FnOnce() + Send, own: impl FnOnce()) {
    thread::scope(|scope| {
        scope.spawn(other);
        own();
    });
}

/// Asserts that whatever comes before `signal` is seen once `has_signal` is true.
fn hand_over(signal: impl FnOnce() + Send, has_signal: impl FnOnce() -> bool) {
    let data = AtomicBool::new(false);
    let write = || {
        data.store(true, Relaxed);
        signal();
    };
    together(write, || assert!(!has_signal() || data.load(Relaxed)));
}

#[test]
fn a_panic_poisons_a_lock_until_it_is_cleared() {
    holds(|| {
        let locks = Arc::new((Mutex::new(1), RwLock::new(2)));
        let theirs = locks.clone();
        let worker = thread::spawn(move || {
            let _guards = (theirs.0.lock(), theirs.1.write());
            panic!("on purpose");
        });
        assert!(worker.join().is_err());
        let (mutex, rwlock) = Arc::into_inner(locks).unwrap();
        assert!(rwlock.read().is_err());
        let guard = mutex.lock().unwrap_err();
        mutex.clear_poison();
        drop(guard);
        assert_eq!(mutex.into_inner().unwrap(), 1);
    });
}

#[test]
fn a_writer_excludes_readers_and_can_block_a_second_read() {
    holds(|| {
        let lock = RwLock::new(0);
        let write = || {
            let mut guard = lock.write().unwrap();
            *guard += 1;
            assert_eq!(*RwLockWriteGuard::downgrade(guard), 1);
        };
        hand_over(write, || *lock.read().unwrap() == 1);
    });
    violation("no-deadlock", || {
        let lock = RwLock::new(());
        together(|| drop(lock.write()), || drop((lock.read(), lock.read())));
    });
}

#[test]
fn a_timed_wait_may_end_before_the_notification() {
    fn wait(limit: Duration) -> (bool, bool) {
        let (ready, condvar) = (Mutex::new(false), Condvar::new());
        thread::scope(|scope| {
            scope.spawn(|| {
                *ready.lock().unwrap() = true;
                condvar.notify_one();
            });
            let result = condvar.wait_timeout_while(ready.lock().unwrap(), limit, |it| !*it);
            result.map(|(ready, ending)| (*ready, ending.timed_out())).unwrap()
        })
    }
    holds(|| assert!(matches!(wait(MOMENT), (true, false) | (false, true))));
    violation("no-panic", || assert!(wait(MOMENT).0));
    holds(|| assert!(wait(Duration::MAX).0));
}

#[test]
fn a_barrier_orders_its_parties_and_needs_them_all() {
    holds(|| {
        let (barrier, leaders) = (Barrier::new(2), AtomicU8::new(0));
        let meet = || leaders.fetch_add(barrier.wait().is_leader().into(), Relaxed) < 2;
        hand_over(|| _ = meet(), meet);
        assert_eq!(leaders.into_inner(), 1);
    });
    violation("no-deadlock", || _ = Barrier::new(2).wait());
}

#[test]
fn a_value_is_made_once_and_a_static_one_is_refused() {
    holds(|| {
        let runs = AtomicU8::new(0);
        let lazy = LazyLock::new(|| runs.fetch_add(1, Relaxed));
        together(|| assert_eq!(*lazy, 0), || assert_eq!(*lazy, 0));
        let cell = OnceLock::new();
        hand_over(|| cell.set(1).unwrap(), || cell.get().is_some());
    });
    violation("no-deadlock", || {
        let once = Once::new();
        once.call_once(|| once.call_once(|| ()));
    });
    static CELL: OnceLock<u8> = OnceLock::new();
    let result = Checker::new().jobs(1).run(|| together(|| _ = CELL.set(1), || _ = CELL.set(2)));
    assert!(result.unwrap_err().to_string().contains("carry over"));
}

#[test]
fn channels_deliver_in_order_and_tell_of_a_hang_up() {
    holds(|| {
        for bound in [0, 1] {
            let (sender, receiver) = mpsc::sync_channel(bound);
            let send = move || (1..3).for_each(|number| sender.send(number).unwrap());
            together(send, || assert_eq!(Vec::from_iter(receiver), [1, 2]));
        }
    });
    holds(|| {
        let (sender, receiver) = mpsc::sync_channel(0);
        assert_eq!(sender.try_send(1), Err(mpsc::TrySendError::Full(1)));
        together(move || drop(receiver), || assert_eq!(sender.send(2), Err(mpsc::SendError(2))));
    });
    holds(|| {
        let (sender, receiver) = mpsc::channel();
        hand_over(|| sender.send(()).unwrap(), || receiver.recv_timeout(MOMENT).is_ok());
    });
    violation("no-deadlock", || {
        let (_sender, receiver) = mpsc::channel::<()>();
        let _ = receiver.recv();
    });
}

#[test]
fn a_message_orders_nothing_that_follows_it() {
    violation("no-panic", || {
        let (sender, receiver) = mpsc::channel();
        let is_sent = AtomicBool::new(false);
        sender.send(1).unwrap();
        let send = || {
            sender.send(2).unwrap();
            is_sent.store(true, Relaxed);
        };
        hand_over(send, || is_sent.load(Relaxed) && receiver.recv() == Ok(1));
    });
}

#[test]
fn an_arc_is_counted_through_weak_and_raw_references() {
    holds(|| {
        let arc = Arc::<str>::from("text");
        let weak = Arc::downgrade(&arc);
        // SAFETY: the pointer has just come from `into_raw`.
        let arc = unsafe { Arc::from_raw(Arc::into_raw(arc)) };
        together(move || drop(arc), || assert!(weak.upgrade().is_none_or(|it| &*it == "text")));
        assert!(weak.upgrade().is_none());
    });
    holds(|| {
        let mut arc = Arc::new(0);
        let theirs = arc.clone();
        hand_over(move || drop(theirs), || Arc::get_mut(&mut arc).is_some());
        assert_eq!(Arc::try_unwrap(arc), Ok(0));
    });
    violation("no-panic", || {
        let arc = Arc::new(0);
        let theirs = arc.clone();
        hand_over(move || drop(theirs), || Arc::strong_count(&arc) == 1);
    });
    violation("no-leak", || _ = Arc::into_raw(Arc::new(0)));
}

#[test]
fn atomics_keep_their_width_and_sign() {
    holds(|| {
        let mut small = AtomicI8::new(i8::MAX);
        assert_eq!(small.fetch_add(1, Relaxed), i8::MAX);
        assert_eq!(small.fetch_max(-3, Relaxed), i8::MIN);
        assert_eq!(small.compare_exchange(-3, 6, Relaxed, Relaxed), Ok(-3));
        assert_eq!(small.fetch_nand(3, Relaxed), 6);
        *small.get_mut() -= 1;
        assert_eq!(small.update(Relaxed, Relaxed, |it| it * 2), -4);
        assert_eq!(small.into_inner(), -8);
    });
    fn publish(store: Ordering, load: Ordering) {
        let pointer = AtomicPtr::<u8>::default();
        let signal = || pointer.store(Box::into_raw(Box::new(7)), store);
        hand_over(signal, || !pointer.load(load).is_null());
        // SAFETY: the pointer is a box's, and nobody else has it now.
        assert_eq!(*unsafe { Box::from_raw(pointer.into_inner()) }, 7);
    }
    holds(|| publish(Release, Acquire));
    violation("no-panic", || publish(Relaxed, Acquire));
}

#[test]
fn a_scope_joins_grandchildren_and_passes_on_a_panic() {
    holds(|| {
        let count = AtomicU8::new(0);
        thread::scope(|scope| {
            let child = scope.spawn(|| _ = scope.spawn(|| count.fetch_add(1, Relaxed)));
            scope.spawn(|| Arc::new(count.fetch_add(1, Relaxed)));
            child.join().unwrap();
        });
        assert_eq!(count.into_inner(), 2);
    });
    violation("no-panic", || together(|| panic!("on purpose"), || ()));
}

#[test]
fn each_thread_has_its_own_name_and_locals() {
    riffle::std::thread_local! {
        static NUMBER: Cell<u8> = const { Cell::new(0) };
        static OWNED: RefCell<Option<Arc<()>>> = RefCell::new(None);
    }
    holds(|| {
        let arc = Arc::new(());
        let theirs = arc.clone();
        assert_eq!(NUMBER.replace(1), 0);
        let worker = thread::Builder::new().name("Ana".into()).spawn(|| {
            OWNED.set(Some(theirs));
            assert_eq!((NUMBER.get(), thread::current().name()), (0, Some("Ana")));
        });
        worker.unwrap().join().unwrap();
        assert_eq!(Arc::strong_count(&arc), 1);
        OWNED.set(Some(arc));
    });
}

#[test]
fn time_passes_but_orders_nothing() {
    holds(|| {
        let start = Instant::now();
        thread::spawn(|| thread::sleep(MOMENT)).join().unwrap();
        assert!(start.elapsed() >= MOMENT);
    });
    violation("no-panic", || assert!(Instant::now().elapsed() < Duration::from_secs(60)));
    violation("no-panic", || {
        let has_slept = || {
            thread::sleep(MOMENT);
            true
        };
        hand_over(|| (), has_slept);
    });
}

#[test]
fn a_future_that_is_never_woken_is_a_deadlock() {
    fn wait(wakes: bool) {
        let state = Mutex::new((false, None::<Waker>));
        let finish = || {
            let mut state = state.lock().unwrap();
            state.0 = true;
            state.1.take().filter(|_| wakes).into_iter().for_each(Waker::wake);
        };
        let finished = future::poll_fn(|context| {
            let mut state = state.lock().unwrap();
            state.1 = Some(context.waker().clone());
            if state.0 { Poll::Ready(()) } else { Poll::Pending }
        });
        together(finish, || future::block_on(finished));
    }
    holds(|| wait(true));
    violation("no-deadlock", || wait(false));
}

mod one_import_swaps_every_path {
    use riffle::std;
    use std::collections::VecDeque;
    use std::sync::Mutex;

    #[test]
    fn and_leaves_the_rest_of_std() {
        crate::violation("no-deadlock", || {
            let jobs = Mutex::new(VecDeque::from([std::mem::size_of::<u8>()]));
            drop((jobs.lock(), jobs.lock()));
        });
    }
}

#[test]
fn an_arc_keeps_its_counts_when_its_type_changes() {
    use riffle::std::sync::Arc;
    riffle::check(|| {
        let text = Arc::<str>::from(std::borrow::Cow::Borrowed("ab"));
        let bytes = Arc::<[u8]>::from(text.clone());
        let bytes = Arc::<[u8; 3]>::try_from(bytes).unwrap_err();
        let pair = Arc::<[u8; 2]>::try_from(bytes).unwrap();
        assert_eq!((*pair, Arc::strong_count(&text)), (*b"ab", 2));
        // SAFETY: 0 is a `u8`.
        assert_eq!(*unsafe { Arc::<[u8]>::new_zeroed_slice(2).assume_init() }, [0, 0]);
    });
}

#[test]
fn debug_prints_what_stds_does() {
    macro_rules! shown {
        ($($sync:ident)::+) => {{
            use $($sync)::+::{Barrier, Condvar, LazyLock, Once, OnceLock};
            let cells = (OnceLock::<u8>::new(), OnceLock::from(1), LazyLock::new(|| 1));
            let barrier = Barrier::new(1);
            format!("{:?}", (cells, Once::new(), Condvar::new(), barrier.wait(), barrier))
        }};
    }
    riffle::check(|| assert_eq!(shown!(riffle::std::sync), shown!(std::sync)));
}
