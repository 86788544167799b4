//! The properties that every model is checked for.

use crate::text::listed;
use crate::{Error, Result};

pub const NO_DEADLOCK: &str = "no-deadlock";
pub const NO_PANIC: &str = "no-panic";
pub const NO_STARVATION: &str = "no-starvation";
pub const ENDS: &str = "ends";
pub const BUILT_IN: [&str; 4] = [NO_DEADLOCK, NO_PANIC, NO_STARVATION, ENDS];

/// The properties among `all` that `only` leaves.
pub fn select(all: Vec<&'static str>, only: Option<&str>) -> Result<Vec<&'static str>> {
    let Some(only) = only else { return Ok(all) };
    match all.iter().find(|&&property| property == only) {
        Some(&property) => Ok(vec![property]),
        None => {
            Err(Error::input(format!("unknown property '{only}': choose {}", listed(all, "or"))))
        }
    }
}
