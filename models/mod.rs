//! The models that come with riffle: two games and the classic problems.

pub mod bingo;
pub mod quadra;

use crate::Recipe;

/// The recipe of every model here.
pub fn all() -> Vec<Recipe> {
    vec![quadra::recipe()]
}
