//! The runtime passes each message as the address of a box.

use crate::runtime::*;
use std::fmt;
use std::marker::PhantomData;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::time::Duration;

pub use std::sync::mpsc::{RecvError, RecvTimeoutError, SendError, TryRecvError, TrySendError};

const NOT_NOW: usize = usize::MAX;
const DISCONNECTED: usize = usize::MAX - 1;

/// # Safety
/// `message` must be a box of a `T` that nobody else takes.
unsafe fn unbox<T>(message: usize) -> T {
    // SAFETY: the caller's promise.
    *unsafe { Box::from_raw(message as *mut T) }
}

macro_rules! end {
    ($end:ident) => {
        pub struct $end<T> {
            channel: usize,
            #[allow(dead_code)]
            number: usize,
            messages: PhantomData<*mut T>,
        }

        // SAFETY: it only moves values of `T` from one thread to another.
        unsafe impl<T: Send> Send for $end<T> {}
        impl<T> UnwindSafe for $end<T> {}
        impl<T> RefUnwindSafe for $end<T> {}

        impl<T> $end<T> {
            fn of(channel: usize, number: usize) -> Self {
                Self { channel, number, messages: PhantomData }
            }
        }

        impl<T> fmt::Debug for $end<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($end)).finish_non_exhaustive()
            }
        }
    };
}

macro_rules! sender {
    ($sender:ident) => {
        end!($sender);

        // SAFETY: as for `Send`.
        unsafe impl<T: Send> Sync for $sender<T> {}

        impl<T> $sender<T> {
            pub fn send(&self, value: T) -> Result<(), SendError<T>> {
                send(self.channel, value, true).map_err(
                    |(TrySendError::Full(value) | TrySendError::Disconnected(value))| {
                        SendError(value)
                    },
                )
            }
        }

        impl<T> Clone for $sender<T> {
            fn clone(&self) -> Self {
                Self::of(self.channel, riffle_clone_sender(self.channel, self.number))
            }
        }

        impl<T> Drop for $sender<T> {
            fn drop(&mut self) {
                riffle_drop_sender(self.channel, self.number);
            }
        }
    };
}

sender!(Sender);
sender!(SyncSender);
end!(Receiver);

pub fn channel<T>() -> (Sender<T>, Receiver<T>) {
    let channel = riffle_open_channel(false, 0);
    (Sender::of(channel, 0), Receiver::of(channel, 0))
}

pub fn sync_channel<T>(bound: usize) -> (SyncSender<T>, Receiver<T>) {
    let channel = riffle_open_channel(true, bound);
    (SyncSender::of(channel, 0), Receiver::of(channel, 0))
}

fn send<T>(channel: usize, value: T, may_wait: bool) -> Result<(), TrySendError<T>> {
    let message = Box::into_raw(Box::new(value)) as usize;
    let refusal = match riffle_send(channel, message, may_wait) {
        NOT_NOW => TrySendError::Full,
        DISCONNECTED => TrySendError::Disconnected,
        _ => return Ok(()),
    };
    // SAFETY: the channel has not taken it.
    Err(refusal(unsafe { unbox(message) }))
}

impl<T> SyncSender<T> {
    pub fn try_send(&self, value: T) -> Result<(), TrySendError<T>> {
        send(self.channel, value, false)
    }
}

impl<T> Receiver<T> {
    fn receive<E>(&self, may_wait: bool, nanos: u64, not_now: E, disconnected: E) -> Result<T, E> {
        match riffle_receive(self.channel, may_wait, nanos) {
            NOT_NOW => Err(not_now),
            DISCONNECTED => Err(disconnected),
            // SAFETY: a channel gives each message once.
            message => Ok(unsafe { unbox(message) }),
        }
    }

    pub fn recv(&self) -> Result<T, RecvError> {
        self.receive(true, NO_LIMIT, RecvError, RecvError)
    }

    pub fn recv_timeout(&self, limit: Duration) -> Result<T, RecvTimeoutError> {
        self.receive(true, nanos(limit), RecvTimeoutError::Timeout, RecvTimeoutError::Disconnected)
    }

    pub fn try_recv(&self) -> Result<T, TryRecvError> {
        self.receive(false, 0, TryRecvError::Empty, TryRecvError::Disconnected)
    }

    pub fn iter(&self) -> Iter<'_, T> {
        Iter(self)
    }

    pub fn try_iter(&self) -> TryIter<'_, T> {
        TryIter(self)
    }
}

impl<T> Drop for Receiver<T> {
    fn drop(&mut self) {
        let list = riffle_drop_receiver(self.channel);
        // SAFETY: the list ends with 0, and has each message that was never received.
        (0..)
            .map(|index| unsafe { *list.add(index) })
            .take_while(|&it| it != 0)
            .for_each(|it| drop(unsafe { unbox::<T>(it) }));
    }
}

macro_rules! iterator {
    ($name:ident $(<$life:lifetime>)?, $receive:ident) => {
        #[derive(Debug)]
        pub struct $name<$($life,)? T>($(&$life)? Receiver<T>);

        impl<$($life,)? T> Iterator for $name<$($life,)? T> {
            type Item = T;

            fn next(&mut self) -> Option<T> {
                self.0.$receive().ok()
            }
        }
    };
}

iterator!(Iter<'a>, recv);
iterator!(TryIter<'a>, try_recv);
iterator!(IntoIter, recv);

impl<'a, T> IntoIterator for &'a Receiver<T> {
    type Item = T;
    type IntoIter = Iter<'a, T>;

    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

impl<T> IntoIterator for Receiver<T> {
    type Item = T;
    type IntoIter = IntoIter<T>;

    fn into_iter(self) -> IntoIter<T> {
        IntoIter(self)
    }
}
