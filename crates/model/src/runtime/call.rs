//! Lets a primitive that is made of several operations say how little of them its caller keeps.
//!
//! A position holds every answer of its step. But after `Barrier::wait` a process knows only
//! whether it came last, whatever counts it saw on the way. So all ways through one call that keep
//! the same may lead to one position.

use super::context::{self, Mode};
use super::{Data, Value};

/// All that a process remembers of the operations since one depth of its step.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Kept<V = Value> {
    pub since_depth: u32,
    /// Which wait of the call it is in. `None` once the call has returned.
    pub wait: Option<u8>,
    pub value: V,
}

impl<V> Kept<V> {
    pub fn map<W>(self, change: impl FnOnce(V) -> W) -> Kept<W> {
        Kept { since_depth: self.since_depth, wait: self.wait, value: change(self.value) }
    }
}

/// A call on such a primitive. It must begin with an operation.
pub(crate) struct Call {
    /// `None` outside a step.
    depth: Option<u32>,
}

impl Call {
    #[inline]
    pub fn begin() -> Self {
        Self { depth: context::with_frame(|frame| frame.depth.get()) }
    }

    /// Says that the call is parked in its wait of this `number`, and remembers nothing else.
    #[inline]
    pub fn is_parked(&self, number: u8) {
        self.keep(Some(number), || ());
    }

    /// Says that the call is over, holds no mutex, and leaves its caller nothing but `result`.
    #[inline]
    pub fn returns<T: Data>(self, result: impl FnOnce() -> T) {
        self.keep(None, result);
    }

    #[inline]
    fn keep<T: Data>(&self, wait: Option<u8>, value: impl FnOnce() -> T) {
        let Some(since_depth) = self.depth else { return };
        if context::mode() == Mode::Running
            && context::with_frame(|frame| frame.wants_kept.get()) == Some(true)
        {
            let kept = Kept { since_depth, wait, value: Value::new(context::copying(value)) };
            drop(context::with_frame(|frame| frame.kept.replace(Some(kept))));
        }
    }
}
