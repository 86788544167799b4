//! Eight threads each read a setting under an `RwLock` that nobody writes. Readers do not exclude
//! each other, so the order in which they come and go can change nothing.

use riffle::std::sync::RwLock;
use riffle::std::thread;

const READERS: usize = 8;

/// Requires a whole search, with no bound, of at most this many executions.
fn prove(most: u64, code: fn()) {
    let findings = riffle::Checker::new().run(code).unwrap();
    findings.assert_holds();
    assert!(findings.checks[0].executions.unwrap() <= most, "{findings}");
}

#[test]
fn passes_threads_that_only_read() {
    prove(1, || {
        let setting = RwLock::new(7);
        thread::scope(|scope| {
            for _ in 0..READERS {
                scope.spawn(|| assert_eq!(*setting.read().unwrap(), 7));
            }
        });
        assert_eq!(setting.into_inner().unwrap(), 7);
    });
}
