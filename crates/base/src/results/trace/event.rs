//! One operation of a trace.

use super::Unstored;
use crate::phrase::Phrase;
use crate::results::Effect;
use serde::{Deserialize, Serialize};

/// The `op` of a parked process that wakes by itself. The other names are those of `Op::name`.
pub const SPURIOUS_WAKE: &str = "spurious-wake";
pub const TIME_OUT: &str = "time-out";

/// One operation of a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    /// Who did it.
    pub process: String,
    /// Such as `lock`, `wait` or `spurious-wake`.
    pub op: String,
    /// The primitive that it was done on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub object: Option<String>,
    /// The answer of a `choose`, or the index of the process that a `notify-one` woke. On an
    /// atomic, it marks an access that only weak memory allows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub choice: Option<u32>,
    /// The memory orderings, in a run that needs weak memory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub order: Option<String>,
    /// What the model said with `note!` up to its next operation.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub says: Vec<String>,
    /// The operation in words.
    pub text: String,
    /// The file and line that did it.
    pub source: String,
    /// When it happened, in runs that have a time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nanos: Option<u64>,
    #[serde(skip)]
    #[doc(hidden)]
    pub meaning: Unstored<EventMeaning>,
}

/// The data from which the text fields of an [`Event`] were made.
#[derive(Clone, Debug)]
pub struct EventMeaning {
    pub who: Phrase,
    pub effect: Effect,
    pub notes: Vec<Phrase>,
}

impl Event {
    /// `None` in a trace that was read from a file, and has not been replayed.
    #[doc(hidden)]
    pub fn effect(&self) -> Option<&Effect> {
        Some(&self.meaning.get()?.effect)
    }

    /// [`process`](Self::process), for any language.
    #[doc(hidden)]
    pub fn who(&self) -> Phrase {
        self.meaning.get().map_or_else(|| Phrase::from(&self.process), |known| known.who.clone())
    }

    /// [`text`](Self::text), for any language.
    #[doc(hidden)]
    pub fn phrase(&self) -> Phrase {
        self.effect().map_or_else(|| Phrase::from(&self.text), Effect::phrase)
    }

    /// [`says`](Self::says), for any language.
    #[doc(hidden)]
    pub fn notes(&self) -> Vec<Phrase> {
        match self.meaning.get() {
            Some(known) => known.notes.clone(),
            None => self.says.iter().map(Phrase::from).collect(),
        }
    }

    /// Whether it parks or unparks its process, which a model's notes never tell.
    #[doc(hidden)]
    pub fn is_pause(&self) -> bool {
        matches!(self.op.as_str(), "wait" | SPURIOUS_WAKE | TIME_OUT)
    }

    /// Whether it is a stale read, or a write that is overtaken.
    #[doc(hidden)]
    pub fn is_weak(&self) -> bool {
        self.order.is_some() && self.choice.is_some()
    }

    #[doc(hidden)]
    pub fn acquires_lock(&self) -> bool {
        matches!(self.op.as_str(), "lock" | "wake")
    }

    #[doc(hidden)]
    pub fn releases_lock(&self) -> bool {
        matches!(self.op.as_str(), "unlock" | "wait")
    }
}
