//! Checks that ask each process only for a yes or a no.

use crate::{model, on_each_engine};
use riffle::sync::{AtomicUsize, Ordering::SeqCst};
use riffle::{Model, Process, Random, Step, Symbolic, Verdict, choose};

/// Each process ends with its ticket, and with a digit of its own choice.
type Guest = Process<(usize, usize)>;

fn raffle(
    guests: usize,
    check: impl Fn(&[Guest]) -> bool + Clone + Send + Sync + 'static,
) -> Model {
    model(
        || AtomicUsize::new(0),
        move |system| {
            let arrive = |number| {
                system.process(format!("guest {number}"), (0, 0), |tickets, me| {
                    *me = (tickets.swap(1, SeqCst), choose(3));
                    Step::Done
                })
            };
            let (all, check) = (Vec::from_iter((0..guests).map(arrive)), check.clone());
            system.at_end("claim", move |_| check(&all));
        },
    )
}

#[test]
fn a_count_over_many_processes_does_not_try_every_combination() {
    for (firsts, verdict) in [(1, Verdict::Holds), (2, Verdict::Violated)] {
        let count =
            move |all: &[Guest]| all.iter().filter(|it| it.state_is(|it| it.0 == 0)).count();
        let findings = Symbolic::new().run(&raffle(24, move |all| count(all) == firsts)).unwrap();
        assert_eq!(findings.verdict(), verdict);
    }
}

#[test]
fn a_second_look_at_a_process_sees_only_states_that_exist() {
    let model = raffle(2, |all| {
        // The first answer hides who has come first.
        if all[0].state_is(|it| it.1 == 0) && all[1].state_is(|it| it.0 == 0) {
            assert_eq!(all[0].state().0, 1);
        }
        true
    });
    assert_eq!(Symbolic::new().run(&model).unwrap().verdict(), Verdict::Holds);
}

#[test]
#[ignore = "slow"]
fn random_questions_get_the_explorers_verdict() {
    let mut violated = 0;
    for seed in 0..120 {
        // Each answer picks the next question.
        let check = move |all: &[Guest]| {
            let mut path = seed + 1;
            for _ in 0..4 {
                let mut random = Random::new(path);
                let guest = &all[random.below(3) as usize];
                let answer = match random.below(5) {
                    0 => guest.state() == (1, 2),
                    1 | 2 => guest.state_is(|it| it.0 == 0),
                    _ => guest.state_is(|it| it.1 == it.0),
                };
                path = 2 * path + u64::from(answer);
            }
            Random::new(path).below(10) > 0
        };
        let all = on_each_engine(&raffle(3, check));
        assert!(all.iter().all(|it| it.verdict() == all[0].verdict()), "seed {seed}");
        violated += usize::from(all[0].verdict() == Verdict::Violated);
    }
    assert!((30..90).contains(&violated), "{violated}");
}
