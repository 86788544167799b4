//! The engine's objects, and the guest's memory that they stand for.
//!
//! The memory of an atomic always has its last value, so plain code that owns it may read or move it. If
//! the memory is found to have another, plain code has written it, and it is a new atomic from then on.

use super::layout::Address;
use riffle_check::program::{Object, Variable};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Default)]
pub struct Word {
    /// Null for an inner part of a primitive.
    pub address: Address,
    /// 0 if the engine's value is not kept in memory.
    pub bytes: u64,
    initial: u64,
    value: u64,
}

#[derive(Default)]
pub struct Words {
    pub all: Vec<Word>,
    /// By address, and by whether the value is kept there.
    known: FxHashMap<(u64, bool), Object>,
}

impl Words {
    pub fn clear(&mut self) {
        self.all.clear();
        self.known.clear();
    }

    pub fn add(&mut self, word: Word) -> Object {
        self.all.push(word);
        self.all.len() - 1
    }

    #[inline]
    pub fn variable(&mut self, address: Address, bytes: u64) -> Variable {
        let value = address.read_number(bytes);
        let known = self.known.get(&(address.0, true)).map(|&object| (object, self.all[object]));
        if let Some((object, word)) = known.filter(|(_, it)| (it.bytes, it.value) == (bytes, value))
        {
            return Variable { object, initial: word.initial };
        }
        let object = self.add(Word { address, bytes, initial: value, value });
        self.known.insert((address.0, true), object);
        Variable { object, initial: value }
    }

    /// Whether the address is in an atomic of eight bytes.
    pub fn is_in_a_long_one(&self, address: Address) -> bool {
        self.known.get(&(address.0 & !7, true)).is_some_and(|&it| {
            self.all[it].bytes == 8 && self.all[it].value == Address(address.0 & !7).read::<u64>()
        })
    }

    /// For a primitive whose state only the engine has.
    pub fn object(&mut self, address: Address) -> Object {
        let next = self.all.len();
        let object = *self.known.entry((address.0, false)).or_insert(next);
        if object == next {
            self.all.push(Word { address, ..Word::default() });
        }
        object
    }

    pub fn has_object(&self, address: Address) -> bool {
        self.known.contains_key(&(address.0, false))
    }

    /// Makes the primitive at the address a new one.
    pub fn forget(&mut self, address: Address) {
        self.known.remove(&(address.0, false));
    }

    /// Gives the word if its memory has changed.
    #[inline]
    pub fn hold(&mut self, object: Object, value: u64) -> Option<Word> {
        let word = &mut self.all[object];
        // Memory that has been put to another use is left alone.
        if word.bytes == 0 || word.address.read_number(word.bytes) != word.value {
            return None;
        }
        word.address.write_number(word.bytes, value);
        word.value = word.address.read_number(word.bytes);
        Some(*word)
    }

    /// Puts the last value back, after the guest has been shown another or has stored its own.
    pub fn restore(&self, object: Object) {
        let word = self.all[object];
        word.address.write_number(word.bytes, word.value);
    }
}
