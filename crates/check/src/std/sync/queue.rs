//! The values in a channel of a check.

use crate::native::Kind;
use crate::native::calls::{self, Call};
use crate::primitives::channel::{Channel, Patience, Refusal, Sender};
use crate::primitives::time;
use crate::std::time::Duration;
use crate::std::word::Word;
use riffle_base::unpoisoned;
use std::collections::BTreeMap;
use std::sync::mpsc::{RecvTimeoutError, TryRecvError, TrySendError};
use std::sync::{Arc, Mutex};

pub(super) struct Queue<T> {
    word: Word,
    values: Mutex<Values<T>>,
}

struct Values<T> {
    /// By the number that stands for each in the channel: its thread, and that thread's count.
    waiting: BTreeMap<u64, T>,
    counts: BTreeMap<usize, u32>,
}

impl<T> Queue<T> {
    #[track_caller]
    pub fn new(capacity: Option<usize>) -> Arc<Self> {
        let values = Mutex::new(Values { waiting: BTreeMap::new(), counts: BTreeMap::new() });
        let queue = Arc::new(Self { word: Word::new(Kind::Named(&"channel")), values });
        Channel { caller: calls::here(), object: queue.word.object() }
            .open(capacity.map(|it| it as u64));
        queue
    }

    /// `None` for a real thread, and after its execution. An end may still be dropped there.
    #[track_caller]
    fn live_channel(&self) -> Option<Channel<Call>> {
        if !calls::is_checking() {
            self.word.0.note_change_outside();
            return None;
        }
        Some(Channel { caller: calls::here(), object: self.word.object() })
            .filter(|it| it.is_open())
    }

    #[track_caller]
    fn channel(&self) -> Channel<Call> {
        self.live_channel()
            .expect("this channel belongs to one execution of a check, and is used outside it")
    }

    fn take(&self, message: u64) -> Option<T> {
        unpoisoned(self.values.lock()).waiting.remove(&message)
    }

    #[track_caller]
    pub fn send(&self, value: T, may_wait: bool) -> Result<(), TrySendError<T>> {
        let (channel, thread) = (self.channel(), calls::current_thread());
        let mut values = unpoisoned(self.values.lock());
        let count = values.counts.entry(thread).or_default();
        *count += 1;
        let message = (thread as u64) << 32 | u64::from(*count);
        values.waiting.insert(message, value);
        drop(values);
        let Err(refusal) = channel.send(message, may_wait) else { return Ok(()) };
        let value = self.take(message).expect("nobody has received it");
        Err(if refusal == Refusal::NotNow {
            TrySendError::Full(value)
        } else {
            TrySendError::Disconnected(value)
        })
    }

    #[track_caller]
    pub fn try_receive(&self) -> Result<T, TryRecvError> {
        self.receive_with(Patience::None).map_err(|refusal| match refusal {
            Refusal::NotNow => TryRecvError::Empty,
            Refusal::Disconnected => TryRecvError::Disconnected,
        })
    }

    #[track_caller]
    pub fn receive(&self, limit: Option<Duration>) -> Result<T, RecvTimeoutError> {
        let call = self.channel().caller;
        let deadline = limit.and_then(|it| time::deadline_after(call, it));
        self.receive_with(deadline.map_or(Patience::Endless, Patience::Until)).map_err(|refusal| {
            match refusal {
                Refusal::NotNow => RecvTimeoutError::Timeout,
                Refusal::Disconnected => RecvTimeoutError::Disconnected,
            }
        })
    }

    #[track_caller]
    fn receive_with(&self, patience: Patience) -> Result<T, Refusal> {
        // A value can be missing only while an abandoned execution unwinds.
        self.take(self.channel().receive(patience)?).ok_or(Refusal::Disconnected)
    }

    #[track_caller]
    pub fn clone_sender(&self, original: Sender) -> Sender {
        self.channel().clone_sender(original)
    }

    pub fn drop_sender(&self, sender: Sender) {
        self.live_channel().inspect(|channel| channel.drop_sender(sender));
    }

    pub fn drop_receiver(&self, _: Sender) {
        let Some(channel) = self.live_channel() else { return };
        // A sender that was abandoned with its ticket would be waited for in vain.
        if !calls::is_ending() {
            channel.drop_receiver().into_iter().for_each(|message| drop(self.take(message)));
        } else {
            channel.abandon();
        }
    }
}
