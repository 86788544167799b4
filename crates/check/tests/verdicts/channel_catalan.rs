//! One producer sends 18 messages to one consumer, which blocks for each. Every schedule gives the
//! same result and the same ordering, so one execution is enough, not a Catalan number of them.

use riffle::std::sync::mpsc;
use riffle::std::thread;

const MESSAGES: u32 = 18;

/// Requires a whole search, with no bound, of at most this many executions.
fn prove(most: u64, code: fn()) {
    let findings = riffle::Checker::new().run(code).unwrap();
    findings.assert_holds();
    assert!(findings.checks[0].executions.unwrap() <= most, "{findings}");
}

#[test]
fn passes_one_producer_and_one_consumer() {
    prove(1, || {
        let (sender, receiver) = mpsc::channel();
        let producer = thread::spawn(move || {
            for message in 0..MESSAGES {
                sender.send(message).unwrap();
            }
        });
        assert!(receiver.iter().eq(0..MESSAGES));
        producer.join().unwrap();
    });
}
