//! Turns the code of each process into an automaton, for the engines that store states.

pub(crate) mod automata;
pub(crate) mod classes;
pub(crate) mod compatible;
pub(crate) mod components;
pub(crate) mod conditions;
pub(crate) mod cycle_test;
pub(crate) mod forgetting;
pub(crate) mod learner;
pub(crate) mod options;
pub(crate) mod routes;
pub(crate) mod rows;
pub(crate) mod trials;
