//! The models that come with riffle: two games and the classic problems.

pub mod bingo;
pub mod quadra;

use crate::Recipe;

/// Declares each module, and lists its `recipe()`. `cargo fmt` does not look inside a macro, so
/// format these files with `rustfmt --edition 2024 models/*.rs`.
macro_rules! classics {
    ($($name:ident,)*) => {
        $(pub mod $name;)*

        /// The recipe of every model here.
        pub fn all() -> Vec<Recipe> {
            vec![quadra::recipe(), bingo::recipe(), $($name::recipe()),*]
        }
    };
}

classics! {
    philosophers,
    queue,
    readers_writers,
    peterson,
    barrier,
    pool,
    barber,
}
