//! The seam between code and the C11 engine, which sees only a [`Program`]: threads that make
//! requests and take answers.

use riffle_base::Result;
use riffle_base::phrase::Phrase;
use riffle_base::results::Remark;
use riffle_base::{Failure, Site};
use std::sync::atomic::Ordering;

/// A point of a thread, after so many of its events, as [`Op::Here`] names it.
pub const fn point(thread: ThreadId, events: usize) -> u64 {
    (thread as u64) << 32 | events as u64
}

/// The thread of a [`point`], and its events.
pub const fn parts_of(point: u64) -> (ThreadId, usize) {
    ((point >> 32) as ThreadId, point as u32 as usize)
}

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
    /// No value blocks the read.
    Never,
    /// Only while another thread is in the middle of what the program sees as one step.
    Briefly,
    Untimed,
    /// The wait also ends at the thread's [deadline](Op::Deadline), or when that comes within reach.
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
    /// It writes on no value.
    pub is_load: bool,
}

impl Read {
    pub fn load(order: Ordering) -> Self {
        Self {
            is_load: true,
            ..Self::new(|_, _| Outcome::Keep, [0; 2], order, order).never_waiting()
        }
    }

    pub fn new(
        rule: fn(u64, [u64; 2]) -> Outcome,
        operands: [u64; 2],
        success: Ordering,
        failure: Ordering,
    ) -> Self {
        Self { rule, operands, success, failure, waiting: Waiting::Untimed, is_load: false }
    }

    /// Says that the rule never blocks, which makes a search with bounded preemptions smaller.
    pub fn never_waiting(self) -> Self {
        Self { waiting: Waiting::Never, ..self }
    }

    /// Whether the two are known to be the same. Equal rules may have different addresses.
    #[inline]
    pub fn is_surely(&self, other: &Self) -> bool {
        std::ptr::fn_addr_eq(self.rule, other.rule)
            && self.operands == other.operands
            && (self.success, self.failure, self.waiting)
                == (other.success, other.failure, other.waiting)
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
    /// A wait ends at the thread's [deadline](Op::Deadline), although others could still run.
    TimeOut,
    WeakFailure,
    /// A look at the clock finds that it has jumped, or has not moved. It counts as a time-out.
    Clock,
}

/// The answer to a look at the clock if the thread is so far ahead that it must sleep first. Its
/// deadline has been set.
pub const MUST_SLEEP: u64 = u64::MAX;

/// Something that a program leaves out until it matters, since it multiplies executions.
pub type Detail = u64;
/// Each thread stores a flag as it ends, for `is_finished`.
pub const ENDS_OF_THREADS: Detail = 0;
/// Operations that commute are events all the same.
pub const EVERY_ORDER: Detail = 1;
/// A thread's code starts after its first event, and not as it is spawned.
pub const LATE_STARTS: Detail = 2;
/// What a thread does depends on the order of a replay, so a search must keep that.
pub const EXACT_ORDER: Detail = 3;

/// Where in the code an operation is made. The rounds of a loop have the same places.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Source(Site),
    /// Only the program knows what the number stands for.
    Code(u64),
}

impl Place {
    /// Equal for equal places, as long as the process lives.
    #[inline]
    pub fn number(self) -> u64 {
        match self {
            Place::Source(site) => std::ptr::from_ref(site).addr() as u64,
            Place::Code(number) => number,
        }
    }
}

impl PartialEq for Place {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.number() == other.number()
    }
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
    /// Answered with 0, and with 1 while the budget lasts. A look at the clock is answered with
    /// the time.
    Deviate(Deviation),
    /// Waits until the program has [`selected`](Program::selected) something for the object, and is
    /// answered with that, or with 0 after a time-out. It orders nothing, so the thread must go on to
    /// read every write that the selection rests on.
    Select {
        object: Object,
        is_timed: bool,
    },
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
    /// The thread needs a detail that this execution has left out. The search starts again.
    Need(Detail),
    /// Like `Need`, but this run could come to its end without it.
    Want(Detail),
    /// Answered with the thread's virtual time in nanoseconds, which is that of all its causes.
    Now,
    /// Sets the time at which the thread's next timed wait or sleep ends.
    Deadline(u64),
    /// Waits for the deadline. It orders nothing.
    Sleep,
    /// The thread's last so many events are a round of a loop, and have left it exactly as it was.
    /// If they only read, it waits here until they could read something new.
    Spin(usize),
    /// Answered with a token for this point of the thread.
    Here,
    /// Answered with 1 if the point with this token happens before the request.
    IsAfter(u64),
    /// Until its next event, the thread's plain accesses also follow the event before this point.
    /// `None` ends that sooner.
    Follow(Option<u64>),
    /// The real primitive may wait here, and be overtaken, where the thread's events only show it coming
    /// late. So a switch before its next event is no preemption.
    MayWait {
        /// It may do so in the order in which this run is being made, and not only in another.
        in_this_order: bool,
    },
    /// Another execution has all that this one can still show, so a search need not run the thread on.
    Redundant,
    /// The object is dropped. Something unseen may have ordered that after its uses, so only one
    /// that really comes later is a race.
    Destroy(Object),
    /// The object is leaked unless a `Free` follows.
    Allocate(Object),
    Free(Object),
    /// The thread has ended.
    Finish,
    /// The thread ends the process. Others may run first, and one that still waits is no fault.
    Exit,
    /// The thread has ended in a panic, which is a failure unless the thread is joined.
    Panic,
    /// The execution has failed.
    Fail,
    /// The program cannot be checked.
    Refuse,
}

impl Op {
    /// The primitive that it is made on.
    pub fn object(&self) -> Option<Object> {
        match *self {
            Op::Read(variable, _) | Op::Store { variable, .. } => Some(variable.object),
            Op::Access { object, .. } | Op::Select { object, .. } => Some(object),
            _ => None,
        }
    }

    /// Whether it is a step of the memory model, whatever the engine's budgets.
    #[inline]
    pub fn is_always_an_event(&self) -> bool {
        matches!(
            self,
            Op::Read(..)
                | Op::Store { .. }
                | Op::Fence(_)
                | Op::Choose(_)
                | Op::Select { .. }
                | Op::Spawn
                | Op::Join(_)
                | Op::Finish
                | Op::Exit
                | Op::Panic
        )
    }
}

/// An operation, with what a story needs to tell it.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub op: Op,
    pub place: Place,
    pub wording: &'static Wording,
    /// Whether the thread has hinted, since its last operation, that it is spinning.
    pub follows_hint: bool,
}

impl Request {
    /// One that has no words of its own.
    #[inline]
    pub fn silent(op: Op, place: Place) -> Self {
        Self { op, place, wording: Wording::SILENT, follows_hint: false }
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
    pub order: Ordering,
    /// It is waiting still, at the end of a deadlock. Say "waits for …".
    pub is_blocked: bool,
}

/// What the engine knows of an execution that it ends.
#[derive(Clone, Copy)]
pub struct Remains<'a> {
    /// The value of a variable, if it has been used.
    pub latest: &'a dyn Fn(Object) -> Option<u64>,
    /// What a thread that has started is asking for.
    pub request: &'a dyn Fn(ThreadId) -> Op,
}

/// Threads that an engine can run again and again. Each must depend only on its answers.
pub trait Program {
    /// Begins an execution with these details, in which only thread 0 exists. `stream` seeds the
    /// program's own random numbers.
    fn begin(&mut self, details: &[Detail], stream: u64) -> Result<()>;

    /// Says that the next execution will be told, so that the program keeps what a story needs.
    fn narrate(&mut self) {}

    /// Says that the thread has waited through most of a run in which others went on.
    fn note_starving(&mut self, _thread: ThreadId, _place: Place) {}

    /// Whether the program finds data races itself, and so wants [`sees`](Self::sees) and
    /// [`holds`](Self::holds) called.
    fn has_own_memory(&self) -> bool {
        false
    }

    /// Comes before each [`resume`](Self::resume). `happened[t]` is how many events of thread `t`
    /// happen before what `thread` does next, and may be missing if it is 0. So what a thread does
    /// after its `n`th event happens before whatever has a count above `n` for it.
    fn sees(&mut self, _thread: ThreadId, _happened: &[u32]) {}

    /// Follows each write, with the variable's last value in modification order.
    fn holds(&mut self, _object: Object, _value: u64) {}

    /// What [`Op::Select`] is answered with. Once there is an answer, no event may change it.
    fn selected(&self, _object: Object) -> Option<u64> {
        None
    }

    /// Answers the thread's request, and runs it to the `next`. The first call starts the thread.
    fn resume(&mut self, thread: ThreadId, answer: u64, next: &mut Request);

    /// Creates the thread that `parent` is asking to spawn.
    fn spawn(&mut self, parent: ThreadId, child: ThreadId) -> Result<()>;

    /// Why the thread's last request is `Panic`, `Fail` or `Refuse`.
    fn failure(&self, thread: ThreadId) -> Failure;

    /// Whether the execution has used its `stream`.
    fn has_drawn(&self) -> bool {
        false
    }

    /// A hash of all that decides what the threads do next, if the program can see that.
    fn digest(&self) -> Option<u64> {
        None
    }

    /// Ends the execution, wherever its threads are.
    fn end(&mut self, remains: Remains);

    fn thread_name(&self, thread: ThreadId) -> Phrase;

    /// Names an object for a story. It is asked in the order in which the story meets them.
    fn object_name(&mut self, object: Object) -> Phrase;

    /// Where the object was made, if that helps a reader.
    fn object_place(&self, object: Object) -> Option<Place>;

    /// `file:line`. `None` if the place is in riffle's own code.
    fn source_of(&self, place: Place) -> Option<String>;

    /// If the place is inside a dependency, the function of it that the user's code has called.
    fn call_around(&self, _place: Place) -> Option<String> {
        None
    }

    /// The points that the failure of `thread` rests on besides its own, as [`Op::Here`] names them.
    fn witnesses(&self, _thread: ThreadId) -> Vec<u64> {
        Vec::new()
    }

    /// What a story says of a failed thread. The default gives its message.
    fn explain(&mut self, thread: ThreadId) -> Vec<Remark> {
        vec![Remark::Fails { who: self.thread_name(thread), message: self.failure(thread).message }]
    }

    /// Who has the lock, if the program knows.
    fn holders(&self, _object: Object) -> Vec<ThreadId> {
        Vec::new()
    }

    /// What the execution has printed.
    fn output(&mut self) -> String {
        String::new()
    }

    /// Whether code that repeats itself may have these different values in two runs, as addresses do.
    fn may_differ(&self, _old: u64, _new: u64) -> bool {
        false
    }

    /// What a pass takes for granted about the code.
    fn assumptions(&self) -> Vec<Phrase> {
        Vec::new()
    }
}
