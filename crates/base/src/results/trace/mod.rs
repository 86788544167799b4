//! A run, written down so that it can be executed again. `docs/commands.md` gives the format.

mod event;
mod file;
mod script;
mod story;

use super::Fairness;
pub use event::Event;
pub use event::{EventMeaning, SPURIOUS_WAKE, TIME_OUT};
pub use script::{Decision, Script};
pub use story::Story;

use super::Remark;
use crate::Flags;
use crate::phrase::Phrase;
use serde::{Deserialize, Serialize};

/// A recorded run, a simulated run or a counterexample. Its `Display` tells it as a story.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trace {
    #[doc(hidden)]
    pub model: String,
    #[doc(hidden)]
    pub parameters: Flags,
    #[doc(hidden)]
    pub scope: String,
    /// The engine that found the run.
    #[doc(hidden)]
    pub engine: String,
    /// A decimal string, since many JSON readers cannot hold 64 bits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub seed: Option<String>,
    /// How long the run took: virtual time on the simulator, real time on threads.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub nanos: Option<u64>,
    /// The run is of `Model::without_timeouts`, and means what it says only there.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[doc(hidden)]
    pub no_timeouts: bool,
    #[doc(hidden)]
    pub ending: Ending,
    #[doc(hidden)]
    pub events: Vec<Event>,
    /// What the C11 engine replays, since the events do not say what each read has read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub script: Option<Script>,
    #[serde(skip)]
    #[doc(hidden)]
    pub scope_meaning: Unstored<Phrase>,
}

/// What a trace can be replayed on: a `Model`.
pub trait Replayable {
    type Run;

    fn replay(&self, trace: &Trace) -> crate::Result<Self::Run>;
}

impl<M: Replayable> Replayable for &M {
    type Run = M::Run;

    fn replay(&self, trace: &Trace) -> crate::Result<M::Run> {
        M::replay(self, trace)
    }
}

/// The data behind a text of a trace. A file has only the English, so a trace that was loaded
/// lacks this until it is replayed. It takes no part in comparisons: loading gives an equal trace.
#[derive(Clone, Debug)]
pub struct Unstored<T>(Option<Box<T>>);

impl<T> Unstored<T> {
    pub fn new(data: T) -> Self {
        Self(Some(Box::new(data)))
    }

    pub fn get(&self) -> Option<&T> {
        self.0.as_deref()
    }
}

impl<T> Default for Unstored<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> PartialEq for Unstored<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Eq for Unstored<T> {}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ending {
    pub finished: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub violates: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cycle: Option<Cycle>,
    pub explanation: Vec<String>,
    pub state: String,
    #[serde(skip)]
    meaning: Unstored<EndingMeaning>,
}

#[derive(Clone, Debug)]
struct EndingMeaning {
    remarks: Vec<Remark>,
    state: Phrase,
}

impl Ending {
    pub fn new(
        finished: bool,
        violates: Option<String>,
        cycle: Option<Cycle>,
        remarks: Vec<Remark>,
        state: Phrase,
    ) -> Self {
        Self {
            finished,
            violates,
            cycle,
            explanation: remarks.iter().map(|remark| remark.phrase().to_string()).collect(),
            state: state.to_string(),
            meaning: Unstored::new(EndingMeaning { remarks, state }),
        }
    }

    /// Empty in a trace that was read from a file, and has not been replayed.
    pub fn remarks(&self) -> &[Remark] {
        self.meaning.get().map_or(&[], |known| &known.remarks)
    }

    /// [`explanation`](Self::explanation), for any language.
    pub fn explanation_phrases(&self) -> Vec<Phrase> {
        match self.remarks() {
            [] => self.explanation.iter().map(Phrase::from).collect(),
            remarks => remarks.iter().map(Remark::phrase).collect(),
        }
    }

    /// [`state`](Self::state), for any language.
    pub fn state_phrase(&self) -> Phrase {
        self.meaning.get().map_or_else(|| Phrase::from(&self.state), |known| known.state.clone())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cycle {
    /// The number of events before the cycle.
    pub start: usize,
    pub fairness: Fairness,
    /// The events are one lap, after which only the shared data is as it was. Each process comes
    /// round too, but in a number of laps of its own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub locals_drift: bool,
}

impl Trace {
    #[doc(hidden)]
    pub fn new(
        model: &str,
        scope: Phrase,
        engine: &str,
        events: Vec<Event>,
        ending: Ending,
    ) -> Self {
        Self {
            model: model.to_owned(),
            parameters: Flags::default(),
            scope: scope.to_string(),
            engine: engine.to_owned(),
            seed: None,
            nanos: None,
            no_timeouts: false,
            ending,
            events,
            script: None,
            scope_meaning: Unstored::new(scope),
        }
    }

    /// Runs `model` in the order of this trace. Fails, naming the step and the difference,
    /// unless the code does what the trace says and ends as it says.
    pub fn replay<M: Replayable>(&self, model: &M) -> crate::Result<M::Run> {
        model.replay(self)
    }

    /// The scope, for any language.
    #[doc(hidden)]
    pub fn scope_phrase(&self) -> Phrase {
        self.scope_meaning.get().cloned().unwrap_or_else(|| Phrase::from(&self.scope))
    }

    /// The name of the model that ran.
    pub fn model(&self) -> &str {
        &self.model
    }

    /// The flags with which its `Recipe` makes that model again.
    pub fn flags(&self) -> &Flags {
        &self.parameters
    }

    /// Every operation, in order.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// The property that the run violates.
    pub fn violates(&self) -> Option<&str> {
        self.ending.violates.as_deref()
    }

    /// The index of the first event of the cycle, if the run goes on for ever.
    pub fn cycle_start(&self) -> Option<usize> {
        self.ending.cycle.map(|cycle| cycle.start)
    }
}
