//! POSIX semaphores. The first word of one is its value.

use super::allocator::malloc;
use super::{Table, cancel, clock, failing, set_errno};
use crate::call::Call;
use crate::memory::access::{touch, touched};
use crate::memory::layout::Address;
use crate::memory::shadow::Kind;
use crate::spin;
use crate::world::with_world;
use riffle_base::phrase::phrase;
use riffle_check::primitives::condvar::{Queue, Woken};
use riffle_check::primitives::{Caller, Rule, time, write_if};
use riffle_check::program::{Outcome, Wording};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

const WORD: u64 = 4;

const TAKE: &Wording = &Wording {
    name: "sem-wait",
    tell: |seen| {
        let semaphore = seen.object;
        Some(match seen.written {
            _ if seen.is_blocked => phrase!("waits for {semaphore}, which is 0", semaphore),
            Some(value) => phrase!("takes {semaphore} down to {value}", semaphore, value),
            None => phrase!("tries {semaphore}, which is 0", semaphore),
        })
    },
};
const POST: &Wording = &Wording {
    name: "sem-post",
    tell: |seen| {
        Some(phrase!(
            "raises {semaphore} to {value}",
            semaphore = seen.object,
            value = seen.written?
        ))
    },
};

pub fn table() -> Table {
    hooks! {
        "sem_init" => init,
        "sem_destroy" => destroy,
        "sem_wait" => wait,
        "sem_trywait" => try_wait,
        "sem_timedwait" => timed_wait,
        "sem_clockwait" => clock_wait,
        "sem_post" => post,
        "sem_getvalue" => value,
        "sem_open" => open,
        "sem_close" => super::succeed,
        "sem_unlink" => unlink,
    }
}

extern "C" fn init(semaphore: Address, _is_shared: i32, value: u32) -> i64 {
    touch(semaphore, WORD, Kind::Write);
    semaphore.write(value);
    if value > i32::MAX as u32 { failing(libc::EINVAL) } else { 0 }
}

extern "C" fn destroy(semaphore: Address) -> i32 {
    touch(semaphore, WORD, Kind::Write);
    0
}

fn try_to_take(call: Call, semaphore: Address) -> bool {
    let rule = |value: u64, _| write_if(value > 0, value.wrapping_sub(1), Outcome::Keep);
    call.update(call.variable(semaphore, WORD), rule, 0, Acquire, TAKE) > 0
}

fn wait_until(semaphore: Address, deadline: Option<u64>) -> i64 {
    let call = Call::new();
    let rule: Rule = |value, _| write_if(value > 0, value.wrapping_sub(1), Outcome::Block);
    let is_taken = match deadline {
        _ if cancel::is_possible(call) => wait_for_a_post_or_a_cancel(call, semaphore, deadline),
        None => call.wait(call.variable(semaphore, WORD), rule, 0, Acquire, TAKE) > 0,
        Some(deadline) => {
            time::update_until(call, call.variable(semaphore, WORD), rule, Acquire, deadline, TAKE)
                .is_some()
        }
    };
    touched(semaphore, WORD, Kind::AtomicWrite);
    if is_taken { 0 } else { failing(libc::ETIMEDOUT) }
}

/// A thread can wait for only one word, so here the posts wake a queue.
fn wait_for_a_post_or_a_cancel(call: Call, semaphore: Address, deadline: Option<u64>) -> bool {
    let queue = Queue::futex(call.object_unchecked(semaphore));
    while !cancel::acts(call) {
        if try_to_take(call, semaphore) {
            return true;
        }
        let is_zero = || call.load(call.variable(semaphore, WORD), Relaxed, Wording::SILENT) == 0;
        if cancel::wait(call, semaphore, queue, deadline, is_zero) == Woken::ByTheTime {
            break;
        }
    }
    false
}

extern "C" fn wait(semaphore: Address) -> i64 {
    wait_until(semaphore, None)
}

extern "C" fn timed_wait(semaphore: Address, until: Address) -> i64 {
    clock::deadline_at(until)
        .map_or_else(|()| failing(libc::EINVAL), |deadline| wait_until(semaphore, deadline))
}

extern "C" fn clock_wait(semaphore: Address, _clock: i32, until: Address) -> i64 {
    timed_wait(semaphore, until)
}

extern "C" fn try_wait(semaphore: Address) -> i64 {
    let call = Call::new();
    spin::wait_if_idle(call, semaphore);
    let is_taken = try_to_take(call, semaphore);
    touched(semaphore, WORD, Kind::AtomicWrite);
    if is_taken { 0 } else { failing(libc::EAGAIN) }
}

extern "C" fn post(semaphore: Address) -> i32 {
    let call = Call::new();
    touch(semaphore, WORD, Kind::AtomicWrite);
    call.add(call.variable(semaphore, WORD), 1, Release, POST);
    if cancel::is_possible(call) {
        Queue::futex(call.object_unchecked(semaphore)).notify(call, u32::MAX);
    }
    0
}

extern "C" fn value(semaphore: Address, result: Address) -> i32 {
    let call = Call::new();
    let value =
        call.load(call.variable(semaphore, WORD), Acquire, super::atomics::wordings(WORD).plain);
    touch(result, WORD, Kind::Write);
    result.write(value as u32);
    0
}

/// Each run begins with no named semaphores.
extern "C" fn open(name: Address, flags: i32, _mode: u32, value: u32) -> Address {
    let name = name.string().to_owned();
    let error = match with_world(|world| world.files.semaphores.get(&name).copied()) {
        Some(_) if flags & libc::O_CREAT != 0 && flags & libc::O_EXCL != 0 => libc::EEXIST,
        Some(semaphore) => return semaphore,
        None if flags & libc::O_CREAT == 0 => libc::ENOENT,
        None => {
            let semaphore = malloc(size_of::<libc::sem_t>() as u64);
            semaphore.write(value);
            with_world(|world| {
                world.thread().arena.publish_the_last();
                world.files.semaphores.insert(name, semaphore);
            });
            return semaphore;
        }
    };
    set_errno(error);
    Address(0)
}

extern "C" fn unlink(name: Address) -> i64 {
    with_world(|world| world.files.semaphores.remove(name.string()))
        .map_or_else(|| failing(libc::ENOENT), |_| 0)
}
