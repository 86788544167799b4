//! A worker says that it is idle and looks for a job, while a job is added and the idle are sought.
//!
//! <https://github.com/surrealdb/affinitypool/issues/21>

use riffle::std::sync::Arc;
use riffle::std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use riffle::std::sync::atomic::{AtomicBool, fence};
use riffle::std::thread;

fn program(has_fences: bool) {
    let has_job = Arc::new(AtomicBool::new(false));
    let is_idle = Arc::new(AtomicBool::new(false));
    let worker = thread::spawn({
        let (has_job, is_idle) = (has_job.clone(), is_idle.clone());
        move || {
            is_idle.store(true, Release);
            if has_fences {
                fence(SeqCst);
            }
            while !has_job.load(Acquire) {
                thread::park();
            }
        }
    });

    has_job.store(true, Release);
    if has_fences {
        fence(SeqCst);
    }
    if is_idle.load(Acquire) {
        worker.thread().unpark();
    }
    worker.join().unwrap();
}

#[test]
fn sleep_fence_broken() {
    crate::violation("no-deadlock", || program(false));
}

#[test]
fn sleep_fence_fixed() {
    riffle::check(|| program(true));
}
