//! Quadra: players in a ring pass cards over bounded piles until one holds four of a kind.

mod census;
mod deal;
mod forecast;
mod rules;
mod strategy;

pub use census::{Census, CensusPlan, Count};
#[cfg(feature = "cli")]
pub(crate) use census::{Progress, check_stored_censuses, stored_censuses};
pub use deal::{Card, Deal};
pub use forecast::{Forecast, forecast};
pub use rules::{Size, Variant, seat_name};
pub(crate) use strategy::strategy_named;
pub use strategy::{Greedy, Patient, Strategy};
