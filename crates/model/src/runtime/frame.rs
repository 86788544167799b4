//! What a process's code shares with its runner, and how that code is stopped.
//!
//! A step that fails, or that its engine no longer needs, is *torn down*: it unwinds, and its
//! destructors use the primitives directly, without an engine and unseen by any check.

use super::context;
use super::stack_span::StackSpan;
use super::{Kept, Op, Step};
use riffle_base::Failure;
use riffle_base::Site;
use riffle_base::coroutine::{self, Cancelled};
use riffle_base::panics;
use riffle_base::phrase::Phrase;
use std::cell::{Cell, OnceCell, RefCell};
use std::panic::{AssertUnwindSafe, Location, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::thread::panicking;

const MAX_STEPS_WITHOUT_OPERATION: u32 = 1_000_000;
const MOST_CAUGHT_UNWINDINGS: u32 = 16;
const UNKNOWN_PANIC: &str = "a panic, which the program's own panic hook was told of";

/// A process's code. It takes steps for as long as its argument, told how each ended, gives true.
pub(crate) type Steps = Arc<dyn Fn(&mut dyn FnMut(Step) -> bool) + Send + Sync>;

/// Why a process will make no more operations.
pub(super) enum Ending {
    Done,
    Failed(Failure),
    Misuse(String),
}

impl Ending {
    pub fn panic(message: Option<String>) -> Self {
        let message = message.unwrap_or_else(|| UNKNOWN_PANIC.to_owned());
        Self::Failed(Failure { property: None, message })
    }
}

pub(super) struct Frame {
    code: Steps,
    /// The operation at which the code is suspended.
    pub op: Cell<(Op, Site)>,
    pub is_between_steps: Cell<bool>,
    pub pauses_between_steps: Cell<bool>,
    /// The first reason to end. Later ones are only its effects.
    pub ending: RefCell<Option<Ending>>,
    pub is_torn_down: Cell<bool>,
    /// The operations answered in this step, less the rounds of folded loops.
    pub depth: Cell<u32>,
    pub looped: Cell<bool>,
    pub steps: Cell<u64>,
    pub progress: Cell<u64>,
    /// A copy of `progress` for another thread to read.
    pub shared_progress: OnceCell<Arc<AtomicU64>>,
    pub now_nanos: Cell<u64>,
    pub ignores_timeouts: bool,
    /// `None` if nobody wants them.
    pub notes: RefCell<Option<Vec<Phrase>>>,
    /// What the last call of a primitive has kept, if an engine wants to know.
    pub kept: Cell<Option<Kept>>,
    pub wants_kept: Cell<bool>,
    /// The addresses of the stack at the last bare wait.
    pub stack: StackSpan,
    caught_unwindings: Cell<u32>,
    locks_held: Cell<u32>,
    steps_without_operation: Cell<u32>,
    /// The engine itself was started by a destructor, during a panic.
    pub was_panicking: Cell<bool>,
}

impl Frame {
    pub fn new(code: Steps, ignores_timeouts: bool) -> Self {
        Self {
            code,
            op: Cell::new((Op::Choose(1), Location::caller())),
            is_between_steps: Cell::new(false),
            pauses_between_steps: Cell::new(false),
            ending: RefCell::new(None),
            is_torn_down: Cell::new(false),
            depth: Cell::new(0),
            looped: Cell::new(false),
            steps: Cell::new(0),
            progress: Cell::new(0),
            shared_progress: OnceCell::new(),
            now_nanos: Cell::new(0),
            ignores_timeouts,
            notes: RefCell::new(None),
            kept: Cell::new(None),
            wants_kept: Cell::new(false),
            stack: StackSpan::default(),
            caught_unwindings: Cell::new(0),
            locks_held: Cell::new(0),
            steps_without_operation: Cell::new(0),
            was_panicking: Cell::new(panicking()),
        }
    }

    /// The whole life of the process, inside its coroutine.
    pub fn live(&self) {
        self.stack.mark_top();
        // The steps are behind a pointer, so their frames all lie below this one.
        let take_steps = || (self.code)(&mut |step| self.end_step(step));
        if let Err(payload) = catch_unwind(AssertUnwindSafe(take_steps))
            && !payload.is::<Cancelled>()
        {
            self.end(Ending::panic(Some(panics::caught(&*payload))));
            coroutine::drop_payload(payload);
        }
    }

    /// Whether the code of this process is unwinding.
    #[inline(always)]
    pub fn is_unwinding(&self) -> bool {
        panicking() && !self.was_panicking.get()
    }

    fn end(&self, ending: Ending) {
        self.ending.borrow_mut().get_or_insert(ending);
    }

    /// Whether the process goes on to another step.
    #[inline(always)]
    fn end_step(&self, step: Step) -> bool {
        if self.is_torn_down.get() {
            return false;
        }
        if self.locks_held.get() > 0 {
            return self.refuse(
                "a step ends with a mutex still locked; a guard must be dropped in the step that \
                 took it, so make the whole critical section one step",
            );
        }
        let operations = self.depth.take();
        self.looped.set(false);
        self.steps.update(|steps| steps + 1);
        if step == Step::Done {
            self.end(Ending::Done);
            return false;
        }
        if self.pauses_between_steps.get() {
            self.is_between_steps.set(true);
            coroutine::suspend();
            self.is_between_steps.set(false);
            return !self.is_torn_down.get();
        }
        self.steps_without_operation.update(|steps| if operations == 0 { steps + 1 } else { 0 });
        if self.steps_without_operation.get() == MAX_STEPS_WITHOUT_OPERATION {
            return self.refuse("it goes from step to step for ever without a sync operation");
        }
        true
    }

    #[cold]
    fn refuse(&self, explanation: &str) -> bool {
        self.end(Ending::Misuse(explanation.to_owned()));
        false
    }

    /// Hands `op` to the engine. `None` means that the step is being torn down.
    #[inline(always)]
    pub fn perform(&self, op: Op, site: Site) -> Option<u64> {
        if self.is_torn_down.get() || self.is_unwinding() {
            self.go_on_tearing_down();
            return None;
        }
        self.op.set((op, site));
        let answer = coroutine::suspend();
        if self.is_torn_down.get() {
            coroutine::cancel();
        }
        self.depth.set(self.depth.get().wrapping_add(1));
        self.looped.set(false);
        match op {
            Op::Lock(_) => self.locks_held.update(|held| held + 1),
            Op::TryLock(_) => self.locks_held.update(|held| held + answer as u32),
            Op::Unlock(_) => self.locks_held.update(|held| held.saturating_sub(1)),
            _ => {}
        }
        Some(answer)
    }

    /// An operation during a panic ends the run, even if the step will catch that panic: the
    /// engines cannot follow a process that unwinds while others run.
    #[cold]
    fn go_on_tearing_down(&self) {
        if !self.is_torn_down.get() {
            self.begin_teardown();
        } else if !panicking() {
            // The step has caught the unwinding, perhaps in a loop that tries again for ever.
            self.caught_unwindings.update(|count| count + 1);
            if self.caught_unwindings.get() > MOST_CAUGHT_UNWINDINGS {
                coroutine::strand();
            }
            coroutine::cancel();
        }
    }

    fn begin_teardown(&self) {
        if self.is_unwinding()
            && !self.is_torn_down.get()
            && let Some(message) = panics::under_way()
        {
            self.end(Ending::panic(Some(message)));
        }
        self.is_torn_down.set(true);
        context::begin_teardown();
    }

    /// Ends the process at once.
    #[cold]
    pub fn stop(&self, ending: Ending) -> ! {
        // Unwinding again from inside a destructor would abort.
        let is_in_destructor = self.is_unwinding() || self.is_torn_down.get() && panicking();
        self.begin_teardown();
        if is_in_destructor {
            coroutine::strand();
        }
        self.end(ending);
        coroutine::cancel()
    }
}
