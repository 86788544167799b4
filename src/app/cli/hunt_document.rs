//! What `hunt --json` prints, and `merge` reads.

use super::hunt::{MOST_OPERATIONS, SCHEDULERS, Series};
use riffle_base::Flags;
use riffle_base::checksum::checksum;
use riffle_base::random::nth_seed;
use riffle_base::shard::Setting;
use riffle_base::{Error, Result, Shard};
use riffle_model::{Catch, Hunted};
use serde::{Deserialize, Serialize};
use std::ops::Range;

pub(crate) const FORMAT: &str = "riffle-hunt";
pub(crate) const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct Document {
    pub format: String,
    pub version: u32,
    pub model: String,
    pub parameters: Flags,
    pub seed: String,
    pub scheduler: String,
    pub max_operations: u32,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub no_timeouts: bool,
    pub runs_planned: u64,
    pub shard: Shard,
    pub verdict: Finding,
    pub runs: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<String>,
    /// Only in a shard, and in none of release 0.1.0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checksum: Option<String>,
}

/// A hunt's verdict, which is never that something holds.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Finding {
    NothingFound,
    Incomplete,
    Violated,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Failure {
    pub property: String,
    /// Counted from 1, in the whole series.
    run: u64,
    seed: String,
    operations_found: usize,
    operations: usize,
    switches: usize,
    /// The run's own flags, where the hunt's alone cannot make it again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parameters: Option<Flags>,
}

impl Finding {
    pub fn of(hunted: &Hunted) -> Self {
        if hunted.catch.is_some() {
            Self::Violated
        } else if hunted.stopped.is_some() {
            Self::Incomplete
        } else {
            Self::NothingFound
        }
    }
}

impl Failure {
    pub fn new(catch: &Catch, run: u64, given: &Flags) -> Self {
        let own = catch.trace.flags();
        let were_rewritten = given.iter().any(|(name, value)| own.get(name) != Some(value));
        Self {
            property: catch.property.clone(),
            run,
            seed: catch.seed.to_string(),
            operations_found: catch.operations_found,
            operations: catch.trace.events().len(),
            switches: catch.switches,
            parameters: were_rewritten.then(|| own.clone()),
        }
    }
}

impl Document {
    /// Adds the checksum, if this is a shard.
    pub fn sealed(self) -> Self {
        Self { checksum: (!self.shard.is_whole()).then(|| checksum(&self)), ..self }
    }

    /// The runs of the series that belong to this shard.
    pub fn stretch(&self) -> Range<u64> {
        self.shard.stretch(self.runs_planned)
    }

    /// What all shards of one hunt share. `flags` are its parameters, spelt out.
    pub fn settings(&self, flags: &Flags) -> Vec<Setting> {
        vec![
            Setting::new("model", &self.model),
            Setting::new("parameters", flags),
            Setting::new("seed", &self.seed),
            Setting::new("scheduler", &self.scheduler),
            Setting::new("max_operations", self.max_operations),
            Setting::new("no_timeouts", self.no_timeouts),
            Setting::new("runs_planned", self.runs_planned),
        ]
    }

    /// The series that this is a shard of. Refuses a document that contradicts itself.
    pub fn series(&self, source: &str) -> Result<Series<'_>> {
        let refuse = |cause: &str| Error::input(format!("cannot merge {source}: {cause}"));
        let Self { version, seed, .. } = self;
        if *version != VERSION {
            return Err(refuse(&format!(
                "it is version {version}, and this riffle reads {VERSION}"
            )));
        }
        let damaged = |sign| Err(refuse(&format!("{sign}, so it is damaged or was changed")));
        let seed = seed.parse().map_err(|_| refuse(&format!("'{seed}' is not a seed")))?;
        let Self { ref scheduler, max_operations, no_timeouts, runs_planned, .. } = *self;
        if !SCHEDULERS.contains(&scheduler.as_str()) || max_operations > MOST_OPERATIONS {
            return damaged("no hunt has its settings");
        }
        if !self.verdict_fits_runs() || !self.failure_fits_runs(seed) {
            return damaged("its verdict does not fit its runs");
        }
        if self.checksum.as_ref().is_some_and(|stored| *stored != checksum(self)) {
            return damaged("its checksum does not match");
        }
        Ok(Series { seed, scheduler, max_operations, no_timeouts, runs: runs_planned })
    }

    fn failure_fits_runs(&self, series_seed: u64) -> bool {
        self.failure.as_ref().is_none_or(|failure| {
            failure.run == self.stretch().start + self.runs
                && failure.seed == nth_seed(series_seed, failure.run - 1).to_string()
        })
    }

    fn verdict_fits_runs(&self) -> bool {
        let planned = self.stretch().end - self.stretch().start;
        match self.verdict {
            Finding::NothingFound => self.failure.is_none() && self.runs == planned,
            Finding::Incomplete => self.failure.is_none() && self.runs < planned,
            Finding::Violated => self.failure.is_some() && (1..=planned).contains(&self.runs),
        }
    }
}
