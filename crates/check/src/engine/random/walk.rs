//! A plain random walk. Stored seeds depend on the order of its draws.

use crate::engine::execution::{Execution, Status};
use crate::engine::graph::Kind;
use crate::engine::halt::Step;
use crate::program::ThreadId;
use riffle_base::Random;

/// Some bugs need many switches of thread, and some need one thread to get far ahead. So each run
/// switches at one step in 1, 2, 4 and so on, up to 2 to this power.
const LONGEST_STRIDE_LOG: u32 = 6;
/// One access in this many tries an older position than the last.
const STALE_ONE_IN: u32 = 3;
const DEVIATES_ONE_IN: u32 = 8;

impl Execution<'_> {
    /// Returns when no thread can run and no timer is set, or after so many `operations`.
    pub(super) fn walk(&mut self, operations: u64, random: &mut Random) -> Step {
        let stride = 1 << random.below(LONGEST_STRIDE_LOG + 1);
        let mut current = 0;
        while self.operations < operations {
            if self.status(current) != Status::Ready || random.below(stride) == 0 {
                let ready: Vec<ThreadId> = self
                    .graph
                    .thread_ids()
                    .filter(|&it| self.status(it) == Status::Ready)
                    .collect();
                if ready.is_empty() {
                    let Some(timer) = self.next_timer() else { break };
                    self.expire(timer)?;
                    continue;
                }
                current = ready[random.below(ready.len() as u32) as usize];
            }
            self.step_at_random(current, random)?;
        }
        Ok(())
    }

    fn step_at_random(&mut self, thread: ThreadId, random: &mut Random) -> Step {
        let event = self.next_event(thread);
        let picks = self.picks(&event);
        let mut any = || picks.start + random.below(picks.len() as u32) as usize;
        let wish = match event.kind {
            Kind::Choice(None) => any(),
            Kind::Choice(Some(_)) => usize::from(random.below(DEVIATES_ONE_IN) == 0),
            _ => {
                let older = any();
                if random.below(STALE_ONE_IN) == 0 { older } else { picks.end - 1 }
            }
        };
        self.step(event, wish)
    }
}
