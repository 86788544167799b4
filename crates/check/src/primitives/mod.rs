//! Locks, channels and the like, each written once as operations of the engine.
//!
//! **Real memory.** A thread runs on from an answer to its next request, and the updates of one word
//! read from one another. So what threads do to the [`Tables`] just after an update is done in the
//! updates' order, whatever the order of a replay.
//!
//! **Commuting forms.** Where the order of operations cannot be observed, a primitive makes no
//! events that have one. When a program shows that it can observe it, the primitive asks for a
//! [`Detail`], and the search starts again.

pub mod barrier;
pub mod channel;
pub mod condvar;
pub mod counts;
pub mod mutex;
pub mod once;
pub mod park;
pub mod rwlock;
pub mod time;

use crate::program::{
    Detail, Deviation, EVERY_ORDER, Object, Op, Outcome, Read, ThreadId, Variable, Wording,
};
use riffle_base::phrase::phrase;
use rustc_hash::FxHashMap;
use std::sync::atomic::Ordering::{self, Acquire, Relaxed};

/// What to do with the value found, given one operand and a spare.
pub type Rule = fn(u64, [u64; 2]) -> Outcome;

/// The kinds of [`Detail`]. Scripts store these numbers.
#[derive(Clone, Copy)]
pub enum Topic {
    /// The drops of one class of reference counts are ordered.
    Drops = 1,
    /// So is all else that is done to them.
    Counts = 2,
    /// One thread takes read locks.
    Reader = 3,
    /// A read-write lock is one word.
    OrderedReaders = 4,
    /// One thread waits at barriers of one size and class.
    Party = 5,
    Leaders = 6,
    /// A wait may take the thread's token.
    Tokens = 7,
    /// A receiver says when it waits for a rendezvous.
    Rendezvous = 8,
    /// For the program's own use.
    Own = 9,
    /// Two threads write one read-write lock.
    RivalWriters = 10,
    /// A try can see that a waiter has woken in vain.
    TriedWaits = 11,
}

impl Topic {
    const SHIFT: u32 = 48;

    pub const fn of(self, subject: u64) -> Detail {
        ((self as u64) << Self::SHIFT) | (subject % (1 << Self::SHIFT))
    }

    /// What the `details` of this topic are about.
    pub fn subjects(self, details: &[Detail]) -> impl Iterator<Item = u64> {
        details
            .iter()
            .filter(move |&it| it >> Self::SHIFT == self as u64)
            .map(|it| it % (1 << Self::SHIFT))
    }
}

/// Names a further word of a primitive.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    Token(ThreadId),
    Wake(ThreadId),
    End(ThreadId),
    ReadLocks(ThreadId),
    ReadUnlocks(ThreadId),
    Arrival {
        thread: ThreadId,
        round: u64,
    },
    Message(u64),
    Room(u64),
    HangUp(usize),
    /// For the program's own use.
    Own(u64),
}

/// What the primitives of one execution keep in real memory.
#[derive(Default)]
pub struct Tables {
    pub details: Vec<Detail>,
    parts: FxHashMap<(Option<Object>, Part), Object>,
    owners: FxHashMap<Object, Object>,
    waiters: FxHashMap<Object, Vec<ThreadId>>,
    /// Of read-write locks, with one entry for each time that a thread holds one.
    holders: Vec<(Object, ThreadId)>,
    /// How often each thread has come to each barrier, or given up each read lock.
    visits: FxHashMap<(Object, ThreadId), u64>,
    /// Of locks: whether a try has come first, or something that a try could observe.
    is_tried: FxHashMap<Object, bool>,
    /// Of read-write locks: the first to have asked for each.
    first_writers: FxHashMap<Object, ThreadId>,
    /// Those locks, once for each writer that is about to ask for one.
    asking_writers: Vec<Object>,
    channels: FxHashMap<Object, channel::State>,
    counts: FxHashMap<Object, counts::History>,
    tokens: park::Uses,
}

impl Tables {
    pub fn begin(&mut self, details: &[Detail]) {
        details.clone_into(&mut self.details);
        self.parts.clear();
        self.owners.clear();
        self.waiters.clear();
        self.holders.clear();
        self.visits.clear();
        self.is_tried.clear();
        self.first_writers.clear();
        self.asking_writers.clear();
        self.channels.clear();
        self.counts.clear();
        self.tokens = park::Uses::default();
    }

    /// Notes a try of the lock, or else something that one could observe. True if it has had both.
    fn has_observing_try(&mut self, lock: Object, is_try: bool) -> bool {
        *self.is_tried.entry(lock).or_insert(is_try) != is_try
    }

    /// The primitive that the object is a word of.
    pub fn owner(&self, object: Object) -> Object {
        self.owners.get(&object).copied().unwrap_or(object)
    }

    /// Who has the read-write lock that the object is a word of.
    pub fn holders(&self, object: Object) -> Vec<ThreadId> {
        let mut holders = Vec::from_iter(
            self.holders.iter().filter(|it| it.0 == self.owner(object)).map(|it| it.1),
        );
        holders.dedup();
        holders
    }

    pub fn selected(&self, channel: Object) -> Option<u64> {
        self.channels.get(&channel)?.next()
    }
}

/// The running thread, at one place in its code.
pub trait Caller: Copy {
    fn request(self, op: Op, wording: &'static Wording) -> u64;

    /// Says that the thread gives way before its next operation.
    fn hint(self);

    fn thread(self) -> ThreadId;

    /// An object that no primitive of the program's has.
    fn new_object(self) -> Object;

    /// `code` must make no request.
    fn with_tables<T>(self, code: impl FnOnce(&mut Tables) -> T) -> T;

    fn ask(self, op: Op) -> u64 {
        self.request(op, Wording::SILENT)
    }

    fn has(self, detail: Detail) -> bool {
        self.with_tables(|tables| tables.details.contains(&detail))
    }

    /// Whether a commuting form is ruled out, by this detail or altogether.
    fn is_ordered(self, detail: Detail) -> bool {
        self.with_tables(|tables| {
            tables.details.iter().any(|&it| it == detail || it == EVERY_ORDER)
        })
    }

    /// Returns only if the execution has the detail, or is being abandoned.
    fn need(self, detail: Detail) {
        if !self.has(detail) {
            self.ask(Op::Need(detail));
        }
    }

    fn deviates(self, deviation: Deviation, wording: &'static Wording) -> bool {
        self.request(Op::Deviate(deviation), wording) == 1
    }

    /// Every number below `options` is tried.
    fn choose(self, options: usize) -> usize {
        if options < 2 { 0 } else { self.ask(Op::Choose(options as u32)) as usize }
    }

    /// A word that starts as 0.
    fn part(self, owner: Option<Object>, part: Part) -> Variable {
        let known = self.with_tables(|tables| tables.parts.get(&(owner, part)).copied());
        word(known.unwrap_or_else(|| {
            let object = self.new_object();
            self.with_tables(|tables| {
                tables.parts.insert((owner, part), object);
                tables.owners.extend(owner.map(|owner| (object, owner)));
            });
            object
        }))
    }

    fn load(self, word: Variable, order: Ordering, wording: &'static Wording) -> u64 {
        self.request(Op::Read(word, Read::load(order)), wording)
    }

    fn store(self, variable: Variable, value: u64, order: Ordering, wording: &'static Wording) {
        self.request(Op::Store { variable, value, order }, wording);
    }

    /// Gives the value found. The rule must not block, and only a write is ordered.
    fn update(
        self,
        word: Variable,
        rule: Rule,
        operand: u64,
        order: Ordering,
        wording: &'static Wording,
    ) -> u64 {
        self.request(
            Op::Read(word, Read::new(rule, [operand, 0], order, Relaxed).never_waiting()),
            wording,
        )
    }

    fn add(self, word: Variable, amount: u64, order: Ordering, wording: &'static Wording) -> u64 {
        self.update(
            word,
            |found, [more, _]| Outcome::Write(found.wrapping_add(more)),
            amount,
            order,
            wording,
        )
    }

    /// Like [`update`](Self::update), for a rule that may block. `order` is also that of a plain read.
    fn wait(
        self,
        word: Variable,
        rule: Rule,
        operand: u64,
        order: Ordering,
        wording: &'static Wording,
    ) -> u64 {
        let failure = if order == Relaxed { Relaxed } else { Acquire };
        self.request(Op::Read(word, Read::new(rule, [operand, 0], order, failure)), wording)
    }

    /// Waits until the word is not 0, and acquires it.
    fn await_set(self, word: Variable, wording: &'static Wording) -> u64 {
        self.wait(word, |found, _| keep_if(found != 0), 0, Acquire, wording)
    }
}

/// An object as a word that starts as 0.
pub const fn word(object: Object) -> Variable {
    Variable { object, initial: 0 }
}

/// The outcome of a wait that writes nothing.
pub fn keep_if(is_ready: bool) -> Outcome {
    if is_ready { Outcome::Keep } else { Outcome::Block }
}

pub fn write_if(is_allowed: bool, value: u64, otherwise: Outcome) -> Outcome {
    if is_allowed { Outcome::Write(value) } else { otherwise }
}

/// Tells a wait only if it never ends.
pub const WAITING: &Wording = &Wording {
    name: "wait",
    tell: |seen| seen.is_blocked.then(|| phrase!("waits for {mutex}", mutex = seen.object)),
};
