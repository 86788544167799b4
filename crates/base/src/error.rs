//! The one error type. A violated property is a result, never an error.

use super::phrase::Phrase;
use std::fmt;

/// The result of anything in riffle that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument or the content of a file is wrong.
    Input,
    /// A file or a stream could not be read or written.
    Io,
    /// The model breaks a rule that the checker relies on.
    Misuse,
    /// Stored evidence, such as a trace, does not match what the code does.
    Mismatch,
    /// The work was stopped before it had an answer.
    Stopped,
}

/// A failure, with a message that names its cause.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    /// Boxed, so that a `Result` stays small in the hot loops.
    message: Box<Phrase>,
}

impl Error {
    /// An error about a wrong argument or file, for a model to refuse its flags with.
    pub fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message.into())
    }

    #[doc(hidden)]
    pub fn new(kind: ErrorKind, message: impl Into<Phrase>) -> Self {
        Self { kind, message: Box::new(message.into()) }
    }

    /// The message, for a verdict to give as its reason.
    #[doc(hidden)]
    pub fn phrase(&self) -> Phrase {
        Phrase::clone(&self.message)
    }

    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.message)
    }
}

// `unwrap` in a test should show the explanation, not an escaped string.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.kind, self.message)
    }
}

impl std::error::Error for Error {}
