//! A joined thread leaves a thread-local whose destructor panics. `LocalKey` documents that such a
//! panic aborts the whole process, so the check must fail.

use riffle::std::{thread, thread_local};
use std::cell::Cell;

struct Buffer(Cell<usize>);

impl Drop for Buffer {
    fn drop(&mut self) {
        assert_eq!(self.0.get(), 0, "the buffer was not flushed");
    }
}

thread_local!(static PENDING: Buffer = Buffer(Cell::new(0)));

fn write_in_a_thread(flushes: bool) {
    riffle::check(move || {
        let writer = thread::spawn(move || {
            PENDING.with(|buffer| buffer.0.set(3));
            if flushes {
                PENDING.with(|buffer| buffer.0.set(0));
            }
        });
        writer.join().unwrap();
    });
}

#[test]
#[should_panic(expected = "is violated")]
fn finds_panic_in_the_destructor() {
    write_in_a_thread(false);
}

#[test]
fn passes_when_flushed() {
    write_in_a_thread(true);
}
