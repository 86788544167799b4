//! The seam between ordinary code and the C11 engine.
//!
//! Each thread of the code under test is a coroutine. A type of `riffle::std` makes one of the
//! [`calls`], which suspends the thread with a [`Request`]. The engine sees only a [`Program`]:
//! something that gives requests and takes answers.

pub(crate) mod calls;
mod closure;
mod identity;
pub(crate) mod quarantine;
mod request;
mod teardown;
mod world;

pub(crate) use closure::Closure;
pub(crate) use identity::{Identity, Kind};
pub use request::{
    Deviation, Object, Op, Outcome, Pointee, Program, Read, Request, Seen, ThreadId, Variable,
    Waiting, Wording,
};
