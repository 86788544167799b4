//! `riffle merge`.

use super::catalog::Catalog;
use super::terminal::Exit;
use super::{hunt_document, merge_hunt};
use crate::app::games::{self, CensusShard};
use crate::app::programs;
use riffle_base::checksum::Fields;
use riffle_base::{Error, Result, files};
use serde::de::{DeserializeOwned, IgnoredAny};
use std::path::{Path, PathBuf};

const FILE_LIMIT_MIB: u64 = 16;
/// A real result has a few thousand bytes, and a malformed one takes many times its size to read.
const RESULT_LIMIT_MIB: usize = 1;

#[derive(clap::Args)]
#[command(after_help = "Example:
  riffle census quadra --variant five --shard 1/2 --json > 1.json
  riffle census quadra --variant five --shard 2/2 --json > 2.json
  riffle merge 1.json 2.json")]
pub(crate) struct Args {
    /// What each shard printed with --json, in any order; a file may hold several
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Where to save a hunt's failing run [default: MODEL-PROPERTY.json]
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
}

/// The results that were read, each with the name of its source.
#[derive(Default)]
struct Shards {
    hunts: Vec<(String, hunt_document::Document)>,
    censuses: Vec<(String, CensusShard)>,
    /// Of `test` or `check`, as text.
    searches: Vec<(String, String)>,
}

pub(crate) fn run(args: &Args, catalog: &Catalog, json: bool) -> Result<Exit> {
    let mut shards = Shards::default();
    for path in &args.files {
        shards.read(path)?;
    }
    if let Some((search, _)) = shards.searches.first() {
        if !shards.hunts.is_empty() || !shards.censuses.is_empty() {
            return Err(Error::input(format!(
                "mismatched shards: {search} is of a search, and others are not"
            )));
        }
        return programs::merge(&shards.searches, args.trace.as_deref(), json);
    }
    match (shards.hunts.first(), shards.censuses.first()) {
        (Some((hunt, _)), Some((census, _))) => Err(Error::input(format!(
            "mismatched shards: {hunt} is of a hunt and {census} of a census"
        ))),
        (Some(_), None) => merge_hunt::run(shards.hunts, catalog, args.trace.as_deref(), json),
        (None, _) => games::merge_census(&shards.censuses, json),
    }
}

impl Shards {
    fn read(&mut self, path: &Path) -> Result<()> {
        let text = files::read_text(path, FILE_LIMIT_MIB)?;
        let name = path.display();
        let results = split(&text).map_err(|cause| {
            Error::input(format!("{name} is not JSON ({cause}); run each shard with --json"))
        })?;
        match results[..] {
            [] => Err(Error::input(format!(
                "{name} is empty: its shard did not finish, so run that one again"
            ))),
            [only] => self.add(name.to_string(), only),
            _ => (1..).zip(results).try_for_each(|(number, result)| {
                self.add(format!("{name} (result {number})"), result)
            }),
        }
    }

    fn add(&mut self, source: String, result: &str) -> Result<()> {
        let refuse = |cause: &str| Err(Error::input(format!("{source} {cause}")));
        if result.len() > RESULT_LIMIT_MIB << 20 {
            return refuse(&format!("is too large: one result may have {RESULT_LIMIT_MIB} MiB"));
        }
        let fields = serde_json::from_str::<Fields>(result).ok();
        match fields.as_ref().and_then(|fields| fields.get("format")) {
            Some(hunt_document::FORMAT) => self.hunts.push(parse(source, result)?),
            Some(CensusShard::FORMAT) => self.censuses.push(parse(source, result)?),
            Some(programs::SHARD_FORMAT) => self.searches.push((source, result.to_owned())),
            _ => {
                return refuse(
                    "is not the result of `census quadra` or `hunt`, nor a shard of `test` or `check`",
                );
            }
        }
        Ok(())
    }
}

/// The text of each JSON value in `text`.
fn split(text: &str) -> serde_json::Result<Vec<&str>> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let mut results = Vec::new();
    let mut start = 0;
    while values.next().transpose()?.is_some() {
        results.push(&text[start..values.byte_offset()]);
        start = values.byte_offset();
    }
    Ok(results)
}

fn parse<T: DeserializeOwned>(source: String, result: &str) -> Result<(String, T)> {
    match serde_json::from_str(result) {
        Ok(shard) => Ok((source, shard)),
        Err(cause) => Err(Error::input(format!("cannot merge {source}: {cause}"))),
    }
}
