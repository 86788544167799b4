//! Joins the shards of a hunt.
//!
//! A shard is a stretch of the series, so the unsharded hunt would have stopped at the failure of
//! the first shard that has one. That run is made again here: its trace may be on another machine.

use super::catalog::{Catalog, Chosen};
use super::hunt::{self, Series};
use super::hunt_document::{Document, Finding};
use super::terminal::{Exit, warn};
use riffle_base::shard::{Part, check_complete};
use riffle_base::{Error, ErrorKind, Result, Shard};
use riffle_model::{Catch, Hunted};
use std::path::Path;

pub(crate) fn run(
    mut shards: Vec<(String, Document)>,
    catalog: &Catalog,
    trace: Option<&Path>,
    json: bool,
) -> Result<Exit> {
    let mut parts = Vec::new();
    for (source, document) in &shards {
        document.series(source)?;
        let flags = catalog.find(&document.model)?.spelt_out(&document.parameters)?;
        let settings = document.settings(&flags);
        parts.push(Part { source: source.clone(), shard: document.shard, settings });
    }
    check_complete(&parts)?;
    shards.sort_by_key(|(_, document)| document.stretch().start);
    let (source, first) = &shards[0];
    let series = first.series(source)?;
    let recipe = catalog.find(&first.model)?.clone();
    let model = Chosen { recipe, flags: first.parameters.clone() };

    let mut whole = Hunted::default();
    for (source, document) in &shards {
        whole.runs += document.runs;
        if document.verdict == Finding::Incomplete {
            whole.stopped.get_or_insert(format!("shard {} was cut short", document.shard));
        }
        if let Some(failure) = &document.failure {
            whole.runs = document.stretch().start + document.runs;
            let flags = failure.parameters.as_ref().unwrap_or(&model.flags).clone();
            let of_run = Chosen { recipe: model.recipe.clone(), flags };
            let catch = catch_again(&series, &of_run, whole.runs, &failure.property, source)?;
            whole.catch = Some(catch);
            if let Some(cut) = whole.stopped.take() {
                warn(format!("{cut}, so an earlier run may fail too"));
            }
            break;
        }
    }
    hunt::conclude(&series, &model, Shard::WHOLE, whole, trace, json)
}

/// Makes the run, counted from 1, in which `source` saw `property` fail.
fn catch_again(
    series: &Series,
    model: &Chosen,
    run: u64,
    property: &str,
    source: &str,
) -> Result<Catch> {
    let again = series.hunt(run - 1..run).run_recipe(&model.recipe, &model.flags)?;
    if let Some(limit) = again.stopped {
        return Err(Error::new(ErrorKind::Stopped, limit));
    }
    again.catch.filter(|catch| catch.property == property).ok_or_else(|| {
        let message = format!(
            "{source} says that run {run} violates {property}, and here it does not; \
             was it made with another version of the model?"
        );
        Error::new(ErrorKind::Mismatch, message)
    })
}
