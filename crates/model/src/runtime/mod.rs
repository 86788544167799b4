//! The seam between a model's code and the engines.
//!
//! A process runs in a coroutine. Each sync operation suspends it with an [`Op`], and the engine
//! that drives it decides when to resume it and with what answer.

mod call;
pub(crate) mod context;
pub(crate) mod copies;
mod frame;
mod instance;
mod lendable;
mod naming;
mod op;
mod runner;
pub(crate) mod set_up;
mod slot;
mod stack_span;
pub(crate) mod step;
mod untracked;
mod value;

pub(crate) use call::{Call, Kept};
pub use instance::Instance;
pub(crate) use instance::{
    Condition, FirstValues, ORDINARY_CODE, Object, ObjectKind, ProcessCode, Rule, hidden_state,
};
pub(crate) use lendable::Lendable;
pub(crate) use naming::unnamed;
pub use op::{Action, Id, Next, Op};
pub(crate) use runner::Runner;
pub(crate) use slot::{Cell, Slot, Word};
pub use step::Step;
pub(crate) use untracked::Constant;
pub use value::Data;
pub(crate) use value::Value;
