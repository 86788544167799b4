//! A worker polls a queue until it is stopped, and writes jobs out in batches of two. The faulty
//! one forgets the job that finds the batch full, so the last of three jobs can be lost.

use riffle::std::sync::Mutex;
use riffle::std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use riffle::std::thread;
use std::collections::VecDeque;

const BATCH: usize = 2;

fn work(queue: &Mutex<VecDeque<u32>>, stop: &AtomicBool, forgets_a_job: bool) -> Vec<u32> {
    let (mut batch, mut written) = (Vec::new(), Vec::new());
    while !stop.load(SeqCst) {
        thread::yield_now();
        let Some(job) = queue.lock().unwrap().pop_front() else { continue };
        if batch.len() == BATCH {
            written.append(&mut batch);
            if forgets_a_job {
                continue;
            }
        }
        batch.push(job);
    }
    written.append(&mut batch);
    written
}

fn start_and_stop(forgets_a_job: bool) {
    let queue = Mutex::new(VecDeque::from([1, 2, 3]));
    let stop = AtomicBool::new(false);
    let mut jobs = thread::scope(|scope| {
        let worker = scope.spawn(|| work(&queue, &stop, forgets_a_job));
        stop.store(true, SeqCst);
        worker.join().unwrap()
    });
    jobs.extend(queue.into_inner().unwrap());
    assert_eq!(jobs, [1, 2, 3], "each job is written or still queued");
}

#[test]
#[should_panic(expected = "is violated")]
fn finds_job_lost_at_a_full_batch() {
    riffle::check(|| start_and_stop(true));
}

#[test]
fn passes_job_kept_for_the_next_batch() {
    riffle::check(|| start_and_stop(false));
}
