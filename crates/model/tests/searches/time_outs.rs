//! A process in a timed wait leaves its mutex to the others.

use crate::{assert_violates, model, on_each_engine};
use riffle::sync::{Condvar, Mutex};
use riffle::{Findings, Model, Step, System, progress};
use std::time::Duration;

type Shared = (Mutex<bool>, Condvar, Mutex<()>, Condvar);
const PAUSE: Duration = Duration::from_secs(1);

fn add_owner(system: &mut System<Shared>, sets_the_flag: bool) {
    system.thread("owner", move |(stop, changed, ..)| {
        *stop.lock() = sets_the_flag;
        changed.notify_all();
    });
}

fn heartbeat(workers: usize, pause: Duration, sets_the_flag: bool) -> Model {
    model(Shared::default, move |system| {
        for worker in 0..workers {
            system.process(format!("worker {worker}"), (), move |(stop, changed, ..), ()| {
                let (stop, _) = changed.wait_timeout_while(stop.lock(), pause, |stop| !stop);
                progress();
                if *stop { Step::Done } else { Step::Again }
            });
        }
        add_owner(system, sets_the_flag);
    })
}

#[test]
fn workers_that_wait_between_beats_are_stopped() {
    for workers in [1, 2] {
        on_each_engine(&heartbeat(workers, PAUSE, true)).iter().for_each(Findings::assert_holds);
    }
}

#[test]
fn a_worker_that_is_never_told_to_stop_does_not_end() {
    let model = heartbeat(1, PAUSE, false);
    on_each_engine(&model).iter().for_each(|it| assert_violates(it, "ends", &model));
}

#[test]
fn a_wait_of_no_time_leaves_none_to_the_others() {
    let model = heartbeat(1, Duration::ZERO, true);
    on_each_engine(&model).iter().for_each(|it| assert_violates(it, "no-starvation", &model));
}

#[test]
fn a_time_out_at_another_mutex_does_not_hide_starvation() {
    let model = model(Shared::default, |system| {
        system.process("hog", (), |(stop, ..), ()| {
            progress();
            if *stop.lock() { Step::Done } else { Step::Again }
        });
        system.process("clock", (), |(.., own, tick), ()| {
            drop(tick.wait_timeout(own.lock(), PAUSE));
            progress();
            Step::Again
        });
        add_owner(system, true);
        system.runs_forever();
    });
    on_each_engine(&model).iter().for_each(|it| assert_violates(it, "no-starvation", &model));
}
