//! The panic hook, whose lock in std is compiled and so cannot be seen.

use crate::runtime::{riffle_has_panic_hook, riffle_need_panic_hook};
use crate::sync::{PoisonError, RwLock};

pub use std::panic::*;

type Hook = Box<dyn Fn(&PanicHookInfo<'_>) + Sync + Send>;

static HOOK: RwLock<Option<Hook>> = RwLock::new(None);

fn replace_hook(hook: Option<Hook>) -> Option<Hook> {
    assert!(!std::thread::panicking(), "cannot modify the panic hook from a panicking thread");
    riffle_need_panic_hook();
    std::mem::replace(&mut HOOK.write().unwrap_or_else(PoisonError::into_inner), hook)
}

pub fn set_hook(hook: Hook) {
    replace_hook(Some(hook));
}

/// riffle keeps the message of every panic, so the default hook has nothing to do.
#[must_use]
pub fn take_hook() -> Hook {
    replace_hook(None).unwrap_or_else(|| Box::new(|_| ()))
}

pub(crate) fn call_hook(info: &PanicHookInfo<'_>) {
    if riffle_has_panic_hook() {
        HOOK.read().unwrap_or_else(PoisonError::into_inner).iter().for_each(|hook| hook(info));
    }
}
