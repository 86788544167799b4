//! What only the engines of models find: schedules, runs, and the logic of their verdicts.

pub(crate) mod judgement;
mod run;
mod schedule;

pub use run::Run;
pub use schedule::Move;
