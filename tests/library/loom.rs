//! Bugs that loom misses unless it is driven with care, and what it says where it cannot help.

use crate::{assert_says, model};
use riffle::sync::Ordering::{Acquire, Relaxed, Release, SeqCst};
use riffle::sync::{AtomicBool, AtomicU8, Condvar, Mutex, Ordering, fence};
use riffle::{Loom, Model, Step, Verdict, choose, sleep};
use std::time::Duration;

const MOMENT: Duration = Duration::from_millis(1);

fn verdict(model: &Model) -> Verdict {
    Loom::new().run(model).unwrap().verdict()
}

#[test]
fn a_sleep_or_a_timed_wait_is_no_synchronisation() {
    let sleeps = model(<[AtomicBool; 2]>::default, |system| {
        system.thread("setter", |flags| flags.iter().for_each(|flag| flag.store(true, SeqCst)));
        system.thread("checker", |[first, second]| {
            if first.load(SeqCst) {
                sleep(MOMENT);
                assert!(second.load(SeqCst));
            }
        });
    });
    let waits = model(<(Mutex<bool>, Condvar)>::default, |system| {
        system.thread("setter", |(ready, _)| *ready.lock() = true);
        system.thread("checker", |(ready, changed)| {
            let result = changed.wait_timeout_while(ready.lock(), MOMENT, |ready| !ready).1;
            assert!(!result.timed_out());
        });
    });
    assert_eq!([verdict(&sleeps), verdict(&waits)], [Verdict::Violated; 2]);
}

#[test]
fn a_try_lock_can_meet_a_plain_section() {
    let races = model(Mutex::<u8>::default, |system| {
        system.thread("Ada", |count| *count.lock() += 1);
        system.thread("Ben", |count| *count.try_lock().unwrap() += 1);
    });
    let findings = Loom::new().run(&races).unwrap();
    assert_says(crate::story("no-panic", &findings), &["which is taken"]);
}

#[test]
fn store_buffering_is_ruled_out_only_by_sequential_stores_and_loads() {
    for (store, load, expected) in [
        (Release, Acquire, Verdict::Violated),
        (Release, SeqCst, Verdict::Violated),
        (Relaxed, SeqCst, Verdict::Violated),
        (SeqCst, Acquire, Verdict::Violated),
        (SeqCst, SeqCst, Verdict::HoldsWithinBound),
    ] {
        let buffering = model(<[AtomicBool; 2]>::default, move |system| {
            let both = [0, 1].map(|me| {
                system.process(format!("side {me}"), true, move |flags, sees_other| {
                    flags[me].store(true, store);
                    *sees_other = flags[1 - me].load(load);
                    Step::Done
                })
            });
            system.at_end("one-sees", move |_| both.iter().any(|side| side.state()));
        });
        assert_eq!(verdict(&buffering), expected, "{store:?} and {load:?}");
    }
}

#[test]
fn an_invariant_over_independent_primitives_comes_with_its_assumption() {
    let flags = model(<[AtomicBool; 2]>::default, |system| {
        for me in 0..2 {
            system.thread(format!("side {me}"), move |flags| {
                flags[me].store(true, SeqCst);
                flags[me].store(false, SeqCst);
            });
        }
        system.invariant("exclusion", |flags| !flags.iter().all(|flag| flag.load(SeqCst)));
    });
    assert_says(Loom::new().run(&flags).unwrap(), &["only in the orders that loom runs"]);
}

#[test]
fn an_invariant_is_checked_although_a_reachability_shares_its_name() {
    for (most, expected) in [(0, Verdict::Violated), (1, Verdict::Incomplete)] {
        let shared = model(AtomicU8::default, move |system| {
            system.thread("Ada", |flag| flag.store(1, SeqCst));
            system.invariant("low", move |flag| flag.load(SeqCst) <= most);
            system.reachable("low", |flag| flag.load(SeqCst) == 7);
        });
        assert_eq!(verdict(&shared), expected);
    }
}

#[test]
fn a_skipped_local_state_and_a_loop_of_choices_are_incomplete() {
    let skips = model(AtomicU8::default, |system| {
        let ada = system.process("Ada", 0, |flag, stage| {
            *stage += 1;
            if *stage == 2 {
                return Step::Done;
            }
            flag.load(SeqCst);
            Step::Again
        });
        system.invariant("never-one", move |_| ada.state() != 1);
    });
    let dithers = model(
        || (),
        |system| _ = system.process("Ada", (), |(), ()| [Step::Again, Step::Done][choose(2)]),
    );
    assert_eq!([verdict(&skips), verdict(&dithers)], [Verdict::Incomplete; 2]);
}

/// A writer publishes `data` through `flag`, after a load of its own, which loom alone would let
/// hide the store from an earlier reader.
fn message(data: Ordering, write: Ordering, read: Ordering, reader_first: bool) -> Model {
    model(<[AtomicU8; 2]>::default, move |system| {
        for is_reader in [reader_first, !reader_first] {
            if is_reader {
                system.thread("reader", move |[message, flag]| {
                    assert!(flag.load(read) == 0 || message.load(data) == 1);
                });
            } else {
                system.thread("writer", move |[message, flag]| {
                    message.store(1, data);
                    flag.store(flag.load(Relaxed) + 1, write);
                });
            }
        }
    })
}

#[test]
fn a_message_needs_release_and_acquire_whoever_is_added_first() {
    for data in [Relaxed, SeqCst] {
        for write in [Relaxed, Release, SeqCst] {
            for read in [Relaxed, Acquire, SeqCst] {
                let is_ordered = write != Relaxed && read != Relaxed;
                let expected =
                    if is_ordered { Verdict::HoldsWithinBound } else { Verdict::Violated };
                let verdicts =
                    [true, false].map(|first| verdict(&message(data, write, read, first)));
                assert_eq!(verdicts, [expected; 2], "{data:?}, {write:?} and {read:?}");
            }
        }
    }
}

#[test]
fn a_pass_with_weak_orderings_lists_what_loom_cannot_see() {
    let findings = Loom::new().run(&message(Relaxed, Release, Acquire, true)).unwrap();
    assert_says(findings, &["no load buffering", "last seven stores", "even one that fails"]);
}

#[test]
fn a_run_that_the_memory_model_forbids_is_no_violation() {
    let swaps = model(AtomicU8::default, |system| {
        let ada = system.process("Ada", 9, |word, saw| {
            *saw = word.swap(1, Ordering::AcqRel);
            Step::Done
        });
        let ben = system.process("Ben", 9, |word, saw| {
            word.store(2, Release);
            *saw = word.swap(3, Ordering::AcqRel);
            Step::Done
        });
        system.at_end("one-order", move |_| (ada.state(), ben.state()) != (0, 1));
    });
    let findings = Loom::new().run(&swaps).unwrap();
    assert_eq!(findings.verdict(), Verdict::Holds);
    assert_says(findings, &["a failure that the memory model forbids"]);
}

/// Relaxed store buffering, with a fence between each store and its load.
fn fenced_buffering(order: Ordering) -> Model {
    model(<[AtomicBool; 2]>::default, move |system| {
        let both = [0, 1].map(|me| {
            system.process(format!("side {me}"), true, move |flags, sees_other| {
                flags[me].store(true, Relaxed);
                fence(order);
                *sees_other = flags[1 - me].load(Relaxed);
                Step::Done
            })
        });
        system.at_end("one-sees", move |_| both.iter().any(|side| side.state()));
    })
}

#[test]
fn only_a_sequential_fence_rules_out_store_buffering() {
    assert_eq!(verdict(&fenced_buffering(SeqCst)), Verdict::HoldsWithinBound);
    assert_eq!(verdict(&fenced_buffering(Ordering::AcqRel)), Verdict::Violated);
}

#[test]
fn every_engine_runs_a_fence_and_refuses_a_relaxed_one() {
    let fenced = fenced_buffering(SeqCst);
    riffle::verify(&fenced).assert_holds();
    riffle::Threads::new().run(&fenced).unwrap().assert_finished();
    riffle::Threads::new().watched(false).run(&fenced).unwrap().assert_finished();
    riffle::Hunt::new(1).runs(10).run(&fenced).unwrap().assert_nothing_found();
    let trace = riffle::Simulator::new(1).run(&fenced).unwrap().trace().unwrap();
    assert_says(&trace, &["passes a fence (SeqCst)"]);
    let stored = riffle::Trace::from_json(&trace.to_json()).unwrap();
    stored.replay(&fenced).unwrap().assert_finished();

    let relaxed = riffle::verify(&fenced_buffering(Relaxed));
    assert_says(crate::story("no-panic", &relaxed), &["no such thing as a relaxed fence"]);
}

#[test]
fn a_time_limit_stops_a_step_that_never_returns_and_a_huge_choice() {
    let (release, gate) = std::sync::mpsc::channel::<()>();
    let gate = std::sync::Arc::new(std::sync::Mutex::new(gate));
    let hangs = model(
        move || gate.clone(),
        |system| {
            system.thread("Ada", |gate| {
                sleep(MOMENT);
                _ = gate.lock().unwrap().recv();
            });
        },
    );
    let chooses = model(|| (), |system| _ = system.thread("Ada", |()| _ = choose(1 << 31)));
    for endless in [hangs, chooses] {
        let findings = Loom::new().timeout(50 * MOMENT).run(&endless).unwrap();
        assert_eq!(findings.verdict(), Verdict::Incomplete);
        assert_says(findings, &["the time limit was reached"]);
    }
    drop(release);
}

#[test]
fn a_memory_limit_stops_loom() {
    let findings = Loom::new().max_memory(1 << 20).run(&fenced_buffering(SeqCst)).unwrap();
    assert_eq!(findings.verdict(), Verdict::Incomplete);
    assert_says(findings, &["the memory limit of 1 MiB was reached"]);
}
