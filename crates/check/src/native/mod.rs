//! A closure of ordinary code, as a program for the engine.
//!
//! Each thread of the code under test is a coroutine. A type of `riffle::std` makes one of the
//! [`calls`], which suspends the thread with a request.

pub(crate) mod calls;
mod closure;
mod identity;
pub(crate) mod quarantine;
mod teardown;
mod world;

pub(crate) use crate::program::{
    Deviation, Object, Op, Outcome, Pointee, Read, Seen, ThreadId, Variable, Wording,
};
pub(crate) use closure::Closure;
pub(crate) use identity::{Identity, Kind};
