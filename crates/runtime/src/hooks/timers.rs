//! `timerfd`, in virtual time. Each is an event counter that is raised when a wait finds it due.

use super::descriptors::{eventfd, in_order, wake_waiters};
use super::{Table, clock, failing};
use crate::call::Call;
use crate::fault;
use crate::memory::layout::Address;
use crate::world::with_world;
use libc::c_int;
use riffle_check::primitives::{Caller, Topic, time};
use riffle_check::program::{Detail, Op};

const TIMERS: Detail = Topic::Own.of(5);

pub fn table() -> Table {
    hooks! {
        "timerfd_create" => create,
        "timerfd_settime" => set,
    }
}

pub extern "C" fn create(_clock: c_int, flags: c_int) -> i64 {
    Call::new().need(TIMERS);
    eventfd(0, flags)
}

/// `setting` is an interval, and then the time of the first expiry.
pub extern "C" fn set(timer: c_int, flags: c_int, setting: Address, old: Address) -> i64 {
    let (call, expiry) = (Call::new(), setting.plus(16));
    if setting.read::<[u64; 2]>() != [0; 2] {
        fault::refuse("it sets a timerfd that repeats, which riffle does not model");
    }
    let deadline = match flags & libc::TFD_TIMER_ABSTIME {
        _ if expiry.read::<[u64; 2]>() == [0; 2] => Ok(None),
        0 => clock::duration_at(expiry).map(|it| time::deadline_after(call, it)),
        _ => clock::deadline_at(expiry),
    };
    let Ok(deadline) = deadline else { return failing(libc::EINVAL) };
    let left = in_order(call, || {
        // SAFETY: the pointer is to a number. The counter never blocks.
        unsafe { libc::eventfd_read(timer, &mut 0) };
        with_world(|world| {
            let before = world.files.timers.remove(&timer);
            world.files.timers.extend(deadline.map(|it| (timer, it)));
            before.unwrap_or(0)
        })
    })
    .saturating_sub(call.ask(Op::Now));
    if !old.is_null() {
        old.write([0, 0, left / 1_000_000_000, left % 1_000_000_000]);
    }
    wake_waiters(call);
    0
}

/// Raises those that are due, and gives the deadline of the next.
pub fn fire(call: Call) -> Option<u64> {
    if !call.has(TIMERS) {
        return None;
    }
    let now = call.ask(Op::Now);
    in_order(call, || {
        with_world(|world| {
            for (timer, _) in world.files.timers.extract_if(|_, deadline| *deadline <= now) {
                // SAFETY: it takes any numbers.
                unsafe { libc::eventfd_write(timer, 1) };
            }
            world.files.timers.values().copied().min()
        })
    })
}
