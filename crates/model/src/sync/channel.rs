//! Channels with any number of senders and receivers.

use super::{Condvar, Mutex, MutexGuard};
use crate::runtime::{Call, Data, unnamed};
use riffle_base::phrase::{Phrase, phrase};
use std::collections::VecDeque;
use std::fmt;

/// A first-in-first-out queue that can be closed.
///
/// It closes when somebody calls [`close`](Self::close), not when a sender is dropped: a count of
/// handles would be state that the explorer cannot see.
#[derive(Debug)]
pub struct Channel<T: Data> {
    capacity: usize,
    queue: Mutex<Queue<T>>,
    has_item: Condvar,
    has_room: Condvar,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Queue<T> {
    items: VecDeque<T>,
    closed: bool,
}

/// The channel was closed. Holds the value that was not sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Closed<T>(pub T);

impl<T> fmt::Display for Closed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("sending on a closed channel")
    }
}

impl<T: fmt::Debug> std::error::Error for Closed<T> {}

impl<T: Data> Channel<T> {
    /// A channel whose senders wait while it holds `capacity` values, which must be at least 1.
    #[track_caller]
    pub fn bounded(capacity: usize) -> Self {
        Self::called(unnamed(phrase!("the channel"), "channel".into()), Some(capacity))
    }

    /// A channel whose senders never wait.
    #[track_caller]
    pub fn unbounded() -> Self {
        Self::called(unnamed(phrase!("the channel"), "channel".into()), None)
    }

    /// A channel that traces call `name`, bounded if it has a `capacity`.
    #[track_caller]
    pub fn named(name: impl Into<String>, capacity: Option<usize>) -> Self {
        Self::called(Phrase::Verbatim(name.into()), capacity)
    }

    /// Like [`named`](Self::named), in words that can be translated.
    #[track_caller]
    #[doc(hidden)]
    pub fn called(name: Phrase, capacity: Option<usize>) -> Self {
        assert!(capacity != Some(0), "a bounded channel needs a capacity of at least 1");
        Self {
            capacity: capacity.unwrap_or(usize::MAX),
            has_item: Condvar::called(phrase!("a value in {channel}", channel = &name)),
            has_room: Condvar::called(phrase!("room in {channel}", channel = &name)),
            queue: Mutex::called(name, Queue { items: VecDeque::new(), closed: false }),
        }
    }

    /// Waits for room, and adds `value`. Fails once the channel is closed.
    #[track_caller]
    pub fn send(&self, value: T) -> Result<(), Closed<T>> {
        let is_full = |queue: &Queue<T>| queue.items.len() >= self.capacity && !queue.closed;
        let call = Call::begin();
        let mut queue = self.has_room.wait_in(&call, 0, self.queue.lock(), is_full);
        let sent = if queue.closed {
            Err(Closed(value))
        } else {
            queue.items.push_back(value);
            self.has_item.notify_one();
            Ok(())
        };
        drop(queue);
        call.returns(|| sent.is_ok());
        sent
    }

    /// Waits for a value. Gives `None` once the channel is closed and empty.
    #[track_caller]
    pub fn recv(&self) -> Option<T> {
        let is_empty = |queue: &Queue<T>| queue.items.is_empty() && !queue.closed;
        let call = Call::begin();
        let queue = self.has_item.wait_in(&call, 0, self.queue.lock(), is_empty);
        self.take(call, queue)
    }

    /// Takes a value if there is one.
    #[track_caller]
    pub fn try_recv(&self) -> Option<T> {
        self.take(Call::begin(), self.queue.lock())
    }

    #[track_caller]
    fn take(&self, call: Call, mut queue: MutexGuard<'_, Queue<T>>) -> Option<T> {
        let value = queue.items.pop_front();
        if value.is_some() {
            self.has_room.notify_one();
        }
        drop(queue);
        call.returns(|| value.clone());
        value
    }

    /// Refuses further values, and wakes everybody. Those already sent can still be received.
    #[track_caller]
    pub fn close(&self) {
        let call = Call::begin();
        let mut queue = self.queue.lock();
        queue.closed = true;
        self.has_item.notify_all();
        self.has_room.notify_all();
        drop(queue);
        call.returns(|| ());
    }

    /// A copy of the values waiting to be received, oldest first. This is how a check sees them.
    #[track_caller]
    pub fn to_vec(&self) -> Vec<T> {
        self.queue.lock().items.iter().cloned().collect()
    }

    /// The number of values waiting to be received.
    #[track_caller]
    pub fn len(&self) -> usize {
        self.look(|queue| queue.items.len())
    }

    /// Whether no value is waiting.
    #[track_caller]
    pub fn is_empty(&self) -> bool {
        self.look(|queue| queue.items.is_empty())
    }

    #[track_caller]
    fn look<R: Data + Copy>(&self, read: impl FnOnce(&Queue<T>) -> R) -> R {
        let call = Call::begin();
        let seen = read(&self.queue.lock());
        call.returns(|| seen);
        seen
    }
}
