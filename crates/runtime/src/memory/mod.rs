//! The guest's memory: where it lies, its heap, and the checks on each access.

pub mod access;
pub mod heap;
pub mod layout;
pub mod loans;
pub mod shadow;
pub mod stacks;
pub mod words;
