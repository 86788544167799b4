//! A loom test with a bound of two preemptions. A record is published with `Relaxed`, so a reader
//! can see the flag and none of the fields. That takes stale reads but no preemption, so the bound
//! covers it, as it does in loom.

use loom::sync::Arc;
use loom::sync::atomic::Ordering::{self, Acquire, Relaxed, Release};
use loom::sync::atomic::{AtomicBool, AtomicUsize};
use loom::thread;

const FIELDS: usize = 14;

fn publish(store: Ordering, load: Ordering) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(2);
    builder.check(move || {
        let fields: Vec<_> = (0..FIELDS).map(|_| AtomicUsize::new(0)).collect();
        let record = Arc::new((fields, AtomicBool::new(false)));
        let shared = record.clone();
        let writer = thread::spawn(move || {
            shared.0.iter().for_each(|field| field.store(1, Relaxed));
            shared.1.store(true, store);
        });
        let shared = record.clone();
        let reader = thread::spawn(move || {
            let sum = || shared.0.iter().map(|field| field.load(Relaxed)).sum::<usize>();
            shared.1.load(load).then(sum)
        });
        writer.join().unwrap();
        assert_ne!(reader.join().unwrap(), Some(0), "the published record is empty");
    });
}

#[test]
#[should_panic(expected = "is violated")]
fn finds_empty_record_within_two_preemptions() {
    publish(Relaxed, Relaxed);
}

#[test]
fn passes_record_published_with_release() {
    publish(Release, Acquire);
}
