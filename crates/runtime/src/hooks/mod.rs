//! What the guest calls in place of libc and of the sanitizer's runtime.
//!
//! Each hook has the signature and the meaning that POSIX, the compiler or our stand-in for std gives it.

/// A table of hooks whose arguments are all in registers.
macro_rules! hooks {
    ($($($name:literal)|+ => $function:expr,)*) => {
        vec![$($(($name, $crate::hooks::Hook::Registers($function as *const () as u64)),)+)*]
    };
}

mod allocator;
pub mod atomics;
pub mod cancel;
mod clock;
pub mod compiled;
pub mod counts;
mod descriptors;
pub mod files;
mod folders;
mod futex;
pub mod locks;
pub mod outside;
mod plain;
pub mod process;
mod random;
mod rust;
mod semaphores;
mod streams;
mod strings;
mod system_calls;
pub mod threads;
mod timers;

use crate::fault;
use crate::image::Language;
use libc::c_int;

#[derive(Clone, Copy)]
pub enum Hook {
    /// The address of a function whose arguments are all in registers.
    Registers(u64),
    /// The address of any function.
    Library(u64),
    /// The shape of a plain access.
    Access(u64),
    /// That of one which matters even on the thread's own stack.
    Volatile(u64),
    /// The address of the hook for a `memmove` that needs more than a quick check.
    Copy(u64),
    /// The address of a [`compiled::Entry`].
    Entry(u64),
    /// The address of a function that the guest may call directly, on its own stack and thread pointer.
    Leaf(u64),
}

type Table = Vec<(&'static str, Hook)>;

pub fn all(language: Language) -> impl Iterator<Item = (&'static str, Hook)> {
    let tables = [
        allocator::table(),
        atomics::table(),
        cancel::table(),
        clock::table(),
        descriptors::table(),
        files::table(),
        folders::table(),
        locks::table(),
        outside::table(),
        plain::table(language),
        process::table(),
        random::table(),
        rust::table(),
        semaphores::table(),
        streams::table(),
        strings::table(language),
        system_calls::table(),
        threads::table(),
        timers::table(),
    ];
    tables.into_iter().flatten()
}

pub extern "C" fn refuse_import(name: &&str) -> ! {
    let kind = match *name {
        "socket" | "connect" | "bind" | "getaddrinfo" | "gethostbyname" => "which uses the network",
        "fork" | "vfork" | "popen" | "execv" | "execvp" | "execl" | "execlp" | "execve" => {
            "which starts a process"
        }
        _ if name.contains("spawn") => "which starts a process",
        _ => "which riffle does not model",
    };
    fault::refuse(&format!("it calls {name}, {kind}"))
}

pub fn errno() -> c_int {
    // SAFETY: libc gives a pointer that is valid on this thread.
    unsafe { *libc::__errno_location() }
}

pub fn set_errno(error: c_int) {
    // SAFETY: libc gives a pointer that is valid on this thread.
    unsafe { *libc::__errno_location() = error };
}

/// What a call gives that fails in the usual way.
fn failing(error: c_int) -> i64 {
    set_errno(error);
    -1
}

/// For a call that has nothing to do here.
extern "C" fn succeed() -> u64 {
    0
}

/// Says that state has changed which is not on the running thread's stack.
fn note_change() {
    crate::world::with_world(|world| world.thread().context.changes += 1);
}
