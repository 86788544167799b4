//! A channel in a check.
//!
//! One word counts the messages and the senders, and orders nothing but a hang-up. Each message
//! has a word of its own, so receiving it orders only what came before its sending.

use crate::native::{Kind, Outcome, Wording, calls};
use crate::std::time::Duration;
use crate::std::word::{Rule, WAITING, Word, keep_if};
use riffle_base::unpoisoned;
use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::mpsc::{RecvTimeoutError, TryRecvError, TrySendError};
use std::sync::{Arc, Mutex};

// The channel's word. The first sender is not counted, so that the word starts at 0.
const MESSAGE: u64 = 1;
const RECEIVER_WAITS: u64 = 1 << 30;
const RECEIVER_GONE: u64 = 1 << 31;
const SENDER: u64 = 1 << 32;

// A message's word.
const SENT: u64 = 1;
const SETTLED: u64 = 2;

fn length(word: u64) -> u64 {
    word % RECEIVER_WAITS
}

fn has_senders(word: u64) -> bool {
    word.cast_signed() >= 0
}

fn has_receiver(word: u64) -> bool {
    word & RECEIVER_GONE == 0
}

fn take_or(word: u64, otherwise: Outcome) -> Outcome {
    if length(word) > 0 { Outcome::Write((word - MESSAGE) & !RECEIVER_WAITS) } else { otherwise }
}

struct Message<T> {
    word: Word,
    /// Its sender waits until it is received or given back.
    is_awaited: bool,
    value: Mutex<Option<T>>,
}

impl<T> Message<T> {
    fn take(&self) -> Option<T> {
        unpoisoned(self.value.lock()).take()
    }
}

pub(super) struct Queue<T> {
    word: Word,
    capacity: u64,
    messages: Mutex<VecDeque<Arc<Message<T>>>>,
}

impl<T> Queue<T> {
    #[track_caller]
    pub fn new(capacity: usize) -> Arc<Self> {
        let word = Word::new(Kind::Named(&"channel"));
        Arc::new(Self { word, capacity: capacity as u64, messages: Mutex::default() })
    }

    /// Its state is the engine's, so a real thread can do nothing with it.
    #[track_caller]
    fn expect_check(&self) {
        let is_checking = calls::is_checking_change(&self.word.0);
        assert!(is_checking, "this channel belongs to a check, and is used outside it");
    }

    #[track_caller]
    pub fn send(&self, value: T, may_wait: bool) -> Result<(), TrySendError<T>> {
        self.expect_check();
        let is_awaited = may_wait && self.capacity == 0;
        let word = Word::new(Kind::Named(&"message"));
        // Stored first, it spares runs in which the receiver waits for it. But a `try_send` that
        // fails must write nothing, or a loop around it would be no spin loop.
        if may_wait {
            word.store(SENT, Release);
        }
        let waiting: Rule = |word, [capacity, _]| match word {
            _ if !has_receiver(word) => Outcome::Keep,
            _ if length(word) < capacity.max(1) => Outcome::Write(word + MESSAGE),
            _ => Outcome::Block,
        };
        let trying: Rule = |word, [capacity, _]| {
            let room = capacity.max(u64::from(word & RECEIVER_WAITS != 0));
            let fits = has_receiver(word) && length(word) < room;
            if fits { Outcome::Write(word + MESSAGE) } else { Outcome::Keep }
        };
        let rule = if may_wait { waiting } else { trying };
        let found = self.word.update(rule, self.capacity, Relaxed, WAITING);
        if !has_receiver(found) {
            return Err(TrySendError::Disconnected(value));
        }
        if rule(found, [self.capacity, 0]) == Outcome::Keep {
            return Err(TrySendError::Full(value));
        }
        let message = Arc::new(Message { word, is_awaited, value: Mutex::new(Some(value)) });
        unpoisoned(self.messages.lock()).push_back(message.clone());
        if !may_wait {
            message.word.store(SENT, Release);
        }
        if !is_awaited {
            return Ok(());
        }
        message.word.acquire(|state, _| keep_if(state == SETTLED), 0, WAITING);
        message.take().map_or(Ok(()), |value| Err(TrySendError::Disconnected(value)))
    }

    #[track_caller]
    pub fn try_receive(&self) -> Result<T, TryRecvError> {
        self.expect_check();
        let rule = |word, _| take_or(word, Outcome::Keep);
        self.collect(self.word.update(rule, 0, Relaxed, Wording::SILENT))
    }

    #[track_caller]
    pub fn receive(&self, limit: Option<Duration>) -> Result<T, RecvTimeoutError> {
        self.expect_check();
        if self.capacity == 0 {
            self.word.add(RECEIVER_WAITS, Relaxed, Wording::SILENT);
        }
        let rule = |word, _| take_or(word, keep_if(!has_senders(word)));
        let found = match limit {
            None => Some(self.word.update(rule, 0, Relaxed, WAITING)),
            Some(_) => self.word.update_in_time(rule, Relaxed, WAITING),
        };
        // A wait that times out takes a last look.
        let found = match found {
            Some(found) => found,
            None => {
                calls::pass_time(limit.unwrap_or_default());
                let give_up = |word, _| take_or(word, Outcome::Write(word & !RECEIVER_WAITS));
                self.word.update(give_up, 0, Relaxed, Wording::SILENT)
            }
        };
        if self.capacity == 0 && length(found) == 0 && !has_senders(found) {
            self.word.update(
                |word, _| Outcome::Write(word & !RECEIVER_WAITS),
                0,
                Relaxed,
                Wording::SILENT,
            );
        }
        self.collect(found).map_err(|error| match error {
            TryRecvError::Empty => RecvTimeoutError::Timeout,
            TryRecvError::Disconnected => RecvTimeoutError::Disconnected,
        })
    }

    /// Follows an attempt to take a message, which has found this word.
    #[track_caller]
    fn collect(&self, found: u64) -> Result<T, TryRecvError> {
        if length(found) == 0 && has_senders(found) {
            return Err(TryRecvError::Empty);
        }
        if length(found) == 0 {
            self.word.load(Acquire);
            return Err(TryRecvError::Disconnected);
        }
        // The real queue can be short only while an abandoned execution unwinds.
        let message = unpoisoned(self.messages.lock()).pop_front();
        let message = message.ok_or(TryRecvError::Disconnected)?;
        message.word.acquire(|state, _| keep_if(state == SENT), 0, Wording::SILENT);
        let value = message.take();
        if message.is_awaited {
            // A rendezvous orders both ways.
            message.word.store(SETTLED, Release);
        }
        value.ok_or(TryRecvError::Disconnected)
    }

    #[track_caller]
    pub fn add_sender(&self) {
        self.expect_check();
        self.word.add(SENDER, Relaxed, Wording::SILENT);
    }

    /// An end may also be dropped by a real thread, or after its execution.
    fn sees_hang_up(&self) -> bool {
        if !calls::is_checking() {
            self.word.0.note_change_outside();
        }
        calls::is_checking()
    }

    pub fn drop_sender(&self) {
        if self.sees_hang_up() {
            self.word.subtract(SENDER, Release, Wording::SILENT);
        }
    }

    pub fn drop_receiver(&self) {
        if !self.sees_hang_up() {
            return;
        }
        self.word.add(RECEIVER_GONE, Relaxed, Wording::SILENT);
        let messages = std::mem::take(&mut *unpoisoned(self.messages.lock()));
        for message in messages {
            message.word.acquire(|state, _| keep_if(state == SENT), 0, Wording::SILENT);
            if message.is_awaited {
                message.word.store(SETTLED, Relaxed);
            } else {
                drop(message.take());
            }
        }
    }
}
