//! Turns a panic in a model's code into data, without printing it.

use super::Failure;
use super::context::{self, Mode};
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static QUIET: Cell<bool> = const { Cell::new(false) };
    static LAST_PANIC: RefCell<Option<String>> = const { RefCell::new(None) };
}

pub(crate) fn message(payload: &(dyn Any + Send)) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic without a message")
}

/// Installs a hook that keeps a model's panics, and passes on all others.
pub(crate) fn capture() {
    static INSTALL: Once = Once::new();
    if std::thread::panicking() {
        return;
    }
    INSTALL.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !QUIET.get() && matches!(context::mode(), Mode::Outside | Mode::Building) {
                return earlier(info);
            }
            let place = info.location().map(|at| format!(" ({})", super::source_line(at)));
            LAST_PANIC.set(Some(message(info.payload()).to_owned() + &place.unwrap_or_default()));
        }));
    });
}

/// The panic that this thread had last.
pub(crate) fn last_failure() -> Box<Failure> {
    let message = LAST_PANIC.take().unwrap_or_else(|| "a panic without a message".to_owned());
    Box::new(Failure { property: None, message })
}

/// Runs `work`, and gives the message of its panic, if any, in place of printing it.
pub(crate) fn quietly<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    capture();
    let was_quiet = QUIET.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    QUIET.set(was_quiet);
    result.map_err(|payload| LAST_PANIC.take().unwrap_or_else(|| message(&*payload).to_owned()))
}
