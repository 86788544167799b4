//! Bugs that loom misses unless it is driven with care, and what it says where it cannot help.

use crate::{assert_says, model};
use riffle::sync::Ordering::{Acquire, Relaxed, Release, SeqCst};
use riffle::sync::{AtomicBool, AtomicU8, Condvar, Mutex};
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
