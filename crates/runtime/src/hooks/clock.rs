//! Clocks and sleeps. All clocks show the same virtual time, from a date that depends on the seed.

use super::{Table, cancel, failing, note_change};
use crate::call::Call;
use crate::image::Language;
use crate::memory::layout::Address;
use crate::world::with_world;
use riffle_check::primitives::{Caller, time, word};
use riffle_check::program::{Op, Wording};
use std::time::Duration;

/// In seconds. It is early in 2027, and the seed adds up to three years.
const EARLIEST_DATE: u64 = 1_800_000_000;
const RANGE_OF_DATES: u64 = 100_000_000;

pub fn table() -> Table {
    hooks! {
        "clock_gettime" => get_time,
        "timespec_get" => get_time_in_c11,
        "gettimeofday" => get_time_of_day,
        "time" => seconds,
        "clock" => processor_time,
        "sleep" => sleep,
        "usleep" => sleep_for_micros,
        "nanosleep" | "thrd_sleep" => sleep_for,
        "clock_nanosleep" => sleep_on_a_clock,
        "select" => select,
        "pause" => pause,
    }
}

fn start() -> Duration {
    Duration::from_secs(EARLIEST_DATE + with_world(|world| world.stream) % RANGE_OF_DATES)
}

/// A program in C often takes the date for a seed.
fn look(is_date: bool) -> Duration {
    note_change();
    with_world(|world| world.has_drawn |= is_date && world.image.language == Language::C);
    start() + Duration::from_nanos(time::now(Call::new()))
}

/// A `timespec`.
pub fn duration_at(address: Address) -> Result<Duration, ()> {
    match address.read::<[i64; 2]>() {
        [seconds, nanos @ 0..1_000_000_000] => {
            Ok(Duration::new(seconds.max(0) as u64, nanos as u32))
        }
        _ => Err(()),
    }
}

/// The engine's time for a `timespec` that is a point in time. `None` is never.
pub fn deadline_at(address: Address) -> Result<Option<u64>, ()> {
    let call = Call::new();
    let now = start() + Duration::from_nanos(call.ask(Op::Now));
    Ok(time::deadline_after(call, duration_at(address)?.saturating_sub(now)))
}

pub extern "C" fn get_time(clock: i32, result: Address) -> i32 {
    let time = look(clock == libc::CLOCK_REALTIME);
    let is_processor_time =
        matches!(clock, libc::CLOCK_PROCESS_CPUTIME_ID | libc::CLOCK_THREAD_CPUTIME_ID);
    let time = if is_processor_time { time - start() } else { time };
    result.write([time.as_secs(), time.subsec_nanos().into()]);
    0
}

extern "C" fn get_time_in_c11(result: Address, base: i32) -> i32 {
    get_time(libc::CLOCK_REALTIME, result);
    base
}

extern "C" fn get_time_of_day(result: Address) -> i32 {
    let time = look(true);
    result.write([time.as_secs(), time.subsec_micros().into()]);
    0
}

extern "C" fn seconds(result: Address) -> u64 {
    let seconds = look(true).as_secs();
    if !result.is_null() {
        result.write(seconds);
    }
    seconds
}

extern "C" fn processor_time() -> u64 {
    (look(false) - start()).as_micros() as u64
}

pub fn rest(duration: Duration) -> i64 {
    let call = Call::new();
    call.hint();
    cancel::sleep_until(call, time::deadline_after(call, duration));
    0
}

extern "C" fn sleep(seconds: u32) -> i64 {
    rest(Duration::from_secs(seconds.into()))
}

extern "C" fn sleep_for_micros(micros: u32) -> i64 {
    rest(Duration::from_micros(micros.into()))
}

pub extern "C" fn sleep_for(duration: Address) -> i64 {
    duration_at(duration).map_or_else(|()| failing(libc::EINVAL), rest)
}

extern "C" fn sleep_on_a_clock(_clock: i32, flags: i32, time: Address) -> i64 {
    let slept = match flags & libc::TIMER_ABSTIME {
        0 => duration_at(time).map(rest).map(drop),
        _ => deadline_at(time).map(|deadline| cancel::sleep_until(Call::new(), deadline)),
    };
    slept.map_or(libc::EINVAL.into(), |()| 0)
}

/// Only as a way to sleep.
extern "C" fn select(
    descriptors: i32,
    _reading: u64,
    _writing: u64,
    _failing: u64,
    limit: Address,
) -> i64 {
    if descriptors != 0 || limit.is_null() {
        crate::fault::refuse("it calls select, which riffle does not model");
    }
    let [seconds, micros] = limit.read::<[u64; 2]>();
    rest(Duration::from_secs(seconds).saturating_add(Duration::from_micros(micros)))
}

/// No signal ever comes.
extern "C" fn pause() -> i64 {
    super::threads::idle_if_main();
    let call = Call::new();
    if cancel::is_possible(call) {
        cancel::sleep_until(call, None);
    } else {
        call.await_set(word(call.new_object()), Wording::SILENT);
    }
    failing(libc::EINTR)
}
