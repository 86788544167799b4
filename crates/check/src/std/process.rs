//! Processes, as in [`std::process`]. In a check, ending the process is a failure.

use crate::native::calls;
use riffle_base::source_line;
use std::panic::Location;

pub use std::process::*;

/// Ends the process. In a check that would end the test too, so it fails instead.
#[track_caller]
pub fn exit(code: i32) -> ! {
    if calls::is_checking() {
        calls::fail(format!(
            "process::exit({code}) is called ({})",
            source_line(Location::caller())
        ));
    }
    std::process::exit(code)
}

/// Aborts the process, or fails a check.
#[track_caller]
pub fn abort() -> ! {
    if calls::is_checking() {
        calls::fail(format!("process::abort is called ({})", source_line(Location::caller())));
    }
    std::process::abort()
}
