//! What the engines find, as plain data, and the file format that stores it.

mod check;
mod effect;
mod findings;
mod trace;
mod verdict;

pub use check::Check;
pub use effect::{Effect, Remark, Wait, WeakEffect};
pub use findings::{Findings, Outcome};
pub use trace::{Cycle, Ending, EventMeaning, SPURIOUS_WAKE, Story, TIME_OUT, Unstored};
pub use trace::{Decision, Event, Replayable, Script, Trace};
pub use verdict::{Fairness, Verdict};
