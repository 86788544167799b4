//! A waiter destroys a latch as soon as it sees it open. A signaller that notifies after unlocking
//! may then use a condvar that is gone. Destroying the latch only after the join is right.

use riffle::std::sync::{Condvar, Mutex};
use riffle::std::thread;
use std::mem::ManuallyDrop;

#[derive(Default)]
struct Latch {
    is_open: Mutex<bool>,
    opened: Condvar,
}

fn open_and_destroy(joins_first: bool) {
    // The memory outlives the latch, so that the test itself does not touch freed memory.
    let mut storage = ManuallyDrop::new(Latch::default());
    let latch: *mut Latch = &mut *storage;
    // SAFETY: the check ends the run before any use that comes after the drop.
    let shared: &'static Latch = unsafe { &*latch };
    let mut signaller = Some(thread::spawn(move || {
        *shared.is_open.lock().unwrap() = true;
        shared.opened.notify_one();
    }));
    drop(shared.opened.wait_while(shared.is_open.lock().unwrap(), |is_open| !*is_open));
    if joins_first {
        signaller.take().unwrap().join().unwrap();
    }
    // SAFETY: it is dropped once, and its storage stays.
    unsafe { latch.drop_in_place() };
    if let Some(signaller) = signaller {
        signaller.join().unwrap();
    }
}

#[test]
#[should_panic(expected = "is violated")]
fn finds_notification_of_a_destroyed_condvar() {
    riffle::check(|| open_and_destroy(false));
}

#[test]
fn passes_latch_destroyed_after_the_join() {
    riffle::check(|| open_and_destroy(true));
}
