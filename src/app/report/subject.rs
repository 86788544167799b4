//! Whose play a report on quadra is about.
//!
//! The evidence runs the subject through [`Subject::flags`] and [`Subject::rule`], and every
//! command in the text gets it from here. All that the short edition says of it is in the macros
//! of `templates/LANG/strategy.md`.

use crate::app::cli::saving::shell_word;
use crate::app::quadra::program::command_line;
use crate::models::quadra::{Strategy, program, strategy_named};
use riffle_base::Flags;
use riffle_base::{Error, Result};
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::sync::Arc;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Subject {
    #[default]
    Patient,
    Greedy,
    /// A strategy's program. Its command is only ever shown: no file makes riffle run one.
    Program {
        command: String,
        /// The report's folder, as seen from where the command works.
        folder: String,
    },
}

impl Subject {
    /// `strategy` is the value of `--strategy`, which `--strategy-command` also sets.
    pub fn named(strategy: &str, folder: &Path) -> Result<Self> {
        let subject = match (strategy_named(strategy)?.name(), command_line()) {
            ("patient", _) => Self::Patient,
            ("greedy", _) => Self::Greedy,
            (_, Some(command)) => {
                Self::Program { command: command.to_owned(), folder: folder.display().to_string() }
            }
            (_, None) => return Err(Error::input("--strategy takes patient or greedy")),
        };
        if !subject.can_be_quoted() {
            return Err(Error::input(
                "the report quotes the strategy's command and its own folder, so each must be one \
                 line; put a longer program in a file",
            ));
        }
        Ok(subject)
    }

    pub fn can_be_quoted(&self) -> bool {
        let Self::Program { command, folder } = self else { return true };
        !command.contains(char::is_control) && !folder.contains(char::is_control)
    }

    pub fn is_program(&self) -> bool {
        matches!(self, Self::Program { .. })
    }

    /// As the model's flag `strategy` has it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Patient => "patient",
            Self::Greedy => "greedy",
            Self::Program { .. } => program::NAME,
        }
    }

    pub fn flags(&self) -> Flags {
        Flags::new().with("strategy", self.name())
    }

    /// Fails for a program that this command line has not started.
    pub fn rule(&self) -> Result<Arc<dyn Strategy>> {
        if self.is_program() && command_line().is_none() {
            return Err(Error::input(format!(
                "the report is about a strategy's program, and riffle runs none that only a file \
                 names; it was written with{}",
                self.option()
            )));
        }
        strategy_named(self.name())
    }

    /// What a command that plays or verifies needs at its end.
    pub fn option(&self) -> String {
        match self {
            Self::Patient => String::new(),
            Self::Greedy => " --strategy greedy".to_owned(),
            Self::Program { command, .. } => format!(" --strategy-command {}", shell_word(command)),
        }
    }

    /// What `riffle report` needs at its end, to read the report again.
    pub fn report_options(&self) -> String {
        let Self::Program { folder, .. } = self else { return String::new() };
        format!(" --out={}{}", shell_word(folder), self.option())
    }

    /// A file of the report, as a word of a command. Commands are run in the report's folder, or
    /// else where the program's own command works.
    pub fn path(&self, file: &str) -> String {
        let Self::Program { folder, .. } = self else { return file.to_owned() };
        let start = if folder.starts_with('-') { "./" } else { "" };
        shell_word(&format!("{start}{}", Path::new(folder).join(file).display()))
    }
}
