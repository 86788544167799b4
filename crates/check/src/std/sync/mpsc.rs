//! Channels, as in [`std::sync::mpsc`].

use super::queue::Queue;
use crate::native::calls;
use std::fmt;
use std::sync::{Arc, mpsc as real};
use std::time::Duration;

pub use std::sync::mpsc::{RecvError, RecvTimeoutError, SendError, TryRecvError, TrySendError};

/// One end of a channel. `R` is std's.
enum End<R, T> {
    Real(R),
    /// With its number, if it is a sender.
    Checked(Arc<Queue<T>>, usize),
}

/// As [`std::sync::mpsc::Sender`].
pub struct Sender<T>(End<real::Sender<T>, T>);

/// As [`std::sync::mpsc::SyncSender`].
pub struct SyncSender<T>(End<real::SyncSender<T>, T>);

/// As [`std::sync::mpsc::Receiver`].
pub struct Receiver<T>(End<real::Receiver<T>, T>);

/// A channel with no bound.
#[track_caller]
pub fn channel<T>() -> (Sender<T>, Receiver<T>) {
    let (sender, receiver) = ends(None, real::channel);
    (Sender(sender), receiver)
}

/// A channel that holds `bound` messages. With 0, a sender waits for the receiver.
#[track_caller]
pub fn sync_channel<T>(bound: usize) -> (SyncSender<T>, Receiver<T>) {
    let (sender, receiver) = ends(Some(bound), || real::sync_channel(bound));
    (SyncSender(sender), receiver)
}

#[track_caller]
fn ends<S, T>(
    capacity: Option<usize>,
    make_real: impl FnOnce() -> (S, real::Receiver<T>),
) -> (End<S, T>, Receiver<T>) {
    if calls::is_checking() {
        let queue = Queue::new(capacity);
        return (End::Checked(queue.clone(), 0), Receiver(End::Checked(queue, 0)));
    }
    let (sender, receiver) = make_real();
    (End::Real(sender), Receiver(End::Real(receiver)))
}

macro_rules! sender {
    ($sender:ident) => {
        impl<T> $sender<T> {
            /// Waits for room and sends, or gives the value back if the receiver is gone.
            #[track_caller]
            pub fn send(&self, value: T) -> Result<(), SendError<T>> {
                match &self.0 {
                    End::Real(sender) => sender.send(value),
                    End::Checked(queue, _) => queue.send(value, true).map_err(|error| {
                        let (TrySendError::Full(value) | TrySendError::Disconnected(value)) = error;
                        SendError(value)
                    }),
                }
            }
        }

        impl<T> Clone for $sender<T> {
            #[track_caller]
            fn clone(&self) -> Self {
                Self(match &self.0 {
                    End::Real(sender) => End::Real(sender.clone()),
                    End::Checked(queue, number) => {
                        End::Checked(queue.clone(), queue.clone_sender(*number))
                    }
                })
            }
        }

        end!($sender, drop_sender);
    };
}

macro_rules! end {
    ($end:ident, $hang_up:ident) => {
        impl<T> Drop for $end<T> {
            fn drop(&mut self) {
                if let End::Checked(queue, number) = &self.0 {
                    queue.$hang_up(*number);
                }
            }
        }

        impl<T> fmt::Debug for $end<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($end)).finish_non_exhaustive()
            }
        }
    };
}

sender!(Sender);
sender!(SyncSender);
end!(Receiver, drop_receiver);

impl<T> SyncSender<T> {
    /// Sends if there is room.
    #[track_caller]
    pub fn try_send(&self, value: T) -> Result<(), TrySendError<T>> {
        match &self.0 {
            End::Real(sender) => sender.try_send(value),
            End::Checked(queue, _) => queue.send(value, false),
        }
    }
}

impl<T> Receiver<T> {
    #[track_caller]
    fn end(&self) -> &End<real::Receiver<T>, T> {
        if matches!(self.0, End::Real(_)) && calls::is_checking() {
            calls::refuse("this channel was made outside the check; make it inside the closure");
        }
        &self.0
    }

    /// Waits for a message, or until every sender is gone.
    #[track_caller]
    pub fn recv(&self) -> Result<T, RecvError> {
        match self.end() {
            End::Real(receiver) => receiver.recv(),
            End::Checked(queue, _) => queue.receive(None).map_err(|_| RecvError),
        }
    }

    /// Like [`recv`](Self::recv), but may time out.
    #[track_caller]
    pub fn recv_timeout(&self, limit: Duration) -> Result<T, RecvTimeoutError> {
        match self.end() {
            End::Real(receiver) => receiver.recv_timeout(limit),
            End::Checked(queue, _) => queue.receive(Some(limit)),
        }
    }

    /// A message, if one is there.
    #[track_caller]
    pub fn try_recv(&self) -> Result<T, TryRecvError> {
        match self.end() {
            End::Real(receiver) => receiver.try_recv(),
            End::Checked(queue, _) => queue.try_receive(),
        }
    }

    /// The messages, until every sender is gone.
    pub fn iter(&self) -> Iter<'_, T> {
        Iter(self)
    }

    /// The messages that are there.
    pub fn try_iter(&self) -> TryIter<'_, T> {
        TryIter(self)
    }
}

macro_rules! iterator {
    ($name:ident $(<$life:lifetime>)?, $receive:ident) => {
        #[doc = concat!("As [`std::sync::mpsc::", stringify!($name), "`].")]
        #[derive(Debug)]
        pub struct $name<$($life,)? T>($(&$life)? Receiver<T>);

        impl<$($life,)? T> Iterator for $name<$($life,)? T> {
            type Item = T;

            #[track_caller]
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
