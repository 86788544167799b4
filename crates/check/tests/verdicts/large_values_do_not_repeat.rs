//! The code takes a ticket from one of std's own statics, so no two runs store the same value. A
//! check is documented to stop with an error on code that does not repeat itself, and the size of
//! an integer that is no address must not decide that.

use riffle::std::sync::Arc;
use riffle::std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use riffle::std::thread;
use std::sync::atomic::AtomicU32 as RealAtomicU32;

fn store_tickets(tickets: &'static RealAtomicU32) {
    riffle::check(move || {
        let latest = Arc::new(AtomicU32::new(0));
        latest.store(tickets.fetch_add(1, Relaxed), Relaxed);
        let theirs = latest.clone();
        let other = thread::spawn(move || theirs.fetch_add(1, Relaxed));
        latest.fetch_add(1, Relaxed);
        other.join().unwrap();
    });
}

#[test]
#[should_panic(expected = "does not repeat itself")]
fn stops_on_large_tickets() {
    static TICKETS: RealAtomicU32 = RealAtomicU32::new(100_000);
    store_tickets(&TICKETS);
}

#[test]
#[should_panic(expected = "does not repeat itself")]
fn stops_on_small_tickets() {
    static TICKETS: RealAtomicU32 = RealAtomicU32::new(100);
    store_tickets(&TICKETS);
}
