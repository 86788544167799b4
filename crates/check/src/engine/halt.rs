//! The ways in which an execution ends.

use super::execution::Access;
use super::livelock::Cycle;
use super::loops::LongLoop;
use crate::program::{Detail, Object, Place, ThreadId};
use riffle_base::Error;
use riffle_base::property::{NO_DEADLOCK, NO_PANIC};
use serde::{Deserialize, Serialize};

pub const NO_DATA_RACE: &str = "no-data-race";
pub const NO_LEAK: &str = "no-leak";
pub const NO_LIVELOCK: &str = "no-livelock";

#[derive(Clone, Debug)]
pub enum Violation {
    /// A panic, or a failed property of the program's own.
    Failure {
        thread: ThreadId,
        property: Option<&'static str>,
    },
    Deadlock,
    /// With no cycle, every loop is known to change nothing.
    Livelock(Option<Cycle>),
    Race {
        object: Object,
        first: Access,
        second: Access,
    },
    Leak {
        object: Object,
        place: Place,
    },
}

impl Violation {
    pub fn property(&self) -> &'static str {
        match self {
            Violation::Failure { property, .. } => property.unwrap_or(NO_PANIC),
            Violation::Deadlock => NO_DEADLOCK,
            Violation::Livelock(_) => NO_LIVELOCK,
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
    /// The stage has used up its time.
    Spent,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Lesson {
    Loop(LongLoop),
    Detail(Detail),
}

/// What earlier tries have shown. It is fixed for a whole stage, so that what a thread does
/// depends only on its own events.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Lessons {
    pub loops: Vec<LongLoop>,
    pub details: Vec<Detail>,
}

impl Lessons {
    pub fn add(&mut self, lesson: Lesson) {
        match lesson {
            Lesson::Loop(found) => self.loops.push(found),
            Lesson::Detail(detail) => self.details.push(detail),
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
