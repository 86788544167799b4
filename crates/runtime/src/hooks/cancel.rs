//! `pthread_cancel`. A thread acts on it at its next wait, sleep or join.
//!
//! Each thread has a word that says whether it is cancelled, and in which queue it waits. Those are
//! left out until a program cancels.

use super::Table;
use super::threads::thread_of;
use crate::call::Call;
use crate::memory::layout::{Address, region_of};
use crate::symmetry;
use crate::world::with_world;
use riffle_base::phrase::phrase;
use riffle_check::primitives::condvar::{Queue, Woken};
use riffle_check::primitives::{Caller, Part, Rule, Topic, keep_if, time};
use riffle_check::program::{Detail, Op, Outcome, ThreadId, Variable, Wording};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

const CANCELS: Detail = Topic::Own.of(3);
const CANCELLED: u64 = 1;
const SHORT_SLEEP_NANOS: u64 = 1_000_000_000;

const CANCEL: &Wording = &Wording { name: "cancel", tell: |_| Some(phrase!("cancels a thread")) };
const LOOK: &Wording = &Wording {
    name: "cancel",
    tell: |seen| (seen.found & CANCELLED != 0).then(|| phrase!("finds that it is cancelled")),
};

pub fn table() -> Table {
    hooks! {
        "pthread_cancel" => cancel,
        "pthread_testcancel" => test,
        "pthread_setcancelstate" => set_state,
        "pthread_setcanceltype" => set_type,
    }
}

fn cancelling(thread: ThreadId) -> Detail {
    Topic::Own.of(3 << 32 | thread as u64)
}

pub fn is_possible(call: Call) -> bool {
    call.has(CANCELS)
}

fn word_of(call: Call, thread: ThreadId) -> Variable {
    call.part(None, Part::Own(thread as u64))
}

/// `None` if nothing can cancel the running thread now.
fn own_word(call: Call) -> Option<Variable> {
    (call.has(cancelling(call.thread()))
        && !with_world(|world| world.thread().life.ignores_cancels))
    .then(|| word_of(call, call.thread()))
}

/// A cancellation point. If it gives true, the hook must return at once, and the thread unwinds.
pub fn acts(call: Call) -> bool {
    let is_cancelled =
        own_word(call).is_some_and(|word| call.load(word, Acquire, LOOK) & CANCELLED != 0);
    if is_cancelled {
        with_world(|world| {
            world.thread().context.diversion = world.image.act_on_cancel;
            world.thread().life.ignores_cancels = true;
        });
    }
    is_cancelled
}

/// Waits in the queue at `address`, as [`Queue::wait`] does. A cancel ends the wait.
pub fn wait(
    call: Call,
    address: Address,
    queue: Queue,
    deadline: Option<u64>,
    release: impl FnOnce() -> bool,
) -> Woken {
    let announce = |word| {
        call.update(
            word,
            |it, [queue, _]| Outcome::Write(it & CANCELLED | queue),
            address.0,
            AcqRel,
            Wording::SILENT,
        )
    };
    queue.wait(call, deadline, || {
        release() && own_word(call).is_none_or(|word| announce(word) & CANCELLED == 0)
    })
}

/// After a short sleep a cancel is acted on late, as if the thread had been slow to wake.
pub fn sleep_until(call: Call, deadline: Option<u64>) {
    let rule: Rule = |it, _| keep_if(it & CANCELLED != 0);
    match (own_word(call), deadline) {
        (Some(word), None) => _ = call.wait(word, rule, 0, Acquire, Wording::SILENT),
        (Some(word), Some(deadline))
            if deadline.saturating_sub(call.ask(Op::Now)) > SHORT_SLEEP_NANOS =>
        {
            time::update_until(call, word, rule, Acquire, deadline, Wording::SILENT);
        }
        _ => time::sleep_until(call, deadline),
    }
    acts(call);
}

/// Like [`acts`], at a read that a thread may be spinning on.
pub fn acts_if_asynchronous(call: Call) -> bool {
    with_world(|world| world.thread().life.is_cancelled_anywhere) && acts(call)
}

/// The queue of those who join the thread, and the word that says that it has ended.
fn end_of(call: Call, thread: ThreadId) -> (Address, Queue, Variable) {
    let address = Address(region_of(thread));
    (
        address,
        Queue::futex(call.object_unchecked(address)),
        call.part(None, Part::Own(4 << 32 | thread as u64)),
    )
}

pub fn announce_the_end(call: Call) {
    if is_possible(call) {
        let (_, queue, has_ended) = end_of(call, call.thread());
        call.store(has_ended, 1, Relaxed, Wording::SILENT);
        queue.notify(call, u32::MAX);
    }
}

/// Like [`acts`], for a join.
pub fn acts_before_the_end_of(call: Call, thread: ThreadId) -> bool {
    if own_word(call).is_none() {
        return false;
    }
    let (address, queue, has_ended) = end_of(call, thread);
    let is_running = || call.load(has_ended, Relaxed, Wording::SILENT) == 0;
    while !acts(call) {
        if !is_running() {
            return false;
        }
        wait(call, address, queue, None, is_running);
    }
    true
}

extern "C" fn cancel(handle: u64) -> i32 {
    let Some(thread) = thread_of(handle) else { return libc::ESRCH };
    let call = Call::new();
    call.need(CANCELS);
    call.need(cancelling(thread));
    symmetry::observe(thread);
    let queue = Address(
        call.update(word_of(call, thread), |_, _| Outcome::Write(CANCELLED), 0, AcqRel, CANCEL)
            & !CANCELLED,
    );
    if !queue.is_null() {
        // To the others that is a spurious wake-up.
        Queue::condvar(call.object_unchecked(queue)).notify(call, u32::MAX);
    }
    0
}

extern "C" fn test() {
    acts(Call::new());
}

extern "C" fn set_state(state: i32, old: Address) -> i32 {
    const DISABLE: i32 = 1;
    super::note_change();
    let was_disabled = with_world(|world| {
        std::mem::replace(&mut world.thread().life.ignores_cancels, state == DISABLE)
    });
    if !old.is_null() {
        old.write(i32::from(was_disabled));
    }
    0
}

extern "C" fn set_type(kind: i32, old: Address) -> i32 {
    const ASYNCHRONOUS: i32 = 1;
    super::note_change();
    let was_asynchronous = with_world(|world| {
        std::mem::replace(&mut world.thread().life.is_cancelled_anywhere, kind == ASYNCHRONOUS)
    });
    if !old.is_null() {
        old.write(i32::from(was_asynchronous));
    }
    0
}
