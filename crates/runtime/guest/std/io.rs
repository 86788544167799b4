//! Standard output and standard error, whose locks in std are compiled and so cannot be seen.
//!
//! Printing takes its lock only in a program that calls `lock` too. In any other, that would change
//! nothing but the order of the output, and would multiply the executions.

use crate::runtime::{
    Word, riffle_has_stream_locks, riffle_lock, riffle_need_stream_locks, riffle_output,
    riffle_unlock,
};
use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};

pub use crate::stdin::{Stdin, StdinLock, stdin};
pub use std::io::*;

/// std's own cannot be implemented outside it.
pub trait IsTerminal {
    fn is_terminal(&self) -> bool;
}

macro_rules! no_terminals {
    ($($name:ty),*) => {
        $(impl IsTerminal for $name {
            fn is_terminal(&self) -> bool {
                false
            }
        })*
    };
}

no_terminals!(std::fs::File, BorrowedFd<'_>, OwnedFd);

macro_rules! written {
    ($function:ident: $($name:ty),*) => {
        $(impl Write for $name {
            fn write(&mut self, text: &[u8]) -> Result<usize> {
                let _lock = riffle_has_stream_locks().then(|| $function().lock());
                // SAFETY: the pointer and the length are those of the text.
                unsafe { riffle_output(text.as_ptr(), text.len()) };
                Ok(text.len())
            }

            fn write_fmt(&mut self, arguments: fmt::Arguments<'_>) -> Result<()> {
                let _lock = riffle_has_stream_locks().then(|| $function().lock());
                self.write_all(fmt::format(arguments).as_bytes())
            }

            fn flush(&mut self) -> Result<()> {
                Ok(())
            }
        })*
    };
}

macro_rules! described {
    ($descriptor:literal, $label:ident: $name:ty) => {
        no_terminals!($name);

        impl AsRawFd for $name {
            fn as_raw_fd(&self) -> RawFd {
                $descriptor
            }
        }

        impl AsFd for $name {
            fn as_fd(&self) -> BorrowedFd<'_> {
                // SAFETY: the standard streams stay open.
                unsafe { BorrowedFd::borrow_raw($descriptor) }
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($label)).finish_non_exhaustive()
            }
        }
    };
}

macro_rules! stream {
    ($function:ident, $name:ident, $guard:ident, $word:ident, $depth:ident, $descriptor:literal) => {
        static $word: Word = Word::new(0);
        std::thread_local!(static $depth: Cell<usize> = const { Cell::new(0) });

        pub struct $name(());

        pub struct $guard<'a>(PhantomData<&'a *const ()>);

        pub fn $function() -> $name {
            $name(())
        }

        impl $name {
            pub fn lock(&self) -> $guard<'static> {
                if $depth.replace($depth.get() + 1) == 0 {
                    riffle_need_stream_locks();
                    riffle_lock(&$word);
                }
                $guard(PhantomData)
            }
        }

        impl Drop for $guard<'_> {
            fn drop(&mut self) {
                if $depth.replace($depth.get() - 1) == 1 {
                    riffle_unlock(&$word);
                }
            }
        }

        impl From<$name> for std::process::Stdio {
            fn from(_: $name) -> Self {
                std::io::$function().into()
            }
        }

        written!($function: $name, &$name, $guard<'_>);
        described!($descriptor, $name: $name);
        described!($descriptor, $guard: $guard<'_>);
    };
}

described!(0, Stdin: Stdin);
described!(0, StdinLock: StdinLock<'_>);
stream!(stdout, Stdout, StdoutLock, STDOUT, STDOUT_DEPTH, 1);
stream!(stderr, Stderr, StderrLock, STDERR, STDERR_DEPTH, 2);
