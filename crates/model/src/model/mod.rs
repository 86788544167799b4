//! A model, as users write it and as engines see it.

mod process;
mod recipe;
mod system;

pub use process::{Process, add_note, choose, ensure, progress, retry, sleep};
pub use process::{add_phrase, go_round};
pub use recipe::Recipe;
pub use recipe::{Fault, Flag};
pub use system::System;

use crate::runtime::Instance;
use crate::runtime::set_up;
use riffle_base::Flags;
use riffle_base::coroutine::DEFAULT_STACK_BYTES;
use riffle_base::phrase::{Phrase, phrase};
use std::fmt;
use std::sync::Arc;

const DEFAULT_TRIAL_RUNS: usize = 256;
/// Without optimisation, publishing a value passes it through about this many frames.
const COPIES_ON_A_STACK: usize = 24;

/// A concurrent program that every engine can run: a name, and a way to set it up afresh.
#[derive(Clone)]
pub struct Model {
    #[doc(hidden)]
    pub name: String,
    pub(crate) is_safe_on_any_value: bool,
    pub(crate) has_timeouts: bool,
    /// What a [`Recipe`] needs to make this model again.
    #[doc(hidden)]
    pub flags: Arc<Flags>,
    #[doc(hidden)]
    pub scope: Phrase,
    pub(crate) bounded: bool,
    pub(crate) trial_runs: usize,
    pub(crate) stack_bytes: usize,
    /// The machine may follow a schedule in which atomics are not sequentially consistent.
    pub(crate) has_weak_memory: bool,
    set_up: Arc<dyn Fn() -> Instance + Send + Sync>,
}

impl Model {
    /// A model whose `set_up` creates the primitives and the processes.
    /// It is called many times, and must make the same system each time.
    pub fn new<S: Send + Sync + 'static>(
        name: impl Into<String>,
        set_up: impl Fn() -> System<S> + Send + Sync + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            is_safe_on_any_value: false,
            has_timeouts: true,
            flags: Arc::default(),
            scope: Phrase::default(),
            bounded: false,
            trial_runs: DEFAULT_TRIAL_RUNS,
            stack_bytes: DEFAULT_STACK_BYTES,
            has_weak_memory: false,
            set_up: Arc::new(move || set_up().instance),
        }
    }

    /// Says what this model covers, such as "3 producers, capacity 2". Verdicts repeat it.
    #[must_use]
    pub fn covering(self, scope: impl Into<String>) -> Self {
        self.covering_phrase(Phrase::Verbatim(scope.into()))
    }

    /// Like [`covering`](Self::covering), in words that can be translated.
    #[must_use]
    #[doc(hidden)]
    pub fn covering_phrase(self, scope: Phrase) -> Self {
        Self { scope, ..self }
    }

    /// Marks the model as a cut-down form of the real question, so that a pass is only
    /// `holds-within-bound`. Name the bound in [`covering`](Self::covering).
    #[must_use]
    pub fn bounded(mut self) -> Self {
        self.bounded = true;
        self
    }

    /// Gives each process a stack of this size. The default is 2 MiB, as for a std thread.
    /// A search gives the set-up and the checks as much, and at least 8 MiB.
    #[must_use]
    pub fn stack_size(self, bytes: usize) -> Self {
        Self { stack_bytes: bytes.max(DEFAULT_STACK_BYTES), ..self }
    }

    /// How many random schedules are really run before the states are searched, to notice state
    /// that the search cannot see. The default is 256, or fewer if the runs are long.
    #[must_use]
    pub fn trial_runs(self, trial_runs: usize) -> Self {
        Self { trial_runs, ..self }
    }

    /// The name that traces carry.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Lets a large search run each step on every value that its primitives can have, even one
    /// that no schedule gives it there. That can make the search many times smaller.
    ///
    /// A panic on such a value does no harm. Do not call this if one could make the code abort,
    /// allocate without end, act on the outside world, or break what an `unsafe` block relies on.
    #[must_use]
    pub fn safe_on_any_value(self) -> Self {
        Self { is_safe_on_any_value: true, ..self }
    }

    /// The same model, in which a timed wait never times out. A lost wake-up that a time-out would
    /// hide is then a deadlock.
    ///
    /// Every engine obeys this, except unwatched threads. Verdicts say it, and traces remember it.
    #[must_use]
    pub fn without_timeouts(self) -> Self {
        Self { has_timeouts: false, ..self }
    }

    /// What a verdict on this model is about.
    pub(crate) fn subject(&self) -> Phrase {
        let subject =
            if self.scope.is_empty() { Phrase::from(&self.name) } else { self.scope.clone() };
        if self.has_timeouts { subject } else { phrase!("{subject}, no time-outs", subject) }
    }

    /// A fresh copy whose primitives belong to an engine.
    #[doc(hidden)]
    pub fn instance(&self) -> Arc<Instance> {
        Arc::new(self.build(true))
    }

    /// Like [`instance`](Self::instance), for an engine that calls [`Instance::check_tracked`].
    pub(crate) fn guarded_instance(&self) -> Arc<Instance> {
        let mut instance = self.build(true);
        instance.guard();
        Arc::new(instance)
    }

    /// A guarded instance that never clones a value, as the real program would not.
    /// Only the fingerprints of its data can be read.
    pub(crate) fn instance_without_copies(&self) -> Arc<Instance> {
        let mut instance = self.build(false);
        instance.guard();
        Arc::new(instance)
    }

    /// A fresh copy whose primitives are plain std ones.
    pub(crate) fn plain_instance(&self) -> Arc<Instance> {
        let mut instance = (self.set_up)();
        instance.stack_bytes = self.stack_bytes;
        Arc::new(instance)
    }

    fn build(&self, makes_copies: bool) -> Instance {
        let number = set_up::new_instance();
        let (mut instance, built) = set_up::build(number, makes_copies, &*self.set_up);
        instance.number = number;
        instance.watched = true;
        instance.ignores_timeouts = !self.has_timeouts;
        let room_for_copies = built.large_value_bytes.saturating_mul(COPIES_ON_A_STACK);
        instance.stack_bytes = self.stack_bytes.saturating_add(room_for_copies);
        instance.objects = built.objects;
        instance.starts_locked = built.locks_held > 0;
        instance
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model").field("name", &self.name).finish_non_exhaustive()
    }
}
