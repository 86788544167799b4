//! Ctrl-C, the signals that ask a program to end, and an early exit that leaves nothing behind.

use super::{leftovers, screen};
use riffle_base::files;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};

/// The shell's code for death by SIGINT.
const INTERRUPTED: i32 = 130;

static STOP: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static STOPS_ITSELF: AtomicBool = AtomicBool::new(false);

/// From now on the first Ctrl-C only sets this flag, so the command can say what it covered.
pub(crate) fn stop_flag() -> Arc<AtomicBool> {
    STOPS_ITSELF.store(true, SeqCst);
    STOP.clone()
}

/// Whether Ctrl-C has set that flag.
pub(crate) fn is_interrupted() -> bool {
    STOP.load(SeqCst)
}

fn interrupt() {
    if !STOPS_ITSELF.load(SeqCst) || STOP.swap(true, SeqCst) {
        leave_interrupted();
    }
}

pub(super) fn leave_interrupted() -> ! {
    leave(INTERRUPTED)
}

/// Ends the process from any thread.
pub(crate) fn leave(code: i32) -> ! {
    let _tidy = tidy_up();
    std::process::exit(code)
}

/// Nothing new is started or written while the result lives.
fn tidy_up() -> impl Sized {
    let no_more_programs = leftovers::remove_all();
    screen::give_back_for_good();
    (no_more_programs, files::finish_writes())
}

#[cfg(not(unix))]
pub(super) fn handle() {
    // Without a handler Ctrl-C still ends the program, so a failure here is not worth a message.
    let _ = ctrlc::set_handler(interrupt);
}

#[cfg(unix)]
pub(super) use unix::handle;

#[cfg(unix)]
mod unix {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;
    use std::thread;
    use std::time::Duration;

    /// Tidying up waits for the terminal and for files, and either may be stuck.
    const TIME_TO_TIDY_UP: Duration = Duration::from_secs(5);

    pub fn handle() {
        let endings = [SIGTERM, SIGHUP, SIGQUIT].into_iter().filter(|&it| !is_ignored(it));
        // Without a handler a signal still ends the program, so a failure is not worth a message.
        let Ok(mut signals) = Signals::new(endings.chain([SIGINT])) else { return };
        thread::spawn(move || {
            for signal in &mut signals {
                if signal == SIGINT { super::interrupt() } else { die_of(signal) }
            }
        });
    }

    /// The parent then sees the same status as if there were no handler.
    fn die_of(signal: i32) {
        let _ = thread::Builder::new().spawn(move || {
            thread::sleep(TIME_TO_TIDY_UP);
            emulate_default_handler(signal)
        });
        let _tidy = super::tidy_up();
        let _ = emulate_default_handler(signal);
    }

    /// As SIGHUP is under `nohup`, which a handler would undo.
    fn is_ignored(signal: i32) -> bool {
        // SAFETY: all zeros is a valid `sigaction`. With no new action, the call changes nothing
        // and only writes the current one there.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0
                && action.sa_sigaction == libc::SIG_IGN
        }
    }
}
