//! Wrong verdicts that the checker once gave.

use riffle::sync::{AtomicBool, Ordering::SeqCst};
use riffle::{Model, Step, System, Verdict};
use std::time::Duration;

/// Two processes raise a flag, which excludes nobody, and are then inside until their next step.
fn no_exclusion(leave: fn()) -> Model {
    Model::new("no exclusion", move || {
        let mut system = System::new(AtomicBool::new(false));
        let both = ["Ada", "Ben"].map(|name| {
            system.process(name, false, move |flag, is_inside| {
                *is_inside = !*is_inside;
                if *is_inside {
                    flag.store(true, SeqCst);
                    return Step::Again;
                }
                leave();
                Step::Done
            })
        });
        let ada = both[0].clone();
        system.invariant("exclusion", move |_| !both.iter().all(|it| it.state()));
        system.reachable("enters", move |_| ada.state());
        system
    })
}

#[test]
fn a_local_state_that_no_check_can_see_is_not_a_pass() {
    let verdicts = |leave| {
        let findings = riffle::verify(&no_exclusion(leave));
        ["exclusion", "enters", "ends"].map(|property| findings.check(property).unwrap().verdict)
    };
    assert_eq!(verdicts(|| {}), [Verdict::Incomplete, Verdict::Incomplete, Verdict::Holds]);
    assert_eq!(
        verdicts(|| riffle::sleep(Duration::ZERO)),
        [Verdict::Violated, Verdict::Holds, Verdict::Holds]
    );
}
