//! What happens in a run, as data: the effect of a move, what a process waits for, and why the
//! run ends as it does. Each is put into words by its `phrase`, and nowhere else.

use super::Fairness;
use crate::phrase::{Phrase, phrase};
use std::sync::atomic::Ordering;
use std::time::Duration;

/// What one move did. Primitives and processes are given by name, and values as they print.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// An operation of ordinary code, in the words of its primitive.
    Told(Phrase),
    Locks {
        mutex: Phrase,
    },
    TriesLock {
        mutex: Phrase,
        gets_it: bool,
    },
    /// A `try_lock` that fails on a stale value.
    MissesUnlock {
        mutex: Phrase,
    },
    /// `now` is the mutex's value, if the holder changed it.
    Unlocks {
        mutex: Phrase,
        now: Option<String>,
    },
    /// Releases a mutex, as in `Unlocks`, and parks.
    Waits {
        condvar: Phrase,
        now: Option<String>,
    },
    WakesSpuriously,
    TimesOut {
        condvar: Phrase,
    },
    LocksAgain {
        mutex: Phrase,
    },
    /// Locks again, and is told that the wait timed out although it was woken.
    TimesOutLate {
        mutex: Phrase,
    },
    Notifies {
        condvar: Phrase,
        woken: Vec<Phrase>,
    },
    Reads {
        atomic: Phrase,
        value: String,
    },
    Sets {
        atomic: Phrase,
        value: String,
    },
    FailsToChange {
        atomic: Phrase,
        value: String,
    },
    /// An access to an atomic that sequential consistency does not allow.
    AccessesWeakly {
        atomic: Phrase,
        order: Ordering,
        how: WeakEffect,
    },
    Fences {
        order: Ordering,
    },
    Chooses {
        answer: u32,
        options: u32,
    },
    Joins {
        process: Phrase,
    },
    Sleeps {
        time: Duration,
    },
}

impl Effect {
    /// The words that follow the name of the process.
    pub fn phrase(&self) -> Phrase {
        match self {
            Self::Told(phrase) => phrase.clone(),
            Self::Locks { mutex } => phrase!("locks {mutex}", mutex),
            Self::TriesLock { mutex, gets_it: true } => phrase!("tries {mutex} and gets it", mutex),
            Self::TriesLock { mutex, gets_it: false } => {
                phrase!("tries {mutex}, which is taken", mutex)
            }
            Self::MissesUnlock { mutex } => {
                phrase!("tries {mutex}, and does not yet see that it is free", mutex)
            }
            Self::Unlocks { mutex, now: None } => phrase!("unlocks {mutex}", mutex),
            Self::Unlocks { mutex, now: Some(value) } => {
                phrase!("unlocks {mutex}, now {value}", mutex, value)
            }
            Self::Waits { condvar, now: None } => phrase!("waits for {condvar}", condvar),
            Self::Waits { condvar, now: Some(value) } => {
                phrase!("waits for {condvar}, now {value}", condvar, value)
            }
            Self::WakesSpuriously => phrase!("wakes spuriously"),
            Self::TimesOut { condvar } => phrase!("times out waiting for {condvar}", condvar),
            Self::LocksAgain { mutex } => phrase!("locks {mutex} again", mutex),
            Self::TimesOutLate { mutex } => phrase!(
                "locks {mutex} again, and is told of a time-out although it was woken",
                mutex
            ),
            Self::Notifies { condvar, woken } if woken.is_empty() => {
                phrase!("notifies {condvar}, where nobody waits", condvar)
            }
            Self::Notifies { condvar, woken } => {
                phrase!("notifies {condvar}, waking {who}", condvar, who = Phrase::all_of(woken))
            }
            Self::Reads { atomic, value } => phrase!("reads {atomic}: {value}", atomic, value),
            Self::Sets { atomic, value } => phrase!("sets {atomic} to {value}", atomic, value),
            Self::FailsToChange { atomic, value } => {
                phrase!("fails to change {atomic}, which is {value}", atomic, value)
            }
            Self::AccessesWeakly { atomic, order, how } => how.phrase(atomic, *order),
            Self::Fences { order } => {
                phrase!("passes a fence ({order})", order = format!("{order:?}"))
            }
            &Self::Chooses { answer, options } => {
                phrase!("chooses {answer} of 0..{options}", answer, options)
            }
            Self::Joins { process } => phrase!("sees that {process} has ended", process),
            Self::Sleeps { time } => phrase!("sleeps for {time}", time = format!("{time:?}")),
        }
    }
}

/// A stale read, a write that an earlier one overtakes, or both at once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WeakEffect {
    /// The stale value, if it read.
    pub found: Option<String>,
    /// Where that came from. `None` is the set-up.
    pub stored_in_step: Option<usize>,
    pub written: Option<String>,
    /// The value that the atomic keeps.
    pub current: String,
}

impl WeakEffect {
    fn phrase(&self, atomic: &Phrase, order: Ordering) -> Phrase {
        let mut parts = Vec::new();
        if let Some(value) = &self.found {
            parts.push(match self.stored_in_step {
                None => phrase!("reads {atomic}: {value}, its stale first value", atomic, value),
                Some(step) => {
                    phrase!("reads {atomic}: {value}, stale from step {step}", atomic, value, step)
                }
            });
        }
        if let Some(value) = &self.written {
            parts.push(phrase!(
                "sets {atomic} to {value}, but the store of {current} takes effect later",
                atomic,
                value,
                current = &self.current
            ));
        }
        Phrase::joined([Phrase::all_of(parts), format!("({order:?})").into()], " ")
    }
}

/// What a process that cannot move is waiting for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wait {
    Notification { condvar: Phrase },
    Lock { mutex: Phrase, holder: Phrase },
    End { process: Phrase },
}

impl Wait {
    /// The words that follow "waits for".
    pub fn phrase(&self) -> Phrase {
        match self {
            Self::Notification { condvar } => condvar.clone(),
            Self::Lock { mutex, holder } => phrase!("{mutex}, held by {holder}", mutex, holder),
            Self::End { process } => phrase!("{process} to end", process),
        }
    }
}

/// One line of the explanation at the end of a story.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remark {
    /// What only ordinary code can have, such as a side of a data race.
    Told(Phrase),
    Fails {
        who: Phrase,
        message: String,
    },
    Waits {
        who: Phrase,
        wait: Wait,
    },
    RepeatsForEver {
        fairness: Fairness,
    },
    /// The cycle closes only for the shared data. No process needs more `laps` to come round.
    LocalsDrift {
        laps: usize,
    },
    /// A process that starves although it moves in the cycle.
    MakesNoProgress {
        who: Phrase,
    },
    /// Likewise, where the model says what the process lacks.
    Polls {
        who: Phrase,
        need: Phrase,
    },
    /// A process that starves, and is blocked where the cycle starts.
    LeftWaiting {
        who: Phrase,
        wait: Wait,
    },
    /// A process that starves, and could move where the cycle starts.
    LeftOut {
        who: Phrase,
        intention: Phrase,
    },
}

impl Remark {
    pub fn phrase(&self) -> Phrase {
        match self {
            Self::Told(phrase) => phrase.clone(),
            Self::Fails { who, message } => phrase!("{who} fails: {message}", who, message),
            Self::Waits { who, wait } => {
                phrase!("{who} waits for {what}", who, what = wait.phrase())
            }
            Self::RepeatsForEver { fairness } => {
                phrase!("This can repeat for ever under {fairness}", fairness = fairness.phrase())
            }
            Self::LocalsDrift { laps } => phrase!(
                "Only local states differ from lap to lap, and each comes round within {laps} laps",
                laps = Phrase::number(laps)
            ),
            Self::MakesNoProgress { who } => phrase!("{who} runs but never makes progress", who),
            Self::Polls { who, need } => {
                phrase!("{who} polls for {need}, and never makes progress", who, need)
            }
            Self::LeftWaiting { who, wait } => {
                phrase!("{who} is left out, waiting for {what}", who, what = wait.phrase())
            }
            Self::LeftOut { who, intention } => {
                phrase!("{who} is left out, about to {intention}", who, intention)
            }
        }
    }
}
