//! Turns a panic in users' code into a message, without printing it.
//!
//! Only a panic hook learns where a panic happened. If the program replaces ours, its own hook
//! shows the panic, and the message is taken from the payload.

use super::model_hooks::MODEL_HOOKS;
use super::source_line;
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

/// An abort comes after three: the first panic, the destructor's, and std's complaint about that.
const PANICS_BEFORE_AN_ABORT: usize = if cfg!(panic = "abort") { 1 } else { 3 };

thread_local! {
    static QUIET: Cell<bool> = const { Cell::new(false) };
    /// The latest panics that were kept quiet, oldest first.
    static RECENT: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

pub fn message(payload: &(dyn Any + Send)) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic without a message")
}

/// Installs a hook that keeps a model's panics, and passes on all others.
pub fn capture() {
    static INSTALL: Once = Once::new();
    // std forbids changing the hook during a panic.
    if std::thread::panicking() {
        return;
    }
    INSTALL.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let is_ours =
                MODEL_HOOKS.get().is_some_and(|hooks| (hooks.claims_panic)()) || QUIET.get();
            if is_ours {
                let message = message(info.payload());
                remember(match info.location() {
                    Some(place) => format!("{message} ({})", source_line(place)),
                    None => message.to_owned(),
                });
            }
            // Where a panic aborts, there may be no later chance to show it.
            if !is_ours || cfg!(panic = "abort") {
                earlier(info);
            }
        }));
    });
}

fn remember(panic: String) {
    let _ = RECENT.try_with(|recent| {
        let mut recent = recent.borrow_mut();
        if recent.len() == PANICS_BEFORE_AN_ABORT {
            recent.remove(0);
        }
        recent.push(panic);
    });
}

/// The message of a panic that has been caught, with its place if that is known.
pub fn caught(payload: &(dyn Any + Send)) -> String {
    let message = message(payload);
    let with_place = RECENT.take().into_iter().rfind(|panic| panic.starts_with(message));
    with_place.unwrap_or_else(|| message.to_owned())
}

/// The message of the panic that is unwinding, unless another hook has had it.
pub fn under_way() -> Option<String> {
    RECENT.take().pop()
}

/// The message of the panic that has led to an abort, unless another hook has had it.
pub fn before_abort() -> Option<String> {
    RECENT.take().into_iter().next()
}

/// Keeps panics quiet, as inside a model's step, until it is dropped.
pub struct Silence {
    was_quiet: bool,
}

impl Drop for Silence {
    fn drop(&mut self) {
        QUIET.set(self.was_quiet);
    }
}

pub fn silence() -> Silence {
    capture();
    Silence { was_quiet: QUIET.replace(true) }
}

/// Runs `work`, and gives the message of its panic, if any, in place of printing it.
pub fn quietly<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    let _quiet = silence();
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| caught(&*payload))
}
