//! Partial order sampling (Yuan, Yang and Gu, CAV 2018).
//!
//! Each pending operation has a random priority, and the highest runs. Those that wait to use the
//! same object then draw again, so the order of two conflicting operations is a fresh toss.

use super::{Priorities, Scheduler};
use crate::engine::execution::Execution;
use crate::program::ThreadId;
use riffle_base::Random;

#[derive(Default)]
pub struct Pos(Priorities);

impl Scheduler for Pos {
    fn pick(&mut self, execution: &Execution, ready: &[ThreadId], random: &mut Random) -> ThreadId {
        let thread = self.0.highest(ready.iter().copied(), random).expect("one is ready");
        let object = |thread: ThreadId| execution.threads[thread].request.op.object();
        for &other in ready {
            if other == thread || object(other).is_some() && object(other) == object(thread) {
                self.0.redraw(other, random);
            }
        }
        thread
    }
}
