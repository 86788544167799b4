//! Holds all others up while one thread times out again and again, until its retries are used up.

use super::{Priorities, Scheduler};
use crate::engine::execution::Execution;
use crate::program::ThreadId;
use riffle_base::Random;

#[derive(Default)]
pub struct Impatient(Priorities);

impl Scheduler for Impatient {
    fn pick(&mut self, execution: &Execution, ready: &[ThreadId], random: &mut Random) -> ThreadId {
        let timed = ready.iter().copied().filter(|&it| execution.threads[it].deadline > 0);
        // The lowest goes on otherwise, since that is most often the one that starts the others.
        self.0.highest(timed, random).unwrap_or(ready[0])
    }
}
