//! shuttle_quadra five|four PLAYERS ROUNDS ITERATIONS [nowake] [sole]
use shuttle::scheduler::{RandomScheduler, Schedule, Scheduler, Task, TaskId};
use shuttle::sync::{atomic::AtomicBool, Condvar, Mutex};
use shuttle::thread;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
include!("../quadra.rs");

static STEPS: AtomicU64 = AtomicU64::new(0);

/// Counts scheduling decisions.
struct Counting(RandomScheduler);

impl Scheduler for Counting {
    fn new_execution(&mut self) -> Option<Schedule> {
        self.0.new_execution()
    }
    fn next_task(
        &mut self,
        runnable: &[&Task],
        current: Option<TaskId>,
        yielding: bool,
    ) -> Option<TaskId> {
        STEPS.store(STEPS.load(Relaxed) + 1, Relaxed);
        self.0.next_task(runnable, current, yielding)
    }
    fn next_u64(&mut self) -> u64 {
        self.0.next_u64()
    }
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let rules = rules_from(&args);
    let scheduler = Counting(RandomScheduler::new_from_seed(1, args[4].parse().unwrap()));
    let mut config = shuttle::Config::new();
    config.failure_persistence = shuttle::FailurePersistence::None;
    let start = std::time::Instant::now();
    let n = shuttle::Runner::new(scheduler, config).run(move || game(rules)) as f64;
    let (s, steps) = (start.elapsed().as_secs_f64(), STEPS.load(Relaxed) as f64);
    println!(
        "executions={n} steps={steps} secs={s:.3} exec_per_sec={:.0} steps_per_sec={:.0} steps_per_exec={:.1}",
        n / s, steps / s, steps / n
    );
}
