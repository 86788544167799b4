//! Sixteen small programs, from public reports and textbooks, whose verdicts are known.

use crate::*;
use riffle::Fairness::{Strong, Weak};
use riffle::sync::Ordering::SeqCst;
use riffle::sync::{AtomicBool, AtomicU8, Channel, Condvar, Mutex, Prefer, RwLock};
use riffle::{Loom, retry, verify};

#[test]
fn p01_a_stop_flag_must_be_set_under_the_lock() {
    let program = |locks: bool, wakes_inside: bool| {
        let shared = || (Mutex::new(()), Condvar::new(), AtomicBool::new(false));
        model(shared, move |system| {
            system.thread("worker", |(lock, news, stop)| {
                drop(news.wait_while(lock.lock(), |()| !stop.load(SeqCst)));
            });
            system.thread("main", move |(lock, news, stop)| {
                let guard = locks.then(|| lock.lock());
                stop.store(true, SeqCst);
                let _kept = guard.filter(|_| wakes_inside);
                news.notify_all();
            });
        })
    };
    assert_eq!(violated(Weak, &program(false, false)), STUCK);
    assert_eq!(violated(Weak, &program(true, true)), NOTHING);
    assert_eq!(violated(Weak, &program(true, false)), NOTHING);
}

#[test]
#[ignore = "slow"]
fn p02_one_condvar_deadlocks_exactly_when_processes_outnumber_twice_the_capacity() {
    for (producers, consumers) in (1..=3).flat_map(|left| (1..=3).map(move |right| (left, right))) {
        for capacity in 1..=3 {
            let queue =
                format!("queue producers={producers} consumers={consumers} capacity={capacity}");
            let judge = |words: &str| verdict_on("no-deadlock", Explorer::new(), &classic(words));
            let is_crowded = producers + consumers > 2 * capacity;
            let expected = if is_crowded { Verdict::Violated } else { Verdict::Holds };
            assert_eq!(judge(&format!("{queue} fault=one-condvar")), expected, "{queue}");
            assert_eq!(judge(&queue), Verdict::Holds, "{queue}");
        }
    }
}

#[test]
fn p03_one_of_several_producers_can_starve() {
    let queue = classic("queue producers=2 consumers=1");
    assert_eq!(violated(Weak, &queue), ["no-starvation"]);
    let story = story("no-starvation", &verify(&queue));
    let is_starved = |line: &str| line.contains("producer") && line.contains("is left out");
    assert!(story.lines().any(is_starved), "{story}");
}

#[test]
fn p04_waking_one_of_two_waiters_deadlocks() {
    let program = |wake: fn(&Condvar)| {
        model(
            || (Mutex::new(1), Condvar::new()),
            move |system| {
                for name in ["A", "B"] {
                    system.thread(name, |(count, zero)| {
                        drop(zero.wait_while(count.lock(), |&count| count > 0));
                    });
                }
                system.thread("C", move |(count, zero)| {
                    *count.lock() = 0;
                    wake(zero);
                });
            },
        )
    };
    assert_eq!(violated(Weak, &program(|zero| zero.notify_one())), STUCK);
    assert_eq!(violated(Weak, &program(|zero| zero.notify_all())), NOTHING);
}

#[test]
fn p05_a_wait_with_no_loop_fails_only_by_a_spurious_wake_up() {
    let barrier = classic("barrier workers=2 rounds=1 fault=no-loop");
    assert_eq!(verdict_on("nobody-leaves-early", Explorer::new(), &barrier), Verdict::Violated);
    assert_eq!(violated_with(Explorer::new().spurious_wake_ups(false), &barrier), NOTHING);
}

#[test]
fn p06_a_second_read_lock_deadlocks_behind_a_queued_writer() {
    let program = |prefer| {
        model(
            move || RwLock::new(0, prefer),
            |system| {
                system.thread("A", |lock| drop((lock.read(), lock.read())));
                system.thread("B", |lock| *lock.write() = 1);
            },
        )
    };
    assert_eq!(violated(Weak, &program(Prefer::Writers)), STUCK);
    assert_eq!(violated(Weak, &program(Prefer::Readers)), NOTHING);
}

#[test]
fn p07_preferred_readers_starve_a_writer_even_under_strong_fairness() {
    let program = |prefer| {
        model(
            move || RwLock::new((), prefer),
            |system| {
                forever(system, "reader 1", |lock| drop(lock.read()));
                forever(system, "reader 2", |lock| drop(lock.read()));
                system.thread("writer", |lock| drop(lock.write()));
            },
        )
    };
    assert_eq!(violated(Strong, &program(Prefer::Readers)), ["no-starvation"]);
    assert_eq!(violated(Strong, &program(Prefer::Writers)), NOTHING);
}

#[test]
#[ignore = "slow"]
fn p08_a_mutex_needs_strong_fairness_and_a_ticket_lock_only_weak() {
    let mutex = model(Mutex::<()>::default, |system| {
        forever(system, "hog", |lock| drop(lock.lock()));
        system.thread("guest", |lock| drop(lock.lock()));
    });
    assert_eq!(violated(Weak, &mutex), ["no-starvation"]);
    assert_eq!(violated(Strong, &mutex), NOTHING);

    fn visit([next, serving]: &[AtomicU8; 2]) {
        let ticket = next.fetch_add(1, SeqCst);
        serving.spin_until(SeqCst, |now| now == ticket);
        serving.fetch_add(1, SeqCst);
    }
    let tickets = model(<[AtomicU8; 2]>::default, |system| {
        forever(system, "hog", visit);
        system.thread("guest", visit);
    });
    assert_eq!(violated(Weak, &tickets), NOTHING);
}

#[test]
fn p09_backing_off_trades_a_deadlock_for_a_livelock() {
    let program = model(<[Mutex<()>; 2]>::default, |system| {
        for (name, first) in [("A", 0), ("B", 1)] {
            system.thread(name, move |locks| {
                retry(|| {
                    let _first = locks[first].lock();
                    locks[1 - first].try_lock().map(drop)
                });
            });
        }
    });
    assert_eq!(violated(Strong, &program), ["no-starvation", "ends"]);
}

#[test]
#[ignore = "slow"]
fn p10_a_thread_cannot_drain_a_channel_that_only_it_closes() {
    let drain = |channel: &Channel<u8>| while channel.recv().is_some() {};
    let alone = model(Channel::unbounded, move |system| {
        system.thread("drain", move |channel| {
            drain(channel);
            channel.close();
        });
    });
    assert_eq!(violated(Weak, &alone), STUCK);
    let helped = model(Channel::unbounded, move |system| {
        system.thread("drain", drain);
        system.thread("sender", |channel| {
            channel.send(1).unwrap();
            channel.close();
        });
    });
    assert_eq!(violated(Weak, &helped), NOTHING);
}

#[test]
fn p11_try_lock_never_blocks_whatever_loom_says() {
    let program = model(Mutex::<()>::default, |system| {
        let child = system.thread("child", |lock| drop(lock.try_lock()));
        system.thread("main", move |lock| {
            let _kept = lock.try_lock();
            child.join();
        });
    });
    assert_eq!(violated(Weak, &program), NOTHING);
    assert_eq!(Loom::new().run(&program).unwrap().verdict(), Verdict::Holds);
}

#[test]
fn p12_store_buffering_has_three_outcomes() {
    let program = model(<[AtomicU8; 2]>::default, |system| {
        let threads = [0, 1].map(|me| {
            system.process(format!("thread {me}"), 9, move |flags, seen| {
                flags[me].store(1, SeqCst);
                *seen = flags[1 - me].load(SeqCst);
                Step::Done
            })
        });
        system.outcome(move |_| (threads[0].state(), threads[1].state()));
    });
    for reduces in [true, false] {
        let findings = Explorer::new().reduce(reduces).run(&program).unwrap();
        assert_eq!(sorted(findings.outcomes::<(u8, u8)>()), [(0, 1), (1, 0), (1, 1)]);
    }
}

#[test]
fn p13_spinners_end_only_with_fairness() {
    let program = model(AtomicU8::default, |system| {
        system.thread("counter", |count| (0..2).for_each(|_| _ = count.fetch_add(1, SeqCst)));
        for name in ["A", "B"] {
            system.thread(name, |count| _ = count.spin_until(SeqCst, |count| count == 2));
        }
    });
    assert_eq!(violated(Weak, &program), NOTHING);
    assert_eq!(violated(Fairness::None, &program), ["no-starvation", "ends"]);
}

#[test]
fn p14_petersons_lock_needs_its_stores_in_order() {
    assert_eq!(violated(Weak, &classic("peterson")), NOTHING);
    assert_eq!(violated(Weak, &classic("peterson fault=turn-first")), ["mutual-exclusion"]);
}

#[test]
#[ignore = "slow"]
fn p15_philosophers_have_the_computed_counts() {
    let counts = |words: String| {
        let findings = Explorer::new().reduce(false).run(&classic(&words)).unwrap();
        let check = findings.check("no-deadlock").unwrap();
        (check.verdict, check.states.unwrap(), check.transitions.unwrap())
    };
    for count in 2..=8 {
        let (states, each) = (3u64.pow(count), 2 * 3u64.pow(count - 1));
        let expected = (Verdict::Holds, states, u64::from(count) * each);
        assert_eq!(counts(format!("philosophers count={count}")), expected);
        let (verdict, fewer, _) = counts(format!("philosophers count={count} fault=same-order"));
        assert_eq!((verdict, fewer), (Verdict::Violated, states - 1));
    }
    let four = counts("philosophers count=4 fault=same-order".into());
    assert_eq!(four, (Verdict::Violated, 80, 212));
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Phase {
    #[default]
    Working,
    Prepared,
    Committed,
    Aborted,
}

/// The variables of TwoPhase.tla. The coordinator's decision stands for its message too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Commit {
    managers: [Phase; 6],
    sent_prepared: [bool; 6],
    known_prepared: [bool; 6],
    decision: Phase,
}

fn two_phase_commit(count: usize) -> Model {
    use Phase::{Aborted, Committed, Prepared, Working};
    model(Mutex::<Commit>::default, move |system| {
        let mut action = |name: String, act: fn(&mut Commit, usize), argument: usize| {
            forever(system, &name, move |state| act(&mut state.lock(), argument));
        };
        let commit = |it: &mut Commit, count: usize| {
            if it.decision == Working && !it.known_prepared[..count].contains(&false) {
                it.decision = Committed;
            }
        };
        let abort = |it: &mut Commit, _| {
            if it.decision == Working {
                it.decision = Aborted;
            }
        };
        let hear = |it: &mut Commit, at: usize| {
            it.known_prepared[at] |= it.decision == Working && it.sent_prepared[at];
        };
        let prepare = |it: &mut Commit, at: usize| {
            if it.managers[at] == Working {
                (it.managers[at], it.sent_prepared[at]) = (Prepared, true);
            }
        };
        let give_up = |it: &mut Commit, at: usize| {
            if it.managers[at] == Working {
                it.managers[at] = Aborted;
            }
        };
        let obey = |it: &mut Commit, at: usize| {
            if it.decision != Working {
                it.managers[at] = it.decision;
            }
        };
        action("commit".into(), commit, count);
        action("abort".into(), abort, count);
        for at in 0..count {
            action(format!("hear {at}"), hear, at);
            action(format!("prepare {at}"), prepare, at);
            action(format!("give up {at}"), give_up, at);
            action(format!("obey {at}"), obey, at);
        }
        system.invariant("consistent", |state| {
            let managers = state.lock().managers;
            !(managers.contains(&Committed) && managers.contains(&Aborted))
        });
    })
}

#[test]
fn p16_two_phase_commit_has_the_published_count() {
    assert_commit_counts(&[(3, 288)]);
}

#[test]
#[ignore = "it learns three million edges"]
fn p16_larger_two_phase_commits_have_the_published_counts() {
    assert_commit_counts(&[(5, 8832), (6, 50_816)]);
}

fn assert_commit_counts(counts: &[(usize, u64)]) {
    for &(count, states) in counts {
        let findings = Explorer::new().only("consistent").run(&two_phase_commit(count)).unwrap();
        findings.assert_holds();
        assert_eq!(findings.checks[0].states, Some(states));
    }
}
