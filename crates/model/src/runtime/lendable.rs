//! A value that stays in a mutex while readers use it, and leaves it for a writer.

use super::Data;
use super::context::{self, copying};
use std::fmt::{self, Debug, Write};
use std::hash::{Hash, Hasher};
use std::mem;
use std::sync::Arc;

/// Unlike an `Arc`'s, its clone shares nothing, so that code gets the real value and riffle's copies
/// never make that seem shared.
#[derive(PartialEq, Eq)]
pub(crate) enum Lendable<T> {
    Here(Arc<T>),
    /// It hashes and prints as the value did, so that a run which makes no copies can be compared
    /// with one that does.
    Lent {
        hashed: Vec<Vec<u8>>,
        printed: Vec<String>,
    },
}

/// Hands on each piece that is hashed or printed.
struct Pieces<F>(F);

impl<F: FnMut(&[u8])> Hasher for Pieces<F> {
    fn write(&mut self, piece: &[u8]) {
        self.0(piece);
    }

    fn finish(&self) -> u64 {
        0
    }
}

impl<F: FnMut(&str)> Write for Pieces<F> {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        self.0(piece);
        Ok(())
    }
}

impl<T: Data> Lendable<T> {
    pub fn new(value: T) -> Self {
        Self::Here(Arc::new(value))
    }

    fn arc(&self) -> &Arc<T> {
        let Self::Here(value) = self else { panic!("the value is in use") };
        value
    }

    pub fn get(&self) -> &T {
        self.arc()
    }

    pub fn get_mut(&mut self) -> &mut T {
        let Self::Here(value) = self else { panic!("the value is in use") };
        Arc::make_mut(value)
    }

    /// The same value, for a reader.
    pub fn share(&self) -> Self {
        Self::Here(self.arc().clone())
    }

    /// The value, of which no trace stays.
    pub fn take(&mut self) -> Self {
        mem::replace(self, Self::Lent { hashed: Vec::new(), printed: Vec::new() })
    }

    /// The value, for a writer.
    pub fn lend(&mut self, keeps_a_copy: bool) -> Self {
        let value = self.take();
        if keeps_a_copy {
            *self = copying(|| value.clone());
        } else if !context::is_plain() {
            let mut hashed = Vec::new();
            let mut printed = Vec::new();
            value.get().hash(&mut Pieces(|piece: &[u8]| hashed.push(piece.to_vec())));
            let mut printer = Pieces(|piece: &str| printed.push(piece.to_owned()));
            let _ = copying(|| write!(printer, "{value:?}"));
            *self = Self::Lent { hashed, printed };
        }
        value
    }
}

impl<T: Clone> Clone for Lendable<T> {
    fn clone(&self) -> Self {
        match self {
            Self::Here(value) => Self::Here(Arc::new(T::clone(value))),
            Self::Lent { hashed, printed } => {
                Self::Lent { hashed: hashed.clone(), printed: printed.clone() }
            }
        }
    }
}

impl<T: Hash> Hash for Lendable<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        match self {
            // A hasher may treat a number otherwise than its bytes, so both go as bytes.
            Self::Here(value) => value.hash(&mut Pieces(|piece: &[u8]| hasher.write(piece))),
            Self::Lent { hashed, .. } => hashed.iter().for_each(|piece| hasher.write(piece)),
        }
    }
}

impl<T: Debug> Debug for Lendable<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Here(value) => value.fmt(f),
            Self::Lent { printed, .. } => printed.iter().try_for_each(|piece| f.write_str(piece)),
        }
    }
}
