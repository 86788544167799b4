//! Six threads share nothing, and each times its own work with `Instant`. No thread can see
//! another's reading of the clock, so the order of those readings can change nothing.

use riffle::std::thread;
use riffle::std::time::Instant;

const THREADS: u64 = 6;

#[test]
fn passes_threads_that_time_themselves() {
    riffle::check(|| {
        let work = |input: u64| {
            let start = Instant::now();
            let square = input * input;
            (square, start.elapsed())
        };
        let workers: Vec<_> = (0..THREADS).map(|it| thread::spawn(move || work(it))).collect();
        let sum: u64 = workers.into_iter().map(|worker| worker.join().unwrap().0).sum();
        assert_eq!(sum, 55);
    });
}
