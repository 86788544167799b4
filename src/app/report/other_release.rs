//! Checks the evidence of a folder that another release wrote.
//!
//! Its prose and figures cannot be made again, and its engines may have counted states otherwise
//! or found other counterexamples. What it says about the games must still be true: the matches,
//! the statistics, the censuses, the odds, the verdicts and what each fault violates.

use super::data::{self, EVIDENCE_PATH};
use super::evidence::{Endless, Evidence};
use super::folder::{Difference, Folder, first_difference};
use riffle_base::{Error, Result};
use serde_json::Value;
use std::collections::BTreeSet;

/// The parts of the evidence that every release must give alike.
const FACTS: [&str; 9] = [
    "seed",
    "sample",
    "confidence",
    "tolerance_in_errors",
    "table",
    "series",
    "comparison",
    "censuses",
    "bingo",
];
/// The tables of those parts.
const TABLES: [&str; 5] = [
    "data/matches.csv",
    "data/comparison.csv",
    "data/census.csv",
    "data/census-lengths.csv",
    "data/bingo-draws.csv",
];
/// The keys, at any depth, whose values are a release's own words.
const WORDING: [&str; 3] = ["command", "patient_command", "problem"];

pub(super) fn differences(folder: &Folder, evidence: &Evidence) -> Vec<Difference> {
    let mut found = Vec::new();
    for (path, fresh) in data::files(evidence) {
        let fresh = String::from_utf8_lossy(&fresh);
        let how = if path == EVIDENCE_PATH {
            folder.read_text(&path).and_then(|stored| first_untruth(&stored, &fresh))
        } else if TABLES.contains(&path.as_str()) {
            folder.read_text(&path).map(|stored| first_difference(&stored, &fresh))
        } else {
            continue;
        };
        match how {
            Ok(None) => {}
            Ok(Some(how)) => found.push(Difference::new(&path, how)),
            Err(error) => found.push(Difference::new(&path, error)),
        }
    }
    found
}

/// Both sides are read from text, so that equal numbers are rounded alike.
fn first_untruth(stored: &str, fresh: &str) -> Result<Option<String>> {
    let read = |text| {
        serde_json::from_str::<Value>(text)
            .map_err(|cause| Error::input(format!("it is not JSON: {cause}")))
    };
    let stored = read(stored)?;
    let fresh = read(fresh)?;
    for part in FACTS {
        if let Some(mismatch) = first_mismatch(part, &stored[part], &fresh[part]) {
            return Ok(Some(mismatch));
        }
    }
    if let Some(finding) = findings(&stored).difference(&findings(&fresh)).next() {
        return Ok(Some(format!("it says that {finding}, and the code does not")));
    }
    // Any endless deal will do, so the stored one is played and not searched for.
    let Some(deal) = stored["endless"]["deal"].as_str() else { return Ok(None) };
    let replayed =
        serde_json::to_value(Endless::of_greedy(&deal.parse()?)?).expect("it has only text keys");
    Ok(first_mismatch("endless", &stored["endless"], &replayed))
}

/// A key that only `fresh` has is no mismatch: a later release may say more.
fn first_mismatch(place: &str, stored: &Value, fresh: &Value) -> Option<String> {
    match (stored, fresh) {
        (Value::Object(fields), Value::Object(_)) => {
            let mut facts = fields.iter().filter(|(key, _)| !WORDING.contains(&key.as_str()));
            facts.find_map(|(key, value)| {
                first_mismatch(&format!("{place}.{key}"), value, &fresh[key])
            })
        }
        (Value::Array(items), Value::Array(others)) if items.len() == others.len() => {
            items.iter().zip(others).enumerate().find_map(|(index, (item, other))| {
                first_mismatch(&format!("{place}[{index}]"), item, other)
            })
        }
        _ if stored == fresh => None,
        _ => Some(format!("{place} is {}, and the code gives {}", brief(stored), brief(fresh))),
    }
}

fn brief(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("a list of {}", items.len()),
        Value::Object(_) => "a record".to_owned(),
        single => single.to_string(),
    }
}

/// The claims, verdicts and violations, each as a sentence with no count of states in it.
fn findings(evidence: &Value) -> BTreeSet<String> {
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    let mut findings = BTreeSet::new();
    for claim in items(&evidence["claims"]) {
        findings.insert(format!("the claim {} is {}", claim["name"], claim["holds"]));
    }
    for proof in [&evidence["proof"], &evidence["bingo_proof"]] {
        let model = &proof["model"];
        findings.insert(format!("the verdict on {model} is {}", proof["verdict"]));
        for search in items(&proof["searches"]) {
            // Which engine makes a full search is a release's own choice.
            let by = if search["engine"] == "loom" { " by loom" } else { "" };
            for (property, verdict) in search["verdicts"].as_object().into_iter().flatten() {
                findings.insert(format!("the verdict{by} on {property} in {model} is {verdict}"));
            }
        }
        for fault in items(&proof["faults"]) {
            for property in items(&fault["violated"]) {
                findings.insert(format!("the fault {} violates {property}", fault["name"]));
            }
        }
    }
    findings
}

#[cfg(test)]
mod tests {
    use super::*;

    const EVIDENCE: &str = r#"{
        "series": [{"command": "riffle play", "threads": [{"winner": "Ana"}]}],
        "proof": {
            "model": "quadra",
            "searches": [{"engine": "loom", "states": 7, "verdicts": {"ends": "incomplete"}}],
            "faults": [{"name": "spin", "violated": ["no-starvation"]}]
        }
    }"#;

    fn untruth_with(old: &str, new: &str) -> Option<String> {
        assert!(EVIDENCE.contains(old));
        first_untruth(&EVIDENCE.replace(old, new), EVIDENCE).unwrap()
    }

    #[test]
    fn words_and_counts_of_states_may_differ() {
        assert_eq!(untruth_with("riffle play", "riffle go"), None);
        assert_eq!(untruth_with("7", "8"), None);
    }

    #[test]
    fn a_changed_fact_is_named() {
        for (old, new, named) in [
            ("Ana", "Beto", r#"series[0].threads[0].winner is "Beto", and the code gives "Ana""#),
            (r#"{"winner": "Ana"}"#, "", "series[0].threads is a list of 0"),
            ("incomplete", "holds", r#"by loom on ends in "quadra" is "holds""#),
            ("no-starvation", "one-winner", r#""spin" violates "one-winner""#),
        ] {
            let untruth = untruth_with(old, new).unwrap();
            assert!(untruth.contains(named), "{untruth}");
        }
    }

    #[test]
    fn a_deal_that_ends_is_not_taken_for_endless() {
        let deal =
            "1O 1C 1E 1P / 2O 2C 2E 2P / 3O 3C 3E 3P / 4O 4C 4E 4P | 5O 5C / 5E 5P / 6O 6C / 6E 6P";
        let stored = format!(r#"{{"endless": {{"deal": "{deal}"}}}}"#);
        let untruth = first_untruth(&stored, "{}").unwrap().unwrap();
        assert_eq!(untruth, "endless is a record, and the code gives null");
    }
}
