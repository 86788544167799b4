//! Runs a program as it is under riffle's engine. The `riffle` command is its only user.
//!
//! The program, or *guest*, is compiled with its compiler's thread instrumentation, and linked as usual.
//! `image` loads it into our own process, and binds each of its imports to one of the `hooks`, to a
//! harmless function of libc, or to a refusal. `machine` switches between its threads and ours, `memory`
//! gives it a heap and finds its races, and `debug` names its lines and variables.
//!
//! A guest can do anything to the process that it runs in, so load one only inside [`isolated`].

#![cfg(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64"))]
#![doc(hidden)]

pub mod build;
mod call;
mod crew;
mod debug;
mod fault;
mod guest;
mod hooks;
mod image;
mod machine;
mod memory;
mod rewait;
mod signals;
mod spin;
mod symmetry;
mod world;

pub use crew::{Runtime, isolated};
pub use fault::NO_USE_AFTER_FREE;
pub use image::{IMAGE_BASE, Language};
pub use symmetry::NO_SYMMETRY;
pub use world::{Invocation, Notes, Test};
