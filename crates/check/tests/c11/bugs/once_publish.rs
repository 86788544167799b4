//! A once-cell raises and reads its flag with `Relaxed`.
//!
//! <https://github.com/embassy-rs/embassy/pull/6000>

use riffle::std::cell::UnsafeCell;
use riffle::std::sync::Arc;
use riffle::std::sync::atomic::AtomicBool;
use riffle::std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release};
use riffle::std::thread;

struct Once {
    is_set: AtomicBool,
    value: UnsafeCell<u64>,
}

// SAFETY: the value is meant to be written before the flag is raised, and read after.
unsafe impl Sync for Once {}

fn program(set: Ordering, get: Ordering) {
    let once = Arc::new(Once { is_set: AtomicBool::new(false), value: UnsafeCell::new(0) });
    let getter = thread::spawn({
        let once = once.clone();
        // SAFETY: the check stops at a race before the access is made.
        move || once.is_set.load(get).then(|| once.value.with(|value| unsafe { *value }))
    });

    // SAFETY: as above.
    once.value.with_mut(|value| unsafe { *value = 7 });
    once.is_set.store(true, set);
    assert!(matches!(getter.join().unwrap(), None | Some(7)));
}

#[test]
fn once_publish_broken() {
    crate::violation("no-data-race", || program(Relaxed, Relaxed));
}

#[test]
fn once_publish_fixed() {
    riffle::check(|| program(Release, Acquire));
}
