//! The models that come with riffle: two games and the classic problems.

pub mod bingo;
pub mod quadra;
