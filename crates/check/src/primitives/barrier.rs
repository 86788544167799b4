//! A meeting point for a fixed number of threads.
//!
//! If just so many threads ever use barriers of that size and class, each says in a word of its own that it has
//! arrived, and reads those of the others. Otherwise the order of arrivals decides who meets whom.

use super::{Caller, Part, Topic, WAITING, keep_if, word};
use crate::program::{EVERY_ORDER, Object, ThreadId, Wording};
use riffle_base::phrase::phrase;
use std::sync::atomic::Ordering::{Acquire, Release};

/// Each reads a word of every other.
const MOST_PARTIES: u64 = 32;

const ARRIVE: &Wording = &Wording {
    name: "arrive",
    tell: |seen| Some(phrase!("arrives at {barrier}", barrier = seen.object)),
};

/// Gives whether the thread is the leader, or `None` if nobody has asked for leaders.
pub fn wait(caller: impl Caller, barrier: Object, parties: usize) -> Option<bool> {
    wait_in_class(caller, barrier, parties, 0)
}

/// Barriers of different classes, such as the places where they are made, may have different threads.
pub fn wait_in_class(
    caller: impl Caller,
    barrier: Object,
    parties: usize,
    class: u64,
) -> Option<bool> {
    let size = parties.max(1) as u64;
    if let Some(threads) = known_parties(caller, size, class) {
        return meet(caller, barrier, &threads);
    }
    let place = caller.add(word(barrier), 1, Release, ARRIVE) + 1;
    let last_place = place.next_multiple_of(size);
    caller.wait(
        word(barrier),
        |arrived, [needed, _]| keep_if(arrived >= needed),
        last_place,
        Acquire,
        WAITING,
    );
    Some(place == last_place)
}

/// Call it before looking at what [`wait`] has given.
pub fn need_leaders(caller: impl Caller) {
    caller.need(Topic::Leaders.of(0));
}

fn known_parties(caller: impl Caller, size: u64, class: u64) -> Option<Vec<ThreadId>> {
    if size > MOST_PARTIES || caller.thread() > u16::MAX.into() || caller.has(EVERY_ORDER) {
        return None;
    }
    let group = ((class % (1 << 26)) << 6) | size;
    let of_this_group =
        |subject: u64| (subject >> 16 == group).then_some(subject as u16 as ThreadId);
    let threads: Vec<ThreadId> = caller.with_tables(|tables| {
        Topic::Party.subjects(&tables.details).filter_map(of_this_group).collect()
    });
    if threads.len() as u64 <= size {
        caller.need(Topic::Party.of(group << 16 | caller.thread() as u64));
    }
    (threads.len() as u64 == size).then_some(threads)
}

fn meet(caller: impl Caller, barrier: Object, threads: &[ThreadId]) -> Option<bool> {
    let me = caller.thread();
    let round = caller.with_tables(|tables| {
        *tables.visits.entry((barrier, me)).and_modify(|it| *it += 1).or_default()
    });
    let arrival = |thread| caller.part(Some(barrier), Part::Arrival { thread, round });
    // Any thread may be the leader. The first chooses, and its word tells the others.
    let has_leader = caller.has(Topic::Leaders.of(0));
    let mut leader = if has_leader && me == threads[0] { caller.choose(threads.len()) } else { 0 };
    caller.store(arrival(me), leader as u64 + 1, Release, ARRIVE);
    for &other in threads.iter().filter(|&&it| it != me) {
        leader += caller.await_set(arrival(other), WAITING) as usize - 1;
    }
    has_leader.then(|| threads[leader] == me)
}
