//! The `replay` command.

use super::catalog::Catalog;
use super::terminal::{Exit, say, say_json};
use super::{screen, verify};
use crate::app::language::{self, Language};
use crate::app::programs;
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::results::{Check, Findings, Story, Trace, Verdict};
use riffle_base::text::counted;
use riffle_base::{Error, ErrorKind, Result};
use riffle_model::Model;
use riffle_model::Run;
use riffle_model::internals::replay_until;
use serde::Serialize;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  riffle replay quadra-no-deadlock.json\n  \
                        riffle replay quadra-no-deadlock.json --sync --step 4\n  \
                        riffle replay quadra-no-deadlock.json --show")]
pub(crate) struct Args {
    /// A trace, from `play --record`, `verify`, `hunt`, `test` or `check`
    file: PathBuf,
    /// Show every sync operation, not only the model's own words
    #[arg(long)]
    sync: bool,
    /// Stop after this step, and show the whole state there
    #[arg(long, value_name = "N", conflicts_with = "show")]
    step: Option<usize>,
    /// For the trace of a program: run it under this debugger, which stops at the fault
    #[arg(long, value_name = "gdb")]
    debugger: Option<String>,
    #[command(flatten)]
    show: screen::Flags,
    #[command(flatten)]
    lang: language::Flag,
}

/// A trace that has been executed again, and how to print it.
pub(crate) struct Replay<'a> {
    pub run: Run,
    pub trace: Trace,
    pub path: &'a Path,
    pub as_json: bool,
    pub language: Language,
    every_operation: bool,
}

/// The JSON of a run that violates nothing.
#[derive(Serialize)]
struct RunDocument<'a> {
    model: &'a str,
    finished: bool,
    operations: usize,
    digest: Option<String>,
}

/// The JSON of `--step`.
#[derive(Serialize)]
struct StepDocument {
    step: usize,
    steps: usize,
    state: String,
    processes: Vec<String>,
}

pub(crate) fn run(args: &Args, catalog: &Catalog, as_json: bool) -> Result<Exit> {
    if let Some(trace) = Trace::load(&args.file).ok().filter(programs::is_of_a_program) {
        return programs::replay(
            &trace,
            &args.file,
            args.debugger.as_deref(),
            args.lang.language,
            as_json,
        );
    }
    if args.debugger.is_some() {
        return Err(Error::input("--debugger is for a trace from `test` or `check`"));
    }
    let projector = args.show.projector(args.lang.language, as_json)?;
    let (model, run) = replay_file(&args.file, catalog)?;
    let trace = run.trace()?;
    let replay = Replay {
        run,
        trace,
        path: &args.file,
        as_json,
        language: args.lang.language,
        every_operation: args.sync,
    };
    let game = catalog.game(model.name());
    if let Some(mut projector) = projector {
        game.show(&replay, &mut projector)?;
    }
    match args.step {
        Some(step) => replay.tell_step(&model, step),
        None => game.tell(&replay),
    }
}

/// Reads a trace, makes its model and executes it.
pub(crate) fn replay_file(path: &Path, catalog: &Catalog) -> Result<(Model, Run)> {
    let (trace, edited) = Trace::load_even_if_edited(path)?;
    if let Some(edited) = edited.clone().filter(|_| programs::is_of_a_program(&trace)) {
        return Err(edited);
    }
    match (execute(&trace, catalog), edited) {
        (Ok(replayed), None) => Ok(replayed),
        (Ok(_), Some(edited)) => Err(edited),
        (Err(error), None) => Err(Error::new(error.kind(), format!("{}: {error}", path.display()))),
        (Err(error), Some(edited)) => {
            let kind = match error.kind() {
                ErrorKind::Mismatch => ErrorKind::Mismatch,
                _ => ErrorKind::Input,
            };
            Err(Error::new(kind, format!("{edited}; {error}")))
        }
    }
}

fn execute(trace: &Trace, catalog: &Catalog) -> Result<(Model, Run)> {
    let model = catalog.find(trace.model())?.model(trace.flags())?;
    let run = trace.replay(&model)?;
    // The run has the model as the trace was made with it.
    Ok((run.model.clone(), run))
}

impl Replay<'_> {
    /// Prints the run as that of any model.
    pub fn tell(&self) -> Result<Exit> {
        let violation = self.violation();
        match &violation {
            _ if !self.as_json => say(self.story())?,
            Some(document) => say_json(document)?,
            None => say_json(&RunDocument {
                model: self.trace.model(),
                finished: self.run.finished(),
                operations: self.trace.events().len(),
                digest: self.run.digest(),
            })?,
        }
        Ok(if violation.is_some() { Exit::Violated } else { Exit::Done })
    }

    pub fn story(&self) -> String {
        self.telling().whole()
    }

    fn telling(&self) -> Story<'_> {
        Story {
            trace: &self.trace,
            language: &self.language,
            every_operation: self.every_operation,
        }
    }

    /// What `verify` would print as JSON, if the run violates a property.
    pub fn violation(&self) -> Option<verify::Document> {
        let trace = &self.trace;
        let property = trace.violates()?;
        let mut check = Check::new(property, Verdict::Violated, &trace.engine, &trace.scope);
        check.executions = Some(1);
        let findings = Findings::new(vec![check]);
        Some(verify::Document::new(findings, None, Some(self.path)))
    }

    fn tell_step(&self, model: &Model, step: usize) -> Result<Exit> {
        let length = self.trace.events().len();
        if step > length {
            let length = counted(length, "step");
            return Err(Error::input(format!(
                "--step {step} is past the end: the trace has {length}"
            )));
        }
        let machine = replay_until(&self.trace, model, step)?.machine;
        let doing = |process| {
            let who = machine.title(process);
            match machine.awaited(process) {
                _ if machine.is_done(process) => phrase!("{who} has ended", who),
                Some(wait) => phrase!("{who} waits for {what}", who, what = wait.phrase()),
                None => {
                    let intention = machine.intention(process);
                    phrase!("{who} is about to {intention}", who, intention)
                }
            }
        };
        let processes: Vec<Phrase> = (0..machine.processes.len()).map(doing).collect();
        let state = machine.instance.describe()?;
        if self.as_json {
            let processes = processes.iter().map(Phrase::to_string).collect();
            say_json(&StepDocument { step, steps: length, state: state.to_string(), processes })?;
        } else {
            let indented = |text: Phrase| textwrap::indent(&self.language.say(&text), "  ");
            let paragraphs = [
                self.telling().first_steps(step).join("\n"),
                self.language.say(&phrase!("after step {step} of {length}:", step, length)),
                indented(state),
                indented(Phrase::joined(processes, "\n")),
            ];
            say(paragraphs.join("\n\n"))?;
        }
        Ok(Exit::Done)
    }
}
