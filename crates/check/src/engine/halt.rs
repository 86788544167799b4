//! The ways in which an execution ends.

use super::plain::Access;
use super::settings::{PerDeviation, Subject};
use super::writing_loops::Loop;
use crate::native::{Object, ThreadId};
use riffle_base::Error;
use riffle_base::Site;
use riffle_base::property::{NO_DEADLOCK, NO_PANIC};

pub(super) const NO_DATA_RACE: &str = "no-data-race";
pub(super) const NO_LEAK: &str = "no-leak";
pub(super) const NO_LIVELOCK: &str = "no-livelock";

#[derive(Clone, Debug)]
pub enum Violation {
    /// A panic, or a failed property of the program's own.
    Failure {
        thread: ThreadId,
        property: Option<&'static str>,
    },
    Deadlock,
    Livelock,
    Race {
        object: Object,
        first: Access,
        second: Access,
    },
    Leak {
        object: Object,
        site: Site,
    },
}

impl Violation {
    pub fn property(&self, subject: &Subject) -> &'static str {
        match self {
            Violation::Failure { property, .. } => property.unwrap_or(NO_PANIC),
            Violation::Deadlock => NO_DEADLOCK,
            Violation::Livelock => subject.livelock,
            Violation::Race { .. } => NO_DATA_RACE,
            Violation::Leak { .. } => NO_LEAK,
        }
    }
}

/// Why an execution stops the search.
#[derive(Debug)]
pub enum Halt {
    Violation(Violation),
    /// The search starts again, knowing this.
    Learned(Lesson),
    Error(Error),
}

#[derive(Debug)]
pub enum Lesson {
    /// The program has this long loop that writes.
    Loop(Loop),
    /// The program asks whether a thread has ended.
    WatchesEnds,
}

/// What earlier tries have shown. It is fixed for a whole search, so that what a thread does
/// depends only on its own events.
#[derive(Clone, Default)]
pub struct Lessons {
    pub loops: Vec<Loop>,
    pub watches_ends: bool,
}

impl Lessons {
    pub fn add(&mut self, lesson: Lesson) {
        match lesson {
            Lesson::Loop(found) => self.loops.push(found),
            Lesson::WatchesEnds => self.watches_ends = true,
        }
    }
}

/// Boxed, so that the result of each step fits a register.
pub type Step<T = ()> = Result<T, Box<Halt>>;

impl From<Error> for Box<Halt> {
    fn from(error: Error) -> Self {
        Box::new(Halt::Error(error))
    }
}

impl From<Violation> for Box<Halt> {
    fn from(violation: Violation) -> Self {
        Box::new(Halt::Violation(violation))
    }
}

/// What the executions so far have covered.
#[derive(Clone, Copy, Default)]
pub struct Coverage {
    /// Those in which every thread ended.
    pub executions: u64,
    /// Those that were started, which includes the ones left with a thread waiting on an old value.
    pub runs: u64,
    pub spent_budgets: PerDeviation<bool>,
    pub has_skipped_reorderings: bool,
    pub has_reading_spins: bool,
    pub has_writing_spins: bool,
    pub has_stale_polls: bool,
}

impl Coverage {
    pub fn add(&mut self, other: &Coverage) {
        self.executions += other.executions;
        self.runs += other.runs;
        for (ours, theirs) in self.spent_budgets.iter_mut().zip(other.spent_budgets) {
            *ours |= theirs;
        }
        self.has_skipped_reorderings |= other.has_skipped_reorderings;
        self.has_reading_spins |= other.has_reading_spins;
        self.has_writing_spins |= other.has_writing_spins;
        self.has_stale_polls |= other.has_stale_polls;
    }
}
