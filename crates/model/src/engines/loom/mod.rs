//! loom as a second witness: a checker that shares no search code with riffle.
//!
//! `search` calls loom, `execution` runs the processes inside it, and `primitives` turns each
//! operation into loom's. `retell` makes a trace of a failure, and `verdict` says what it all shows.

mod execution;
mod primitives;
mod retell;
mod search;
mod state;
mod verdict;

use crate::model::Model;
use riffle_base::limits::Limits;
use riffle_base::property;
use riffle_base::results::Findings;
use riffle_base::{Error, Result};
use search::Ending;

const ENGINE: &str = "loom";
const MAX_THREADS: usize = 5;

/// Runs a model of at most five processes under loom. Every run must end.
///
/// loom never wakes a waiter spuriously, and its `notify_one` always wakes the oldest.
/// So its own best verdict is [`Verdict::HoldsWithinBound`](crate::Verdict::HoldsWithinBound).
#[derive(Clone, Default)]
#[must_use]
pub struct Loom {
    pub(crate) preemptions: Option<usize>,
    only: Option<String>,
    pub(crate) limits: Limits,
}

/// loom stopped at something that may be its own fault, so these properties are undecided.
pub(crate) struct Doubt {
    pub properties: Vec<&'static str>,
}

impl Loom {
    /// Every property that loom can judge, with no bound on preemptions.
    pub fn new() -> Self {
        Self::default()
    }

    /// Tries only runs with at most this many preemptions. loom skips some of those too: once a
    /// run has used up the bound, it no longer varies who goes next.
    pub fn preemptions(self, bound: u8) -> Self {
        Self { preemptions: Some(bound.into()), ..self }
    }

    /// Checks this property alone.
    pub fn only(self, property: impl Into<String>) -> Self {
        Self { only: Some(property.into()), ..self }
    }

    riffle_base::limit_setters! { limits: max_executions, max_memory, timeout, stop_on, }

    /// What loom alone can show. [`run`](Self::run) goes on to settle a doubt.
    pub(crate) fn search(&self, model: &Model) -> Result<(Findings, Option<Doubt>)> {
        if cfg!(panic = "abort") {
            return Err(Error::input(
                "loom is stopped by unwinding, so it cannot run under panic = \"abort\"",
            ));
        }
        let instance = model.instance();
        instance.validate(MAX_THREADS, ENGINE)?;
        let mut properties = instance.properties();
        properties.retain(|property| !instance.asks_only_reachability(property));
        let properties = property::select(properties, self.only.as_deref())?;

        let searched = search::search(self, model, &properties)?;
        let scope = verdict::scope(model, self.preemptions);
        let judge = |&property| verdict::judge(property, &scope, &instance, &searched);
        let checks = properties.iter().map(judge).collect();
        let doubt = matches!(searched.ending, Ending::Doubtful(_)).then_some(Doubt { properties });
        Ok((Findings::new(checks).with_outcomes(searched.state.outcomes), doubt))
    }
}
