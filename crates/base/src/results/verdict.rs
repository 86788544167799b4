//! The answers that a check can give, and the fairness that it can assume.

use crate::phrase::{Phrase, phrase};
use serde::{Deserialize, Serialize};
use std::fmt;

/// The answer for one property, or for all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// True on every schedule, under the stated assumptions.
    Holds,
    /// True within a bound that the scope names.
    HoldsWithinBound,
    /// The search was cut short. This is never a pass.
    Incomplete,
    /// False.
    Violated,
}

impl Verdict {
    #[doc(hidden)]
    pub fn phrase(self) -> Phrase {
        match self {
            Verdict::Holds => phrase!("holds"),
            Verdict::HoldsWithinBound => phrase!("holds-within-bound"),
            Verdict::Incomplete => phrase!("incomplete"),
            Verdict::Violated => phrase!("violated"),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.phrase().fmt(f)
    }
}

/// Which endless runs count when starvation and termination are judged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fairness {
    /// All of them, even those that leave out a process which could run.
    None,
    /// Those in which a process that can run all the time does run.
    #[default]
    Weak,
    /// Those in which a process that can run again and again does run.
    Strong,
}

impl Fairness {
    #[doc(hidden)]
    pub fn phrase(self) -> Phrase {
        match self {
            Fairness::None => phrase!("no fairness"),
            Fairness::Weak => phrase!("weak fairness"),
            Fairness::Strong => phrase!("strong fairness"),
        }
    }
}

impl fmt::Display for Fairness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.phrase())
    }
}
