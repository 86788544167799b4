//! The main thread makes a counter, publishes a pointer to it, and then counts a hit, as does a
//! thread that finds the pointer. Making an atomic is a plain write, so with a `Relaxed` pointer
//! the other thread's use races with it, which loom reports as a causality violation.

use loom::sync::atomic::Ordering::{self, Acquire, Relaxed, Release};
use loom::sync::atomic::{AtomicPtr, AtomicUsize};
use loom::thread;
use std::ptr;
use std::sync::Arc;

struct Counter {
    hits: AtomicUsize,
}

fn share_a_counter(publish: Ordering, look: Ordering) {
    loom::model(move || {
        let slot = Arc::new(AtomicPtr::<Counter>::new(ptr::null_mut()));
        let their_slot = slot.clone();
        let visitor = thread::spawn(move || {
            // SAFETY: the counter is freed only after this thread is joined.
            if let Some(counter) = unsafe { their_slot.load(look).as_ref() } {
                counter.hits.fetch_add(1, Relaxed);
            }
        });

        let counter = Box::new(Counter { hits: AtomicUsize::new(0) });
        slot.store(ptr::from_ref(&*counter).cast_mut(), publish);
        counter.hits.fetch_add(1, Relaxed);
        visitor.join().unwrap();
    });
}

#[test]
#[should_panic(expected = "is violated")]
fn finds_counter_published_with_relaxed() {
    share_a_counter(Relaxed, Relaxed);
}

#[test]
fn passes_counter_published_with_release() {
    share_a_counter(Release, Acquire);
}
