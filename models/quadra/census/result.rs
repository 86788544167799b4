//! The result of a census, and the merging of shards.

use super::document::{Document, Settings};
use super::tally::{Count, Tally, deck_orders};
use crate::models::quadra::{Deal, Size, Variant};
use num_integer::Integer;
use riffle_base::shard::{Part, check_complete};
use riffle_base::{Error, Result, Shard};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Question {
    pub size: Size,
    pub variant: Variant,
    pub strategy: String,
    pub fingerprint: String,
}

/// How every deal of a table ends, or every deal of one shard.
///
/// A deal's *length* is the fewest moves with which any player can hold a set. It is *endless* if
/// nobody ever can. With serde, this is the document of `riffle census quadra --json`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Document", into = "Document")]
pub struct Census {
    pub(crate) question: Question,
    pub(crate) shard: Shard,
    pub(super) tally: Tally,
}

impl Census {
    /// The value of the key `format` in the JSON form.
    pub(crate) const FORMAT: &str = "riffle-census-quadra";

    /// All the deals that were played.
    pub fn total(&self) -> Count {
        self.tally.lengths.values().copied().chain([self.endless()]).sum()
    }

    /// The deals in which the cards circle for ever.
    pub fn endless(&self) -> Count {
        self.tally.endless
    }

    /// The chance that a shuffled deck gives one of those, as a numerator and a denominator in
    /// lowest terms. The chances of all shards add up to that of the whole.
    pub fn endless_chance(&self) -> (u64, u64) {
        let (endless, all) = (self.endless().orders, self.deck_orders());
        let common = endless.gcd(&all);
        (endless / common, all / common)
    }

    /// Each length that occurs, shortest first, with its deals.
    pub fn lengths(&self) -> impl Iterator<Item = (u64, Count)> {
        self.tally.lengths.iter().map(|(&length, &count)| (length, count))
    }

    /// The greatest length, if any deal ends.
    pub fn longest(&self) -> Option<u64> {
        self.tally.longest()
    }

    /// The expected length of a shuffled deal that ends, if any does.
    pub fn mean_length(&self) -> Option<f64> {
        let moves = |(length, count): (u64, Count)| u128::from(length) * u128::from(count.orders);
        let ending = self.total().orders - self.endless().orders;
        (ending > 0).then(|| self.lengths().map(moves).sum::<u128>() as f64 / ending as f64)
    }

    /// Up to three endless deals.
    pub fn endless_examples(&self) -> Vec<Deal> {
        self.tally.examples.endless.iter().flat_map(|text| text.parse()).collect()
    }

    /// Up to three deals of the greatest length.
    pub fn longest_examples(&self) -> Vec<Deal> {
        self.tally.examples.longest.iter().flat_map(|text| text.parse()).collect()
    }

    /// Joins shards into exactly the unsharded result. Each comes with a name for the error to use
    /// if any is missing, doubled or from another census.
    pub fn merge(shards: &[(String, Census)]) -> Result<Census> {
        let part = |(source, census): &(String, Census)| {
            let settings = Settings::of(&census.question).listed();
            Part { source: source.clone(), shard: census.shard, settings }
        };
        check_complete(&shards.iter().map(part).collect::<Vec<_>>())?;
        let question = shards[0].1.question.clone();
        let mut whole = Census { question, shard: Shard::WHOLE, tally: Tally::default() };
        let all = whole.deck_orders();
        let found: u128 = shards.iter().map(|(_, shard)| u128::from(shard.total().orders)).sum();
        if found != u128::from(all) {
            return Err(Error::input(format!(
                "mismatched shards: they cover {found} orders of the deck, which has {all}; \
                 one of them is unfinished or was changed"
            )));
        }
        shards.iter().for_each(|(_, shard)| whole.tally.add(&shard.tally));
        Ok(whole)
    }

    pub(crate) fn deck_orders(&self) -> u64 {
        deck_orders(self.question.size).expect("a census checks its size when made or read")
    }
}
