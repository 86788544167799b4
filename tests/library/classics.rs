//! The classic models teach what their lessons say.

use crate::*;
use riffle::Fairness::{Strong, Weak};
use riffle::{ErrorKind, Hunt, Loom, Simulator, Threads, verify};

/// Each fault, a property that it violates, and words of the model that the story must use.
const FAULTS: [(&str, &str, &str); 9] = [
    ("philosophers fault=same-order", "no-deadlock", "waits for fork 0"),
    ("queue fault=one-condvar", "no-deadlock", "puts an item"),
    ("peterson fault=turn-first", "mutual-exclusion", "gives the turn"),
    ("barrier fault=no-loop", "nobody-leaves-early", "leaves round 1"),
    ("barrier fault=wait-for-zero", "no-deadlock", "arrives in round 2"),
    ("pool fault=unlocked-flag", "no-deadlock", "sees no job and no stop flag"),
    ("pool fault=wake-one", "no-deadlock", "wakes one worker"),
    ("pool fault=stop-at-once", "every-job-runs", "stops"),
    ("barber fault=look-then-sleep", "no-deadlock", "sees the barber awake"),
];
const ENDING: [&str; 3] = ["barrier", "pool", "barber"];
const ENDLESS: [&str; 4] = ["philosophers", "queue", "readers-writers", "peterson"];

#[test]
#[ignore = "slow"]
fn the_fixed_forms_have_the_verdicts_of_their_lessons() {
    for name in ["peterson", "barrier", "pool", "barber", "queue producers=1 consumers=1"] {
        assert_eq!(violated(Weak, &classic(name)), NOTHING, "{name}");
    }
    for name in ["philosophers", "readers-writers"] {
        assert_eq!(violated(Weak, &classic(name)), ["no-starvation"], "{name}");
        assert_eq!(violated(Strong, &classic(name)), NOTHING, "{name}");
    }
    assert_eq!(violated(Strong, &classic("queue")), ["no-starvation"]);
}

#[test]
fn the_explorer_tells_each_fault_in_the_models_words() {
    for (words, property, telling) in FAULTS {
        assert_says(story(property, &verify(&classic(words))), &[telling]);
    }
}

#[test]
#[ignore = "slow"]
fn readers_who_skip_the_line_starve_the_writer_under_strong_fairness() {
    let broken = classic("readers-writers fault=readers-first");
    assert_eq!(violated(Strong, &broken), ["no-starvation"]);
}

#[test]
fn a_hunt_catches_each_fault_that_a_finite_run_can_show() {
    for (words, ..) in FAULTS {
        let model = classic(words);
        let catch = Hunt::new(1).max_operations(500).run(&model).unwrap().catch.expect(words);
        assert_eq!(catch.trace.replay(&model).unwrap().violates(), Some(&*catch.property));
    }
}

#[test]
fn the_fixed_forms_run_on_the_simulator_and_on_threads() {
    for name in ENDING {
        let model = classic(name);
        Simulator::new(7).run(&model).unwrap().assert_finished();
        Threads::new().run(&model).unwrap().assert_finished();
        Threads::new().watched(false).run(&model).unwrap().assert_finished();
    }
    for name in ENDLESS {
        let model = classic(name);
        let simulated = Simulator::new(7).max_progress(20).run(&model).unwrap();
        for run in [simulated, Threads::new().max_progress(20).run(&model).unwrap()] {
            assert_eq!((run.finished(), run.violates()), (false, None), "{name}");
            assert_eq!(run.progress().iter().max(), Some(&20), "{name}");
        }
    }
}

#[test]
fn loom_agrees_on_the_models_that_end() {
    let loom = |words: &str| Loom::new().preemptions(2).run(&classic(words)).unwrap();
    for (fixed, fault) in [
        ("barrier workers=2", "wait-for-zero"),
        ("pool batch=1", "unlocked-flag"),
        ("barber customers=2", "look-then-sleep"),
    ] {
        assert_eq!(loom(fixed).verdict(), Verdict::HoldsWithinBound, "{fixed}");
        assert_eq!(loom(&format!("{fixed} fault={fault}")).verdict(), Verdict::Violated, "{fault}");
    }
}

#[test]
fn a_size_out_of_range_is_refused_with_the_range() {
    let error = models::philosophers::recipe().model(&Flags::new().with("count", 65)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Input);
    assert_says(error, &["--count", "from 2 to 64", "65"]);
}

#[test]
fn no_shipped_model_has_hidden_state() {
    let games = ["quadra players=2 variant=five", "quadra players=2 variant=four moves=2", "bingo"];
    for words in ENDING.into_iter().chain(ENDLESS).chain(games).chain(FAULTS.map(|it| it.0)) {
        let searched = Explorer::new().max_states(100).run(&classic(words));
        assert_eq!(searched.err().map(|error| error.to_string()), None, "{words}");
    }
}
