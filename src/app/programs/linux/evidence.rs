//! Gathers what a report says of a program.

use super::super::args::{CheckArgs, SearchArgs};
use super::super::{Evidence, Run, Telling};
use super::check::Program;
use super::examine::Extra;
use super::result::{Answer, Examined};
use crate::app::language::Language;
use clap::{Args, FromArgMatches};
use riffle_base::{Error, Result};

const RUNS: u64 = 3;

/// `words` are those after `riffle check`.
fn build(words: &[String]) -> Result<(Program, SearchArgs)> {
    let matches = CheckArgs::augment_args(clap::Command::new("check").no_binary_name(true))
        .try_get_matches_from(words);
    let args = matches
        .and_then(|it| CheckArgs::from_arg_matches(&it))
        .map_err(|cause| Error::input(cause.to_string()))?;
    Ok((Program::build(&args.paths, &args)?, args.search))
}

fn play(program: &Program, search: &SearchArgs, first_seed: u64) -> Vec<Run> {
    let run = |index| {
        let seed = first_seed.wrapping_add(index);
        let examined = program.examine(
            &SearchArgs { runs: Some(1), seed, time: None, ..search.clone() },
            Extra::Output,
        );
        Run {
            seed,
            output: String::from_utf8_lossy(&examined.output).into_owned(),
            has_failed: !examined.failures.is_empty(),
        }
    };
    (0..RUNS).map(run).collect()
}

pub(crate) fn runs(words: &[String], seed: u64) -> Result<Vec<Run>> {
    build(words).map(|(program, search)| play(&program, &search, seed))
}

/// It is an error if the program cannot be checked.
pub(crate) fn evidence(words: &[String], seed: u64, languages: &[Language]) -> Result<Evidence> {
    let (program, search) = build(words)?;
    let all = program.examine_in(&search, Extra::Timeline, languages);
    let Examined { document, failures, .. } = &all[0];
    if document.verdict == Answer::Refused {
        return Err(Error::input(format!(
            "{} cannot be checked: {}",
            program.name,
            document.reason.as_deref().unwrap_or_default()
        )));
    }
    let tell = |(examined, language): (&Examined, &Language)| Telling {
        verdict: language.say(&document.verdict.phrase()),
        scope: examined.scope.clone(),
        remarks: examined.reason.iter().chain(&examined.notes).cloned().collect(),
        stories: examined.failures.iter().map(|it| it.story.clone()).collect(),
        timeline: examined.timeline.clone(),
    };
    Ok(Evidence {
        document: serde_json::json!(document),
        exit: document.verdict.exit(),
        traces: failures.iter().map(|it| it.trace.clone()).collect(),
        runs: play(&program, &search, seed),
        tellings: all.iter().zip(languages).map(tell).collect(),
        name: program.name,
    })
}
