use crate::together;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

// holds | (1 execution)
#[test]
fn starts_no_thread() {
    assert_eq!(std::thread::available_parallelism().unwrap().get(), 2);
    assert_eq!(std::thread::current().name(), Some("harness::starts_no_thread"));
    assert!(std::fs::read_to_string("Cargo.toml").unwrap().contains("suite"));
}

// ignored
#[test]
#[ignore]
fn ignored() {
    panic!("it has run");
}

// ignored | the manifest skips it
#[test]
fn skipped() {
    panic!("it has run");
}

// nothing-found
#[test]
fn hurried() {
    let sum = Mutex::new(0);
    std::thread::scope(|scope| {
        for number in 0..12 {
            let sum = &sum;
            scope.spawn(move || (0..12).for_each(|_| *sum.lock().unwrap() += number));
        }
    });
}

// no-panic | ParseIntError
#[test]
fn gives_an_error() -> Result<(), std::num::ParseIntError> {
    "four".parse::<u32>().map(drop)
}

// holds
#[test]
#[should_panic(expected = "scoped thread")]
fn always_panics() {
    together(|| panic!(), || ());
}

// no-panic | did not panic
#[test]
#[should_panic]
fn sometimes_panics() {
    let last = AtomicU32::new(0);
    together(|| last.store(1, SeqCst), || last.store(2, SeqCst));
    assert_eq!(last.into_inner(), 1);
}

// no-panic | does not contain
#[test]
#[should_panic(expected = "these")]
fn panics_in_other_words() {
    panic!("those");
}

#[test]
#[cfg(all(feature = "extra", from_the_flags))]
fn needs_a_feature_and_a_flag() {}
