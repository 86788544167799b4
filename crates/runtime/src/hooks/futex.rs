//! Futexes.

use super::{atomics, clock, failing};
use crate::call::Call;
use crate::fault;
use crate::memory::access::touched;
use crate::memory::layout::Address;
use crate::memory::shadow::Kind;
use crate::world::with_world;
use riffle_check::primitives::condvar::{Queue, Woken};
use riffle_check::primitives::{Caller, time};
use riffle_check::program::Wording;
use std::sync::atomic::Ordering::Relaxed;

pub fn futex(address: Address, operation: i32, value: u32, timeout: Address) -> i64 {
    if atomics::is_of_std(address) {
        fault::refuse(
            "it holds the lock of standard input while another thread wants it, which riffle does not model",
        );
    }
    let call = Call::new();
    // A wake may come after the memory has been freed, and the kernel does not mind.
    let queue = Queue::futex(call.object_unchecked(address));
    let deadline = match operation & libc::FUTEX_CMD_MASK {
        libc::FUTEX_WAKE | libc::FUTEX_WAKE_BITSET => return queue.notify(call, value) as i64,
        libc::FUTEX_WAIT | libc::FUTEX_WAIT_BITSET if timeout.is_null() => Ok(None),
        libc::FUTEX_WAIT => clock::duration_at(timeout).map(|it| time::deadline_after(call, it)),
        libc::FUTEX_WAIT_BITSET => clock::deadline_at(timeout),
        other => {
            fault::refuse(&format!("it makes futex operation {other}, which riffle does not model"))
        }
    };
    let Ok(deadline) = deadline else { return failing(libc::EINVAL) };
    if with_world(|world| world.words.is_in_a_long_one(address)) {
        fault::refuse("it waits on half of an atomic, which riffle does not model");
    }
    let mut is_as_expected = false;
    let woken = queue.wait(call, deadline, || {
        is_as_expected =
            call.load(call.variable(address, 4), Relaxed, Wording::SILENT) == u64::from(value);
        touched(address, 4, Kind::AtomicRead);
        is_as_expected
    });
    match woken {
        _ if !is_as_expected => failing(libc::EAGAIN),
        Woken::ByTheTime => failing(libc::ETIMEDOUT),
        Woken::ByAnother | Woken::Spuriously => 0,
    }
}
