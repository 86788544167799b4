//! The shards of a whole search, and `riffle merge` for them.

use super::super::SHARD_FORMAT;
use super::super::args::SearchArgs;
use super::check::print;
use super::result::{Answer, Document, Examined, Failure};
use super::test::{Row, Suite};
use crate::app::cli::saving::save_counterexample;
use crate::app::cli::terminal::{Exit, say, say_json};
use crate::app::language::Language;
use riffle_base::results::Trace;
use riffle_base::shard::{Part, Setting, check_complete};
use riffle_base::{Error, Result, Shard};
use serde::{Deserialize, Serialize};
use std::path::Path;

const VERSION: u32 = 1;

/// What a shard prints with `--json`.
#[derive(Serialize, Deserialize)]
pub(super) struct ShardDocument {
    format: String,
    version: u32,
    shard: Shard,
    verdict: Answer,
    /// The flags that decide what is searched.
    search: String,
    programs: Vec<Program>,
}

#[derive(Serialize, Deserialize)]
struct Program {
    /// The target and the name of a test, or nothing for a whole program.
    name: String,
    /// Searches that have learnt different things are cut into different pieces.
    lessons: Vec<String>,
    result: Document,
    failure: Option<Trace>,
}

impl ShardDocument {
    pub fn new(shard: Shard, search: &SearchArgs, examined: Vec<(String, &Examined)>) -> Self {
        let program = |(name, it): (String, &Examined)| Program {
            name,
            lessons: it.lessons.clone(),
            result: it.document.clone(),
            failure: it.failures.first().map(|it| it.trace.clone()),
        };
        let programs: Vec<Program> = examined.into_iter().map(program).collect();
        let SearchArgs { preemptions, seed, max_delay, no_symmetry, .. } = search;
        Self {
            format: SHARD_FORMAT.to_owned(),
            version: VERSION,
            shard,
            verdict: Answer::of_all(programs.iter().map(|it| it.result.verdict)),
            search: format!(
                "preemptions {preemptions:?}, seed {seed}, max-delay {max_delay:?}, no-symmetry {no_symmetry}"
            ),
            programs,
        }
    }
}

fn read((source, text): &(String, String)) -> Result<ShardDocument> {
    let shard: ShardDocument = serde_json::from_str(text)
        .map_err(|cause| Error::input(format!("cannot merge {source}: {cause}")))?;
    if shard.version > VERSION {
        Err(Error::input(format!("{source} comes from a newer riffle; use that one")))
    } else {
        Ok(shard)
    }
}

/// Each shard is given as its source and its text.
pub(crate) fn merge(
    texts: &[(String, String)],
    mut trace: Option<&Path>,
    as_json: bool,
) -> Result<Exit> {
    let shards = texts.iter().map(read).collect::<Result<Vec<_>>>()?;
    let part = |((source, _), it): (&(String, String), &ShardDocument)| {
        let names: Vec<_> = it
            .programs
            .iter()
            .map(|it| {
                (&it.name, it.result.checks.first().and_then(|it| it.scope.split(',').next()))
            })
            .collect();
        Part {
            source: source.clone(),
            shard: it.shard,
            settings: vec![Setting::new("search", &it.search), Setting::new("programs", names)],
        }
    };
    let gap = match check_complete(&texts.iter().zip(&shards).map(part).collect::<Vec<_>>()) {
        Err(error) if !error.to_string().starts_with("missing shard") => return Err(error),
        checked => checked.err().map(|it| it.to_string()),
    };
    let mut all = Vec::new();
    for (index, first) in shards[0].programs.iter().enumerate() {
        let mut examined =
            join(shards.iter().map(|it| &it.programs[index]).collect(), gap.as_deref());
        examined.save_traces(|it, _| save_counterexample(it, trace.take()))?;
        all.push((first.name.split_once(' ').unwrap_or_default(), examined));
    }
    let verdict = Answer::of_all(all.iter().map(|it| it.1.document.verdict));
    match &all[..] {
        [(("", ""), only)] => print(only, Language::English, as_json)?,
        _ if as_json => say_json(&Suite {
            verdict,
            tests: all
                .iter()
                .map(|((target, name), it)| Row { name, target, document: &it.document })
                .collect(),
        })?,
        _ => all.iter().try_for_each(|((_, name), it)| {
            say(format!("\ntest {name}")).and_then(|()| print(it, Language::English, false))
        })?,
    }
    Ok(verdict.exit())
}

fn join(parts: Vec<&Program>, gap: Option<&str>) -> Examined {
    let worst = parts
        .iter()
        .max_by_key(|it| (it.result.verdict, it.result.checks.first().map(|it| it.scope.len())))
        .expect("there is a shard");
    let mut document = Document {
        executions: parts.iter().map(|it| it.result.executions).sum(),
        ..worst.result.clone()
    };
    let differ = parts.iter().any(|it| it.lessons != worst.lessons).then_some("the shards have met different code, loops or primitives, and so do not fit together; build the same source for each, or search without shards");
    if let Some(reason) = gap.or(differ).filter(|_| document.verdict.exit() == Exit::Done) {
        (document.verdict, document.reason) = (Answer::Incomplete, Some(reason.to_owned()));
        document.checks.iter_mut().for_each(|it| it.verdict = Answer::Incomplete);
    }
    document.checks.iter_mut().for_each(|it| it.trace = None);
    let failures = worst
        .failure
        .iter()
        .map(|it| Failure { story: it.to_string(), trace: it.clone(), path: None })
        .collect();
    let scope = document.checks.first().map(|it| it.scope.clone()).unwrap_or_default();
    Examined { scope, reason: document.reason.clone(), document, failures, ..Examined::default() }
}
