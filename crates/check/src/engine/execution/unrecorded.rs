//! Runs one thread on without adding to the graph, only to see whether it stops. The run can then
//! only be ended, and nothing that has happened in it counts.

use super::Execution;
use crate::program::{Op, Outcome, ThreadId, Variable};

/// What that thread knows of a variable.
#[derive(Clone, Copy)]
pub(super) struct Values {
    oldest: u64,
    pub latest: u64,
}

impl Execution<'_> {
    /// False if the thread waits, fails, or asks for more than memory can answer.
    #[inline]
    pub fn step_unrecorded(&mut self, thread: ThreadId) -> bool {
        let answer = match self.threads[thread].request.op {
            Op::Read(variable, read) => {
                let values = self.values(thread, variable);
                if read.outcome(values.oldest) != Outcome::Keep {
                    values.oldest = values.latest;
                }
                let found = values.oldest;
                match read.outcome(found) {
                    Outcome::Block => return false,
                    Outcome::Write(value) => *values = Values { oldest: value, latest: value },
                    Outcome::Keep => {}
                }
                found
            }
            Op::Store { variable, value, .. } => {
                *self.values(thread, variable) = Values { oldest: value, latest: value };
                0
            }
            Op::Fence(_) | Op::Choose(_) => 0,
            Op::Deviate(deviation) => self.deviate(thread, deviation, 0),
            _ => return false,
        };
        self.advance(thread, answer).is_ok()
    }

    #[inline]
    fn values(&mut self, thread: ThreadId, variable: Variable) -> &mut Values {
        if self.unrecorded.len() <= variable.object {
            self.unrecorded.resize(variable.object + 1, None);
        }
        let values = self.unrecorded[variable.object].unwrap_or_else(|| {
            let Self { graph, threads, .. } = &*self;
            let oldest = |it| graph.value_at(it, graph.floor(thread, threads[thread].done, it));
            Values {
                oldest: self.known_location(variable.object).map_or(variable.initial, oldest),
                latest: self.latest_value(variable),
            }
        });
        self.unrecorded[variable.object].insert(values)
    }
}
