//! The strategy `command`: one that a program outside riffle plays.
//!
//! Flags are stored in traces and shards, and a file must never make riffle run anything. So the
//! command line is no flag. The application starts the program and [`install`]s it, and the flag
//! `strategy` only refers to it:
//!
//! | Value | Meaning |
//! |---|---|
//! | `command`, `command LABEL` | The installed program. The label keeps different programs' shards apart. |
//! | `command: ANSWERS` | What a program answered for one deal. No program is needed. |
//!
//! Before the model of a deal is made, [`complete_flags`] turns the first form into the second.
//! So no engine waits for the program, its failures are never taken for the model's, and every
//! trace replays without it.

mod answers;
mod rehearsal;

pub(crate) use answers::{Answer, Question};

use super::Strategy;
use super::recipe::Setting;
use answers::Answers;
use riffle_base::Flags;
use riffle_base::{Error, Result};
use std::sync::{Arc, OnceLock};

pub(crate) const NAME: &str = "command";

/// A running program that chooses discards.
pub(crate) trait Program: Send + Sync {
    /// The same question always gets the same answer. After one failure, every call fails.
    fn answer(&self, question: Question) -> Result<Answer>;
    /// That failure, if there was one, or one that shows only now that the program is heard out.
    #[cfg(feature = "cli")]
    fn check(&self) -> Result<()>;
    /// A word that differs between programs.
    #[cfg(feature = "cli")]
    fn label(&self) -> String;
}

static PROGRAM: OnceLock<Arc<dyn Program>> = OnceLock::new();

/// Makes `program` the one that the strategy `command` means, for the rest of this process.
#[cfg(feature = "cli")]
pub(crate) fn install(program: Arc<dyn Program>) {
    assert!(PROGRAM.set(program).is_ok(), "a command line names one program");
}

/// Fails if the installed program has. [`Strategy::discard`] cannot say so, and a line too many may
/// come late, so a command calls this before it gives any result. After new questions it takes a
/// moment.
#[cfg(feature = "cli")]
pub(crate) fn check() -> Result<()> {
    PROGRAM.get().map_or(Ok(()), |program| program.check())
}

enum Source {
    Running(Arc<dyn Program>),
    Recorded(Answers),
}

impl Source {
    /// `None` if `value`, of the flag `strategy`, is about another strategy.
    fn named(value: &str) -> Option<Result<Self>> {
        let rest = value.trim().strip_prefix(NAME)?;
        if let Some(answers) = rest.strip_prefix(':') {
            return Some(answers.parse().map(Self::Recorded));
        }
        let absent = || {
            Error::input(format!(
                "the strategy '{NAME}' is a program of your own: name it with --strategy-command"
            ))
        };
        (rest.is_empty() || rest.starts_with(' '))
            .then(|| PROGRAM.get().cloned().map(Self::Running).ok_or_else(absent))
    }

    fn answer(&self, question: Question) -> Result<Answer> {
        match self {
            Self::Running(program) => program.answer(question),
            Self::Recorded(answers) => answers.to(question),
        }
    }
}

impl Strategy for Source {
    fn name(&self) -> &str {
        NAME
    }

    fn discard(&self, seat: usize, hand: &[u8], memory: &mut u32) -> usize {
        let answer = match (self.answer(Question::new(seat, *memory, hand)), self) {
            (Ok(answer), _) => answer,
            // Any fixed answer lets the caller come to its end, where it calls `check`.
            (Err(_), Self::Running(_)) => Answer { index: 0, memory: 0 },
            // The rehearsal found an answer to each question that a run of the deal can ask.
            (Err(gap), Self::Recorded(_)) => panic!("{gap}"),
        };
        *memory = answer.memory;
        answer.index.into()
    }
}

/// The strategy that `value` names, if it is of this kind.
pub(super) fn strategy_named(value: &str) -> Option<Result<Arc<dyn Strategy>>> {
    Some(Source::named(value)?.map(|source| Arc::new(source) as Arc<dyn Strategy>))
}

/// Adds the program's label to a bare reference to it.
#[cfg(feature = "cli")]
pub(crate) fn labelled(flags: Flags) -> Flags {
    match PROGRAM.get() {
        Some(program) if flags.get("strategy") == Some(NAME) => {
            flags.with("strategy", format!("{NAME} {}", program.label()))
        }
        _ => flags,
    }
}

/// Replaces a reference to the program by all its answers for the deal, if there is one.
pub(super) fn complete_flags(flags: Flags) -> Result<Flags> {
    let Some(source) = flags.get("strategy").and_then(Source::named).transpose()? else {
        return Ok(flags);
    };
    let Setting { deal, rules, .. } = Setting::read(&flags)?;
    match (deal, &source) {
        (Some(deal), _) => {
            let answers = rehearsal::answers_for(&deal, rules.variant, |it| source.answer(it))?;
            Ok(flags.with("strategy", format!("{NAME}: {answers}")))
        }
        (None, Source::Running(_)) => Ok(flags),
        (None, Source::Recorded(_)) => {
            Err(Error::input("a program's recorded answers need the deal that they are for"))
        }
    }
}
