//! The seam between a model's code and the engines.
//!
//! A process runs in a coroutine. Each sync operation suspends it with an [`Op`], and the engine
//! that drives it decides when to resume it and with what answer.

pub(crate) mod context;
pub(crate) mod copies;
pub(crate) mod coroutine;
mod frame;
mod instance;
mod lendable;
mod naming;
pub(crate) mod native;
mod op;
mod overflow;
pub(crate) mod panics;
pub(crate) mod property;
mod runner;
pub(crate) mod set_up;
mod signals;
mod slot;
pub(crate) mod step;
mod untracked;
pub(crate) mod unwinding;
mod value;

pub(crate) use instance::{
    Condition, FirstValues, Instance, ORDINARY_CODE, Object, ObjectKind, ProcessCode, Rule,
    hidden_state,
};
pub(crate) use lendable::Lendable;
pub(crate) use naming::unnamed;
pub(crate) use op::{Action, Failure, Id, Next, Op, Site, source_line};
pub(crate) use runner::Runner;
pub(crate) use slot::{Cell, Slot, Word};
pub use step::Step;
pub(crate) use untracked::Constant;
pub use value::Data;
pub(crate) use value::Value;
