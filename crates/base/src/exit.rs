//! Keeps code under test from ending the process with a status that a test runner takes for a pass.

use std::io::Write;
use std::sync::OnceLock;

const MESSAGE: &str =
    "\nriffle: the code under test has called process::exit, so its check has failed.\n";
/// That of a failed test.
const STATUS: i32 = 101;

static IS_CHECKING: OnceLock<fn() -> bool> = OnceLock::new();

/// From now on, an exit from a thread that `is_checking` is a failure.
pub fn fail_if(is_checking: fn() -> bool) {
    #[cfg(unix)]
    extern "C" fn on_exit() {
        if IS_CHECKING.get().is_some_and(|is_checking| is_checking()) {
            fail(MESSAGE);
        }
    }
    if IS_CHECKING.set(is_checking).is_ok() {
        // SAFETY: the handler is a function that lasts as long as the program.
        #[cfg(unix)]
        unsafe {
            libc::atexit(on_exit)
        };
    }
}

/// Ends the process as a failed test would, where no panic can reach the test.
pub fn fail(message: &str) -> ! {
    let _ = std::io::stderr().write_all(message.as_bytes());
    // SAFETY: it only ends the process. `exit` must not be called from one of its own handlers.
    #[cfg(unix)]
    unsafe {
        libc::_exit(STATUS)
    }
    #[cfg(not(unix))]
    std::process::exit(STATUS)
}
