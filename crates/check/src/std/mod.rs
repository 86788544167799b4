//! std's concurrency types under std's paths, for code that [`check`](crate::check) runs.
//!
//! Outside a check each type acts as std's does. The rest of std is here unchanged, so
//! `use riffle::std;` swaps all of a module's paths at once.

pub mod cell;
#[doc(hidden)]
pub mod compat;
pub mod future;
pub mod hint;
pub mod process;
pub mod sync;
pub mod thread;
pub mod time;
mod word;

#[doc(no_inline)]
pub use ::std::*;

#[doc(inline)]
pub use crate::__riffle_thread_local as thread_local;
