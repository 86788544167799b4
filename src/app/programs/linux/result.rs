//! What checking one program has come to.

use crate::app::cli::saving::replay_hint;
use crate::app::cli::terminal::{BAD, Exit, GOOD, UNSURE, wrapped};
use crate::app::language::Language;
use riffle_base::phrase::{Phrase, phrase, plural};
use riffle_base::results::{Trace, Verdict};
use riffle_base::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// From the best to the worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Answer {
    Ignored,
    #[default]
    Holds,
    HoldsWithinBound,
    NothingFound,
    Refused,
    /// It cannot be built.
    Error,
    Incomplete,
    Violated,
}

impl From<Verdict> for Answer {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Holds => Answer::Holds,
            Verdict::HoldsWithinBound => Answer::HoldsWithinBound,
            Verdict::Incomplete => Answer::Incomplete,
            Verdict::Violated => Answer::Violated,
        }
    }
}

impl Answer {
    /// The answer for several programs. One that could not be checked leaves that incomplete.
    pub fn of_all(answers: impl Iterator<Item = Self>) -> Self {
        match answers.max() {
            None | Some(Answer::Ignored) => Answer::NothingFound,
            Some(Answer::Refused | Answer::Error) => Answer::Incomplete,
            Some(worst) => worst,
        }
    }

    pub fn exit(self) -> Exit {
        match self {
            Answer::Violated => Exit::Violated,
            Answer::Refused | Answer::Error | Answer::Incomplete => Exit::Incomplete,
            _ => Exit::Done,
        }
    }

    pub fn phrase(self) -> Phrase {
        match self {
            Answer::Ignored => phrase!("ignored"),
            Answer::Holds => Verdict::Holds.phrase(),
            Answer::HoldsWithinBound => Verdict::HoldsWithinBound.phrase(),
            Answer::NothingFound => phrase!("nothing-found"),
            Answer::Refused => phrase!("refused"),
            Answer::Error => phrase!("does not compile"),
            Answer::Incomplete => Verdict::Incomplete.phrase(),
            Answer::Violated => Verdict::Violated.phrase(),
        }
    }

    pub fn painted(self, language: Language) -> String {
        let style = match self.exit() {
            Exit::Violated => BAD,
            Exit::Done if self != Answer::Ignored => GOOD,
            _ => UNSURE,
        };
        format!("{style}{}{style:#}", language.say(&self.phrase()))
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Check {
    pub property: String,
    pub verdict: Answer,
    pub engine: String,
    pub scope: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<PathBuf>,
}

/// What `--json` prints.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Document {
    pub verdict: Answer,
    pub executions: u64,
    /// Of the first failure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<PathBuf>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub checks: Vec<Check>,
    /// What is suspected, and not proved.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Failure {
    pub trace: Trace,
    /// In the user's language.
    pub story: String,
    pub path: Option<PathBuf>,
}

/// Its texts are in the user's language.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Examined {
    pub document: Document,
    pub scope: String,
    pub reason: Option<String>,
    pub notes: Vec<String>,
    /// Each is distinct.
    pub failures: Vec<Failure>,
    /// Of the last run, if that was asked for.
    pub output: Vec<u8>,
    /// As SVG, if that was asked for: the first failure, or else one run.
    pub timeline: Option<String>,
    /// What the search has learnt, which shards must agree on.
    pub lessons: Vec<String>,
}

impl Examined {
    pub fn unchecked(verdict: Answer, reason: &str) -> Self {
        let reason = Some(reason.to_owned());
        Self {
            document: Document { verdict, reason: reason.clone(), ..Document::default() },
            reason,
            ..Self::default()
        }
    }

    pub fn of_error(error: &Error) -> Self {
        let verdict =
            if error.kind() == ErrorKind::Stopped { Answer::Incomplete } else { Answer::Refused };
        let reason = error.to_string();
        Self::unchecked(
            verdict,
            reason.strip_prefix("the code cannot be checked: ").unwrap_or(&reason),
        )
    }

    /// `save` is told whether a trace is the first.
    pub fn save_traces(
        &mut self,
        mut save: impl FnMut(&Trace, bool) -> Result<Option<PathBuf>>,
    ) -> Result<()> {
        for (index, failure) in self.failures.iter_mut().enumerate() {
            failure.path = save(&failure.trace, index == 0)?;
            let check =
                self.document.checks.iter_mut().find(|it| {
                    Some(&*it.property) == failure.trace.violates() && it.trace.is_none()
                });
            check.into_iter().for_each(|it| it.trace.clone_from(&failure.path));
        }
        self.document.trace = self.failures.first().and_then(|it| it.path.clone());
        Ok(())
    }

    pub fn violated(&self) -> Vec<&str> {
        self.document
            .checks
            .iter()
            .filter(|it| it.verdict == Answer::Violated)
            .map(|it| &*it.property)
            .collect()
    }

    /// Each with the command that replays it.
    pub fn stories(&self) -> String {
        let tell = |it: &Failure| {
            [Some(it.story.clone()), it.path.as_deref().map(|it: &Path| replay_hint(it))]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join("\n\n")
        };
        self.failures.iter().map(tell).collect::<Vec<_>>().join("\n\n")
    }

    /// The verdict, with what is violated or how much was run.
    pub fn summary(&self, language: Language) -> String {
        let verdict = self.document.verdict.painted(language);
        match self.document.verdict {
            Answer::Violated => format!("{verdict} ({})", self.violated().join(", ")),
            _ if self.document.executions == 0 => verdict,
            _ => format!(
                "{verdict} ({})",
                language.say(&plural!(
                    self.document.executions,
                    "{count} execution",
                    "{count} executions"
                ))
            ),
        }
    }

    /// What the verdict covers or why there is none, and any notes.
    pub fn details(&self, indent: &str) -> Vec<String> {
        let scope = (self.document.verdict.exit() == Exit::Done && !self.scope.is_empty())
            .then_some(&self.scope);
        scope
            .into_iter()
            .chain(&self.reason)
            .chain(&self.notes)
            .map(|it| wrapped(it, indent))
            .collect()
    }
}
