//! std looks up the names of frames in a cache, under a lock that the instrumentation does not show.

use crate::sync::Mutex;
use std::fmt;

pub use std::backtrace::BacktraceStatus;

/// It stands for that lock.
static NAMES: Mutex<()> = Mutex::new(());

#[must_use]
pub struct Backtrace(std::backtrace::Backtrace);

impl Backtrace {
    #[inline(always)] // So that the first frame is the caller's.
    pub fn capture() -> Self {
        Self(std::backtrace::Backtrace::capture())
    }

    #[inline(always)]
    pub fn force_capture() -> Self {
        Self(std::backtrace::Backtrace::force_capture())
    }

    pub const fn disabled() -> Self {
        Self(std::backtrace::Backtrace::disabled())
    }

    pub fn status(&self) -> BacktraceStatus {
        self.0.status()
    }

    fn look_up_names(&self) {
        if self.status() == BacktraceStatus::Captured {
            let _names = NAMES.lock();
            // They are kept after the first time that it is written.
            self.0.to_string();
        }
    }
}

impl fmt::Display for Backtrace {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.look_up_names();
        fmt::Display::fmt(&self.0, formatter)
    }
}

impl fmt::Debug for Backtrace {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.look_up_names();
        fmt::Debug::fmt(&self.0, formatter)
    }
}
