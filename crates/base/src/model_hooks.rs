//! How code below the checker of models learns that it runs inside a model.

use std::sync::OnceLock;

/// Set before the first step of any model runs.
pub static MODEL_HOOKS: OnceLock<ModelHooks> = OnceLock::new();

pub struct ModelHooks {
    /// Is told of each panic. True if the engine will report it, so that it must not be printed.
    pub claims_panic: fn() -> bool,
    /// Refuses the model with this explanation, if the caller is a step that an engine runs.
    pub refuse_in_step: fn(&str, crate::Site),
}
