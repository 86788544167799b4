//! Variables of the environment. std uses them under a lock that is compiled, inside which no thread
//! may be held up, so their order is settled here.

use crate::runtime::riffle_use_environment;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

pub use std::env::*;

pub fn var<K: AsRef<OsStr>>(key: K) -> Result<String, VarError> {
    riffle_use_environment(false);
    std::env::var(key)
}

#[must_use]
pub fn var_os<K: AsRef<OsStr>>(key: K) -> Option<OsString> {
    riffle_use_environment(false);
    std::env::var_os(key)
}

#[must_use]
pub fn vars() -> Vars {
    riffle_use_environment(false);
    std::env::vars()
}

#[must_use]
pub fn vars_os() -> VarsOs {
    riffle_use_environment(false);
    std::env::vars_os()
}

#[must_use]
pub fn temp_dir() -> PathBuf {
    riffle_use_environment(false);
    std::env::temp_dir()
}

#[must_use]
pub fn home_dir() -> Option<PathBuf> {
    riffle_use_environment(false);
    std::env::home_dir()
}

/// # Safety
///
/// As for std's.
#[rustc_deprecated_safe_2024(audit_that = "no other thread uses the environment")]
pub unsafe fn set_var<K: AsRef<OsStr>, V: AsRef<OsStr>>(key: K, value: V) {
    riffle_use_environment(true);
    // SAFETY: the caller has promised the same.
    unsafe { std::env::set_var(key, value) }
}

/// # Safety
///
/// As for std's.
#[rustc_deprecated_safe_2024(audit_that = "no other thread uses the environment")]
pub unsafe fn remove_var<K: AsRef<OsStr>>(key: K) {
    riffle_use_environment(true);
    // SAFETY: the caller has promised the same.
    unsafe { std::env::remove_var(key) }
}
