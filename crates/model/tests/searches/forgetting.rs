//! Forgetting what steps ignore changes no verdict and no outcome. Random programs with locks, waits
//! and loops get the same test in `tests/differential`.

use crate::{assert_violates, model};
use riffle::sync::{AtomicU8, Barrier, Channel, Ordering::SeqCst, Prefer, RwLock, Semaphore};
use riffle::{Explorer, Findings, Model, Random, Step, Symbolic, Verdict};
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

struct Shared {
    count: AtomicU8,
    barrier: Barrier,
    channel: Channel<u8>,
    lock: RwLock<u8>,
    permits: Semaphore,
}

const KINDS_OF_CALL: u32 = 12;

fn call(kind: u32, me: u8, shared: &Shared) -> u8 {
    let Shared { count, barrier, channel, lock, permits } = shared;
    match kind {
        0 | 1 => count.fetch_add(1, SeqCst),
        2 => barrier.wait().into(),
        3 => channel.send(me).is_ok().into(),
        4 => channel.recv().unwrap_or(9),
        5 => channel.try_recv().unwrap_or(8) + channel.len() as u8,
        6 => *lock.read(),
        7 => std::mem::replace(&mut *lock.write(), me + 1),
        8 => permits.try_acquire().into(),
        9 => {
            permits.acquire();
            permits.release();
            0
        }
        10 => channel.is_empty().into(),
        _ => {
            channel.close();
            0
        }
    }
}

/// Each process with all answers that it has had at some time.
type Histories = Arc<Mutex<BTreeSet<(u8, Vec<u8>)>>>;

/// Each process makes its calls, and ends with what a mask leaves of each answer.
fn program(code: Vec<Vec<(u32, u8)>>, histories: Histories) -> Model {
    let shared = || Shared {
        count: AtomicU8::new(0),
        barrier: Barrier::new(2),
        channel: Channel::bounded(1),
        lock: RwLock::new(0, Prefer::Writers),
        permits: Semaphore::new(1),
    };
    model(shared, move |system| {
        let mut processes = Vec::new();
        for (me, calls) in (0u8..).zip(code.clone()) {
            let histories = histories.clone();
            processes.push(system.process(me.to_string(), Vec::new(), move |shared, kept| {
                let mut answers = Vec::new();
                for &(kind, _) in &calls {
                    answers.push(call(kind, me, shared));
                    histories.lock().unwrap().insert((me, answers.clone()));
                }
                *kept =
                    answers.iter().zip(&calls).map(|(answer, (_, mask))| answer & mask).collect();
                Step::Done
            }));
        }
        system.outcome(move |_| processes.iter().map(|it| it.state()).collect::<Vec<Vec<u8>>>());
    })
    .trial_runs(2)
}

#[test]
fn random_calls_give_the_answers_and_outcomes_of_a_search_that_forgets_nothing() {
    let mut random = Random::new(1);
    let mut fewer_by_survey = 0;
    for _ in 0..60 {
        // A few kinds, so that the processes meet.
        let kinds = [(); 3].map(|()| random.below(KINDS_OF_CALL));
        let mut call =
            || (kinds[random.below(3) as usize], [0, 0, 1, 2, 255][random.below(5) as usize]);
        let code = vec![vec![call(), call(), call()], vec![call(), call()], vec![call()]];
        let histories = Histories::default();
        let model = program(code.clone(), histories.clone());
        let seen = |findings: riffle::Result<Findings>| {
            let findings = findings.unwrap();
            let verdicts: Vec<Verdict> = findings.checks.iter().map(|it| it.verdict).collect();
            let outcomes = BTreeSet::from_iter(findings.outcomes::<Vec<Vec<u8>>>());
            let answers = std::mem::take(&mut *histories.lock().unwrap());
            ((verdicts, outcomes, answers), findings.checks[0].states)
        };
        let (plain, _) = seen(Explorer::new().reduce(false).run(&model));
        let (reduced, states) = seen(Explorer::new().run(&model));
        let (symbolic, _) = seen(Symbolic::new().run(&model));
        let (forgetful, fewest) = seen(Explorer::new().forget_at_once().run(&model));
        for other in [reduced, symbolic, forgetful] {
            assert_eq!(other, plain, "{code:?}");
        }
        fewer_by_survey += usize::from(fewest < states);
    }
    assert!(fewer_by_survey > 10, "{fewer_by_survey}");
}

#[test]
fn an_answer_that_matters_on_one_schedule_alone_is_not_forgotten() {
    let model = model(AtomicU8::default, |system| {
        for thread in 0..5 {
            system.thread(format!("thread {thread}"), move |count| {
                let seen = [(); 3].map(|()| count.fetch_add(1, SeqCst));
                assert!(thread != 3 || seen != [4, 9, 13]);
            });
        }
    });
    assert_violates(&Explorer::new().forget_at_once().run(&model).unwrap(), "no-panic", &model);
}
