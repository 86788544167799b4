//! riffle's checker of ordinary code: take threads, locks and atomics from [`std`], and call
//! [`check`]. The crate `riffle` re-exports all of this.

mod checker;
#[doc(hidden)]
pub mod engine;
mod instrumented;
mod native;
#[doc(hidden)]
pub mod primitives;
#[doc(hidden)]
pub mod program;
pub mod std;

pub use checker::{Checker, check};
pub use native::quarantine::Quarantine;
pub use riffle_base::results::{Check, Event, Findings, Trace, Verdict};
pub use riffle_base::{Error, ErrorKind, Result};
