//! Tests of plain std. The comment before each says what riffle must answer, and after each bar
//! something that it must print.
//!
//! ```
//! assert!(true);
//! ```
#![cfg(test)]
// A spin loop must be known without a hint.
#![allow(clippy::missing_spin_loop)]

mod counts;
mod faults;
mod harness;
mod memory;
mod primitives;
mod twins;

fn together(one: impl FnOnce() + Send, other: impl FnOnce() + Send) {
    std::thread::scope(|scope| {
        scope.spawn(one);
        scope.spawn(other);
    });
}
