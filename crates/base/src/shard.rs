//! Splitting one job between machines, and checking that the parts make the whole again.

use super::text::listed;
use super::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

/// An error names this many missing shards, and counts the rest.
const MOST_NAMED: usize = 10;

/// Part `I` of `N` of a job, written `I/N` and counted from 1.
///
/// The job's pieces are dealt out like cards, so every shard gets a fair share of the slow ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    number: u32,
    count: u32,
}

impl Shard {
    /// The whole job, `1/1`.
    pub const WHOLE: Shard = Shard { number: 1, count: 1 };

    /// Shard `number` of `count`.
    pub fn new(number: u32, count: u32) -> Result<Self> {
        if (1..=count).contains(&number) {
            return Ok(Self { number, count });
        }
        Err(Error::input(format!(
            "there is no shard {number}/{count}: in I/N, N is at least 1 and I runs from 1 to N"
        )))
    }

    #[doc(hidden)]
    pub fn is_whole(&self) -> bool {
        *self == Self::WHOLE
    }

    /// How many of `total` pieces belong to this shard.
    #[doc(hidden)]
    pub fn share_of(self, total: u64) -> u64 {
        total.saturating_sub(u64::from(self.number - 1)).div_ceil(u64::from(self.count))
    }

    /// This shard's part of `0..total` as one stretch, for a job that stops at its first find.
    #[doc(hidden)]
    pub fn stretch(self, total: u64) -> std::ops::Range<u64> {
        let end_of =
            |number: u32| (u128::from(total) * u128::from(number) / u128::from(self.count)) as u64;
        end_of(self.number - 1)..end_of(self.number)
    }

    #[doc(hidden)]
    pub fn has_piece(self, index: u64) -> bool {
        index % u64::from(self.count) == u64::from(self.number - 1)
    }

    /// The index in the whole job of this shard's piece `index`. Both count from 0.
    #[doc(hidden)]
    pub fn piece(self, index: u64) -> u64 {
        index * u64::from(self.count) + u64::from(self.number - 1)
    }
}

impl Default for Shard {
    fn default() -> Self {
        Self::WHOLE
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let bad = || Error::input(format!("bad shard '{text}': write I/N, such as 2/8"));
        let (number, count) = text.split_once('/').ok_or_else(bad)?;
        let parse = |digits: &str| digits.trim().parse().map_err(|_| bad());
        Self::new(parse(number)?, parse(count)?)
    }
}

impl TryFrom<String> for Shard {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

/// What the result of one shard says about itself.
pub struct Part {
    /// Where it came from, such as a file's name.
    pub source: String,
    pub shard: Shard,
    /// What all shards of one job share, in the same order in each.
    pub settings: Vec<Setting>,
}

pub struct Setting {
    name: &'static str,
    value: Value,
}

impl Setting {
    pub fn new(name: &'static str, value: impl Serialize) -> Self {
        Self { name, value: serde_json::json!(value) }
    }
}

/// Refuses `parts` unless they are the shards of one job, each exactly once.
pub fn check_complete(parts: &[Part]) -> Result<()> {
    let first = parts.first().ok_or_else(|| Error::input("there are no shards to merge"))?;
    let mut sources = BTreeMap::new();
    for part in parts {
        check_same_job(first, part)?;
        if let Some(earlier) = sources.insert(part.shard.number, &part.source) {
            return Err(Error::input(format!(
                "doubled shard: {} is given twice, in {earlier} and in {}",
                part.shard, part.source
            )));
        }
    }
    let count = first.shard.count;
    let missing = count as usize - sources.len();
    let absent = (1..=count).filter(|number| !sources.contains_key(number));
    let mut names: Vec<String> =
        absent.take(MOST_NAMED).map(|number| format!("{number}/{count}")).collect();
    if missing > MOST_NAMED {
        names.push(format!("{} more", missing - MOST_NAMED));
    }
    match missing {
        0 => Ok(()),
        1 => Err(Error::input(format!("missing shard: {}", names[0]))),
        _ => Err(Error::input(format!("missing shards: {}", listed(names, "and")))),
    }
}

fn check_same_job(one: &Part, other: &Part) -> Result<()> {
    let mismatch = |name: &str, in_one: &dyn fmt::Display, in_other: &dyn fmt::Display| {
        Err(Error::input(format!(
            "mismatched shards: {name} is {in_one} in {} and {in_other} in {}",
            one.source, other.source
        )))
    };
    for (in_one, in_other) in one.settings.iter().zip(&other.settings) {
        if in_one.value != in_other.value {
            return mismatch(in_one.name, &in_one.value, &in_other.value);
        }
    }
    if one.shard.count != other.shard.count {
        return mismatch("the number of shards", &one.shard.count, &other.shard.count);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shards_hold_every_piece_once() {
        for (count, total) in [(1, 0), (1, 5), (3, 2), (3, 9), (4, 10)] {
            let shards = (1..=count).map(|number| Shard::new(number, count).unwrap());
            let pieces = |shard: Shard| (0..shard.share_of(total)).map(move |at| shard.piece(at));
            let mut all: Vec<u64> = shards.flat_map(pieces).collect();
            all.sort_unstable();
            assert_eq!(all, (0..total).collect::<Vec<_>>());
        }
    }
}
