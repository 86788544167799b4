//! The two ways in which users' code can take the program down from inside a coroutine.
//!
//! **A panic that cannot unwind,** such as one in a destructor during another panic, ends in
//! `abort`, and nothing in std can stop that. But POSIX lets a handler of `SIGABRT` keep the
//! program alive by never returning. Ours leaves the coroutine, which is then stranded.
//!
//! **A stack overflow** is survived as [`overflow`](super::overflow) says. Where that cannot be
//! done it is named, since std names only those of its own stacks.
//!
//! The [`Sentry`](super::Sentry) also has a coroutine left by `SIGABRT`. Every other signal goes to the handler that was there before.

#[cfg(unix)]
pub(super) use unix::install;

#[cfg(not(unix))]
pub(super) fn install() {}

#[cfg(unix)]
mod unix {
    use crate::coroutine::overflow::{CAN_SURVIVE, Extent, Remedy, Stage, recursion};
    use crate::coroutine::{self, Stop};
    use libc::{c_int, c_void, sigaction, siginfo_t};
    use std::sync::{Once, OnceLock};
    use std::{mem, ptr};

    type Handler = extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

    const OVERFLOW: &str = "\nriffle: the code under test has overflowed its stack. Look for an \
        endless recursion, or give it more with Model::stack_size or thread::Builder::stack_size.\n";
    const SURVIVED: &str = "riffle: the abort was caught. Only the step that panicked is lost.\n";

    /// What each signal did before, by its number.
    static EARLIER: [OnceLock<sigaction>; 32] = [const { OnceLock::new() }; 32];

    pub fn install() {
        static INSTALL: Once = Once::new();
        INSTALL.call_once(|| {
            // This one must run on the coroutine's stack, and leave no signal blocked behind.
            handle(libc::SIGABRT, on_abort, libc::SA_NODEFER);
            // These run on the spare stack that std gives each of its threads.
            handle(libc::SIGSEGV, on_fault, libc::SA_ONSTACK);
            handle(libc::SIGBUS, on_fault, libc::SA_ONSTACK);
        });
    }

    fn handle(signal: c_int, handler: Handler, flags: c_int) {
        // SAFETY: all zeros is a valid `sigaction` with an empty mask, the pointers are to such
        // values, and the handler has the signature that `SA_SIGINFO` calls for.
        unsafe {
            let mut action: sigaction = mem::zeroed();
            sigaction(signal, ptr::null(), &mut action);
            EARLIER[signal as usize].get_or_init(|| action);
            action = mem::zeroed();
            action.sa_sigaction = handler as usize;
            action.sa_flags = libc::SA_SIGINFO | flags;
            if signal != libc::SIGABRT {
                // One that `on_fault` raises must wait until that has returned.
                libc::sigaddset(&mut action.sa_mask, libc::SIGABRT);
            }
            sigaction(signal, &action, ptr::null_mut());
        }
    }

    extern "C" fn on_abort(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
        if coroutine::sentry::has_sent_this_signal() {
            coroutine::leave(Stop::Stranded);
            return;
        }
        let stage = coroutine::with_stack(|stack| stack.stage.get());
        if stage == Some(Stage::Struck) {
            let trap = |stack: &Extent| {
                stack.stage.set(Stage::InReserve);
                // SAFETY: `on_fault` has raised this signal, for the coroutine that is running.
                unsafe { recursion::trap(stack, context) }
            };
            match coroutine::with_stack(trap) {
                Some(Remedy::Leave) => _ = coroutine::leave(Stop::Overflowed),
                Some(Remedy::Abort) => abort_for_overflow(),
                Some(Remedy::GoOn) | None => {}
            }
            return;
        }
        if stage == Some(Stage::Spent) {
            coroutine::leave(Stop::Overflowed);
        }
        // Any other abort is a call by the program itself, or means that memory is damaged.
        if std::thread::panicking() && stage.is_some() {
            if cfg!(panic = "unwind") {
                // std has just said that it is aborting.
                say(SURVIVED);
            }
            coroutine::leave(Stop::Aborted);
        }
        pass_on(signal, info, context);
    }

    extern "C" fn on_fault(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
        // SAFETY: the system passes a valid `siginfo_t`, which for these signals has an address.
        let address = unsafe { (*info).si_addr() } as usize;
        if coroutine::with_stack(|stack| stack.has_in_reserve(address)) != Some(true) {
            return pass_on(signal, info, context);
        }
        if CAN_SURVIVE && coroutine::with_stack(|stack| stack.stage.get()) != Some(Stage::Spent) {
            coroutine::with_stack(Extent::give_way);
            // SAFETY: `raise` may be called in a handler.
            unsafe { libc::raise(libc::SIGABRT) };
            return;
        }
        abort_for_overflow();
    }

    fn abort_for_overflow() -> ! {
        say(OVERFLOW);
        // SAFETY: the default action is always valid. It keeps `on_abort` out of this.
        unsafe { libc::signal(libc::SIGABRT, libc::SIG_DFL) };
        std::process::abort();
    }

    fn pass_on(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
        let Some(earlier) = EARLIER[signal as usize].get() else { return };
        // SAFETY: `earlier` came from the system. Unless it is one of the two special values, its
        // handler is a function, whose signature `SA_SIGINFO` tells.
        unsafe {
            if [libc::SIG_DFL, libc::SIG_IGN].contains(&earlier.sa_sigaction) {
                sigaction(signal, earlier, ptr::null_mut());
                libc::raise(signal);
            } else if earlier.sa_flags & libc::SA_SIGINFO != 0 {
                mem::transmute::<usize, Handler>(earlier.sa_sigaction)(signal, info, context);
            } else {
                mem::transmute::<usize, extern "C" fn(c_int)>(earlier.sa_sigaction)(signal);
            }
        }
    }

    /// `eprint!` takes a lock, which a handler must not.
    fn say(message: &str) {
        // SAFETY: the pointer and the length are those of `message`.
        unsafe { libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len()) };
    }
}
