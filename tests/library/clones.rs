//! Every engine clones values and shares one thread among the processes. Neither may change a verdict.

use crate::*;
use riffle::sync::{AtomicU8, Mutex, Ordering::SeqCst, Prefer, RwLock};
use riffle::{C11, Hunt, Loom, Simulator, Symbolic};
use std::sync::Arc;
use std::time::Duration;

#[track_caller]
fn assert_every_search_refuses(model: &Model, cause: &str) {
    let searches = [
        Explorer::new().run(model),
        Symbolic::new().run(model),
        C11::new().run(model),
        Loom::new().run(model),
    ];
    for result in searches {
        assert_says(result.unwrap_err(), &[cause]);
    }
}

#[test]
fn a_std_atomic_behind_a_pointer_is_refused_by_every_search() {
    let shared = || (Arc::new(std::sync::atomic::AtomicU8::new(0)), AtomicU8::new(0));
    let model = model(shared, |system| {
        for name in ["Ada", "Ben"] {
            system.thread(name, |(hidden, seen)| {
                seen.load(SeqCst);
                seen.store(hidden.fetch_add(1, SeqCst), SeqCst);
            });
        }
    });
    assert_every_search_refuses(&model, "hidden state");
}

#[test]
fn a_failure_that_only_a_clone_causes_is_no_violation() {
    let model = model(
        || Mutex::new(Arc::new(0)),
        |system| _ = system.thread("Ada", |data| *Arc::get_mut(&mut data.lock()).unwrap() += 1),
    );
    assert_every_search_refuses(&model, "hidden state");
    assert_says(Hunt::new(1).run(&model).unwrap_err(), &["hidden state"]);
    assert_says(Simulator::new(1).run(&model).unwrap_err(), &["hidden state"]);
}

#[test]
fn a_writer_gets_the_real_value_of_a_readers_writer_lock() {
    let roomy = model(
        || RwLock::new(Vec::<u8>::with_capacity(8), Prefer::Writers),
        |system| {
            for name in ["Ada", "Ben"] {
                system.thread(name, |list| {
                    list.write().push(1);
                    assert!(list.read().capacity() < 8, "there is room");
                });
            }
        },
    );
    assert_says(Simulator::new(1).run(&roomy).unwrap().trace().unwrap(), &["there is room"]);
    assert_says(Explorer::new().run(&roomy).unwrap_err(), &["hidden state", "there is room"]);
    let unshared = model(
        || RwLock::new(Arc::new(0), Prefer::Writers),
        |system| {
            _ = system.thread("Ada", |data| assert!(Arc::get_mut(&mut data.write()).is_none()))
        },
    );
    assert_every_search_refuses(&unshared, "hidden state");
}

#[test]
fn a_check_that_tells_a_value_from_its_clone_is_refused() {
    let model = model(
        || Mutex::new(Vec::<u8>::with_capacity(8)),
        |system| {
            system.thread("Ada", |list| list.lock().push(1));
            system.invariant("small", |list| list.lock().capacity() <= 3);
        },
    );
    assert_every_search_refuses(&model, "the check small gave two results");
}

#[test]
fn a_threads_id_is_hidden_state() {
    let model = model(
        || Mutex::new(None),
        |system| {
            _ = system.thread("Ada", |owner| *owner.lock() = Some(std::thread::current().id()))
        },
    );
    assert_every_search_refuses(&model, "a thread's id");
}

#[test]
fn locks_that_a_model_cannot_see_are_refused() {
    let of_riffle_std = model(
        || (riffle::std::sync::Mutex::new(()), AtomicU8::new(0)),
        |system| _ = system.thread("Ada", |(lock, _)| drop(lock.lock())),
    );
    assert_every_search_refuses(&of_riffle_std, "import it from riffle::sync");
    let of_std = model(std::sync::Mutex::<()>::default, |system| {
        for name in ["Ada", "Ben"] {
            system.thread(name, |lock| {
                drop(lock.lock());
                riffle::sleep(Duration::ZERO);
            });
        }
    });
    assert_every_search_refuses(&of_std, "no sync operation");
}

#[test]
fn a_large_value_does_not_overflow_a_steps_stack() {
    let model = model(
        || Mutex::new([0_u8; 256 << 10]),
        |system| _ = system.thread("Ada", |bytes| bytes.lock()[7] = 1),
    );
    let run = move || Simulator::new(1).run(&model).unwrap().assert_finished();
    // The set-up runs on the caller's stack.
    std::thread::Builder::new().stack_size(32 << 20).spawn(run).unwrap().join().unwrap();
}

#[test]
fn a_time_limit_ends_a_search_that_is_stuck_in_a_step() {
    let model = model(
        || AtomicU8::new(0),
        |system| _ = system.thread("Ada", |_| std::thread::sleep(Duration::from_secs(3600))),
    );
    let limit = Duration::from_millis(10);
    for result in
        [Explorer::new().timeout(limit).run(&model), Symbolic::new().timeout(limit).run(&model)]
    {
        let findings = result.unwrap();
        assert_eq!(findings.verdict(), Verdict::Incomplete);
        assert_says(findings, &["the time limit was reached"]);
    }
}

#[derive(Debug, Default)]
struct Hits(std::sync::atomic::AtomicU8);

impl Hits {
    fn get(&self) -> u8 {
        self.0.load(SeqCst)
    }
}

impl Clone for Hits {
    fn clone(&self) -> Self {
        Self(self.get().into())
    }
}

impl PartialEq for Hits {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl Eq for Hits {}

impl std::hash::Hash for Hits {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        self.get().hash(hasher);
    }
}

#[test]
fn readers_that_change_the_value_are_refused() {
    let model = model(
        || RwLock::new(Hits::default(), Prefer::Readers),
        |system| {
            for name in ["Ada", "Ben"] {
                system.thread(name, |hits| {
                    let hits = hits.read();
                    hits.0.store(hits.get() + 1, SeqCst);
                });
            }
        },
    );
    assert_every_search_refuses(&model, "a reader of a RwLock changes its value");
}

#[test]
fn a_readers_writer_lock_prints_alike_in_every_run() {
    let model = model(
        || RwLock::new(7, Prefer::Readers),
        |system| _ = system.thread("Ada", |lock| panic!("{lock:?} has {:?}", lock.read())),
    );
    assert_says(story("no-panic", &riffle::verify(&model)), &["has 7"]);
}

/// Counts its clones under the lock of the queue that it is sent through.
#[derive(Debug)]
struct Sender(Arc<Mutex<(u8, Vec<Sender>)>>);

impl Clone for Sender {
    fn clone(&self) -> Self {
        self.0.lock().0 += 1;
        Self(self.0.clone())
    }
}

impl PartialEq for Sender {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Sender {}

impl std::hash::Hash for Sender {
    fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
}

#[test]
fn a_value_whose_clone_locks_its_own_mutex_is_refused() {
    let model = model(
        || Sender(Arc::default()),
        |system| _ = system.thread("Ada", |it| it.0.lock().1.push(Sender(it.0.clone()))),
    );
    assert_every_search_refuses(&model, "tell a value from its clone");
    assert_says(Simulator::new(1).run(&model).unwrap_err(), &["tell a value from its clone"]);
}
