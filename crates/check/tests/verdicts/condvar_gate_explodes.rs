//! Four threads wait at a gate with `wait_while`, and the main thread opens it with `notify_all`.
//! The program is correct, and has only some hundreds of distinct states.

use riffle::std::sync::{Condvar, Mutex};
use riffle::std::thread;

const GUESTS: usize = 4;

#[test]
fn passes_four_waiters_and_one_notify_all() {
    riffle::check(|| {
        let (is_open, opened) = (Mutex::new(false), Condvar::new());
        let pass = || drop(opened.wait_while(is_open.lock().unwrap(), |is_open| !*is_open));
        thread::scope(|scope| {
            for _ in 0..GUESTS {
                scope.spawn(pass);
            }
            *is_open.lock().unwrap() = true;
            opened.notify_all();
        });
    });
}
