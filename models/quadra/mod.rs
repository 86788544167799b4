//! Quadra: players in a ring pass cards over bounded piles until one holds four of a kind.

mod deal;
mod forecast;
mod rules;
mod strategy;

pub use deal::{Card, Deal};
pub use forecast::{Forecast, forecast};
pub use rules::{Size, Variant, seat_name};
pub(crate) use strategy::strategy_named;
pub use strategy::{Greedy, Patient, Strategy};
