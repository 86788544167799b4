//! What tells one model of a family from another, on a command line and in a trace.

use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// The values of a model's flags, as text. The planted fault is the flag `fault`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flags(BTreeMap<String, String>);

impl Flags {
    /// No flags.
    pub fn new() -> Self {
        Self::default()
    }

    /// These flags, with `name` set to `value`.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.0.insert(name.to_owned(), value.to_string());
        self
    }

    /// The value of `name`, if it was given or has a default.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// The value of `name` as a whole number in `range`, or an error that says what is allowed.
    pub fn number(&self, name: &str, range: RangeInclusive<usize>) -> Result<usize> {
        let text = self.get(name).unwrap_or_default();
        text.trim().parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
            let (least, most) = range.into_inner();
            Error::input(format!(
                "--{name} must be a whole number from {least} to {most}, not '{text}'"
            ))
        })
    }

    /// The planted fault, if any.
    pub fn fault(&self) -> Option<&str> {
        self.get("fault")
    }

    /// The flag `seed`, if given. A model that has it gets a new one for each run of a hunt.
    pub fn seed(&self) -> Result<Option<u64>> {
        let refuse =
            |text| Error::input(format!("--seed must be a whole number below 2^64, not '{text}'"));
        self.get("seed").map(|text| text.trim().parse().map_err(|_| refuse(text))).transpose()
    }

    #[doc(hidden)]
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}
