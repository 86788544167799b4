//! Standard input. A mutex that riffle sees is taken before std's own, which is compiled.

use crate::sync::{Mutex, MutexGuard, PoisonError};
use std::io::{BufRead, Lines, Read, Result};

static STDIN: Mutex<()> = Mutex::new(());

pub struct Stdin(());

/// The fields are dropped in this order.
#[must_use]
pub struct StdinLock<'a> {
    real: std::io::StdinLock<'a>,
    _seen: MutexGuard<'a, ()>,
}

#[must_use]
pub fn stdin() -> Stdin {
    Stdin(())
}

impl Stdin {
    pub fn lock(&self) -> StdinLock<'static> {
        let seen = STDIN.lock().unwrap_or_else(PoisonError::into_inner);
        StdinLock { real: std::io::stdin().lock(), _seen: seen }
    }

    pub fn read_line(&self, line: &mut String) -> Result<usize> {
        self.lock().read_line(line)
    }

    #[must_use]
    pub fn lines(self) -> Lines<StdinLock<'static>> {
        self.lock().lines()
    }
}

/// Each call holds the lock from its start to its end.
macro_rules! read_under_the_lock {
    ($($name:ty),*) => {
        $(impl Read for $name {
            fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
                self.lock().read(buffer)
            }

            fn read_exact(&mut self, buffer: &mut [u8]) -> Result<()> {
                self.lock().read_exact(buffer)
            }

            fn read_to_end(&mut self, bytes: &mut Vec<u8>) -> Result<usize> {
                self.lock().read_to_end(bytes)
            }

            fn read_to_string(&mut self, text: &mut String) -> Result<usize> {
                self.lock().read_to_string(text)
            }
        })*
    };
}

read_under_the_lock!(Stdin, &Stdin);

impl Read for StdinLock<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        self.real.read(buffer)
    }
}

impl BufRead for StdinLock<'_> {
    fn fill_buf(&mut self) -> Result<&[u8]> {
        self.real.fill_buf()
    }

    fn consume(&mut self, bytes: usize) {
        self.real.consume(bytes);
    }
}
