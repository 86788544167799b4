//! Data that grows without end is named long before the memory is full.

use crate::model;
use riffle::sync::Channel;
use riffle::{Model, Step, System, Verdict, choose, progress, verify};

fn forever<S: Send + Sync + 'static>(
    system: &mut System<S>,
    name: String,
    round: impl Fn(&S) + Send + Sync + 'static,
) {
    system.runs_forever();
    system.process(name, (), move |shared, ()| {
        round(shared);
        progress();
        Step::Again
    });
}

#[track_caller]
fn assert_is_endless(model: &Model, name: &str) {
    let findings = verify(model);
    assert_eq!(findings.verdict(), Verdict::Incomplete);
    let reason = findings.checks[0].reason.as_ref().unwrap();
    assert!(reason.contains(&format!("a random run takes {name}")), "{reason}");
}

#[test]
#[ignore = "slow"]
fn a_queue_that_grows_only_while_its_reader_lags_is_named() {
    let model = model(
        || Channel::named("the jobs", None),
        |system| {
            forever(system, "producer".into(), |jobs| jobs.send(choose(2)).unwrap());
            for at in 0..2 {
                forever(system, format!("consumer {at}"), |jobs| _ = jobs.recv());
            }
        },
    );
    assert_is_endless(&model, "the jobs");
}
