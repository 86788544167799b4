//! Holds all others up while one thread times out again and again, until its retries are used up.

use super::{Priorities, Scheduler};
use crate::engine::execution::Execution;
use crate::program::ThreadId;
use riffle_base::Random;

/// Until a thread uses time the lowest runs, since that is most often the one that starts the others.
const STEPS_TO_START: u64 = 100;

#[derive(Default)]
pub struct Impatient(Priorities);

impl Scheduler for Impatient {
    fn pick(&mut self, execution: &Execution, ready: &[ThreadId], random: &mut Random) -> ThreadId {
        let timed = ready.iter().copied().filter(|&it| execution.threads[it].deadline > 0);
        self.0.highest(timed, random).unwrap_or_else(|| match execution.operations {
            ..STEPS_TO_START => ready[0],
            _ => ready[random.below(ready.len() as u32) as usize],
        })
    }
}
