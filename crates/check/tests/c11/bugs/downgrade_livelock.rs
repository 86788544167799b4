//! A reader counts itself in and out while it spins, and a downgrade needs that count to be zero.
//!
//! <https://github.com/asterinas/asterinas/issues/1297>

use riffle::std::hint::spin_loop;
use riffle::std::sync::Arc;
use riffle::std::sync::atomic::AtomicUsize;
use riffle::std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use riffle::std::thread;

const WRITER: usize = 1 << 16;

fn program(downgrades_at_once: bool) {
    let lock = Arc::new(AtomicUsize::new(WRITER));
    let reader = thread::spawn({
        let lock = lock.clone();
        move || {
            while lock.fetch_add(1, Acquire) & WRITER != 0 {
                lock.fetch_sub(1, Release);
                spin_loop();
            }
            lock.fetch_sub(1, Release);
        }
    });

    if downgrades_at_once {
        lock.fetch_sub(WRITER - 1, AcqRel);
    } else {
        while lock.compare_exchange(WRITER, 1, AcqRel, Relaxed).is_err() {
            spin_loop();
        }
    }
    lock.fetch_sub(1, Release);
    reader.join().unwrap();
}

#[test]
#[ignore = "slow"]
fn downgrade_livelock_broken() {
    crate::violation("no-livelock", || program(false));
}

#[test]
fn downgrade_livelock_fixed() {
    riffle::check(|| program(true));
}
