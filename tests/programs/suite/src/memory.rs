use crate::together;
use std::cell::{Cell, UnsafeCell};
use std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI8, AtomicPtr, AtomicU32, fence};
use std::sync::{Arc, Mutex};
use std::thread;

struct Mailbox {
    letter: UnsafeCell<u32>,
    is_full: AtomicBool,
}

// SAFETY: only if `is_full` orders the accesses to `letter`, which is what is tested.
unsafe impl Sync for Mailbox {}

static MAILBOX: Mailbox = Mailbox { letter: UnsafeCell::new(0), is_full: AtomicBool::new(false) };

fn post(order: Ordering) {
    let send = || {
        // SAFETY: see above.
        unsafe { *MAILBOX.letter.get() = 7 };
        MAILBOX.is_full.store(true, Release);
    };
    let receive = || {
        while !MAILBOX.is_full.load(order) {}
        // SAFETY: see above.
        assert_eq!(unsafe { *MAILBOX.letter.get() }, 7);
    };
    together(send, receive);
}

// no-data-race | writes MAILBOX.letter at src/memory.rs:21 | reads MAILBOX.is_full: 1 (Relaxed)
#[test]
fn relaxed_flag() {
    post(Relaxed);
}

// holds
#[test]
fn acquired_flag() {
    post(Acquire);
}

// no-livelock | can spin for ever
#[test]
fn flag_never_raised() {
    together(|| while !MAILBOX.is_full.load(Acquire) {}, || ());
}

// no-use-after-free | frees it
#[test]
fn freed_box() {
    let pointer = AtomicPtr::new(Box::into_raw(Box::new(1)));
    // SAFETY: none, which is the fault.
    unsafe {
        together(
            || assert_eq!(*pointer.load(SeqCst), 1),
            || drop(Box::from_raw(pointer.load(SeqCst))),
        )
    };
}

// no-use-after-free | on the stack of main
#[test]
fn ended_frame() {
    fn lend() -> thread::JoinHandle<u32> {
        let local = 1_u32;
        let address = (&raw const local).expose_provenance();
        // SAFETY: none, which is the fault.
        thread::spawn(move || unsafe { *std::ptr::with_exposed_provenance(address) })
    }
    lend().join().unwrap();
}

// no-panic | stale
#[test]
fn highest_value_read_stale() {
    let (highest, is_done) = (AtomicI8::new(-5), AtomicBool::new(false));
    let raise = || {
        highest.fetch_max(3, Relaxed);
        is_done.store(true, Relaxed);
    };
    together(raise, || assert!(!is_done.load(Relaxed) || highest.load(Relaxed) == 3));
}

// no-panic | fail spuriously
#[test]
fn weak_exchange() {
    let word = AtomicU32::new(0);
    together(|| assert!(word.compare_exchange_weak(0, 1, SeqCst, SeqCst).is_ok()), || ());
}

// holds | (3 executions)
#[test]
fn fenced_store_buffering() {
    let (flags, seen) =
        ([const { AtomicBool::new(false) }; 2], [const { AtomicBool::new(false) }; 2]);
    let side = |own: usize| {
        flags[own].store(true, Relaxed);
        fence(SeqCst);
        seen[own].store(flags[1 - own].load(Relaxed), Relaxed);
    };
    together(|| side(0), || side(1));
    assert!(seen.into_iter().any(AtomicBool::into_inner));
}

// holds
#[test]
fn statics_and_thread_locals_start_afresh() {
    struct Farewell(Cell<u32>);
    impl Drop for Farewell {
        fn drop(&mut self) {
            *SUM.lock().unwrap() += self.0.get();
        }
    }
    static SUM: Mutex<u32> = Mutex::new(0);
    thread_local!(static OWN: Farewell = const { Farewell(Cell::new(0)) });
    let threads =
        [1, 2].map(|number| thread::spawn(move || OWN.with(|it| it.0.set(it.0.get() + number))));
    threads.into_iter().for_each(|it| it.join().unwrap());
    assert_eq!(*SUM.lock().unwrap(), 3);
}

// no-panic
#[test]
fn either_thread_may_drop_last() {
    let shared = Arc::new(1);
    let theirs = shared.clone();
    let other = thread::spawn(move || drop(theirs));
    assert!(Arc::into_inner(shared).is_none());
    other.join().unwrap();
}

// passes
#[test]
fn weak_references() {
    let shared = Arc::new(String::from("text"));
    let [one, other] = [Arc::downgrade(&shared), Arc::downgrade(&shared)];
    let threads = [
        thread::spawn(move || drop(one)),
        thread::spawn(move || assert!(other.upgrade().is_none_or(|it| it.len() == 4))),
    ];
    drop(shared);
    threads.into_iter().for_each(|it| it.join().unwrap());
}

// no-data-race
#[test]
fn zeros_published_without_ordering() {
    let pointer = AtomicPtr::<u64>::default();
    let publish = || pointer.store(vec![0; 4].leak().as_mut_ptr(), Relaxed);
    // SAFETY: none, which is the fault.
    together(publish, || assert_ne!(unsafe { pointer.load(Relaxed).as_ref() }, Some(&1)));
}

// no-data-race
#[test]
fn atomics_of_two_sizes() {
    let word = AtomicU32::new(0);
    // SAFETY: none, which is the fault.
    together(
        || word.store(1, SeqCst),
        || _ = unsafe { AtomicI8::from_ptr(word.as_ptr().cast::<i8>().add(1)) }.load(SeqCst),
    );
}

// passes
#[test]
fn what_std_guards_by_itself() {
    let work = || {
        use std::io::Write;
        writeln!(std::io::stdout(), "{:?}", std::env::var("HOME").is_ok()).unwrap();
        write!(std::io::stdout().lock(), "no end of line").unwrap();
        eprintln!("{:?}", thread::current().id());
        assert!(std::panic::catch_unwind(|| panic!("caught")).is_err());
    };
    together(work, work);
}

/// Two threads drop a value that calls `on_drop`, and each then calls its part of `afterwards`.
fn drop_together(on_drop: impl Fn() + Send + Sync, afterwards: [&(dyn Fn() + Sync); 2]) {
    struct Value<F: Fn()>(F);
    impl<F: Fn()> Drop for Value<F> {
        fn drop(&mut self) {
            (self.0)();
        }
    }
    let value = Arc::new(Value(on_drop));
    let [one, other] = [(value.clone(), afterwards[0]), (value, afterwards[1])];
    together(|| (drop(one.0), one.1()).1, || (drop(other.0), other.1()).1);
}

// no-data-race
#[test]
fn destructor_writes_what_the_second_thread_reads() {
    let cell = Box::new(AtomicU32::new(0));
    // SAFETY: none, which is the fault.
    drop_together(|| unsafe { *cell.as_ptr() = 1 }, [&|| (), &|| _ = cell.load(Relaxed)]);
}

// no-data-race
#[test]
fn destructor_writes_what_the_first_thread_reads() {
    let cell = Box::new(AtomicU32::new(0));
    // SAFETY: none, which is the fault.
    drop_together(|| unsafe { *cell.as_ptr() = 1 }, [&|| _ = cell.load(Relaxed), &|| ()]);
}

// no-panic
#[test]
fn a_scope_does_not_wait_for_thread_locals() {
    static HAS_LEFT: AtomicBool = AtomicBool::new(false);
    struct Farewell;
    impl Drop for Farewell {
        fn drop(&mut self) {
            HAS_LEFT.store(true, SeqCst);
        }
    }
    thread_local!(static OWN: Farewell = const { Farewell });
    together(|| OWN.with(|_| ()), || ());
    assert!(HAS_LEFT.load(SeqCst));
}

// no-use-after-free
#[test]
fn thread_local_of_an_ended_thread() {
    thread_local!(static OWN: Cell<u32> = const { Cell::new(0) });
    let address = thread::spawn(|| OWN.with(|it| it.as_ptr().expose_provenance())).join().unwrap();
    // SAFETY: none, which is the fault.
    assert_eq!(unsafe { *std::ptr::with_exposed_provenance::<u32>(address) }, 0);
}

/// `read` is all that one thread does with the value, while another changes it.
fn race_with<T: 'static>(value: T, change: fn(&mut T), read: fn(&T)) {
    let address = Box::into_raw(Box::new(value)) as usize;
    // SAFETY: there is none, which is what is tested.
    together(
        || change(unsafe { &mut *(address as *mut T) }),
        || read(unsafe { &*(address as *const T) }),
    );
}

// no-data-race
#[test]
fn printed_number() {
    race_with(1_u16, |it| *it = 2, |it| println!("{it}"));
}

// no-data-race
#[test]
fn formatted_fraction() {
    race_with(0.5_f64, |it| *it = 2.0, |it| drop(format!("{it:?}")));
}

// no-data-race
#[test]
fn printed_text() {
    race_with("Ana".to_owned(), |it| it.make_ascii_uppercase(), |it| println!("{it}"));
}

// no-data-race
#[test]
fn cloned_text() {
    race_with("Ana".to_owned(), |it| it.make_ascii_uppercase(), |it| drop(it.clone()));
}

// holds
#[test]
fn printed_neighbour() {
    race_with([1_u8, 2], |it| it[1] = 3, |it| assert_eq!(format!("{:#04x}", it[0]), "0x01"));
}

// no-data-race
#[test]
fn parsed_number() {
    race_with("1e2".to_owned(), |it| it.make_ascii_uppercase(), |it| _ = it.parse::<f64>());
}

// no-data-race
#[test]
fn written_bytes() {
    race_with(
        *b"12",
        |it| it[0] = b'2',
        |it| _ = std::io::Write::write(&mut std::io::stdout(), it),
    );
}

// no-data-race
#[test]
fn longer_path() {
    race_with(std::path::PathBuf::from("a"), |it| it.push("b"), |it| _ = it.as_os_str().len());
}

// no-data-race
#[test]
fn elapsed_time() {
    race_with(
        std::time::Instant::now(),
        |it| *it += std::time::Duration::ZERO,
        |it| _ = it.elapsed(),
    );
}
