//! Tests with dependencies. Their comments are like those of `suite`.
#![cfg(test)]

use std::sync::Arc;
use std::time::Duration;

fn lock_in_opposite_orders() {
    let locks = Arc::new([parking_lot::Mutex::new(()), parking_lot::Mutex::new(())]);
    let theirs = locks.clone();
    let other = riffle::std::thread::spawn(move || drop((theirs[0].lock(), theirs[1].lock())));
    drop((locks[1].lock(), locks[0].lock()));
    other.join().unwrap();
}

// no-deadlock | waits in lock_api::mutex::Mutex::lock (src/lib.rs:11)
#[test]
fn a_check_sees_a_dependency() {
    riffle::check(lock_in_opposite_orders);
}

// holds | as it should
#[test]
#[should_panic]
fn a_check_that_should_fail() {
    riffle::check(lock_in_opposite_orders);
}

// passes
#[test]
fn a_check_that_passes() {
    riffle::check(|| {
        let count = riffle::std::sync::Mutex::new(0);
        riffle::std::thread::scope(|scope| {
            scope.spawn(|| *count.lock().unwrap() += 1);
            *count.lock().unwrap() += 1;
        });
        assert_eq!(count.into_inner().unwrap(), 2);
    });
}

// refused | plain `cargo test`
#[test]
fn a_search_of_its_own() {
    riffle::Checker::new().run(|| ()).unwrap();
}

async fn sleep_in_a_task() {
    let start = tokio::time::Instant::now();
    tokio::spawn(tokio::time::sleep(Duration::from_secs(3_600))).await.unwrap();
    assert!(start.elapsed().as_secs() >= 3_600);
}

// passes
#[tokio::test]
async fn timers_on_one_thread() {
    sleep_in_a_task().await;
}

// nothing-found
#[tokio::test(flavor = "multi_thread")]
async fn timers_on_many_threads() {
    sleep_in_a_task().await;
}

// no-deadlock
#[tokio::test(flavor = "multi_thread")]
async fn notification_before_the_wait() {
    let notify = Arc::new(tokio::sync::Notify::new());
    let theirs = notify.clone();
    tokio::spawn(async move { theirs.notify_waiters() });
    notify.notified().await;
}
