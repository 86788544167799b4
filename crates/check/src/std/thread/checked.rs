//! A thread of a check, as its handles know it.

use crate::native::{Kind, ThreadId, calls};
use crate::std::word::Word;
use std::cell::OnceCell;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub(in crate::std) struct CheckedThread {
    execution: u64,
    pub number: ThreadId,
    pub name: Option<String>,
    /// Stands in for the thread's own token.
    pub other_token: Option<Arc<Word>>,
}

impl CheckedThread {
    #[inline]
    pub fn new(number: ThreadId, name: Option<String>) -> Self {
        Self { execution: calls::current_execution(), number, name, other_token: None }
    }

    pub fn running() -> Self {
        calls::note_own_thread();
        let other =
            calls::existing_thread_data::<OnceCell<Self>>().and_then(|it| it.get().cloned());
        other.unwrap_or_else(|| Self::new(calls::current_thread(), calls::current_thread_name()))
    }

    /// Has [`running`](Self::running) give this thread, on the one that calls it.
    pub fn impersonate(self) {
        calls::thread_data::<OnceCell<Self>>().get_or_init(|| self);
    }

    pub fn with_own_token(self) -> Self {
        Self { other_token: Some(Arc::new(Word::new(Kind::Named(&"Thread")))), ..self }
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
}
