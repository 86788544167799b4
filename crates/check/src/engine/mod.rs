//! Checks whole, real executions of a program under RC11, the repaired C11 memory model.
//!
//! A check flows one way. `plan` decides on stages, and `work` carries out each: a search by
//! `explore`, or `random` runs. `verdict` judges what they covered, and `story` tells a failure.
//!
//! Below those, `execution` keeps a running program in step with a graph, and `graph` has the
//! memory model and the search of execution graphs, which knows nothing of programs.

mod bounds;
mod crew;
mod execution;
mod explore;
mod fair;
pub mod graph;
mod halt;
mod livelock;
mod loops;
mod patience;
mod plan;
mod random;
mod replay;
mod schedules;
mod script;
mod settings;
mod story;
mod verdict;
mod work;

pub use bounds::{Bounds, Coverage, Cuts, PerBudget, budget_of};
pub use crew::{Crew, Job, Progress, Threads};
pub use execution::Execution;
pub use explore::{Ending, Explorer};
pub use halt::{Halt, Lesson, Lessons, NO_DATA_RACE, NO_LEAK, NO_LIVELOCK, Step, Violation};
pub use plan::{Outcome, carry_out};
pub use replay::{replay, tell, tell_a_run};
pub use script::Found;
pub use settings::{Effort, Settings, Subject};
pub use verdict::{ENGINE, check, judge};
pub use work::{End, Report};
