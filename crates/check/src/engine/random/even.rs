//! Lets time pass evenly, as it does on an idle machine: whatever is due first comes first.

use super::Scheduler;
use crate::engine::execution::Execution;
use crate::program::ThreadId;
use riffle_base::Random;

/// An operation takes a random time of up to one of these, in nanoseconds.
const SPEEDS: [u32; 3] = [200, 5_000, 100_000];
/// While no thread sleeps, operations take twice as long after each so many. So a thread that spins
/// through another's sleep does not take millions of them.
const STEPS_BETWEEN_DOUBLINGS: u64 = 128;

pub struct Even {
    speed: u32,
    /// For each thread, when it has finished its last operation.
    busy_until: Vec<u64>,
    steps_awake: u64,
}

impl Even {
    pub fn new(random: &mut Random) -> Self {
        Self { speed: SPEEDS[random.below(3) as usize], busy_until: Vec::new(), steps_awake: 0 }
    }
}

impl Scheduler for Even {
    fn pick(&mut self, execution: &Execution, ready: &[ThreadId], random: &mut Random) -> ThreadId {
        let threads = &execution.threads;
        let present = self.busy_until.iter().copied().min().unwrap_or(0);
        self.busy_until.resize(threads.len(), present);
        let starts = ready.iter().map(|&it| (self.busy_until[it].max(threads[it].time.now), it));
        let timers = (0..threads.len())
            .filter(|&it| execution.has_timer(it))
            .map(|it| (threads[it].deadline, it));
        let (now, thread) = starts.chain(timers).min().expect("one is ready");
        self.steps_awake = if now > self.busy_until[thread] { 0 } else { self.steps_awake + 1 };
        self.busy_until.iter_mut().for_each(|time| *time = now.max(*time));
        let doublings = (self.steps_awake / STEPS_BETWEEN_DOUBLINGS).min(20);
        self.busy_until[thread] =
            now.saturating_add(u64::from(1 + random.below(self.speed)) << doublings);
        thread
    }
}
