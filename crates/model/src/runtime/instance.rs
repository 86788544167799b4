//! One set-up copy of a model, with its types erased.

use super::context::{self, Read};
use super::frame::Steps;
use super::{Cell, Constant, Id, Value, Word, unnamed, untracked};
use riffle_base::Failure;
use riffle_base::panics;
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::property::{ENDS, NO_DEADLOCK, NO_PANIC, NO_STARVATION};
use riffle_base::{Error, ErrorKind, Result};
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::mem::take;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// Ends every refusal of code that needs the other engine.
pub(crate) const ORDINARY_CODE: &str =
    "Code that needs such state can be checked as it is, with riffle::std and riffle::check";

type Reader<T> = Box<dyn Fn() -> T + Send + Sync>;
type ProcessReader<T> = Box<dyn Fn(Id) -> T + Send + Sync>;

#[derive(Default)]
pub struct Instance {
    pub number: u64,
    /// False if the primitives are plain std ones, which no engine can see.
    pub watched: bool,
    /// The set-up forgot a guard.
    pub starts_locked: bool,
    pub stack_bytes: usize,
    /// The shared data, and what each process's code has captured.
    pub constants: Vec<Constant>,
    pub objects: Vec<Object>,
    pub processes: Vec<ProcessCode>,
    pub conditions: Vec<Condition>,
    pub assertions: Vec<&'static str>,
    pub runs_forever: bool,
    /// A timed wait is like any other.
    pub ignores_timeouts: bool,
    pub outcome: Option<Reader<Value>>,
    pub show: Option<Reader<Phrase>>,
    pub view: Option<Reader<Phrase>>,
    /// The state as data, for a game to draw.
    pub scene: Option<Reader<Value>>,
    /// What a process needs in order to go on, in the words that follow "waits for".
    pub need: Option<ProcessReader<Option<Phrase>>>,
    /// Where the view turns a ring of processes, the one that it shows first.
    pub first_in_view: Option<Reader<Option<Id>>>,
    /// How to read the view.
    pub view_note: Option<Phrase>,
    /// A run in which all processes have ended is drawn as a win.
    pub ends_in_a_win: bool,
}

impl Drop for Instance {
    /// The closures own the shared data, whose destructors may use its primitives. Those run after
    /// the run has been judged, on whatever values are left, so their failures mean nothing.
    fn drop(&mut self) {
        if self.watched {
            let code = (take(&mut self.processes), take(&mut self.conditions));
            let readers = (self.outcome.take(), self.show.take(), self.view.take());
            let readers = (readers, self.scene.take(), self.need.take(), self.first_in_view.take());
            let data = (take(&mut self.constants), take(&mut self.objects));
            context::tear_down((code, readers, data));
            untracked::forget_stray_use(self.number);
        }
    }
}

/// Puts an instance's values back when it is dropped.
pub struct FirstValues {
    instance: Arc<Instance>,
    values: Vec<Value>,
}

impl Drop for FirstValues {
    fn drop(&mut self) {
        for (cell, value) in self.instance.cells().zip(&self.values) {
            cell.set(value);
        }
    }
}

/// A primitive.
pub struct Object {
    pub name: Phrase,
    pub kind: ObjectKind,
}

pub enum ObjectKind {
    Mutex(Arc<dyn Cell>),
    Atomic(Arc<Word>),
    Condvar,
}

pub struct ProcessCode {
    pub name: String,
    /// The name in words that can be translated, if it has any.
    pub title: Option<Phrase>,
    pub local: Arc<dyn Cell>,
    pub step: Steps,
    /// A step changed the local state without an operation. No engine stops before such a step,
    /// so no check sees the state in which it began.
    pub skips_a_state: Arc<AtomicBool>,
}

impl ProcessCode {
    pub fn title(&self) -> Phrase {
        self.title.clone().unwrap_or_else(|| Phrase::from(&self.name))
    }

    /// Why a check that reads this process's local state has missed one, if it has.
    pub fn skipped_state(&self) -> Option<String> {
        self.skips_a_state.load(std::sync::atomic::Ordering::Relaxed).then(|| {
            format!(
                "a step of {} changes its local state without a sync operation, so the check never \
                 sees the state before it; call riffle::sleep in that step",
                self.name
            )
        })
    }
}

pub struct Condition {
    pub property: &'static str,
    pub rule: Rule,
    pub test: Reader<bool>,
}

/// When a condition must be true.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    Always,
    AtEnd,
    Sometime,
    NotForever,
}

impl Object {
    #[track_caller]
    pub fn new(id: Id, name: Phrase, kind: ObjectKind) -> Self {
        let name = match kind {
            _ if !name.is_empty() => name,
            ObjectKind::Mutex(_) => unnamed(phrase!("the mutex"), phrase!("mutex {id}", id)),
            ObjectKind::Atomic(_) => unnamed(phrase!("the atomic"), phrase!("atomic {id}", id)),
            ObjectKind::Condvar => unnamed(phrase!("the condvar"), phrase!("condvar {id}", id)),
        };
        Self { name, kind }
    }

    pub fn cell(&self) -> Option<&dyn Cell> {
        match &self.kind {
            ObjectKind::Mutex(cell) => Some(&**cell),
            ObjectKind::Atomic(word) => Some(&**word),
            ObjectKind::Condvar => None,
        }
    }

    pub fn commit(&self) {
        if let Some(cell) = self.cell() {
            cell.commit();
        }
    }

    pub fn word(&self) -> &Word {
        let ObjectKind::Atomic(word) = &self.kind else { unreachable!("not an atomic") };
        word
    }
}

impl Instance {
    /// Every property of the model, in the order in which verdicts are shown.
    pub fn properties(&self) -> Vec<&'static str> {
        let mut names = indexmap::IndexSet::from([NO_DEADLOCK, NO_PANIC, NO_STARVATION]);
        names.extend((!self.runs_forever).then_some(ENDS));
        names.extend(self.conditions.iter().map(|condition| condition.property));
        names.extend(&self.assertions);
        names.into_iter().collect()
    }

    pub fn conditions(&self, rule: Rule) -> impl Iterator<Item = &Condition> {
        self.conditions.iter().filter(move |condition| condition.rule == rule)
    }

    /// The property that `failure` violates.
    pub fn blamed(&self, failure: &Failure) -> &'static str {
        failure.property.filter(|name| self.assertions.contains(name)).unwrap_or(NO_PANIC)
    }

    pub fn has_rule(&self, property: &str, rule: Rule) -> bool {
        self.conditions(rule).any(|condition| condition.property == property)
    }

    pub fn asks_only_reachability(&self, property: &str) -> bool {
        let mut own = self.conditions.iter().filter(|condition| condition.property == property);
        self.has_rule(property, Rule::Sometime)
            && own.all(|condition| condition.rule == Rule::Sometime)
            && !self.assertions.contains(&property)
    }

    /// Runs a check or a view on the data as it is now, and gives what it read.
    pub fn inspect<T>(&self, what: &str, read: impl FnOnce() -> T) -> Result<(T, Vec<Read>)> {
        let (result, reads) = if self.watched {
            context::inspect(self.number, read)
        } else {
            (panics::quietly(read), Vec::new())
        };
        if result.is_err() {
            // If a thread of the check's own was the cause, no process is to blame.
            untracked::forget_stray_use(self.number);
        }
        let explain = |cause| format!("the model cannot be checked: {what} panicked: {cause}");
        Ok((result.map_err(|cause| Error::new(ErrorKind::Misuse, explain(cause)))?, reads))
    }

    pub fn is_true(&self, condition: &Condition) -> Result<bool> {
        Ok(self.inspect(condition.property, &condition.test)?.0)
    }

    /// The first condition of `rule` that is false now.
    pub fn first_false(&self, rule: Rule) -> Result<Option<&'static str>> {
        for condition in self.conditions(rule) {
            if !self.is_true(condition)? {
                return Ok(Some(condition.property));
            }
        }
        Ok(None)
    }

    pub fn read_outcome(&self) -> Result<Option<Value>> {
        self.outcome.as_ref().map(|read| Ok(self.inspect("the outcome", read)?.0)).transpose()
    }

    /// What the model says that `process` needs now, if it says anything.
    pub fn need_of(&self, process: Id) -> Option<Phrase> {
        let need = self.need.as_ref()?;
        // Only riffle's own models have such words, and a story is whole without them.
        self.inspect("a wait", || need(process)).ok()?.0
    }

    /// The data as it is now, in the model's words if it has any.
    pub fn describe(&self) -> Result<Phrase> {
        if let Some(show) = &self.show {
            return Ok(self.inspect("show", show)?.0);
        }
        let mut lines = Vec::new();
        let mut add_line = |name: Phrase, cell: &dyn Cell| {
            let value = cell.describe();
            if value != format!("{:?}", ()) {
                lines.push(Phrase::joined([name, value.into()], ": "));
            }
        };
        for object in &self.objects {
            if let Some(cell) = object.cell() {
                add_line(object.name.clone(), cell);
            }
        }
        for process in &self.processes {
            add_line(process.title(), &*process.local);
        }
        Ok(Phrase::joined(lines, "\n"))
    }

    /// The data of each primitive that has any, and then of each process.
    pub fn cells(&self) -> impl Iterator<Item = &dyn Cell> {
        let locals = self.processes.iter().map(|process| &*process.local);
        self.objects.iter().filter_map(Object::cell).chain(locals)
    }

    /// For an instance that is given values which it has not reached by running. Its destructors
    /// may trust those values to say what memory is in use, so they must find the first ones.
    pub fn restore_on_drop(self: &Arc<Self>) -> FirstValues {
        FirstValues { instance: self.clone(), values: self.cells().map(Cell::get).collect() }
    }

    /// Refuses the model if its processes have shared anything that no engine sees. An engine
    /// that gives verdicts calls this after `process` has run, on an instance that is
    /// [`guarded`](Self::guard).
    pub fn check_tracked(&self, process: Id) -> Result<()> {
        let cause = if let Some(stray_use) = untracked::stray_use(self.number) {
            stray_use
        } else if self.constants.iter().any(Constant::has_changed) {
            format!(
                "there is hidden state: shared data changes outside riffle's primitives. Look for \
                 a std lock or atomic, or a cell, and use the type from riffle::sync. {ORDINARY_CODE}"
            )
        } else {
            return Ok(());
        };
        Err(self.misuse(process, &cause))
    }

    /// The refusal of this model, for what `process` did.
    pub fn misuse(&self, process: Id, explanation: &str) -> Error {
        let name = &self.processes[process].name;
        let message = format!("the model cannot be checked: in {name}, {explanation}");
        Error::new(ErrorKind::Misuse, message)
    }

    /// Whether the set-up made the same system for `other`. Neither may have run yet.
    pub fn starts_like(&self, other: &Instance) -> bool {
        self.objects.len() == other.objects.len()
            && self.processes.len() == other.processes.len()
            && self.conditions.len() == other.conditions.len()
            && self.cells().map(Cell::fingerprint).eq(other.cells().map(Cell::fingerprint))
    }

    /// Remembers the shared data as it is, for [`check_tracked`](Self::check_tracked).
    pub fn guard(&mut self) {
        self.constants.iter_mut().for_each(Constant::remember);
    }

    /// Refuses a system that results and traces could not speak of clearly.
    pub fn validate(&self, most_processes: usize, engine: &str) -> Result<()> {
        let count = self.processes.len();
        if !(1..=most_processes).contains(&count) {
            let message = format!("{engine} runs 1 to {most_processes} processes, not {count}");
            return Err(Error::input(message));
        }
        if self.starts_locked {
            let message = "the model cannot be checked: its set-up ends with a mutex still locked";
            return Err(Error::new(ErrorKind::Misuse, message));
        }
        let mut names = FxHashSet::with_capacity_and_hasher(count, FxBuildHasher);
        match self.processes.iter().find(|process| !names.insert(&process.name)) {
            None => Ok(()),
            Some(twin) => {
                let message = format!("two processes are called {}; name them apart", twin.name);
                Err(Error::new(ErrorKind::Misuse, message))
            }
        }
    }
}

/// The refusal of a model whose code does not repeat itself. `sign` says how that showed.
pub(crate) fn hidden_state(sign: &str) -> Error {
    let message = format!(
        "the model cannot be checked, because it has hidden state: from the same start and the \
         same answers, {sign}. Look for a static, a std lock or atomic, a clock, a random number, \
         a thread's id or the order of a HashMap, and for code that can tell a value from its \
         clone, as with `capacity` or `Arc::get_mut`. {ORDINARY_CODE}"
    );
    Error::new(ErrorKind::Misuse, message)
}
