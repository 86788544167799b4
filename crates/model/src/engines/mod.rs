//! The ways to run a model. No engine imports another.

pub(crate) mod c11;
pub(crate) mod explicit;
pub(crate) mod hunt;
pub(crate) mod loom;
pub(crate) mod simulator;
pub(crate) mod symbolic;
pub(crate) mod threads;
