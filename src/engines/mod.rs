//! The engines that make runs one by one. The explorer, which stores states, has its own folder.

mod hunt;
mod loom;
mod loom_run;
mod schedulers;
mod shrink;
mod simulator;
mod threads;
mod watched;

pub use self::loom::Loom;
pub use hunt::{Catch, Hunt, Hunted};
pub use schedulers::Scheduler;
pub use simulator::Simulator;
pub use threads::Threads;

/// Where a run of a model that loops is stopped, unless the caller says otherwise.
pub(crate) const MOST_OPERATIONS: u64 = 1_000_000;
