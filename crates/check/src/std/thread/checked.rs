//! A thread of a check, as its handles know it.

use crate::native::{Kind, ThreadId, calls};
use crate::std::word::Word;
use rustc_hash::FxHashMap;
use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub(in crate::std) struct CheckedThread {
    execution: u64,
    pub number: ThreadId,
    pub name: Option<String>,
    /// Stands in for the thread's own token.
    other_token: Option<Arc<Word>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Purpose {
    Token,
    EndFlag,
}

/// Most threads need no word, so each is made when it is first asked for.
#[derive(Default)]
struct Words(RefCell<FxHashMap<(ThreadId, Purpose), Arc<Word>>>);

fn new_word() -> Arc<Word> {
    Arc::new(Word::new(Kind::Named(&"Thread")))
}

fn word(thread: ThreadId, purpose: Purpose) -> Arc<Word> {
    let words = calls::execution_data::<Words>();
    words.0.borrow_mut().entry((thread, purpose)).or_insert_with(new_word).clone()
}

/// The word that is 1 once the thread's code has returned.
pub(super) fn end_flag(thread: ThreadId) -> Arc<Word> {
    word(thread, Purpose::EndFlag)
}

impl CheckedThread {
    #[inline]
    pub fn new(number: ThreadId, name: Option<String>) -> Self {
        Self { execution: calls::current_execution(), number, name, other_token: None }
    }

    pub fn running() -> Self {
        let other =
            calls::existing_thread_data::<OnceCell<Self>>().and_then(|it| it.get().cloned());
        other.unwrap_or_else(|| Self::new(calls::current_thread(), calls::current_thread_name()))
    }

    /// Has [`running`](Self::running) give this thread, on the one that calls it.
    pub fn impersonate(self) {
        calls::thread_data::<OnceCell<Self>>().get_or_init(|| self);
    }

    pub fn with_own_token(self) -> Self {
        Self { other_token: Some(new_word()), ..self }
    }

    #[inline]
    pub fn is_of_this_execution(&self) -> bool {
        calls::is_checking() && self.execution == calls::current_execution()
    }

    /// Its number, for a call that needs the thread itself.
    #[inline]
    #[track_caller]
    pub fn live_number(&self) -> ThreadId {
        if !self.is_of_this_execution() {
            calls::refuse("a thread's handle is kept from one execution to the next");
        }
        self.number
    }

    /// What `unpark` leaves.
    pub fn token(&self) -> Arc<Word> {
        self.other_token.clone().unwrap_or_else(|| word(self.number, Purpose::Token))
    }
}
