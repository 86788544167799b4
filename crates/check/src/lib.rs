//! riffle's checker of ordinary code: take threads, locks and atomics from [`std`], and call
//! [`check`]. The crate `riffle` re-exports all of this.

#[doc(hidden)]
pub mod engine;
#[doc(hidden)]
pub mod native;
pub mod std;

pub use engine::{Checker, check};
pub use native::quarantine::Quarantine;
pub use riffle_base::results::{Check, Event, Findings, Trace, Verdict};
pub use riffle_base::{Error, ErrorKind, Result};
