//! Runs one process from one operation to the next.

use super::context::{self, FRAME, Mode, NOTES, Pause};
use super::{Id, Next, Op, panics, unwinding};
use crate::model::Instance;
use crate::{Error, ErrorKind, Result, Step};
use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult};
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

const STACK_BYTES: usize = 1 << 20;
const MAX_STEPS_WITHOUT_OPERATION: u32 = 1_000_000;

thread_local! {
    static SPARE_STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

pub(crate) struct Runner {
    instance: Arc<Instance>,
    process: Id,
    coroutine: Option<Coroutine<u64, Pause, Pause>>,
    /// The stack of the last step, kept for the next.
    stack: Option<DefaultStack>,
    /// How the pending operation changes `locks_held`, and whether only if its answer is 1.
    pending: Option<(i32, bool)>,
    locks_held: i32,
    /// The operations answered in this step, less the rounds of folded loops.
    pub depth: u32,
    /// Whether the last advance went round a folded loop, and so came back to an earlier depth.
    pub looped: bool,
    pub steps: u64,
    pub progress: u64,
    pub now_nanos: u64,
    /// Collects the model's own words while it is `Some`.
    pub notes: Option<Vec<String>>,
}

impl Runner {
    pub fn new(instance: &Arc<Instance>, process: Id) -> Self {
        panics::capture();
        Self {
            instance: instance.clone(),
            process,
            coroutine: None,
            stack: None,
            pending: None,
            locks_held: 0,
            depth: 0,
            looped: false,
            steps: 0,
            progress: 0,
            now_nanos: 0,
            notes: None,
        }
    }

    /// Answers the pending operation, if any, and runs to the next one.
    pub fn advance(&mut self, answer: u64) -> Result<Next> {
        let mut next = Next::Done;
        self.advance_into(answer, &mut next).map(|()| next)
    }

    /// [`advance`](Self::advance) for a hot loop. Every return after a switch of stacks is
    /// mispredicted, so this is inlined, and it copies the operation only once.
    #[inline(always)]
    pub fn advance_into(&mut self, answer: u64, next: &mut Next) -> Result<()> {
        for _ in 0..MAX_STEPS_WITHOUT_OPERATION {
            if self.advance_in_step(answer, next)? {
                return Ok(());
            }
        }
        Err(self.misuse("it goes from step to step for ever without a sync operation"))
    }

    /// Like `advance_into`, but gives false at the end of a step that is not the last.
    #[inline(always)]
    pub fn advance_in_step(&mut self, answer: u64, next: &mut Next) -> Result<bool> {
        if let Some((locks, if_granted)) = self.pending.take() {
            self.depth = self.depth.wrapping_add(1);
            self.locks_held += if if_granted { answer as i32 } else { locks };
        }
        match self.resume(answer) {
            Pause::Op(op, site) => {
                let locks =
                    i32::from(matches!(op, Op::Lock(_))) - i32::from(matches!(op, Op::Unlock(_)));
                self.pending = Some((locks, matches!(op, Op::TryLock(_))));
                *next = Next::Op(op, site);
            }
            Pause::Ended(_) if self.locks_held > 0 => {
                return Err(self.misuse(
                    "a step ends with a mutex still locked; a guard must be dropped in the step \
                     that took it, so make the whole critical section one step",
                ));
            }
            Pause::Ended(step) => {
                self.stack = self.coroutine.take().map(Coroutine::into_stack);
                (self.depth, self.looped, self.steps) = (0, false, self.steps + 1);
                if step == Step::Again {
                    return Ok(false);
                }
                *next = Next::Done;
            }
            Pause::Failed(failure) => {
                self.end_unwinding()?;
                *next = Next::Failed(failure);
            }
            Pause::Misuse(explanation) => {
                self.end_unwinding()?;
                return Err(self.misuse(&explanation));
            }
        }
        Ok(true)
    }

    /// The step may have been stopped in a destructor, in the middle of a panic.
    #[cold]
    fn end_unwinding(&self) -> Result<()> {
        if context::is_unwinding() {
            unwinding::forget_panic();
        }
        if context::is_unwinding() {
            return Err(self.misuse(
                "a destructor uses a primitive during a panic, which riffle can follow only on Unix",
            ));
        }
        Ok(())
    }

    #[inline(always)]
    fn resume(&mut self, answer: u64) -> Pause {
        let mode = if self.instance.watched { Mode::Running } else { Mode::Unwatched };
        let _running = context::enter(mode, self.instance.number);
        FRAME.with(|frame| {
            frame.depth.set(self.depth);
            frame.now_nanos.set(self.now_nanos);
            frame.wants_notes.set(self.notes.is_some());
            frame.was_panicking.set(std::thread::panicking());
            frame.unwound.set(false);
        });
        let coroutine = self
            .coroutine
            .get_or_insert_with(|| start(&self.instance, self.process, self.stack.take()));
        let (CoroutineResult::Yield(pause) | CoroutineResult::Return(pause)) =
            coroutine.resume(answer);
        FRAME.with(|frame| {
            self.depth = frame.depth.get();
            self.looped = frame.loop_back.take().is_some();
            self.progress += u64::from(frame.progress.take());
        });
        if let Some(notes) = &mut self.notes {
            NOTES.with_borrow_mut(|new| notes.append(new));
        }
        pause
    }

    pub fn misuse(&self, explanation: &str) -> Error {
        let name = &self.instance.processes[self.process].name;
        Error::new(
            ErrorKind::Misuse,
            format!("the model cannot be checked: in {name}, {explanation}"),
        )
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        if let Some(mut coroutine) = self.coroutine.take() {
            // Unwinding would run destructors that lock and wait in a state that never existed,
            // and a panic in one of those aborts the program. So the step's locals are leaked.
            // SAFETY: the stack is never resumed, and nothing outside it points into it, because a
            // step shares data only through the primitives, which copy it.
            unsafe { coroutine.force_reset() };
            self.stack = Some(coroutine.into_stack());
        }
        // At the end of a thread the pool may be gone, and then the stack is simply freed.
        let _ = SPARE_STACKS.try_with(|stacks| stacks.borrow_mut().extend(self.stack.take()));
    }
}

fn start(
    instance: &Instance,
    process: Id,
    stack: Option<DefaultStack>,
) -> Coroutine<u64, Pause, Pause> {
    let stack = stack.or_else(|| SPARE_STACKS.with_borrow_mut(Vec::pop));
    let stack =
        stack.unwrap_or_else(|| DefaultStack::new(STACK_BYTES).expect("memory for a stack"));
    let step = instance.processes[process].step.clone();
    Coroutine::with_stack(stack, move |yielder, _| {
        FRAME.with(|frame| frame.yielder.set(yielder));
        match catch_unwind(AssertUnwindSafe(|| step())) {
            Ok(step) if !FRAME.with(|frame| frame.unwound.get()) => Pause::Ended(step),
            _ => Pause::Failed(panics::last_failure()),
        }
    })
}
