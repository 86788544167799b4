//! Every primitive does the same on every engine.

use crate::*;
use riffle::sync::Ordering::{Acquire, Relaxed, Release, SeqCst};
use riffle::sync::*;
use riffle::{Data, Loom, Simulator, Threads, choose, sleep, verify};
use std::time::Duration;

const HOUR: Duration = Duration::from_secs(3600);
const MOMENT: Duration = Duration::from_millis(1);

/// The explorer finds exactly `expected`, and no other engine finds anything else.
#[track_caller]
fn assert_outcomes<T: Data + Ord>(model: &Model, expected: &[T]) {
    for reduces in [true, false] {
        let findings = Explorer::new().reduce(reduces).run(model).unwrap();
        findings.assert_holds();
        assert_eq!(sorted(findings.outcomes::<T>()), expected);
    }
    let findings = Loom::new().preemptions(2).run(model).unwrap();
    assert_eq!(findings.verdict(), Verdict::HoldsWithinBound, "{findings}");
    let mut seen = findings.outcomes::<T>();
    assert!(!seen.is_empty());
    let simulated = (0..30).map(|seed| Simulator::new(seed).run(model));
    let real = [true, false].repeat(3).into_iter().map(|it| Threads::new().watched(it).run(model));
    for run in simulated.chain(real).map(Result::unwrap) {
        run.assert_finished();
        seen.push(run.outcome().unwrap());
    }
    assert!(seen.iter().all(|outcome| expected.contains(outcome)), "{seen:?}");
}

/// Two threads run `code`, and the outcome is the pair of their results.
fn pair<S: Send + Sync + 'static, T: Data + Default>(
    shared: fn() -> S,
    code: fn(&S, usize) -> T,
) -> Model {
    model(shared, move |system| {
        let threads = [0, 1].map(|me| {
            system.process(format!("thread {me}"), T::default(), move |shared, result| {
                *result = code(shared, me);
                Step::Done
            })
        });
        system.outcome(move |_| (threads[0].state(), threads[1].state()));
    })
}

#[test]
fn a_mutex_keeps_an_update_whole() {
    let program = pair(Mutex::<u8>::default, |count, _| {
        let mut count = count.lock();
        *count += 1;
        *count
    });
    assert_outcomes(&program, &[(1u8, 2u8), (2, 1)]);
}

#[test]
fn try_lock_fails_only_while_another_holds_the_mutex() {
    let program = pair(Mutex::<()>::default, |lock, _| lock.try_lock().is_some());
    assert_outcomes(&program, &[(false, true), (true, false), (true, true)]);
}

#[test]
fn a_condvar_hands_a_value_over() {
    let program = pair(<(Mutex<u8>, Condvar)>::default, |(slot, filled), me| {
        if me == 0 {
            return *filled.wait_while(slot.lock(), |&value| value == 0);
        }
        *slot.lock() = 7;
        filled.notify_one();
        0
    });
    assert_outcomes(&program, &[(7u8, 0u8)]);
}

#[test]
fn a_timed_wait_can_time_out_or_be_woken() {
    let program = pair(<(Mutex<bool>, Condvar)>::default, |(ready, changed), me| {
        if me == 0 {
            let (ready, result) = changed.wait_timeout_while(ready.lock(), MOMENT, |ready| !ready);
            assert_eq!(result.timed_out(), !*ready);
            return result.timed_out();
        }
        *ready.lock() = true;
        changed.notify_all();
        false
    });
    assert_outcomes(&program, &[(false, false), (true, false)]);
}

#[test]
fn a_timed_wait_that_nobody_ends_is_no_deadlock() {
    let program = pair(<(Mutex<()>, Condvar)>::default, |(lock, never), _| {
        drop(never.wait_timeout(lock.lock(), MOMENT));
        never.wait_timeout_while(lock.lock(), MOMENT, |()| true).1.timed_out()
    });
    assert_outcomes(&program, &[(true, true)]);
}

#[test]
fn a_reader_never_sees_half_a_write() {
    type Pair = RwLock<(u8, u8)>;
    let shared: [fn() -> Pair; 2] =
        [|| RwLock::new((0, 0), Prefer::Readers), || RwLock::new((0, 0), Prefer::Writers)];
    for shared in shared {
        let program = pair(shared, |lock, me| {
            if me == 0 {
                let both = lock.read();
                return both.0 + both.1;
            }
            let mut both = lock.write();
            both.0 = 1;
            sleep(Duration::ZERO);
            both.1 = 1;
            0
        });
        assert_outcomes(&program, &[(0u8, 0u8), (2, 0)]);
    }
}

#[test]
fn a_load_and_a_store_can_lose_an_update_that_the_atomic_updates_keep() {
    let racy = pair(AtomicU32::default, |count, _| {
        let seen = count.load(SeqCst);
        count.store(seen + 1, SeqCst);
        seen
    });
    assert_outcomes(&racy, &[(0u32, 0u32), (0, 1), (1, 0)]);
    let updates: [fn(&AtomicU32, usize) -> u32; 4] = [
        |count, _| count.fetch_add(1, SeqCst),
        |count, _| count.swap(1, SeqCst),
        |count, _| count.compare_exchange(0, 1, SeqCst, SeqCst).unwrap_or_else(|found| found),
        |count, _| count.fetch_update(SeqCst, SeqCst, |seen| Some(seen + 1)).unwrap(),
    ];
    for update in updates {
        assert_outcomes(&pair(AtomicU32::default, update), &[(0u32, 1u32), (1, 0)]);
    }
}

#[test]
fn atomics_of_every_width_compute_what_stds_do() {
    macro_rules! compare {
        ($($atomic:ident $value:ty),*) => {$({
            macro_rules! script {
                ($it:expr) => {{
                    let it = $it;
                    it.store(<$value>::MAX, SeqCst);
                    vec![
                        Ok(it.fetch_add(2, SeqCst)),
                        Ok(it.fetch_sub(5, SeqCst)),
                        Ok(it.fetch_xor(!6, SeqCst)),
                        Ok(it.fetch_or(48, SeqCst)),
                        Ok(it.fetch_and(!1, SeqCst)),
                        it.compare_exchange(3, 4, SeqCst, SeqCst),
                        Ok(it.swap(!0, SeqCst)),
                        it.compare_exchange(!0, 9, SeqCst, SeqCst),
                        it.fetch_update(SeqCst, SeqCst, |_| None),
                    ]
                }};
            }
            let program = pair(<[$atomic; 2]>::default, |own, me| match me {
                0 => script!(&own[me]),
                _ => Vec::new(),
            });
            let expected = script!(std::sync::atomic::$atomic::new(0));
            assert_outcomes(&program, &[(expected, Vec::<Result<$value, $value>>::new())]);
        })*};
    }
    compare!(AtomicI8 i8, AtomicU16 u16, AtomicI32 i32, AtomicU64 u64, AtomicIsize isize);
}

#[test]
fn a_spinner_sees_what_was_written_before_the_flag() {
    let program = pair(<(AtomicU8, AtomicBool)>::default, |(data, ready), me| {
        if me == 0 {
            data.store(7, Relaxed);
            ready.store(true, Release);
        }
        ready.spin_until(Acquire, |ready| ready);
        data.load(Relaxed)
    });
    let findings = verify(&program);
    findings.assert_holds();
    assert_eq!(findings.outcomes::<(u8, u8)>(), [(7, 7)]);
    assert_eq!(Loom::new().run(&program).unwrap().outcomes::<(u8, u8)>(), [(7, 7)]);
}

#[test]
fn loom_sees_that_a_relaxed_flag_publishes_nothing() {
    let program = pair(<(AtomicU8, AtomicBool)>::default, |(data, ready), me| {
        if me == 0 {
            data.store(7, Relaxed);
            ready.store(true, Relaxed);
        } else if ready.load(Relaxed) {
            assert_eq!(data.load(Relaxed), 7);
        }
    });
    let findings = Loom::new().run(&program).unwrap();
    assert_eq!(findings.check("no-panic").unwrap().verdict, Verdict::Violated);
    assert_says(findings, &["weak memory", "stale"]);
}

#[test]
fn a_channel_delivers_in_order_until_it_is_closed() {
    let shared: [fn() -> Channel<u8>; 2] = [|| Channel::bounded(1), Channel::unbounded];
    for shared in shared {
        let program = pair(shared, |channel, me| {
            if me == 0 {
                return std::iter::from_fn(|| channel.recv()).collect();
            }
            (1..=2).for_each(|value| channel.send(value).unwrap());
            channel.close();
            vec![channel.send(3).unwrap_err().0]
        });
        assert_outcomes(&program, &[(vec![1u8, 2], vec![3u8])]);
    }
}

#[test]
fn closing_a_full_channel_releases_its_sender() {
    let program = pair(
        || Channel::bounded(1),
        |channel, me| match me {
            0 => (0..2).filter(|&value| channel.send(value).is_ok()).count(),
            _ => {
                channel.close();
                channel.try_recv().into_iter().count()
            }
        },
    );
    assert_outcomes(&program, &[(0usize, 0usize), (1, 1)]);
}

#[test]
fn a_semaphore_admits_as_many_as_it_has_permits() {
    fn others_inside((permits, inside): &(Semaphore, AtomicU8), _: usize) -> u8 {
        permits.acquire();
        let others = inside.fetch_add(1, SeqCst);
        inside.fetch_sub(1, SeqCst);
        permits.release();
        others
    }
    assert_outcomes(&pair(|| (Semaphore::new(1), AtomicU8::new(0)), others_inside), &[(0u8, 0u8)]);
    let two = pair(|| (Semaphore::new(2), AtomicU8::new(0)), others_inside);
    assert_outcomes(&two, &[(0u8, 0u8), (0, 1), (1, 0)]);
    let tried = pair(|| Semaphore::new(1), |permits, _| permits.try_acquire());
    assert_outcomes(&tried, &[(false, true), (true, false)]);
}

#[test]
fn a_barrier_holds_everybody_back_and_has_one_leader_a_round() {
    let program = pair(
        || (Barrier::new(2), AtomicU8::new(0)),
        |(barrier, arrivals), _| {
            let leads = |round: &u8| {
                arrivals.fetch_add(1, SeqCst);
                let leads = barrier.wait();
                assert!(arrivals.load(SeqCst) >= 2 * round);
                leads
            };
            (1..=2).filter(leads).count()
        },
    );
    assert_outcomes(&program, &[(0usize, 2usize), (1, 1), (2, 0)]);
}

#[test]
fn join_waits_for_the_end_of_a_process() {
    let program = model(Mutex::<Vec<u8>>::default, |system| {
        let child = system.thread("child", |log| log.lock().push(1));
        system.thread("parent", move |log| {
            child.join();
            log.lock().push(2);
        });
        system.outcome(|log| log.lock().clone());
    });
    assert_outcomes(&program, &[vec![1u8, 2]]);
}

#[test]
fn choose_gives_every_option_and_no_other() {
    let program = pair(|| (), |(), me| choose(1 + 2 * me));
    let all = [(0usize, 0usize), (0, 1), (0, 2)];
    assert_outcomes(&program, &all);
    assert_eq!(sorted(Loom::new().run(&program).unwrap().outcomes::<(usize, usize)>()), all);
}

#[test]
fn a_loop_around_a_bare_wait_gets_a_verdict() {
    let program = |wakes: bool| {
        model(<(Mutex<bool>, Condvar)>::default, move |system| {
            system.thread("waiter", |(ready, changed)| {
                let mut ready = ready.lock();
                while !*ready {
                    ready = changed.wait(ready);
                }
            });
            system.thread("setter", move |(ready, changed)| {
                *ready.lock() = true;
                if wakes {
                    changed.notify_one();
                }
            });
        })
    };
    verify(&program(true)).assert_holds();
    assert_says(story("no-deadlock", &verify(&program(false))), &["waiter"]);
    assert_eq!(Loom::new().run(&program(true)).unwrap().verdict(), Verdict::HoldsWithinBound);
    Simulator::new(1).run(&program(true)).unwrap().assert_finished();
    for watched in [true, false] {
        Threads::new().watched(watched).run(&program(true)).unwrap().assert_finished();
    }
}

#[test]
fn the_simulator_sleeps_and_times_out_in_virtual_time() {
    let program = |naps: u32| {
        model(<(Mutex<bool>, Condvar)>::default, move |system| {
            let waiter = system.process("waiter", false, |(ready, changed), timed_out| {
                let (_ready, result) = changed.wait_timeout_while(ready.lock(), 2 * HOUR, |it| !it);
                *timed_out = result.timed_out();
                Step::Done
            });
            system.thread("sleeper", move |(ready, changed)| {
                sleep(naps * HOUR);
                *ready.lock() = true;
                changed.notify_one();
            });
            system.outcome(move |_| waiter.state());
        })
    };
    for (seed, (naps, timed_out)) in (0..40).zip([(1, false), (3, true)].into_iter().cycle()) {
        let run = Simulator::new(seed).run(&program(naps)).unwrap();
        assert_eq!(run.outcome(), Some(timed_out));
        assert_eq!(run.time().as_secs(), (naps * HOUR).as_secs());
    }
}

#[test]
fn a_slow_process_loses_the_race_and_a_seed_repeats_its_run() {
    let program = pair(AtomicU8::default, |count, _| count.fetch_add(1, SeqCst));
    let mut digests = std::collections::HashSet::new();
    for seed in 0..20 {
        let slowed = |name| Simulator::new(seed).slow(name, 1000).run(&program).unwrap().outcome();
        assert_eq!((slowed("thread 0"), slowed("thread 1")), (Some((1u8, 0u8)), Some((0, 1))));
        let trace = || Simulator::new(seed).run(&program).unwrap().trace().unwrap();
        assert_eq!(trace(), trace());
        digests.insert(trace().replay(&program).unwrap().digest());
    }
    assert_eq!(digests.len(), 2);
    let error = Simulator::new(1).slow("nobody", 2).run(&program).unwrap_err();
    assert_says(error, &["nobody", "thread 0 or thread 1"]);
}

#[test]
fn every_engine_reports_a_certain_deadlock_and_a_certain_panic() {
    let stuck = pair(|| Semaphore::new(1), |permits, _| permits.acquire());
    let panics = pair(Mutex::<u8>::default, |count, me| assert!(*count.lock() > 0 || me == 0));
    for (program, property) in [(stuck, "no-deadlock"), (panics, "no-panic")] {
        for findings in [verify(&program), Loom::new().run(&program).unwrap()] {
            assert_says(story(property, &findings), &[property]);
        }
        for run in [Simulator::new(1).run(&program), Threads::new().run(&program)] {
            assert_eq!(run.unwrap().violates(), Some(property));
        }
        let plain = Threads::new().watched(false).timeout(100 * MOMENT).run(&program).unwrap();
        assert!(!plain.finished());
    }
}
