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

use riffle_model::Recipe;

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
