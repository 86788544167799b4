//! A writer announces a batch before it fills the slots, and a reader expects an announced batch to
//! hold something. One preemption, just after the announcement, breaks that, and loom documents
//! `preemption_bound` as a bound on preemptions only, so a bound of 2 must find it.

use loom::model::Builder;
use loom::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use loom::thread;
use std::sync::Arc;

const SLOTS: usize = 12;

#[derive(Default)]
struct Batch {
    is_announced: AtomicBool,
    slots: [AtomicUsize; SLOTS],
}

fn write_and_read(announces_early: bool) {
    let mut builder = Builder::new();
    builder.preemption_bound = Some(2);
    builder.check(move || {
        let batch = Arc::new(Batch::default());
        let theirs = batch.clone();
        let reader = thread::spawn(move || {
            if theirs.is_announced.load(SeqCst) {
                let total: usize = theirs.slots.iter().map(|slot| slot.load(SeqCst)).sum();
                assert!(total > 0, "an announced batch is empty");
            }
        });

        if announces_early {
            batch.is_announced.store(true, SeqCst);
        }
        for slot in &batch.slots {
            slot.store(1, SeqCst);
        }
        if !announces_early {
            batch.is_announced.store(true, SeqCst);
        }
        reader.join().unwrap();
    });
}

#[test]
#[should_panic(expected = "is violated")]
fn finds_empty_batch_with_one_preemption() {
    write_and_read(true);
}

#[test]
fn passes_batch_announced_when_full() {
    write_and_read(false);
}
