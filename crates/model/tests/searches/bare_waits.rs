//! Loops around a bare `wait`: those that remember their rounds, and those that do not.

use crate::{assert_violates, model, on_each_engine};
use riffle::sync::{Condvar, Mutex, MutexGuard};
use riffle::{Model, Step, Verdict, progress, verify};
use std::collections::VecDeque;
use std::hint::black_box;
use std::time::Duration;

type Reply<'a> = MutexGuard<'a, u8>;
const DONE: u8 = 2;

/// A `client` waits for a server, which counts up to [`DONE`].
fn with_server(client: impl Fn(Reply<'_>, &Condvar) + Copy + Send + Sync + 'static) -> Model {
    model(<(Mutex<u8>, Condvar)>::default, move |system| {
        system.thread("client", move |(reply, replied)| client(reply.lock(), replied));
        system.thread("server", |(reply, replied)| {
            for _ in 0..DONE {
                *reply.lock() += 1;
                replied.notify_all();
            }
        });
    })
}

fn giving_up_after(limit: usize, is_timed: bool, heeds_it: bool) -> Model {
    with_server(move |mut reply, replied| {
        for _ in 0..limit {
            if *reply > 0 {
                break;
            }
            reply = match is_timed {
                true => replied.wait_timeout(reply, Duration::from_millis(10)).0,
                false => replied.wait(reply),
            };
        }
        assert!(heeds_it || *reply > 0, "there is no reply to use");
    })
}

#[test]
fn a_loop_that_gives_up_is_followed_to_its_end() {
    for is_timed in [false, true] {
        for limit in [1, 2, 5, 12] {
            let faulty = giving_up_after(limit, is_timed, false);
            on_each_engine(&faulty).iter().for_each(|it| assert_violates(it, "no-panic", &faulty));
            verify(&giving_up_after(limit, false, true)).assert_holds();
        }
    }
    verify(&giving_up_after(5, true, true)).assert_holds();
    assert_eq!(verify(&giving_up_after(12, true, true)).verdict(), Verdict::HoldsWithinBound);
    let patient = giving_up_after(300, false, false);
    assert_violates(&verify(&patient), "no-panic", &patient);
}

#[test]
fn a_count_of_wake_ups_is_noticed_wherever_it_is_kept_and_however_it_is_used() {
    let on_the_heap = with_server(|mut reply, replied| {
        let mut wake_ups = black_box(Box::new(0u64));
        while *reply == 0 {
            reply = replied.wait(reply);
            *black_box(&mut *wake_ups) += 1;
        }
        assert!(*wake_ups < 20);
    });
    let at_one_value = with_server(|mut reply, replied| {
        let mut wake_ups = 0u64;
        while *reply == 0 {
            reply = replied.wait(reply);
            wake_ups += 1;
        }
        assert_ne!(wake_ups, 77);
    });
    for faulty in [on_the_heap, at_one_value] {
        assert_violates(&verify(&faulty), "no-panic", &faulty);
    }
}

#[test]
fn a_loop_that_counts_only_its_time_outs_ends() {
    let model = with_server(|mut reply, replied| {
        let mut time_outs = 0;
        while *reply <= DONE && time_outs < 4 {
            let (guard, result) = replied.wait_timeout(reply, Duration::from_millis(10));
            reply = guard;
            time_outs += u8::from(result.timed_out());
        }
    });
    verify(&model).assert_holds();
}

#[test]
fn a_loop_that_remembers_what_it_saw_is_noticed() {
    let remembering = |minds_it: bool| {
        with_server(move |mut reply, replied| {
            let mut saw_half = false;
            while *reply != DONE {
                reply = replied.wait(reply);
                saw_half |= *reply == 1;
            }
            assert!(!(saw_half && minds_it));
            *reply += u8::from(saw_half);
        })
    };
    verify(&remembering(false)).assert_holds();
    let faulty = remembering(true);
    on_each_engine(&faulty).iter().for_each(|it| assert_violates(it, "no-panic", &faulty));
}

#[test]
fn a_count_that_outlasts_the_search_bounds_the_verdict() {
    let findings = verify(&giving_up_after(1_000_000, false, false));
    assert_eq!(findings.verdict(), Verdict::HoldsWithinBound);
    assert!(
        findings
            .to_string()
            .contains("remembers its rounds, and is followed exactly for 193 wake-ups")
    );
}

#[test]
fn the_textbook_buffer_holds() {
    let buffer = model(<(Mutex<VecDeque<u8>>, Condvar, Condvar)>::default, |system| {
        for side in 0..2 {
            system.thread(format!("producer {side}"), move |(items, has_item, has_room)| {
                for item in 0..2 {
                    let mut items = items.lock();
                    while items.len() == 1 {
                        items = has_room.wait(items);
                    }
                    items.push_back(item);
                    has_item.notify_one();
                }
            });
            system.process(format!("consumer {side}"), 0, |(items, has_item, has_room), taken| {
                let mut items = items.lock();
                while items.is_empty() {
                    items = has_item.wait(items);
                }
                items.pop_front();
                has_room.notify_one();
                progress();
                *taken += 1;
                if *taken == 2 { Step::Done } else { Step::Again }
            });
        }
    });
    on_each_engine(&buffer).iter().for_each(riffle::Findings::assert_holds);
}

#[test]
fn a_loop_that_locks_afresh_in_each_round_holds() {
    let model = model(<(Mutex<bool>, Condvar)>::default, |system| {
        system.thread("waiter", |(ready, changed)| {
            loop {
                let ready = ready.lock();
                if *ready {
                    break;
                }
                drop(changed.wait(ready));
            }
        });
        system.thread("setter", |(ready, changed)| {
            *ready.lock() = true;
            changed.notify_all();
        });
    });
    on_each_engine(&model).iter().for_each(riffle::Findings::assert_holds);
}
