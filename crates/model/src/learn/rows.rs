//! A table that is filled in as it is learnt, and is quick to read for small keys.

use rustc_hash::FxHashMap;

/// The entry of a key that has not been set.
pub(crate) const UNKNOWN: u32 = 0;
/// Keys below this are kept in an array, which for one row is a cache line.
const DENSE_KEYS: usize = 16;

#[derive(PartialEq, Eq, Hash)]
struct SparseKey {
    row: u32,
    key: u32,
}

/// Rows that each map keys to entries.
#[derive(Default)]
pub(crate) struct Rows {
    dense: Vec<[u32; DENSE_KEYS]>,
    sparse: FxHashMap<SparseKey, u32>,
}

impl Rows {
    /// Adds an empty row, and gives its number.
    pub fn add(&mut self) -> u32 {
        self.dense.push([UNKNOWN; DENSE_KEYS]);
        self.dense.len() as u32 - 1
    }

    #[inline(always)]
    pub fn get(&self, row: u32, key: u32) -> u32 {
        match self.dense[row as usize].get(key as usize) {
            Some(&entry) => entry,
            None => self.get_sparse(row, key),
        }
    }

    #[inline(never)]
    fn get_sparse(&self, row: u32, key: u32) -> u32 {
        self.sparse.get(&SparseKey { row, key }).copied().unwrap_or(UNKNOWN)
    }

    pub fn set(&mut self, row: u32, key: u32, entry: u32) {
        if let Some(dense) = self.dense[row as usize].get_mut(key as usize) {
            *dense = entry;
        } else {
            self.sparse.insert(SparseKey { row, key }, entry);
        }
    }
}
