//! What stops a search before it is done.

use super::memory::address_space_left;
pub use super::memory::{default_memory_bytes, resident_bytes};
use super::phrase::{Phrase, phrase, plural};
use super::{Error, ErrorKind, Result};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// Measuring memory reads several files, so it is done often only near the limit.
const FEWEST_MICROS_BETWEEN_MEASUREMENTS: u64 = 4_000;
const MOST_MICROS_BETWEEN_MEASUREMENTS: u64 = 100_000;
/// No program fills fresh memory faster than this.
const MOST_BYTES_IN_A_MICRO: u64 = 20_000;
/// Work that ends sooner need not find out what the default limit is.
const MICROS_BEFORE_THE_DEFAULT_LIMIT: u64 = 25_000;
/// An allocation of this size is always measured first.
const LARGE_BYTES: usize = 1 << 20;
/// More threads than cores gain nothing, but a few are granted anywhere, to test what they share.
const JOBS_ALWAYS_GRANTED: usize = 8;
/// The address space that a worker may reserve: 64 MiB for its arena in glibc's allocator, the
/// stacks of 64 processes, and its own.
const ADDRESS_SPACE_PER_JOB: u64 = 256 << 20;

/// The limits that a user has set. A builder offers those that its engine heeds, through
/// [`limit_setters`](crate::limit_setters). `None` leaves a limit to the engine's default.
#[derive(Clone, Debug, Default)]
pub struct Limits {
    pub timeout: Option<Duration>,
    pub stop: Option<Arc<AtomicBool>>,
    /// For the whole program. The default is most of what is free.
    pub max_memory: Option<u64>,
    pub max_states: Option<u64>,
    pub max_executions: Option<u64>,
    /// For one run.
    pub max_operations: Option<u64>,
    /// For one process in one run.
    pub max_progress: Option<u64>,
}

/// Writes a builder's setters for the [`Limits`] in one of its fields.
///
/// A doc comment before a name adds to that setter's own, such as to give the engine's default.
/// `max_operations` names the type of its argument.
///
/// ```
/// #[derive(Default)]
/// struct Search {
///     limits: riffle_base::limits::Limits,
/// }
///
/// impl Search {
///     riffle_base::limit_setters! {
///         limits:
///         timeout,
///         /// The default is 100.
///         max_operations(usize),
///     }
/// }
///
/// assert_eq!(Search::default().max_operations(7).limits.max_operations, Some(7));
/// ```
#[macro_export]
macro_rules! limit_setters {
    ($($field:ident).+:) => {};
    ($($field:ident).+: $(#[$doc:meta])* $name:ident $(($count:ty))?, $($rest:tt)*) => {
        $crate::limit_setters!(@$name $(($count))? [$($field).+] $(#[$doc])*);
        $crate::limit_setters!($($field).+: $($rest)*);
    };
    (@timeout [$($field:tt)+] $(#[$doc:meta])*) => {
        /// Stops after this long. A search that is stopped is incomplete.
        $(#[$doc])*
        pub fn timeout(mut self, timeout: ::std::time::Duration) -> Self {
            self.$($field)+.timeout = Some(timeout);
            self
        }
    };
    (@stop_on [$($field:tt)+] $(#[$doc:meta])*) => {
        /// Stops as incomplete once `flag` is set.
        $(#[$doc])*
        pub fn stop_on(mut self, flag: ::std::sync::Arc<::std::sync::atomic::AtomicBool>) -> Self {
            self.$($field)+.stop = Some(flag);
            self
        }
    };
    (@max_memory [$($field:tt)+] $(#[$doc:meta])*) => {
        /// Stops as incomplete before the whole program needs more memory than this.
        /// The default is four fifths of what the machine or the container has free.
        $(#[$doc])*
        pub fn max_memory(mut self, bytes: u64) -> Self {
            self.$($field)+.max_memory = Some(bytes);
            self
        }
    };
    (@max_states [$($field:tt)+] $(#[$doc:meta])*) => {
        /// Stops as incomplete beyond this many states.
        $(#[$doc])*
        pub fn max_states(mut self, states: u64) -> Self {
            self.$($field)+.max_states = Some(states);
            self
        }
    };
    (@max_executions [$($field:tt)+] $(#[$doc:meta])*) => {
        /// Stops as incomplete beyond this many executions.
        $(#[$doc])*
        pub fn max_executions(mut self, executions: u64) -> Self {
            self.$($field)+.max_executions = Some(executions);
            self
        }
    };
    (@max_operations($count:ty) [$($field:tt)+] $(#[$doc:meta])*) => {
        /// Stops a run after this many operations.
        $(#[$doc])*
        pub fn max_operations(mut self, operations: $count) -> Self {
            self.$($field)+.max_operations = Some(operations as u64);
            self
        }
    };
    (@max_progress [$($field:tt)+] $(#[$doc:meta])*) => {
        /// Stops a run once a process has called `progress` this often.
        $(#[$doc])*
        pub fn max_progress(mut self, calls: u64) -> Self {
            self.$($field)+.max_progress = Some(calls);
            self
        }
    };
}

pub fn stopped(reason: impl Into<Phrase>) -> Error {
    Error::new(ErrorKind::Stopped, reason)
}

/// Fails once a search has made the `most` executions that it may.
pub fn check_executions(executions: u64, most: Option<u64>) -> Result<()> {
    match most {
        Some(most) if executions >= most => Err(stopped(plural!(
            most,
            "the limit of {count} execution was reached",
            "the limit of {count} executions was reached"
        ))),
        _ => Ok(()),
    }
}

impl Limits {
    /// The limits of further work, with the time that is left of work that began at `started`.
    pub fn left_since(&self, started: Instant) -> Self {
        let timeout = self.timeout.map(|whole| whole.saturating_sub(started.elapsed()));
        Self { timeout, ..self.clone() }
    }

    /// Fails once the time is up or the work is interrupted.
    pub fn check(&self, started: Instant) -> Result<()> {
        if self.stop.as_ref().is_some_and(|stop| stop.load(Relaxed)) {
            Err(stopped(phrase!("interrupted")))
        } else if self.timeout.is_some_and(|timeout| started.elapsed() >= timeout) {
            Err(stopped(phrase!("the time limit was reached")))
        } else {
            Ok(())
        }
    }
}

/// Holds one piece of work to its [`Limits`]. Its threads can share it.
pub struct Budget {
    limits: Limits,
    started: Instant,
    next_measurement_micros: AtomicU64,
    measured_bytes: AtomicU64,
    memory_limit: OnceLock<u64>,
}

impl Budget {
    pub fn new(limits: &Limits) -> Self {
        let first_measurement = match limits.max_memory {
            None | Some(u64::MAX) => MICROS_BEFORE_THE_DEFAULT_LIMIT,
            Some(_) => 0,
        };
        Self {
            limits: limits.clone(),
            started: Instant::now(),
            next_measurement_micros: AtomicU64::new(first_measurement),
            measured_bytes: AtomicU64::new(0),
            memory_limit: OnceLock::new(),
        }
    }

    /// Fails with [`ErrorKind::Stopped`] once a limit is reached. It reads the clock, and little else.
    pub fn check(&self) -> Result<()> {
        self.reserve(0)
    }

    /// Like [`check`](Self::check), but also fails if `more_bytes` would pass the memory limit.
    pub fn reserve(&self, more_bytes: usize) -> Result<()> {
        self.limits.check(self.started)?;
        let now_micros = self.started.elapsed().as_micros() as u64;
        if now_micros < self.next_measurement_micros.load(Relaxed) && more_bytes < LARGE_BYTES {
            return Ok(());
        }
        let used = resident_bytes().unwrap_or(0);
        self.measured_bytes.store(used, Relaxed);
        let choose_limit = || self.limits.max_memory.unwrap_or_else(default_memory_bytes);
        let limit = *self.memory_limit.get_or_init(choose_limit);
        if used.saturating_add(more_bytes as u64) > limit {
            let size = limit >> 20;
            return Err(stopped(phrase!("the memory limit of {size} MiB was reached", size)));
        }
        let micros_to_limit = (limit - used - more_bytes as u64) / MOST_BYTES_IN_A_MICRO;
        let pause = micros_to_limit
            .clamp(FEWEST_MICROS_BETWEEN_MEASUREMENTS, MOST_MICROS_BETWEEN_MEASUREMENTS);
        self.next_measurement_micros.store(now_micros + pause, Relaxed);
        Ok(())
    }

    pub fn started(&self) -> Instant {
        self.started
    }

    pub fn is_out_of_time(&self) -> bool {
        self.limits.timeout.is_some_and(|timeout| self.started.elapsed() >= timeout)
    }

    /// The size of the whole program when it was last measured.
    pub fn memory_bytes(&self) -> u64 {
        self.measured_bytes.load(Relaxed)
    }
}

pub fn all_cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, usize::from))
}

/// How many of the `wanted` threads are worth starting, and fit under `ulimit -v`. At least one.
pub fn usable_jobs(wanted: usize) -> usize {
    let useful = wanted.min(all_cores().max(JOBS_ALWAYS_GRANTED));
    // The other half is left for the data.
    let fitting = address_space_left().map_or(u64::MAX, |left| left / 2 / ADDRESS_SPACE_PER_JOB);
    (useful as u64).min(fitting).max(1) as usize
}
