//! Remembers the answers of a model's checks, each as a decision tree over what it reads.
//!
//! A check is a function of the data that it reads, and what it reads next depends only on what it
//! has read so far. So one run answers for every state that agrees on those reads.

use super::automata::{Automata, ValueId};
use super::rows::{Rows, UNKNOWN};
use crate::runtime::context::Read;
use crate::runtime::{Id, Instance, hidden_state};
use riffle_base::Result;
use riffle_base::phrase::Phrase;
use std::collections::BTreeSet;

/// An entry is [`UNKNOWN`], one of these two answers, or the row of a question.
const FALSE: u32 = 1;
const TRUE: u32 = 2;
/// The row that holds the root of each tree.
const ROOTS: u32 = 0;

/// A node of a decision tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    /// No state that leads here has been learnt from.
    Unknown,
    Answer(bool),
    /// Asks for the value of [`Conditions::read_by`], and has a child for each.
    Question(u32),
}

impl Node {
    #[inline(always)]
    fn of(entry: u32) -> Self {
        match entry {
            UNKNOWN => Node::Unknown,
            FALSE | TRUE => Node::Answer(entry == TRUE),
            question => Node::Question(question),
        }
    }
}

/// What came of running a check.
#[derive(PartialEq)]
#[must_use]
pub(crate) enum Learnt {
    Answer,
    /// It read a local state that was thought unread. Reductions may have relied on that, so the
    /// search must start again.
    NewLocalRead,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct LocalRead {
    condition: usize,
    process: Id,
}

/// The trees of all conditions, which are named by their index in the instance.
pub(crate) struct Conditions {
    rows: Rows,
    /// What the question of each row reads.
    reads: Vec<Read>,
    locals_read: BTreeSet<LocalRead>,
    /// How often a check was run.
    pub runs: u64,
}

impl Conditions {
    pub fn new() -> Self {
        let mut conditions = Self {
            rows: Rows::default(),
            reads: Vec::new(),
            locals_read: BTreeSet::new(),
            runs: 0,
        };
        // No question may have the number of an answer.
        for _ in 0..=TRUE {
            conditions.add_question(Read::Object(0));
        }
        conditions
    }

    fn add_question(&mut self, read: Read) -> u32 {
        self.reads.push(read);
        self.rows.add()
    }

    #[inline(always)]
    pub fn root(&self, condition: usize) -> Node {
        Node::of(self.rows.get(ROOTS, condition as u32))
    }

    #[inline(always)]
    pub fn read_by(&self, question: u32) -> Read {
        self.reads[question as usize]
    }

    #[inline(always)]
    pub fn child(&self, question: u32, value: ValueId) -> Node {
        Node::of(self.rows.get(question, value))
    }

    /// The value of a condition in a state, if it is known.
    /// `value_of` gives the value of each primitive, and the local state of each process.
    #[inline(always)]
    pub fn value(&self, condition: usize, value_of: impl Fn(Read) -> ValueId) -> Option<bool> {
        let mut node = self.root(condition);
        while let Node::Question(question) = node {
            node = self.child(question, value_of(self.read_by(question)));
        }
        match node {
            Node::Answer(answer) => Some(answer),
            _ => None,
        }
    }

    /// Runs a condition on a state, unless its value there is known.
    /// Marks in `local_is_read` the processes whose local state it reads.
    pub fn learn(
        &mut self,
        condition: usize,
        automata: &Automata,
        local_is_read: &mut [bool],
        value_of: impl Fn(Read) -> ValueId,
    ) -> Result<Learnt> {
        if self.value(condition, &value_of).is_some() {
            return Ok(Learnt::Answer);
        }
        self.runs += 1;
        automata.restore(&value_of);
        let check = &automata.instance.conditions[condition];
        let inspect = || automata.instance.inspect(check.property, &check.test);
        let (is_true, reads) = automata.heartbeat.during(check.property, inspect)?;

        let mut learnt = Learnt::Answer;
        for &read in &reads {
            let Read::Process(process) = read else { continue };
            self.locals_read.insert(LocalRead { condition, process });
            if !local_is_read[process] {
                local_is_read[process] = true;
                learnt = Learnt::NewLocalRead;
            }
        }
        if learnt == Learnt::Answer && !self.add_branch(condition, &reads, is_true, value_of) {
            let sign = format!("the check {} read two different things", check.property);
            return Err(hidden_state(&sign));
        }
        Ok(learnt)
    }

    /// Adds one run to a tree. False if an earlier run with the same values went another way.
    fn add_branch(
        &mut self,
        condition: usize,
        reads: &[Read],
        is_true: bool,
        value_of: impl Fn(Read) -> ValueId,
    ) -> bool {
        let mut row = ROOTS;
        let mut key = condition as u32;
        for (index, &read) in reads.iter().enumerate() {
            if reads[..index].contains(&read) {
                continue;
            }
            row = match Node::of(self.rows.get(row, key)) {
                Node::Question(question) if self.read_by(question) == read => question,
                Node::Unknown => {
                    let question = self.add_question(read);
                    self.rows.set(row, key, question);
                    question
                }
                _ => return false,
            };
            key = value_of(read);
        }
        if self.rows.get(row, key) != UNKNOWN {
            return false;
        }
        self.rows.set(row, key, if is_true { TRUE } else { FALSE });
        true
    }

    /// Why a check of `property` may have missed a local state, if it may.
    pub fn skipped_state(&self, instance: &Instance, property: &str) -> Option<Phrase> {
        let is_own = |read: &&LocalRead| instance.conditions[read.condition].property == property;
        let mut reads = self.locals_read.iter().filter(is_own);
        let reason = reads.find_map(|read| instance.processes[read.process].skipped_state())?;
        Some(reason.into())
    }
}
