//! The automata compiled for one packing of the state, and the successors that they give.
//!
//! A state has a field for each process, which holds its *location*, and one for each primitive.
//! A location and the content of the primitive that it works on select an *entry*: the transitions
//! that the process can make.
//!
//! Workers only read the tables. A state that needs an entry which is not there yet is put aside,
//! and learnt from in a fixed order, so that nothing depends on the number of workers.

mod compile;
mod exclusion;
mod partial_order;
mod successors;

use super::layout::{Field, Layout};
use crate::learn::automata::{Automata, Pending, PositionId, ValueId};
use crate::learn::classes::{self, ClassId};
use crate::learn::cycle_test::Step;
use crate::learn::options::SearchOptions;
use crate::learn::routes::{MergedSections, Operation, VALUE_SHIFT};
use crate::learn::rows::Rows;
use crate::runtime::context::Read;
use crate::runtime::{Id, ObjectKind};
use partial_order::PartialOrder;

/// An entry is `UNKNOWN`, this, or the index of the first of its transitions.
const BLOCKED: u32 = 1;
const FIRST_TRANSITION: usize = BLOCKED as usize + 1;

/// How much of the automata is known.
#[derive(PartialEq)]
pub(super) enum Knowledge {
    /// More is learnt as states need it, so no positions can be merged.
    Growing,
    /// Every edge, by learning ahead.
    Whole,
    /// Every edge that some run takes, with the classes of each process's positions.
    Met(Vec<Vec<ClassId>>),
}

/// What the tables may rely on.
pub(super) struct Plan {
    pub options: SearchOptions,
    pub knowledge: Knowledge,
    /// Each field has room for values that have not been seen yet.
    pub has_spare_bits: bool,
    /// The processes whose local state some check reads before the end.
    pub local_is_read: Vec<bool>,
}

/// What the field of a process can hold: a position, or a class of them.
pub(super) struct Location {
    /// The field that decides what the process can do: that of its primitive, or of the process
    /// that it joins.
    operand: Field,
    /// Its entries, by the content of the operand.
    row: u32,
    /// Where a parked process is once woken.
    woken: ClassId,
    /// The first position of the class, which stands for all.
    position: PositionId,
    local: ValueId,
    pending: Pending,
}

struct ProcessTable {
    field: Field,
    locations: Vec<Location>,
    /// The location of each position. Empty if they are the same.
    classes: Vec<ClassId>,
}

impl ProcessTable {
    #[inline(always)]
    fn location(&self, state: &[u64]) -> &Location {
        &self.locations[self.field.of(state) as usize]
    }

    fn class(&self, position: PositionId) -> ClassId {
        self.classes.get(position as usize).copied().unwrap_or(position)
    }
}

/// A [`Route`](crate::learn::routes::Route), compiled.
#[derive(Default)]
pub struct Transition {
    /// The bits that it flips in the field of its process, and in the operand.
    own_change: u32,
    operand_change: u32,
    /// It ends its entry.
    is_last: bool,
    /// It is alone in its entry, notifies nobody and is not spurious, or stands for [`BLOCKED`].
    is_plain: bool,
    notifies: bool,
    /// Its entry may be taken before, and instead of, those of all other processes.
    goes_first: bool,
    pub progress: bool,
    pub spurious: bool,
    /// The mutex of a whole critical section.
    pub section: Option<u32>,
    /// The mutex that it takes back after a time-out.
    pub retakes: Option<u32>,
    pub operations: Box<[Operation]>,
}

pub(super) struct Tables {
    /// The length of a state.
    pub words: usize,
    processes: Vec<ProcessTable>,
    /// The content of each primitive.
    contents: Vec<Field>,
    /// The part of each content that is the primitive's value.
    values: Vec<Field>,
    entries: Rows,
    transitions: Vec<Transition>,
    /// The same from [`FIRST_TRANSITION`] on, as the cycle test sees them.
    steps: Vec<Step>,
    /// For each condvar, the processes that can wait on it, in order.
    possible_waiters: Vec<Vec<Id>>,
    /// Some location is a failure.
    can_fail: bool,
    merged_sections: MergedSections,
    partial_order: Option<PartialOrder>,
}

/// How many bits of a primitive's content lie below its value.
fn bits_below_value(automata: &Automata, object: Id) -> u32 {
    match automata.instance.objects[object].kind {
        ObjectKind::Mutex(_) => VALUE_SHIFT,
        _ => 0,
    }
}

/// How many different contents a primitive can have, with the values seen so far.
fn content_count(automata: &Automata, object: Id) -> usize {
    automata.values[object].len() << bits_below_value(automata, object)
}

impl Tables {
    /// Tables with no entries yet. The first state is all zeros.
    pub fn new(automata: &Automata, plan: &Plan) -> Self {
        let mut layout = Layout::default();
        let mut processes = Vec::new();
        for (process, automaton) in automata.processes.iter().enumerate() {
            let classes = match &plan.knowledge {
                Knowledge::Growing => Vec::new(),
                Knowledge::Whole => classes::merge(automata, process, plan.local_is_read[process]),
                Knowledge::Met(classes) => classes[process].clone(),
            };
            let locations = if classes.is_empty() {
                automaton.positions.len()
            } else {
                classes::count(&classes)
            };
            let field = layout.field(locations, plan.has_spare_bits);
            processes.push(ProcessTable { field, locations: Vec::new(), classes });
        }
        let mut contents = Vec::new();
        let mut values = Vec::new();
        for object in 0..automata.values.len() {
            let content = layout.field(content_count(automata, object), plan.has_spare_bits);
            contents.push(content);
            values.push(content.above(bits_below_value(automata, object)));
        }
        let unknown = Transition::default();
        let blocked = Transition { is_plain: true, ..Transition::default() };
        let mut tables = Self {
            words: layout.words(),
            partial_order: PartialOrder::new(automata, plan, &processes),
            possible_waiters: vec![Vec::new(); contents.len()],
            processes,
            contents,
            values,
            entries: Rows::default(),
            transitions: vec![unknown, blocked],
            steps: Vec::new(),
            can_fail: false,
            merged_sections: MergedSections::default(),
        };
        for process in 0..tables.processes.len() {
            tables.add_locations(automata, process);
        }
        tables
    }

    pub fn process_count(&self) -> usize {
        self.processes.len()
    }

    /// The value of a primitive in `state`, or the local state of a process.
    #[inline(always)]
    pub fn value(&self, read: Read, state: &[u64]) -> ValueId {
        match read {
            Read::Object(object) => self.values[object].of(state),
            Read::Process(process) => self.processes[process].location(state).local,
        }
    }

    /// The properties that failed processes violate. Such a state has no successors.
    pub fn failures(&self, state: &[u64]) -> impl Iterator<Item = &'static str> {
        self.processes.iter().filter_map(|table| match table.location(state).pending {
            Pending::Failed(property) => Some(property),
            _ => None,
        })
    }

    #[inline(always)]
    pub fn has_failed(&self, state: &[u64]) -> bool {
        self.can_fail && self.failures(state).next().is_some()
    }

    /// A bit for each process whose pending operation passes `test`.
    pub fn processes_at(&self, state: &[u64], test: impl Fn(Pending) -> bool) -> u64 {
        let mut bits = 0;
        for (process, table) in self.processes.iter().enumerate() {
            bits |= u64::from(test(table.location(state).pending)) << process;
        }
        bits
    }

    pub fn is_finished(&self, state: &[u64]) -> bool {
        self.processes.iter().all(|table| table.location(state).pending == Pending::Done)
    }
}
