//! Strands a coroutine that waits on one of std's own primitives. That blocks its real thread, and
//! with it the coroutine that would end the wait.
//!
//! One thread looks now and then at what Linux says of the watched ones, so watching costs them
//! nothing. Elsewhere nobody is watched.

#[cfg(not(target_os = "linux"))]
pub use elsewhere::*;
#[cfg(target_os = "linux")]
pub use linux::*;

#[cfg(not(target_os = "linux"))]
mod elsewhere {
    pub struct Sentry(());

    impl Sentry {
        pub fn post() -> Self {
            Self(())
        }

        pub fn has_struck(&self) -> bool {
            false
        }
    }

    #[cfg(unix)]
    pub fn has_sent_this_signal() -> bool {
        false
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use crate::unpoisoned;
    use libc::c_long;
    use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
    use std::sync::{Arc, Mutex, Once};
    use std::time::Duration;

    const POLL: Duration = Duration::from_millis(250);
    /// Polls are counted, not timed, so that a suspended program is not taken for a blocked one.
    const POLLS_OF_PATIENCE: u32 = 20;

    struct Watched {
        thread: i32,
        has_struck: Arc<AtomicBool>,
        /// Its last wait, and how often that has been seen.
        wait: Option<(String, u32)>,
    }

    static WATCHED: Mutex<Vec<Watched>> = Mutex::new(Vec::new());
    /// The thread that a signal is on its way to, or 0.
    static TARGET: AtomicI32 = AtomicI32::new(0);

    /// Watches the thread that has posted it, until it is dropped.
    pub struct Sentry(Arc<AtomicBool>);

    impl Sentry {
        pub fn post() -> Self {
            static START: Once = Once::new();
            START.call_once(|| {
                crate::coroutine::signals::install();
                // Without it a check only hangs where it would have been refused.
                _ = std::thread::Builder::new().name("riffle's sentry".to_owned()).spawn(watch);
            });
            let has_struck = Arc::<AtomicBool>::default();
            let watched = Watched { thread: own_id(), has_struck: has_struck.clone(), wait: None };
            unpoisoned(WATCHED.lock()).push(watched);
            Self(has_struck)
        }

        /// Whether it has found the thread blocked.
        pub fn has_struck(&self) -> bool {
            self.0.load(SeqCst)
        }
    }

    impl Drop for Sentry {
        fn drop(&mut self) {
            unpoisoned(WATCHED.lock()).retain(|it| !Arc::ptr_eq(&it.has_struck, &self.0));
        }
    }

    /// For the handler of `SIGABRT`.
    pub fn has_sent_this_signal() -> bool {
        TARGET.compare_exchange(own_id(), 0, SeqCst, SeqCst).is_ok()
    }

    fn own_id() -> i32 {
        // SAFETY: the call has no arguments, and may be made in a handler.
        unsafe { libc::syscall(libc::SYS_gettid) as i32 }
    }

    fn watch() {
        loop {
            std::thread::sleep(POLL);
            for watched in unpoisoned(WATCHED.lock()).iter_mut() {
                let (now, before) = (endless_wait_of(watched.thread), watched.wait.take());
                let polls =
                    before.filter(|it| Some(&it.0) == now.as_ref()).map_or(0, |it| it.1 + 1);
                watched.wait = now.map(|it| (it, polls));
                let claim = || TARGET.compare_exchange(0, watched.thread, SeqCst, SeqCst).is_ok();
                if polls >= POLLS_OF_PATIENCE && claim() {
                    watched.wait = None;
                    watched.has_struck.store(true, SeqCst);
                    let [process, thread, signal] =
                        [std::process::id() as i32, watched.thread, libc::SIGABRT]
                            .map(c_long::from);
                    // SAFETY: the thread is alive while it is listed, and its handler expects this.
                    unsafe { libc::syscall(libc::SYS_tgkill, process, thread, signal) };
                }
            }
        }
    }

    /// If the thread is in a futex wait with no time limit, a text that lasts as long as that wait.
    fn endless_wait_of(thread: i32) -> Option<String> {
        let read = |name| std::fs::read_to_string(format!("/proc/self/task/{thread}/{name}")).ok();
        let call = read("syscall")?;
        let mut words = call.split(' ');
        let is_endless = words.next()?.parse() == Ok(libc::SYS_futex) && words.nth(3)? == "0x0";
        // This counts how often it has gone to sleep.
        is_endless.then(|| Some(call + read("status")?.split_once("voluntary_ctxt_switches")?.1))?
    }
}
