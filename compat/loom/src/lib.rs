//! loom 0.7's API, checked by riffle. `docs/from-loom.md` says what differs.
//!
//! ```toml
//! loom = { package = "riffle-loom", path = "../riffle/compat/loom" }
//! ```

pub mod alloc;
pub mod cell;
#[cfg(feature = "futures")]
pub mod future;
pub mod lazy_static;
pub mod model;
pub mod sync;
pub mod thread;

pub use model::model;
pub use riffle_check::Quarantine;
pub use riffle_check::std::thread_local;

/// Hints to the processor and the compiler.
pub mod hint {
    pub use riffle_check::std::hint::spin_loop;

    /// Panics, so that a check reports reaching it.
    ///
    /// # Safety
    /// It is `unsafe` only to match std.
    #[track_caller]
    pub unsafe fn unreachable_unchecked() -> ! {
        unreachable!("unreachable_unchecked was reached")
    }
}

/// loom's limit, for tests that size themselves by it. riffle has none.
pub const MAX_THREADS: usize = 5;

/// Does nothing: riffle always explores.
pub fn explore() {}

/// Does nothing, so the check covers more than loom's would.
pub fn stop_exploring() {}

/// Does nothing, so the check covers more than loom's would.
pub fn skip_branch() {}
