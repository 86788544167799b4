//! The models that come with riffle: two games and the classic problems.

pub mod barber;
pub mod barrier;
pub mod bingo;
pub mod peterson;
pub mod philosophers;
pub mod pool;
pub mod quadra;
pub mod queue;
pub mod readers_writers;

use crate::model::Recipe;

/// These models keep all their state in primitives, which a test confirms with trials. Making
/// them each time would take longer than most of their searches.
const TRIAL_RUNS: usize = 0;

/// The recipe of every model here.
pub fn all() -> Vec<Recipe> {
    vec![
        quadra::recipe(),
        bingo::recipe(),
        philosophers::recipe(),
        queue::recipe(),
        readers_writers::recipe(),
        peterson::recipe(),
        barrier::recipe(),
        pool::recipe(),
        barber::recipe(),
    ]
}
