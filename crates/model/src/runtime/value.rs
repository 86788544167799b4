//! Copies of a model's data, with the types erased, for the engines to store and compare.

use super::context;
use super::copies;
use rustc_hash::{FxBuildHasher, FxHasher};
use std::any::Any;
use std::fmt::{self, Debug, Write};
use std::hash::{BuildHasher, Hash, Hasher};

/// Of a longer `Debug` text only the start is compared, since making it is slow.
const MOST_DEBUG_BYTES: usize = 4096;

/// What a primitive or a process can hold: anything that the explorer can copy, compare and show.
///
/// Derive `Clone, Debug, PartialEq, Eq, Hash`. Equal values must behave alike, and a clone must
/// share nothing that can change.
pub trait Data: Clone + Eq + Hash + Debug + Send + 'static {}

impl<T: Clone + Eq + Hash + Debug + Send + 'static> Data for T {}

trait Erased: Any + Debug + Send {
    fn same(&self, other: &dyn Any) -> bool;
    fn feed(&self, hasher: &mut dyn Hasher);
    fn copy(&self) -> Box<dyn Erased>;
    fn discard(self: Box<Self>);
}

impl<T: Data> Erased for T {
    fn same(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn feed(&self, mut hasher: &mut dyn Hasher) {
        self.hash(&mut hasher);
    }

    fn copy(&self) -> Box<dyn Erased> {
        Box::new(context::copying(|| self.clone()))
    }

    fn discard(self: Box<Self>) {
        copies::discard_safely(*self);
    }
}

/// A hash of how `data` prints. The order within a set or a map does not count, since equal hash
/// tables print in different ones.
fn look_of(data: &impl Debug) -> u64 {
    #[derive(Default)]
    struct Sink {
        in_order: FxHasher,
        in_any_order: u64,
        open_sets: usize,
        bytes: usize,
    }
    impl Write for Sink {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            // A struct's braces come with spaces, so these are a set's or a map's.
            match text {
                "{" => self.open_sets += 1,
                "}" => self.open_sets = self.open_sets.saturating_sub(1),
                _ if self.open_sets == 0 => self.in_order.write(text.as_bytes()),
                _ => {
                    self.in_any_order = self.in_any_order.wrapping_add(FxBuildHasher.hash_one(text))
                }
            }
            self.bytes += text.len();
            // The error is how formatting is stopped early.
            if self.bytes > MOST_DEBUG_BYTES && self.open_sets == 0 {
                Err(fmt::Error)
            } else {
                Ok(())
            }
        }
    }
    let mut sink = Sink::default();
    let _ = context::copying(|| write!(sink, "{data:?}"));
    sink.in_order.write_u64(sink.in_any_order);
    sink.in_order.finish()
}

/// A number that is the same for equal [`Value`]s, and needs no copy.
pub(super) fn fingerprint<T: Data>(data: &T) -> u64 {
    let mut hasher = FxHasher::default();
    data.hash(&mut hasher);
    hasher.write_u64(look_of(data));
    hasher.finish()
}

/// A copy of some [`Data`].
pub struct Value {
    data: Box<dyn Erased>,
    look: u64,
}

impl Value {
    /// Part of a state. It equals another only if it also prints alike, so that an `Eq` which
    /// ignores a field cannot merge two states that behave differently.
    pub fn new(data: impl Data) -> Self {
        Self { look: look_of(&data), data: Box::new(data) }
    }

    /// What a run comes to. Outcomes are the same if their own `Eq` says so.
    pub fn outcome(data: impl Data) -> Self {
        Self { look: 0, data: Box::new(data) }
    }

    pub fn as_type<T: Data>(&self) -> Option<&T> {
        (&*self.data as &dyn Any).downcast_ref()
    }

    /// A measure of its size that takes in what it owns on the heap.
    pub fn hashed_bytes(&self) -> usize {
        struct Counter(usize);
        impl Hasher for Counter {
            fn write(&mut self, bytes: &[u8]) {
                self.0 += bytes.len();
            }

            fn finish(&self) -> u64 {
                self.0 as u64
            }
        }
        let mut counter = Counter(0);
        self.hash(&mut counter);
        counter.0
    }
}

impl riffle_base::results::Outcome for Value {
    fn data(&self) -> &dyn Any {
        &*self.data
    }
}

impl Clone for Value {
    fn clone(&self) -> Self {
        Self { data: (*self.data).copy(), look: self.look }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.look == other.look && (*self.data).same(&*other.data as &dyn Any)
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (*self.data).feed(hasher);
        hasher.write_u64(self.look);
    }
}

impl Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.data.fmt(f)
    }
}

impl Drop for Value {
    fn drop(&mut self) {
        std::mem::replace(&mut self.data, Box::new(())).discard();
    }
}
