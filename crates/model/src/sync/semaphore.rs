//! The counting semaphore.

use super::{Condvar, Mutex};
use crate::runtime::{Call, unnamed};
use riffle_base::phrase::{Phrase, phrase};

/// A count of permits. It has no queue, so a waiter can be overtaken for ever.
#[derive(Debug)]
pub struct Semaphore {
    permits: Mutex<usize>,
    released: Condvar,
}

impl Semaphore {
    /// A semaphore with `permits` to give out.
    #[track_caller]
    pub fn new(permits: usize) -> Self {
        Self::called(unnamed(phrase!("the semaphore"), "semaphore".into()), permits)
    }

    /// A semaphore that traces call `name`.
    #[track_caller]
    pub fn named(name: impl Into<String>, permits: usize) -> Self {
        Self::called(Phrase::Verbatim(name.into()), permits)
    }

    #[track_caller]
    fn called(name: Phrase, permits: usize) -> Self {
        let released = Condvar::called(phrase!("a permit of {semaphore}", semaphore = &name));
        Self { permits: Mutex::called(name, permits), released }
    }

    /// Waits for a permit, and takes it.
    #[track_caller]
    pub fn acquire(&self) {
        let call = Call::begin();
        *self.released.wait_in(&call, 0, self.permits.lock(), |&permits| permits == 0) -= 1;
        call.returns(|| ());
    }

    /// Takes a permit if there is one.
    #[track_caller]
    pub fn try_acquire(&self) -> bool {
        let call = Call::begin();
        let mut permits = self.permits.lock();
        let has_one = permits.checked_sub(1).map(|left| *permits = left).is_some();
        drop(permits);
        call.returns(|| has_one);
        has_one
    }

    /// Adds a permit. Any process may, not only one that took one.
    #[track_caller]
    pub fn release(&self) {
        let call = Call::begin();
        let mut permits = self.permits.lock();
        *permits += 1;
        self.released.notify_one();
        drop(permits);
        call.returns(|| ());
    }

    /// The permits that are free now.
    #[track_caller]
    pub fn available(&self) -> usize {
        *self.permits.lock()
    }
}
