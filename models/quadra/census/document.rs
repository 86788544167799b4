//! A census as JSON, and the checks that refuse a damaged one.
//!
//! A shard carries a checksum. Those of release 0.1.0 do not, but the document says most things
//! twice, so a change in one place shows as a disagreement with another.

use super::result::{Census, Question};
use super::tally::{Count, Examples, Tally, deck_orders};
use crate::models::quadra::{Deal, Size};
use riffle_base::checksum::checksum;
use riffle_base::shard::Setting;
use riffle_base::{Error, Result, Shard};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Changes with the meaning of the keys, and with the way that deals are shared between shards.
const VERSION: u32 = 1;
/// Tools that rewrite JSON may round a float, and so may reading it.
const FLOAT_TOLERANCE: f64 = 1e-12;

#[derive(Serialize, Deserialize)]
pub(super) struct Document {
    format: String,
    version: u32,
    #[serde(flatten)]
    settings: Settings,
    #[serde(default, skip_serializing_if = "Shard::is_whole")]
    shard: Shard,
    #[serde(flatten)]
    total: Count,
    endless: u64,
    endless_orders: u64,
    p_endless: f64,
    p_endless_fraction: String,
    longest: Option<u64>,
    mean_length: Option<f64>,
    lengths: Vec<Length>,
    examples: Examples,
    #[serde(skip_serializing_if = "Option::is_none")]
    checksum: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Settings {
    players: usize,
    ranks: usize,
    copies: usize,
    pile: usize,
    variant: String,
    strategy: String,
    fingerprint: String,
}

#[derive(Serialize, Deserialize)]
struct Length {
    length: u64,
    #[serde(flatten)]
    count: Count,
}

/// What a checksum covers. The rest of a [`Document`] follows from it.
#[derive(Serialize)]
struct Content<'a> {
    settings: Settings,
    shard: Shard,
    endless: Count,
    lengths: Vec<Length>,
    examples: &'a Examples,
}

impl Settings {
    pub fn of(Question { size, variant, strategy, fingerprint }: &Question) -> Self {
        Self {
            players: size.players(),
            ranks: size.ranks(),
            copies: size.copies(),
            pile: size.pile(),
            variant: variant.to_string(),
            strategy: strategy.clone(),
            fingerprint: fingerprint.clone(),
        }
    }

    pub fn listed(self) -> Vec<Setting> {
        vec![
            Setting::new("players", self.players),
            Setting::new("ranks", self.ranks),
            Setting::new("copies", self.copies),
            Setting::new("pile", self.pile),
            Setting::new("variant", self.variant),
            Setting::new("strategy", self.strategy),
            Setting::new("fingerprint", self.fingerprint),
        ]
    }

    fn question(&self) -> Result<Question> {
        Ok(Question {
            size: Size::new(self.players, Some(self.ranks), self.copies, self.pile)?,
            variant: self.variant.parse()?,
            strategy: self.strategy.clone(),
            fingerprint: self.fingerprint.clone(),
        })
    }
}

impl Census {
    pub(crate) fn checksum(&self) -> String {
        checksum(&Content {
            settings: Settings::of(&self.question),
            shard: self.shard,
            endless: self.endless(),
            lengths: self.rows(),
            examples: &self.tally.examples,
        })
    }

    fn rows(&self) -> Vec<Length> {
        self.lengths().map(|(length, count)| Length { length, count }).collect()
    }
}

impl From<Census> for Document {
    fn from(census: Census) -> Self {
        let (numerator, denominator) = census.endless_chance();
        Self {
            format: Census::FORMAT.to_owned(),
            version: VERSION,
            settings: Settings::of(&census.question),
            shard: census.shard,
            total: census.total(),
            endless: census.endless().deals,
            endless_orders: census.endless().orders,
            p_endless: numerator as f64 / denominator as f64,
            p_endless_fraction: format!("{numerator}/{denominator}"),
            longest: census.longest(),
            mean_length: census.mean_length(),
            lengths: census.rows(),
            checksum: (!census.shard.is_whole()).then(|| census.checksum()),
            examples: census.tally.examples,
        }
    }
}

impl TryFrom<Document> for Census {
    type Error = Error;

    fn try_from(document: Document) -> Result<Self> {
        let damaged =
            |sign: &str| Err(Error::input(format!("{sign}, so it is damaged or was changed")));
        let Document { format, version, .. } = &document;
        if format != Census::FORMAT || *version != VERSION {
            return Err(Error::input(format!(
                "it is {format} version {version}, and this riffle reads {} version {VERSION}",
                Census::FORMAT
            )));
        }
        let census = Self {
            question: document.settings.question()?,
            shard: document.shard,
            tally: document.tally(),
        };
        // This comes first, since it rules out an overflow in the other sums.
        if !adds_up(&census.tally, document.total, deck_orders(census.question.size)?) {
            return damaged("its counts do not add up");
        }
        if !document.has_the_summary_of(census.clone()) {
            return damaged("its summary does not follow from its counts");
        }
        if !has_fitting_examples(&census) {
            return damaged("its examples do not fit its table and its counts");
        }
        if document.checksum.is_some_and(|stored| stored != census.checksum()) {
            return damaged("its checksum does not match");
        }
        Ok(census)
    }
}

impl Document {
    fn tally(&self) -> Tally {
        let lengths: BTreeMap<_, _> = self.lengths.iter().map(|it| (it.length, it.count)).collect();
        let endless = Count { deals: self.endless, orders: self.endless_orders };
        Tally { lengths, endless, examples: self.examples.clone() }
    }

    fn has_the_summary_of(&self, census: Census) -> bool {
        let expected = Self::from(census);
        let is_close = |one: f64, other: f64| (one - other).abs() <= FLOAT_TOLERANCE * other;
        let has_the_mean = match (self.mean_length, expected.mean_length) {
            (Some(found), Some(expected)) => is_close(found, expected),
            (found, expected) => found == expected,
        };
        has_the_mean
            && is_close(self.p_endless, expected.p_endless)
            && self.p_endless_fraction == expected.p_endless_fraction
            && self.longest == expected.longest
    }
}

fn adds_up(tally: &Tally, total: Count, deck_orders: u64) -> bool {
    let counts = || tally.lengths.values().chain([&tally.endless]);
    let sum = |field: fn(&Count) -> u64| counts().map(field).try_fold(0, u64::checked_add);
    // Each class of deal comes from at least one order of the deck.
    counts().all(|count| count.deals <= count.orders && (count.deals > 0) == (count.orders > 0))
        && sum(|count| count.deals) == Some(total.deals)
        && sum(|count| count.orders) == Some(total.orders)
        && total.orders <= deck_orders
}

fn has_fitting_examples(census: &Census) -> bool {
    let Examples { endless, longest } = &census.tally.examples;
    let fits_the_table =
        |text: &String| text.parse::<Deal>().is_ok_and(|deal| deal.size() == census.question.size);
    endless.iter().chain(longest).all(fits_the_table)
        && endless.is_empty() == (census.endless().deals == 0)
        && longest.is_empty() == census.longest().is_none()
}
