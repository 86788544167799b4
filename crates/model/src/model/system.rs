//! The builder with which a model's set-up names its processes and properties.

use super::Process;
use crate::runtime::context::{self, Handle};
use crate::runtime::step::is_silent;
use crate::runtime::{Condition, Constant, Data, Instance, ProcessCode, Rule, Slot, Step, Value};
use riffle_base::phrase::Phrase;
use riffle_base::property::BUILT_IN;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Shared primitives `S`, the processes that use them, and what must be true of them.
///
/// Every system is checked for `no-deadlock`, `no-panic`, `no-starvation` and `ends`. In a check,
/// `lock` and `load` read the data without waiting. Several checks may share one property name.
pub struct System<S> {
    shared: Arc<S>,
    pub(super) instance: Instance,
}

impl<S: Send + Sync + 'static> System<S> {
    /// A system with no processes yet. All that can change in `shared` must be in primitives.
    pub fn new(shared: S) -> Self {
        let shared = Arc::new(shared);
        let mut instance = Instance::default();
        instance.constants.push(Constant::new(shared.clone()));
        Self { shared, instance }
    }

    /// Adds a process that runs `code` once.
    pub fn thread(
        &mut self,
        name: impl Into<String>,
        code: impl Fn(&S) + Send + Sync + 'static,
    ) -> Process<()> {
        self.process(name, (), move |shared, ()| {
            code(shared);
            Step::Done
        })
    }

    /// Adds a process that calls `step` until it returns [`Step::Done`].
    ///
    /// Between steps the process remembers only its local state. That is how the explorer sees
    /// that a loop has come back to where it was.
    pub fn process<L: Data>(
        &mut self,
        name: impl Into<String>,
        local: L,
        step: impl Fn(&S, &mut L) -> Step + Send + Sync + 'static,
    ) -> Process<L> {
        let handle = Handle { instance: context::instance(), id: self.instance.processes.len() };
        let process = Process { handle, slot: Arc::new(Slot::new(local)) };
        let shared = self.shared.clone();
        let slot = process.slot.clone();
        let step = Arc::new(step);
        self.instance.constants.push(Constant::new(step.clone()));
        let skips_a_state = Arc::new(AtomicBool::new(false));
        let skips = skips_a_state.clone();
        let steps = move |goes_on: &mut dyn FnMut(Step) -> bool| {
            let mut local = slot.lend();
            loop {
                let next = step(&shared, &mut local);
                if is_silent() && slot.differs_from(&local) {
                    skips.store(true, Relaxed);
                }
                slot.publish(&local);
                if !goes_on(next) {
                    return slot.put_back(local);
                }
            }
        };
        self.instance.processes.push(ProcessCode {
            name: name.into(),
            title: None,
            local: process.slot.clone(),
            step: Arc::new(steps),
            skips_a_state,
        });
        process
    }

    /// `test` must be true in every state.
    pub fn invariant(
        &mut self,
        property: &'static str,
        test: impl Fn(&S) -> bool + Send + Sync + 'static,
    ) {
        self.condition(property, Rule::Always, test);
    }

    /// `test` must be true whenever all processes have ended.
    pub fn at_end(
        &mut self,
        property: &'static str,
        test: impl Fn(&S) -> bool + Send + Sync + 'static,
    ) {
        self.condition(property, Rule::AtEnd, test);
    }

    /// `test` must be true in some state, so that a pass cannot be empty.
    /// Only the explorer decides this.
    pub fn reachable(
        &mut self,
        property: &'static str,
        test: impl Fn(&S) -> bool + Send + Sync + 'static,
    ) {
        self.condition(property, Rule::Sometime, test);
    }

    /// `test` must not stay true for ever, in a fair cycle or a deadlock. It may be true at the end.
    pub fn not_forever(
        &mut self,
        property: &'static str,
        test: impl Fn(&S) -> bool + Send + Sync + 'static,
    ) {
        self.condition(property, Rule::NotForever, test);
    }

    /// Declares a property that steps check with [`ensure`](crate::ensure).
    pub fn assertion(&mut self, property: &'static str) {
        refuse_built_in(property);
        self.instance.assertions.push(property);
    }

    /// Says that the processes are meant to loop for ever, so that `ends` is not checked.
    pub fn runs_forever(&mut self) {
        self.instance.runs_forever = true;
    }

    /// What a run comes to. The explorer collects it from every final state.
    pub fn outcome<T: Data>(&mut self, read: impl Fn(&S) -> T + Send + Sync + 'static) {
        self.instance.outcome = Some(self.bind(move |shared| Value::outcome(read(shared))));
    }

    /// Describes a state in the model's own words, in one or more lines, for replays and graphs.
    pub fn show(&mut self, describe: impl Fn(&S) -> String + Send + Sync + 'static) {
        self.show_phrase(move |shared| describe(shared).into());
    }

    /// Describes only what matters in a state. A folded graph has one node for each description.
    pub fn view(&mut self, describe: impl Fn(&S) -> String + Send + Sync + 'static) {
        self.view_phrase(move |shared| describe(shared).into());
    }

    /// Like [`show`](Self::show), in words that can be translated.
    #[doc(hidden)]
    pub fn show_phrase(&mut self, describe: impl Fn(&S) -> Phrase + Send + Sync + 'static) {
        self.instance.show = Some(self.bind(describe));
    }

    /// Like [`view`](Self::view), in words that can be translated.
    #[doc(hidden)]
    pub fn view_phrase(&mut self, describe: impl Fn(&S) -> Phrase + Send + Sync + 'static) {
        self.instance.view = Some(self.bind(describe));
    }

    /// Says that the view turns the ring of processes, and which of them it shows first, if any.
    #[doc(hidden)]
    pub fn turn_view(&mut self, first: impl Fn(&S) -> Option<usize> + Send + Sync + 'static) {
        self.instance.first_in_view = Some(self.bind(first));
    }

    /// Tells the reader of a folded graph what the view leaves out.
    #[doc(hidden)]
    pub fn explain_view(&mut self, note: Phrase) {
        self.instance.view_note = Some(note);
    }

    /// Says why the process of this index cannot go on, in the words that follow "waits for".
    /// Replays do not compare them.
    #[doc(hidden)]
    pub fn explain_waits(
        &mut self,
        need: impl Fn(&S, usize) -> Option<Phrase> + Send + Sync + 'static,
    ) {
        let shared = self.shared.clone();
        self.instance.need = Some(Box::new(move |process| need(&shared, process)));
    }

    /// Gives the state as data, for a game to draw. Unlike the outcome, no search reads it.
    #[doc(hidden)]
    pub fn scene<T: Data>(&mut self, read: impl Fn(&S) -> T + Send + Sync + 'static) {
        self.instance.scene = Some(self.bind(move |shared| Value::new(read(shared))));
    }

    /// Gives `process` its name in words that can be translated.
    #[doc(hidden)]
    pub fn entitle<L>(&mut self, process: &Process<L>, title: Phrase) {
        self.instance.processes[process.handle.id].title = Some(title);
    }

    /// Has graphs draw the end of a run as a win.
    #[doc(hidden)]
    pub fn ends_in_a_win(&mut self) {
        self.instance.ends_in_a_win = true;
    }

    fn condition(
        &mut self,
        property: &'static str,
        rule: Rule,
        test: impl Fn(&S) -> bool + Send + Sync + 'static,
    ) {
        refuse_built_in(property);
        let test = self.bind(test);
        self.instance.conditions.push(Condition { property, rule, test });
    }

    fn bind<T>(
        &self,
        read: impl Fn(&S) -> T + Send + Sync + 'static,
    ) -> Box<dyn Fn() -> T + Send + Sync> {
        let shared = self.shared.clone();
        Box::new(move || read(&shared))
    }
}

fn refuse_built_in(property: &str) {
    assert!(!BUILT_IN.contains(&property), "{property} is built in; give yours another name");
}
