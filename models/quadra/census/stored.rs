//! The four censuses of the real table, from `reports/census`, and their spot check.

use super::{Census, CensusPlan};
use crate::models::quadra::{Deal, Forecast, forecast, strategy_named};
use riffle_base::{Error, ErrorKind, Result};

macro_rules! with_shards {
    ($name:literal) => {
        (
            include_str!(concat!("../../../reports/census/", $name, ".json")),
            include_str!(concat!("../../../reports/census/", $name, "-shards.jsonl")),
        )
    };
}

const STORED: [(&str, &str); 4] = [
    with_shards!("greedy-five"),
    with_shards!("greedy-four"),
    with_shards!("patient-five"),
    with_shards!("patient-four"),
];

/// Greedy and then patient, each in hand of five and then hand of four.
pub(crate) fn stored_censuses() -> Result<Vec<Census>> {
    STORED.iter().map(|(whole, _)| read(whole)).collect()
}

/// Plays the stored shards and examples again, and gives the number of shards.
/// Any difference is an error of the kind `Mismatch`.
pub(crate) fn check_stored_censuses() -> Result<usize> {
    let wholes = stored_censuses()?;
    wholes.iter().zip(STORED).map(|(whole, (_, shards))| check(whole, shards)).sum()
}

fn read(text: &str) -> Result<Census> {
    let unreadable = |cause| Error::new(ErrorKind::Mismatch, format!("a stored census: {cause}"));
    serde_json::from_str(text).map_err(unreadable)
}

fn check(whole: &Census, shards: &str) -> Result<usize> {
    let (name, variant) = (&whole.question.strategy, whole.question.variant);
    let differs = |what: &str| {
        let message = format!(
            "the stored census of {name}, hand of {variant}, does not match the code: {what}; \
             reports/census/run.sh makes it anew"
        );
        Err(Error::new(ErrorKind::Mismatch, message))
    };
    let strategy = strategy_named(name)?;
    let plan = CensusPlan::new(whole.question.size, variant, &*strategy)?;
    if plan.start(whole.shard).so_far.question != whole.question {
        return differs("the strategy has changed");
    }
    if whole.total().orders != whole.deck_orders() {
        return differs("it does not cover every deal");
    }
    let length = |deal: &Deal| match forecast(deal, variant, &*strategy) {
        Forecast::Ends { length } => Some(length),
        Forecast::Endless { .. } => None,
    };
    if whole.endless_examples().iter().any(|deal| length(deal).is_some())
        || whole.longest_examples().iter().any(|deal| length(deal) != whole.longest())
    {
        return differs("an example has another length");
    }
    for stored in shards.lines().map(read) {
        let stored = stored?;
        if plan.count(stored.shard) != stored {
            return differs(&format!("shard {} has another result", stored.shard));
        }
    }
    Ok(shards.lines().count())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "slow"]
    fn the_stored_censuses_match_the_code_and_patient_always_ends() {
        assert_eq!(check_stored_censuses(), Ok(12));
        for census in stored_censuses().unwrap() {
            assert_eq!(census.total().deals, 146_320_123_950);
            assert_eq!(census.endless().deals == 0, census.question.strategy == "patient");
        }
    }

    #[test]
    #[ignore = "slow"]
    fn changed_evidence_fails_the_check() {
        let (whole, shards) = STORED[0];
        let fails = |whole: &Census, shards: &str, cause| {
            let error = check(whole, shards).unwrap_err();
            assert!(error.kind() == ErrorKind::Mismatch && error.to_string().contains(cause));
        };
        let true_one = read(whole).unwrap();
        fails(&true_one, &shards.replacen("\"1/2000\"", "\"2/2000\"", 1), "shard 2/2000");
        fails(&read(&whole.replace("greedy", "patient")).unwrap(), shards, "has changed");
        fails(&read(shards.lines().next().unwrap()).unwrap(), shards, "every deal");
        let mut swapped = true_one;
        swapped.tally.examples.endless = swapped.tally.examples.longest.clone();
        fails(&swapped, shards, "an example");
    }
}
