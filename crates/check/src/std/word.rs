//! What the engine knows of a primitive.

use crate::native::{Identity, Kind, Object, Variable, calls};
use crate::primitives::word;

/// A word that is 0 at the start of each execution.
#[derive(Debug)]
pub(super) struct Word(pub Identity);

impl Word {
    #[track_caller]
    pub const fn new(kind: Kind) -> Self {
        Self(Identity::new(kind))
    }

    #[inline]
    #[track_caller]
    pub fn object(&self) -> Object {
        calls::object(&self.0)
    }

    #[inline]
    #[track_caller]
    pub fn variable(&self) -> Variable {
        word(self.object())
    }
}

/// A word whose drop is checked against its uses.
#[derive(Debug)]
pub(super) struct Mortal(pub Word);

impl std::ops::Deref for Mortal {
    type Target = Word;

    #[inline]
    fn deref(&self) -> &Word {
        &self.0
    }
}

impl Mortal {
    #[track_caller]
    pub const fn new(kind: Kind) -> Self {
        Self(Word::new(kind))
    }

    #[inline]
    pub fn identity(&self) -> &Identity {
        &self.0.0
    }
}

impl Drop for Mortal {
    fn drop(&mut self) {
        if calls::is_checking() && !calls::is_ending() {
            calls::destroy(self.identity());
        }
    }
}
