//! riffle's models and their engines. Use them through the crate `riffle`, which re-exports this.

// The layers, from the bottom up. Each imports only those before it: see `docs/architecture.md`.
mod arrays;

#[allow(missing_docs, reason = "only `internals` lacks them")]
mod runtime;

mod model;
pub mod sync;

#[allow(missing_docs, reason = "only `internals` lacks them")]
mod results;

#[allow(missing_docs, reason = "only `internals` lacks them")]
mod machine;

mod learn;

mod engines;

mod verify;

pub use engines::c11::C11;
pub use engines::explicit::Explorer;
pub use engines::hunt::{Catch, Hunt, Hunted, Scheduler};
pub use engines::loom::Loom;
pub use engines::simulator::Simulator;
pub use engines::symbolic::Symbolic;
pub use engines::threads::Threads;
pub use learn::options::Progress;
pub use model::{Model, Process, Recipe, System};
pub use model::{add_note, choose, ensure, progress, retry, sleep};
pub use results::Run;
pub use riffle_base::results::{Check, Event, Fairness, Findings, Trace, Verdict};
pub use riffle_base::{Error, ErrorKind, Flags, Random, Result, Shard};
pub use runtime::{Data, Step};
pub use verify::verify;

/// What riffle's own command line and games need besides. It may change in any release.
#[doc(hidden)]
pub mod internals {
    pub use crate::engines::explicit::graph;
    pub use crate::machine::{Bookmark, Chooser, Invariants, Journal, Machine, Script};
    pub use crate::machine::{MOST_OPERATIONS, drive, replay_until};
    pub use crate::model::{Fault, Flag, add_phrase};
    pub use crate::results::Move;
    pub use crate::runtime::{Id, Instance, Next, Op};
    pub use crate::tell;
    pub use crate::verify::verify_with;
    pub use riffle_base::phrase::phrase;
}
