//! A worker loads a flag before it sets it, which makes loom skip the run where it goes first.
//!
//! <https://github.com/tokio-rs/loom/issues/392>

use riffle::std::sync::Arc;
use riffle::std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use riffle::std::thread;

fn program(looks_before_spawning: bool) {
    let started = Arc::new(AtomicBool::new(false));
    let early_look = looks_before_spawning.then(|| started.load(Relaxed));
    let worker = thread::spawn({
        let started = started.clone();
        move || {
            if !started.load(Relaxed) {
                started.store(true, Relaxed);
            }
        }
    });

    let had_started = early_look.unwrap_or_else(|| started.load(Relaxed));
    worker.join().unwrap();
    assert!(!had_started, "the worker got ahead of main");
}

#[test]
fn idle_load_broken() {
    crate::violation("no-panic", || program(false));
}

#[test]
fn idle_load_fixed() {
    riffle::check(|| program(true));
}
