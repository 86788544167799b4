//! Runs one process from one operation to the next.

use super::context::{self, Mode};
use super::frame::{Ending, Frame};
use super::{Id, Instance, Kept, Next, untracked};
use riffle_base::Site;
use riffle_base::coroutine::unwinding;
use riffle_base::coroutine::{Coroutine, Stack, Stop};
use riffle_base::panics;
use riffle_base::phrase::Phrase;
use riffle_base::{Error, Result};
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

thread_local! {
    /// The operations at which unwinding a step has made a destructor panic. std prints a line
    /// each time, so steps that are left there later are stranded at once.
    static ABORTING_SITES: RefCell<Vec<Site>> = const { RefCell::new(Vec::new()) };
}

pub struct Runner {
    /// An error if there was no memory for its stack.
    coroutine: Result<Coroutine>,
    /// The coroutine points to it, so it must not move with the runner. It shares the process's
    /// code, and is dropped before the instance so that the instance is the one to free that.
    frame: Rc<Frame>,
    instance: Arc<Instance>,
    process: Id,
    mode: Mode,
}

impl Runner {
    pub fn new(instance: &Arc<Instance>, process: Id) -> Self {
        panics::capture();
        let live = || context::with_frame(Frame::live).expect("a runner enters its frame");
        Self {
            coroutine: Stack::new(instance.stack_bytes).map(|stack| Coroutine::new(stack, live)),
            frame: Rc::new(Frame::new(
                instance.processes[process].step.clone(),
                instance.ignores_timeouts,
            )),
            instance: instance.clone(),
            process,
            mode: if instance.watched { Mode::Running } else { Mode::Unwatched },
        }
    }

    /// The operations answered in this step, less the rounds of folded loops.
    pub fn depth(&self) -> u32 {
        self.frame.depth.get()
    }

    /// Whether the last advance went round a folded loop, and so came back to an earlier depth.
    pub fn looped(&self) -> bool {
        self.frame.looped.get()
    }

    pub fn steps(&self) -> u64 {
        self.frame.steps.get()
    }

    pub fn progress(&self) -> u64 {
        self.frame.progress.get()
    }

    /// Keeps the progress in `counter` too, where it can be read while this thread is blocked.
    pub fn share_progress(&self, counter: Arc<AtomicU64>) {
        self.frame.shared_progress.get_or_init(|| counter);
    }

    /// Asks what the primitives keep of their calls, until [`take_kept`](Self::take_kept).
    pub fn ask_what_is_kept(&self) {
        self.frame.wants_kept.set(true);
    }

    /// What the last call has kept, if it has returned or parked since this was asked.
    pub fn take_kept(&self) -> Option<Kept> {
        self.frame.wants_kept.set(false);
        self.frame.kept.take()
    }

    /// Takes the step to be at `depth`, after a round of a loop that is not folded by itself.
    pub fn rewind(&self, depth: u32) {
        self.frame.depth.set(depth);
    }

    /// A hash of the stack and the registers of a step that is parked in a bare wait.
    pub fn stack_print(&self) -> u64 {
        // SAFETY: the span was marked on this runner's own coroutine, which is not running.
        unsafe { self.frame.stack.print() }
    }

    pub fn set_clock(&self, now_nanos: u64) {
        self.frame.now_nanos.set(now_nanos);
    }

    /// Starts or stops collecting the model's own words.
    pub fn keep_notes(&self, keeps: bool) {
        self.frame.notes.replace(keeps.then(Vec::new));
    }

    pub fn take_notes(&self) -> Vec<Phrase> {
        self.frame.notes.borrow_mut().as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// Answers the pending operation, if any, and runs to the next one.
    pub fn advance(&mut self, answer: u64) -> Result<Next> {
        let mut next = Next::Done;
        self.advance_into(answer, &mut next).map(|_| next)
    }

    /// Like [`advance`](Self::advance), but gives `None` at the end of a step that is not the last.
    pub fn advance_in_step(&mut self, answer: u64) -> Result<Option<Next>> {
        self.frame.pauses_between_steps.set(true);
        let mut next = Next::Done;
        Ok(self.advance_into(answer, &mut next)?.then_some(next))
    }

    /// For a hot loop: every return after a switch of stacks is mispredicted, so this is inlined,
    /// and it copies the operation only once. False between steps.
    #[inline(always)]
    pub fn advance_into(&mut self, answer: u64, next: &mut Next) -> Result<bool> {
        let coroutine = self.coroutine.as_mut().map_err(|error| {
            std::hint::cold_path();
            error.clone()
        })?;
        let stop = context::resume(self.mode, self.instance.number, &self.frame, coroutine, answer);
        if stop != Stop::Suspended {
            *next = self.ending(stop)?;
        } else if self.frame.is_between_steps.get() {
            return Ok(false);
        } else if let Next::Op(op, site) = next {
            // In place, since assigning a whole `Next` would go through a copy on the stack.
            (*op, *site) = self.frame.op.get();
        } else {
            let (op, site) = self.frame.op.get();
            *next = Next::Op(op, site);
        }
        Ok(true)
    }

    #[cold]
    fn ending(&self, stop: Stop) -> Result<Next> {
        if self.frame.is_unwinding() && unwinding::hide_panics() == 0 && cfg!(panic = "unwind") {
            return Err(self.misuse(
                "a destructor waits during a panic, which riffle can follow only on Unix",
            ));
        }
        if stop == Stop::Overflowed {
            return Err(self.misuse(
                "a step has overflowed its stack. Look for an endless recursion, or give it more \
                 with Model::stack_size",
            ));
        }
        // The stray thread has panicked, and the step may have passed that on as its own panic.
        if let Some(explanation) = untracked::stray_use(self.instance.number) {
            return Err(self.misuse(&explanation));
        }
        let unexplained =
            || Ending::panic(panics::before_abort().filter(|_| stop == Stop::Aborted));
        match self.frame.ending.take().unwrap_or_else(unexplained) {
            Ending::Done => Ok(Next::Done),
            Ending::Failed(failure) => Ok(Next::Failed(Box::new(failure))),
            Ending::Misuse(explanation) => Err(self.misuse(&explanation)),
        }
    }

    pub fn misuse(&self, explanation: &str) -> Error {
        self.instance.misuse(self.process, explanation)
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        let Ok(coroutine) = &mut self.coroutine else { return };
        if coroutine.is_suspended() {
            unwind(coroutine, &self.frame);
        }
        if coroutine.is_stranded() {
            // The step borrows from these, and may have lent that on to a scoped thread.
            std::mem::forget(self.frame.clone());
            std::mem::forget(self.instance.clone());
        }
    }
}

/// Ends a suspended step, or else strands it.
fn unwind(coroutine: &mut Coroutine, frame: &Frame) {
    let (_, site) = frame.op.get();
    let has_aborted = ABORTING_SITES.try_with(|sites| sites.borrow().contains(&site));
    if has_aborted == Ok(true) && !frame.is_between_steps.get() {
        return coroutine.leak();
    }
    frame.is_torn_down.set(true);
    frame.was_panicking.set(std::thread::panicking());
    if context::cancel(frame, coroutine) == Stop::Aborted {
        let _ = ABORTING_SITES.try_with(|sites| sites.borrow_mut().push(site));
    }
    if frame.is_unwinding() {
        unwinding::hide_panics();
    }
}
