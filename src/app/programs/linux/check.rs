//! `riffle check`, for one program.

use super::super::args::{CheckArgs, SearchArgs};
use super::examine::{Extra, Job};
use super::merge::ShardDocument;
use super::recipe::{Executable, Files, Recipe};
use super::result::{Answer, Examined};
use super::scratch;
use crate::app::cli::leftovers::ScratchFolder;
use crate::app::cli::saving::save_counterexample;
use crate::app::cli::terminal::{Exit, note, say, say_json};
use crate::app::language::Language;
use riffle_base::phrase::phrase;
use riffle_base::{Result, files};
use riffle_runtime::isolated;
use std::path::PathBuf;

const INPUT_LIMIT_MIB: u64 = 1;

/// A program that has been built.
pub(super) struct Program {
    pub name: String,
    pub files: Files,
    executable: Executable,
    scratch: ScratchFolder,
}

impl Program {
    pub fn build(paths: &[PathBuf], args: &CheckArgs) -> Result<Self> {
        let mut files = Files::at(paths)?;
        let includes = args
            .includes
            .iter()
            .map(|it| format!("-I{}", std::path::absolute(it).as_ref().unwrap_or(it).display()));
        files.flags.extend(
            includes
                .chain(args.defines.iter().map(|it| format!("-D{it}")))
                .chain(args.libraries.iter().map(|it| format!("-l{it}"))),
        );
        files.arguments.clone_from(&args.arguments);
        files.input = args
            .stdin
            .as_ref()
            .map(|it| files::read_text(it, INPUT_LIMIT_MIB))
            .transpose()?
            .unwrap_or_default();
        let scratch = scratch()?;
        let name = paths[0]
            .canonicalize()
            .ok()
            .and_then(|it| Some(it.file_name()?.to_string_lossy().into_owned()))
            .unwrap_or_default();
        Ok(Self { name, executable: files.build(scratch.path())?, files, scratch })
    }

    pub fn examine(&self, search: &SearchArgs, keeps: Extra) -> Examined {
        self.examine_in(search, keeps, &[search.lang.language]).remove(0)
    }

    pub fn examine_in(
        &self,
        search: &SearchArgs,
        keeps: Extra,
        languages: &[Language],
    ) -> Vec<Examined> {
        let job = Job {
            name: &self.name,
            recipe: Recipe::Files(self.files.clone()),
            search,
            test: None,
            keeps,
        };
        let examined = isolated(None, || {
            Ok(job.examine_in(
                &self.executable.load(self.scratch.path(), search.max_memory)?,
                languages,
            ))
        });
        examined
            .unwrap_or_else(|error| languages.iter().map(|_| Examined::of_error(&error)).collect())
    }
}

pub(super) fn run(args: &CheckArgs, as_json: bool) -> Result<Exit> {
    let mut examined = Program::build(&args.paths, args)?
        .examine(&args.search, if args.show { Extra::Output } else { Extra::Nothing });
    examined.save_traces(|trace, is_first| {
        save_counterexample(trace, args.search.trace.as_deref().filter(|_| is_first))
    })?;
    let output = String::from_utf8_lossy(&examined.output);
    match (output.trim_end(), as_json) {
        ("", _) => {}
        (output, true) => note(output),
        (output, false) => say(format!("{output}\n"))?,
    }
    match args.search.shard.filter(|_| as_json) {
        Some(shard) => {
            say_json(&ShardDocument::new(shard, &args.search, vec![(String::new(), &examined)]))?
        }
        None => print(&examined, args.search.lang.language, as_json)?,
    }
    Ok(examined.document.verdict.exit())
}

pub(super) fn print(examined: &Examined, language: Language, as_json: bool) -> Result<()> {
    if as_json {
        return say_json(&examined.document);
    }
    if examined.document.verdict == Answer::Violated {
        say(examined.stories() + "\n")?;
    }
    say(language.say(&phrase!("verdict: {verdict}", verdict = examined.summary(language))))?;
    examined.details("  ").iter().try_for_each(say)
}
