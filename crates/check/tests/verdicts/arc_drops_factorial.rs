//! Ten threads each read a constant through their own clone of an `Arc`, and drop it. The main
//! thread keeps its own until all are joined, so the order of the counts can change nothing.

use riffle::std::sync::Arc;
use riffle::std::thread;

const THREADS: usize = 10;

/// Requires a whole search, with no bound, of at most this many executions.
fn prove(most: u64, code: fn()) {
    let findings = riffle::Checker::new().run(code).unwrap();
    findings.assert_holds();
    assert!(findings.checks[0].executions.unwrap() <= most, "{findings}");
}

#[test]
fn passes_threads_that_only_share_an_arc() {
    prove(1, || {
        let setting = Arc::new(7);
        let spawn = |_| {
            let setting = setting.clone();
            thread::spawn(move || *setting)
        };
        let readers: Vec<_> = (0..THREADS).map(spawn).collect();
        for reader in readers {
            assert_eq!(reader.join().unwrap(), 7);
        }
    });
}
