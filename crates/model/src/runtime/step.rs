//! What the code of a step can ask of the engine that runs it.

use super::Op;
use super::context::{self, Mode};
use super::frame::{Ending, Frame};
use riffle_base::Failure;
use riffle_base::Site;
use riffle_base::phrase::Phrase;
use riffle_base::source_line;
use std::panic::Location;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// What a step returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Call the step again.
    Again,
    /// The process has ended.
    Done,
}

/// Hands `op` to the engine. `None` means that there is none to ask: the caller is a check, the
/// set-up, or a destructor outside the run, and works on the data directly.
#[inline(always)]
pub(crate) fn perform(op: Op, site: Site) -> Option<u64> {
    context::with_frame(
        #[inline(always)]
        |frame| frame.perform(op, site),
    )?
}

/// Like [`perform`], for an operation that needs another process.
#[track_caller]
pub(crate) fn perform_blocking(op: Op, site: Site) -> u64 {
    match perform(op, site) {
        Some(answer) => answer,
        None => misuse(&format!("only a process can {}", op.name())),
    }
}

/// Refuses the model. Outside a step it panics.
#[cold]
#[track_caller]
pub(crate) fn misuse(explanation: &str) -> ! {
    misuse_at(explanation, Location::caller())
}

#[track_caller]
pub(super) fn misuse_at(explanation: &str, site: Site) -> ! {
    let place = source_line(site);
    context::with_frame(|frame| frame.stop(Ending::Misuse(format!("{explanation} ({place})"))));
    panic!("{explanation}")
}

/// Ends the run with a violation. Outside a step it panics.
pub(crate) fn fail(failure: Failure) -> ! {
    context::with_frame(|frame| frame.stop(Ending::Failed(failure.clone())));
    panic!("{}", failure.message)
}

/// The start of a loop whose rounds have no memory, so that the explorer can fold them.
pub(crate) struct LoopStart {
    /// `None` outside a step.
    depth: Option<u32>,
}

impl LoopStart {
    pub fn here() -> Self {
        Self { depth: context::with_frame(|frame| frame.depth.get()) }
    }

    /// Says that the code is where it was at the start, and has forgotten the round.
    #[track_caller]
    pub fn repeat(&self) {
        let go_back = |frame: &Frame| {
            frame.looped.set(true);
            frame.depth.replace(self.depth.unwrap_or(0))
        };
        let depth_reached = context::with_frame(go_back);
        if depth_reached == self.depth {
            misuse(
                "a retry loop would never end: it tests nothing that another process can change",
            );
        }
    }
}

/// Whether an engine runs this step, and has had no operation from it.
#[inline]
pub(crate) fn is_silent() -> bool {
    context::mode() == Mode::Running && context::with_frame(|frame| frame.depth.get()) == Some(0)
}

/// Notes how far the stack reaches, for [`Runner::stack_print`](super::Runner::stack_print).
pub(crate) fn mark_stack() {
    context::with_frame(|frame| frame.stack.mark_bottom());
}

/// When a wait that starts now times out, if it ever does.
pub(crate) fn deadline_nanos(limit: Duration) -> Option<u64> {
    let nanos = u64::try_from(limit.as_nanos()).unwrap_or(u64::MAX);
    context::with_frame(|frame| {
        (!frame.ignores_timeouts).then(|| frame.now_nanos.get().saturating_add(nanos))
    })?
}

#[inline]
pub(crate) fn add_progress() {
    context::with_frame(|frame| {
        if !frame.is_torn_down.get() {
            frame.progress.update(|progress| progress + 1);
            if let Some(shared) = frame.shared_progress.get() {
                shared.store(frame.progress.get(), Relaxed);
            }
        }
    });
}

#[inline]
pub(crate) fn wants_notes() -> bool {
    let wants = |frame: &Frame| frame.notes.borrow().is_some() && !frame.is_torn_down.get();
    context::with_frame(wants) == Some(true)
}

pub(crate) fn add_note(note: Phrase) {
    context::with_frame(|frame| {
        if let Some(notes) = &mut *frame.notes.borrow_mut() {
            notes.push(note);
        }
    });
}
