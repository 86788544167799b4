//! Stands in for `std` in every crate that `cargo riffle test` builds.
//!
//! It is the real one but for what blocks or hides a lock. Atomics, `Arc` and thread-locals are std's own, and are seen
//! through the compiler's instrumentation. A run's memory is thrown away whole, so nothing here is freed.

#![feature(test, negative_impls, rustc_attrs)]
// `rustc_attrs` keeps `set_var` safe before edition 2024, as std's is.
#![allow(internal_features)]
// The types have std's traits, and no more.
#![allow(clippy::new_without_default)]

extern crate test;

pub mod backtrace;
pub mod env;
mod harness;
pub mod io;
pub mod panic;
mod runtime;
mod stdin;
pub mod sync;
pub mod thread;

pub use harness::run_tests;
pub use std::*;
