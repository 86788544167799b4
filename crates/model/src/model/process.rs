//! What a step can do besides using the primitives.

use crate::runtime::context::{self, Handle, Mode, Read};
use crate::runtime::step::{self, LoopStart};
use crate::runtime::{Data, Op, Slot};
use riffle_base::Failure;
use riffle_base::Random;
use riffle_base::phrase::Phrase;
use riffle_base::random::fresh_seed;
use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;

/// A process of a [`System`](crate::System), for others to wait for and for checks to look at.
#[derive(Clone)]
pub struct Process<L> {
    pub(crate) handle: Handle,
    pub(crate) slot: Arc<Slot<L>>,
}

impl<L: Data> Process<L> {
    /// Waits until the process has ended.
    #[track_caller]
    pub fn join(&self) {
        let process = context::touch(self.handle, Read::Process);
        step::perform_blocking(Op::Join(process), Location::caller());
    }

    /// Its local state after its last whole step. Only checks and views may look.
    ///
    /// A step with no sync operation runs along with the one before it. If such a step changes
    /// the state, the explorer calls a property that reads it incomplete.
    #[track_caller]
    pub fn state(&self) -> L {
        if context::in_step() {
            step::misuse("a step reads a process's local state; share data through a primitive");
        }
        context::touch(self.handle, Read::Process);
        self.slot.read()
    }

    /// Whether its [`state`](Self::state) passes `test`.
    ///
    /// The symbolic engine runs a check for each combination of the states that it reads, but here
    /// only for each answer. So prefer this in a check that looks at many processes.
    #[track_caller]
    pub fn state_is(&self, test: fn(&L) -> bool) -> bool {
        let answer = test(&self.state());
        context::note_answer(Read::Process(self.handle.id), answer);
        answer
    }
}

/// Says that this process did useful work. One that can go on for ever without it starves.
#[inline]
pub fn progress() {
    step::add_progress();
}

/// A number in `0..count`. The explorer and loom try every one; the other engines draw one.
#[track_caller]
pub fn choose(count: usize) -> usize {
    let count = u32::try_from(count).ok().filter(|&count| count > 0);
    let count = count.expect("choose needs from 1 to 2^32 - 1 options");
    if context::mode() == Mode::Outside {
        return Random::new(fresh_seed()).below(count) as usize;
    }
    if context::is_aside() {
        return 0;
    }
    step::perform_blocking(Op::Choose(count), Location::caller()) as usize
}

/// Sleeps, in virtual time on the simulator. The explorer and loom know no time, and only yield.
#[track_caller]
pub fn sleep(time: Duration) {
    if context::mode() == Mode::Outside {
        return std::thread::sleep(time);
    }
    let nanos = u64::try_from(time.as_nanos()).unwrap_or(u64::MAX);
    step::perform(Op::Sleep { nanos }, Location::caller());
}

/// Calls `attempt` until it gives a value: a spin loop that the explorer can follow for ever.
///
/// A failed attempt must leave nothing behind except in the primitives, which is why this takes
/// `Fn + Sync`. A process that spins is running, not waiting: if it is never released, that is
/// starvation, not deadlock.
///
/// ```compile_fail,E0277
/// let attempts = std::cell::Cell::new(0);
/// riffle::retry(|| (attempts.replace(attempts.get() + 1) == 3).then_some(()));
/// ```
#[track_caller]
pub fn retry<T>(attempt: impl Fn() -> Option<T> + Sync) -> T {
    let start = LoopStart::here();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        go_round(&start);
    }
}

#[track_caller]
pub fn go_round(start: &LoopStart) {
    match context::mode() {
        Mode::Outside | Mode::Unwatched => std::thread::yield_now(),
        _ => start.repeat(),
    }
}

/// An assertion that counts against `property`, which [`System::assertion`](crate::System::assertion)
/// declares. Outside a model it panics.
#[track_caller]
pub fn ensure(property: &'static str, holds: bool, otherwise: &str) {
    if !holds {
        let message = format!("{otherwise} ({})", riffle_base::source_line(Location::caller()));
        step::fail(Failure { property: Some(property), message });
    }
}

/// Tells what the process just did, in the model's own words: `note!("takes {card}")`.
///
/// Stories and graphs show it after the process's name. It is formatted only when one is made.
#[macro_export]
macro_rules! note {
    ($($format:tt)*) => { $crate::add_note(|| ::std::format!($($format)*)) };
}

/// Like [`note!`], in words that can be translated. The arguments are those of `phrase!`.
#[doc(hidden)]
#[macro_export]
macro_rules! tell {
    ($($phrase:tt)*) => {
        $crate::internals::add_phrase(|| $crate::internals::phrase!($($phrase)*))
    };
}

#[doc(hidden)]
#[inline]
pub fn add_note(text: impl FnOnce() -> String) {
    add_phrase(|| Phrase::Verbatim(text()));
}

#[inline]
#[doc(hidden)]
pub fn add_phrase(note: impl FnOnce() -> Phrase) {
    if step::wants_notes() {
        step::add_note(note());
    }
}
