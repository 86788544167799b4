//! What a thread asks of the C11 engine, as data.

use riffle_base::Result;
use riffle_base::phrase::Phrase;
use riffle_base::{Failure, Site};
use std::sync::atomic::Ordering;

/// The engine numbers the threads, and the first is 0. A thread keeps its number on every replay.
pub type ThreadId = usize;

/// A small number that names a primitive within one execution. Another execution may use another.
pub type Object = usize;

/// An atomic word. Only the engine knows its value, so each execution starts it afresh.
#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub object: Object,
    pub initial: u64,
}

/// What a read does with the value that it finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It only reads, and so the value may be stale.
    Keep,
    /// It writes, in one step with the read.
    Write(u64),
    /// The thread waits for another value.
    Block,
}

/// How a read waits, if its outcome is [`Outcome::Block`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Waiting {
    Untimed,
    /// The wait also ends when no thread can run.
    Timed,
    /// Untimed, and searched with less waste. Only for a word that is taken by this read or a
    /// compare-exchange, and freed by its holder's store.
    ForMutex,
}

/// A load, a read-modify-write or a wait.
#[derive(Clone, Copy, Debug)]
pub struct Read {
    /// A pure function of the value found and the operands.
    pub rule: fn(u64, [u64; 2]) -> Outcome,
    pub operands: [u64; 2],
    /// The ordering if it writes.
    pub success: Ordering,
    /// The ordering if it only reads.
    pub failure: Ordering,
    pub waiting: Waiting,
}

impl Read {
    pub fn load(order: Ordering) -> Self {
        Self::new(|_, _| Outcome::Keep, [0; 2], order, order)
    }

    pub fn new(
        rule: fn(u64, [u64; 2]) -> Outcome,
        operands: [u64; 2],
        success: Ordering,
        failure: Ordering,
    ) -> Self {
        Self { rule, operands, success, failure, waiting: Waiting::Untimed }
    }

    #[inline]
    pub fn outcome(&self, found: u64) -> Outcome {
        (self.rule)(found, self.operands)
    }
}

/// Something that may happen any number of times, and so has a budget for each thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deviation {
    SpuriousWake,
    TimeOut,
    WeakFailure,
}

/// The memory that a pointer points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointee {
    pub start: u64,
    pub bytes: u64,
}

impl Pointee {
    pub fn contains(self, address: u64) -> bool {
        address.wrapping_sub(self.start) < self.bytes
    }
}

/// An operation. The answer is 0 unless another is stated.
#[derive(Clone, Copy, Debug)]
pub enum Op {
    /// Answered with the value found. After a time-out, that is one on which the read blocks.
    Read(Variable, Read),
    Store {
        variable: Variable,
        value: u64,
        order: Ordering,
    },
    Fence(Ordering),
    /// Answered with each number below this one.
    Choose(u32),
    /// Answered with 0, and with 1 while the budget lasts.
    Deviate(Deviation),
    /// Answered with the new thread.
    Spawn,
    Join(ThreadId),
    /// A plain access that is about to be made. It is checked for races.
    Access {
        object: Object,
        writes: bool,
    },
    /// The first use of this object is about to be made, through a pointer that the thread has
    /// read from an atomic. Its making must happen before that.
    Reach(Object, Pointee),
    /// The thread wants to know whether another has ended, and threads do not announce that yet.
    WatchEnds,
    /// The thread has waited for this many nanoseconds of virtual time.
    Pass(u64),
    /// Answered with the sum of all that has been waited among the thread's causes.
    TimePassed,
    /// The object is leaked unless a `Free` follows.
    Allocate(Object),
    Free(Object),
    /// The thread has ended.
    Finish,
    /// The thread has ended in a panic, which is a failure unless the thread is joined.
    Panic,
    /// The execution has failed.
    Fail,
    /// The program cannot be checked.
    Refuse,
}

impl Op {
    /// Whether it is a step of the memory model, whatever the engine's budgets.
    #[inline]
    pub fn is_always_an_event(&self) -> bool {
        matches!(
            self,
            Op::Read(..)
                | Op::Store { .. }
                | Op::Fence(_)
                | Op::Choose(_)
                | Op::Spawn
                | Op::Join(_)
                | Op::Finish
                | Op::Panic
        )
    }
}

/// An operation, with what a story needs to tell it.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub op: Op,
    pub site: Site,
    pub wording: &'static Wording,
    /// Whether the thread has hinted, since its last operation, that it is spinning.
    pub follows_hint: bool,
}

impl Request {
    /// One that has no words of its own.
    #[inline]
    pub fn silent(op: Op, site: Site) -> Self {
        Self { op, site, wording: Wording::SILENT, follows_hint: false }
    }
}

/// How a story tells an operation.
#[derive(Debug)]
pub struct Wording {
    /// The name in traces, such as `lock`.
    pub name: &'static str,
    /// The words after the thread's name. `None` leaves the operation out of the story.
    pub tell: fn(Seen) -> Option<Phrase>,
}

impl Wording {
    /// For an inner step of a primitive, and for what the engine has its own words for: fences,
    /// deviations, spawns, joins and ends.
    pub const SILENT: &Self = &Self { name: "step", tell: |_| None };
}

/// What an operation did.
pub struct Seen {
    /// The name of its object. Empty if it has none.
    pub object: Phrase,
    /// The value that it read or chose, or else 0.
    pub found: u64,
    pub written: Option<u64>,
    /// It is waiting still, at the end of a deadlock. Say "waits for …".
    pub is_blocked: bool,
}

/// Threads that an engine can run again and again. Each must depend only on its answers.
pub trait Program {
    /// Begins an execution, in which only thread 0 exists. Unless it `announces_ends`, a thread
    /// spares the store by which others could see that it has ended.
    fn begin(&mut self, announces_ends: bool) -> Result<()>;

    /// Answers the thread's request, and runs it to the `next`. The first call starts the thread.
    fn resume(&mut self, thread: ThreadId, answer: u64, next: &mut Request);

    /// Creates the thread that `parent` is asking to spawn.
    fn spawn(&mut self, parent: ThreadId, child: ThreadId) -> Result<()>;

    /// Why the thread's last request is `Panic`, `Fail` or `Refuse`.
    fn failure(&self, thread: ThreadId) -> Failure;

    /// Ends the execution, wherever its threads are. `latest` gives the value of a variable that
    /// has been used.
    fn end(&mut self, latest: &dyn Fn(Object) -> Option<u64>);

    fn thread_name(&self, thread: ThreadId) -> Phrase;

    /// Names an object for a story. It is asked in the order in which the story meets them.
    fn object_name(&mut self, object: Object) -> Phrase;

    /// Where the object was made, if that helps a reader.
    fn object_site(&self, object: Object) -> Option<Site>;
}
