//! `--strategy-command`: starts the user's program, and keeps what it has answered.
//!
//! Every engine needs a strategy to be a function of its question. Asking each question once makes
//! it one. That would hide a program that is random or keeps secrets, whose verdict would then be
//! about nothing that it does again. So a second copy gets a sample of the questions, and must agree.

mod process;

use crate::app::cli::saving::shell_word;
use crate::app::cli::values;
use crate::models::quadra::program::{self, Answer, NAME, Program, Question};
use clap::builder::ArgPredicate;
use clap::{Arg, ArgMatches};
use process::Process;
use riffle_base::digest::Digest;
use riffle_base::text::grouped;
use riffle_base::{Error, Result, unpoisoned};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

const COMMAND_FLAG: &str = "strategy-command";
const TIMEOUT_FLAG: &str = "strategy-timeout";

/// About 200 MB of answers.
const MOST_QUESTIONS: usize = 4_000_000;
/// A counter that never stops would keep an endless deal from ever being seen to repeat.
const MOST_MEMORIES: usize = 20_000;
/// The second copy gets every other one of the first so many questions, and then one in so many.
const SAMPLE: usize = 64;

/// Adds the flags to a command that has `--strategy`, which then defaults to the program.
pub(crate) fn with_flags(command: clap::Command) -> clap::Command {
    let program = Arg::new(COMMAND_FLAG)
        .long(COMMAND_FLAG)
        .value_name("COMMAND")
        .help_heading("Your own strategy")
        .conflicts_with("strategy")
        .help("a program that chooses the discards, such as 'python3 mine.py'");
    // Below the ten seconds after which `hunt` blames the model for a step that does not return.
    let timeout = Arg::new(TIMEOUT_FLAG)
        .long(TIMEOUT_FLAG)
        .value_name("SECONDS")
        .help_heading("Your own strategy")
        .value_parser(values::seconds)
        .default_value("8")
        .help("the time that the program has for one answer");
    let default_to_program =
        |strategy: Arg| strategy.default_value_if(COMMAND_FLAG, ArgPredicate::IsPresent, NAME);
    command.mut_arg("strategy", default_to_program).args([program, timeout])
}

static COMMAND_LINE: OnceLock<String> = OnceLock::new();

/// That of the program which is running, if one is.
pub(crate) fn command_line() -> Option<&'static str> {
    COMMAND_LINE.get().map(String::as_str)
}

/// The flag that chooses the strategy `name` again, for a command to paste.
pub(crate) fn flag_for(name: &str) -> String {
    match COMMAND_LINE.get() {
        _ if name != NAME => format!("--strategy {name}"),
        Some(line) => format!("--{COMMAND_FLAG} {}", shell_word(line)),
        None => format!("--{COMMAND_FLAG} COMMAND"),
    }
}

/// Ends the program when it is dropped.
pub(crate) struct Started(Arc<Guest>);

impl Drop for Started {
    fn drop(&mut self) {
        unpoisoned(self.0.state.lock()).end(Error::input("the strategy's program has been ended"));
    }
}

/// Starts the program, if the command line names one. Nothing else in riffle does.
pub(crate) fn start(mut matches: &ArgMatches) -> Result<Option<Started>> {
    while let Some((_, inner)) = matches.subcommand() {
        matches = inner;
    }
    // A user's own model may have a flag of the first name, but has no time under the second.
    let (Ok(Some(line)), Ok(Some(&patience))) = (
        matches.try_get_one::<String>(COMMAND_FLAG),
        matches.try_get_one::<Duration>(TIMEOUT_FLAG),
    ) else {
        return Ok(None);
    };
    let copies = Copies {
        first: Process::start(line, patience, true)?,
        second: Process::start(line, patience, false)?,
    };
    let state =
        State { copies: Ok(copies), answers: FxHashMap::default(), memories: FxHashSet::default() };
    let guest = Arc::new(Guest { line: line.clone(), state: Mutex::new(state) });
    COMMAND_LINE.get_or_init(|| line.clone());
    program::install(guest.clone());
    Ok(Some(Started(guest)))
}

struct Guest {
    line: String,
    state: Mutex<State>,
}

struct State {
    /// Or why they have been ended.
    copies: Result<Copies>,
    answers: FxHashMap<Question, Answer>,
    memories: FxHashSet<u32>,
}

struct Copies {
    first: Process,
    second: Process,
}

impl Program for Guest {
    fn answer(&self, question: Question) -> Result<Answer> {
        let mut state = unpoisoned(self.state.lock());
        state.answer(question).inspect_err(|failure| state.end(failure.clone()))
    }

    fn check(&self) -> Result<()> {
        let mut state = unpoisoned(self.state.lock());
        let copies = state.copies.as_mut().map_err(|failure| failure.clone())?;
        // Only the first copy's answers are used.
        copies.first.hear_out().inspect_err(|failure| state.end(failure.clone()))
    }

    fn label(&self) -> String {
        let mut digest = Digest::new();
        digest.add_text(&self.line);
        format!("{:016x}", digest.finish())
    }
}

impl State {
    fn end(&mut self, reason: Error) {
        self.copies = Err(reason);
    }

    fn answer(&mut self, question: Question) -> Result<Answer> {
        let Copies { first, second } = self.copies.as_mut().map_err(|failure| failure.clone())?;
        if let Some(&known) = self.answers.get(&question) {
            return Ok(known);
        }
        let asked = self.answers.len();
        if asked == MOST_QUESTIONS {
            return Err(first.fault(format!(
                "would be asked more than {} different questions, which is the limit; use fewer \
                 values of MEMORY, or a smaller table",
                grouped(MOST_QUESTIONS)
            )));
        }
        let answer = first.ask(question)?;
        // The second copy skips questions, so a program that counts or remembers them differs.
        let stride = if asked < SAMPLE { 2 } else { SAMPLE };
        if asked % stride == 1
            && let again = second.ask(question)?
            && again != answer
        {
            first.hear_out()?;
            second.hear_out()?;
            return Err(first.fault(format!(
                "contradicts itself: it answered '{question}' with '{answer}', and a second copy \
                 of it with '{again}'. An answer may depend on nothing but the question, so keep \
                 what a player remembers in MEMORY, and use no random numbers"
            )));
        }
        self.memories.insert(answer.memory);
        if self.memories.len() > MOST_MEMORIES {
            return Err(first.fault(format!(
                "has used more than {} values of MEMORY, which is the limit; a counter must stop \
                 or start again",
                grouped(MOST_MEMORIES)
            )));
        }
        self.answers.insert(question, answer);
        Ok(answer)
    }
}
