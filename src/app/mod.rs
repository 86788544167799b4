//! The program around the library: the command line, the games' commands, graphs and the report.

mod bingo;
pub mod cli;
mod games;
mod graphs;
mod inquiry;
mod language;
mod programs;
mod quadra;
mod report;
