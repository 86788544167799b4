//! A lock for many readers or one writer.
//!
//! A waiting writer keeps new readers out, as on Linux, so a second read lock by one thread can
//! deadlock. Systems that let readers in are covered too: there the writer is merely late.
//!
//! In the commuting form each reader has words of its own, which count its locks and its unlocks. A
//! writer closes the first of each reader, and waits for the second to catch up. It does not do that
//! for all at once, which a try could observe. So once a lock has both a try and a writer, every lock
//! is one word.

use super::mutex::{self, LOCK, UNLOCK};
use super::{Caller, Part, Rule, Topic, WAITING, keep_if, time, word, write_if};
use crate::program::{Object, Op, Outcome, ThreadId, Wording};
use riffle_base::phrase::phrase;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

/// A writer makes three events for each reader that there is.
const MOST_READERS: usize = 128;
/// A reader's counts wrap at this number, so that a loop which polls repeats itself.
const LAPS: u64 = 64;
const CLOSED: u64 = LAPS;

// The one word counts each of these.
const READER: u64 = 1;
const WRITER: u64 = 1 << 24;
const WAITING_WRITER: u64 = 1 << 25;

const READ: &Wording = &Wording {
    name: "lock",
    tell: |seen| match seen.written {
        Some(_) => Some(phrase!("locks {lock} for reading", lock = seen.object)),
        None if seen.is_blocked => Some(phrase!("waits to read {lock}", lock = seen.object)),
        None => (LOCK.tell)(seen),
    },
};
/// A writer's arrival is told only if it takes the lock.
const ARRIVE: &Wording = &Wording {
    name: "lock",
    tell: |seen| {
        if is_free(seen.found) {
            (LOCK.tell)(seen)
        } else {
            Some(phrase!("asks to write {lock}", lock = seen.object))
        }
    },
};
const ASK: &Wording = &Wording {
    name: "wait",
    tell: |seen| {
        if seen.is_blocked {
            (LOCK.tell)(seen)
        } else {
            Some(phrase!("asks to write {lock}", lock = seen.object))
        }
    },
};
const ENTER: &Wording = &Wording {
    name: "lock",
    tell: |seen| {
        if seen.is_blocked {
            (LOCK.tell)(seen)
        } else {
            Some(phrase!("locks {mutex}", mutex = seen.object))
        }
    },
};

fn admits_reader(word: u64) -> bool {
    word < WRITER
}

fn is_free(word: u64) -> bool {
    word.is_multiple_of(WAITING_WRITER)
}

/// `None` if a lock is one word.
fn readers(caller: impl Caller) -> Option<Vec<ThreadId>> {
    let known = || {
        caller.with_tables(|tables| {
            Topic::Reader.subjects(&tables.details).map(|it| it as ThreadId).collect()
        })
    };
    (!caller.is_ordered(Topic::OrderedReaders.of(0))).then(known)
}

fn need_one_word(caller: impl Caller) {
    if readers(caller).is_some() {
        caller.need(Topic::OrderedReaders.of(0));
    }
}

/// Notes a try or a write. False if the lock has had the other too, and so must be one word.
fn commutes(caller: impl Caller, lock: Object, is_try: bool) -> bool {
    let has_both = readers(caller).is_some()
        && caller.with_tables(|tables| tables.has_observing_try(lock, is_try));
    if has_both {
        need_one_word(caller);
    }
    readers(caller).is_some() && !has_both
}

/// In the commuting form no writer overtakes one that waits. That one comes late instead, and so do the
/// readers whom it has kept out.
fn allow_for_overtaking(caller: impl Caller, lock: Object) {
    if caller.has(Topic::RivalWriters.of(0)) {
        // Whoever waits does so for a holder, or behind a writer who has.
        let in_this_order = caller.with_tables(|tables| {
            tables.holders.iter().any(|it| it.0 == lock) || tables.asking_writers.contains(&lock)
        });
        caller.ask(Op::MayWait { in_this_order });
    }
}

/// How often the running thread holds the lock.
pub fn times_held(caller: impl Caller, lock: Object) -> usize {
    let thread = caller.thread();
    caller.with_tables(|tables| tables.holders.iter().filter(|&&it| it == (lock, thread)).count())
}

fn enter_if(caller: impl Caller, lock: Object, is_taken: bool) -> bool {
    let thread = caller.thread();
    caller.with_tables(|tables| tables.holders.extend(is_taken.then_some((lock, thread))));
    is_taken
}

fn leave(caller: impl Caller, lock: Object) {
    let thread = caller.thread();
    caller.with_tables(|tables| tables.holders.extract_if(.., |it| *it == (lock, thread)).next());
}

pub fn read(caller: impl Caller, lock: Object) {
    let thread = caller.thread();
    match readers(caller) {
        None => caller.wait(
            word(lock),
            |it, _| write_if(admits_reader(it), it + READER, Outcome::Block),
            0,
            Acquire,
            READ,
        ),
        Some(readers) => {
            if readers.len() >= MOST_READERS || times_held(caller, lock) as u64 >= LAPS / 2 {
                need_one_word(caller);
            }
            caller.need(Topic::Reader.of(thread as u64));
            allow_for_overtaking(caller, lock);
            let rule = |locks, _| write_if(locks < CLOSED, (locks + 1) % LAPS, Outcome::Block);
            // It releases, so that a writer cannot take an unlock of an earlier lap for this one's.
            caller.wait(caller.part(Some(lock), Part::ReadLocks(thread)), rule, 0, AcqRel, READ)
        }
    };
    enter_if(caller, lock, true);
}

pub fn unlock_read(caller: impl Caller, lock: Object) {
    leave(caller, lock);
    if readers(caller).is_none() {
        caller.add(word(lock), READER.wrapping_neg(), Release, UNLOCK);
        return;
    }
    let thread = caller.thread();
    let unlocks = caller.with_tables(|tables| {
        *tables.visits.entry((lock, thread)).and_modify(|it| *it += 1).or_insert(1)
    });
    caller.store(
        caller.part(Some(lock), Part::ReadUnlocks(thread)),
        unlocks % LAPS,
        Release,
        UNLOCK,
    );
}

pub fn write(caller: impl Caller, lock: Object) {
    commutes(caller, lock, false);
    if let Some(readers) = readers(caller) {
        let thread = caller.thread();
        let first =
            caller.with_tables(|tables| *tables.first_writers.entry(lock).or_insert(thread));
        if first != thread && !readers.is_empty() {
            caller.need(Topic::RivalWriters.of(0));
        }
        allow_for_overtaking(caller, lock);
        caller.with_tables(|tables| tables.asking_writers.push(lock));
        mutex::take(caller, word(lock), if readers.is_empty() { LOCK } else { ASK });
        caller.with_tables(|tables| tables.asking_writers.extract_if(.., |it| *it == lock).next());
        let close = |&reader: &ThreadId| {
            caller.add(
                caller.part(Some(lock), Part::ReadLocks(reader)),
                CLOSED,
                Acquire,
                Wording::SILENT,
            )
        };
        let all_locks: Vec<u64> = readers.iter().map(close).collect();
        for (&reader, locks) in readers.iter().zip(all_locks) {
            let wording = if readers.last() == Some(&reader) { ENTER } else { WAITING };
            let unlocks = caller.part(Some(lock), Part::ReadUnlocks(reader));
            caller.wait(
                unlocks,
                |unlocks, [locks, _]| keep_if(unlocks == locks),
                locks,
                Acquire,
                wording,
            );
        }
    } else {
        let arrive = |it, _| Outcome::Write(it + if is_free(it) { WRITER } else { WAITING_WRITER });
        if !is_free(caller.update(word(lock), arrive, 0, Acquire, ARRIVE)) {
            let take = |it: u64, _| {
                write_if(is_free(it), (it + WRITER).wrapping_sub(WAITING_WRITER), Outcome::Block)
            };
            caller.wait(word(lock), take, 0, Acquire, LOCK);
        }
    }
    enter_if(caller, lock, true);
}

pub fn unlock_write(caller: impl Caller, lock: Object) {
    leave(caller, lock);
    let Some(readers) = readers(caller) else {
        caller.add(word(lock), WRITER.wrapping_neg(), Release, UNLOCK);
        return;
    };
    // The unlock is told first, and the next writer comes in last.
    for (index, &reader) in readers.iter().enumerate() {
        let wording = if index == 0 { UNLOCK } else { Wording::SILENT };
        caller.add(
            caller.part(Some(lock), Part::ReadLocks(reader)),
            CLOSED.wrapping_neg(),
            Release,
            wording,
        );
    }
    caller.store(word(lock), 0, Release, if readers.is_empty() { UNLOCK } else { Wording::SILENT });
}

pub fn try_read(caller: impl Caller, lock: Object) -> bool {
    if commutes(caller, lock, true) {
        read(caller, lock);
        return true;
    }
    let found = caller.update(
        word(lock),
        |it, _| write_if(admits_reader(it), it + READER, Outcome::Keep),
        0,
        Acquire,
        READ,
    );
    enter_if(caller, lock, admits_reader(found))
}

pub fn try_write(caller: impl Caller, lock: Object) -> bool {
    need_one_word(caller);
    let found = caller.update(
        word(lock),
        |it, _| write_if(is_free(it), it + WRITER, Outcome::Keep),
        0,
        Acquire,
        LOCK,
    );
    enter_if(caller, lock, is_free(found))
}

/// False if the `deadline` comes first.
pub fn lock_until(caller: impl Caller, lock: Object, writes: bool, deadline: u64) -> bool {
    need_one_word(caller);
    let (rule, wording): (Rule, _) = match writes {
        true => (|it, _| write_if(is_free(it), it + WRITER, Outcome::Block), LOCK),
        false => (|it, _| write_if(admits_reader(it), it + READER, Outcome::Block), READ),
    };
    enter_if(
        caller,
        lock,
        time::update_until(caller, word(lock), rule, Acquire, deadline, wording).is_some(),
    )
}

/// The writer becomes a reader, and lets no other writer in between.
pub fn downgrade(caller: impl Caller, lock: Object) {
    need_one_word(caller);
    caller.add(word(lock), READER.wrapping_sub(WRITER), Release, Wording::SILENT);
}
