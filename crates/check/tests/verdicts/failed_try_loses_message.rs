//! A thread retries `try_lock` or `try_send` until it can hand over a message. The faulty versions
//! take the message out of its slot before the attempt, so a single failed attempt loses it.

use riffle::std::sync::{Mutex, mpsc};
use riffle::std::thread;

fn post_under_try_lock(takes_too_early: bool) {
    let mailbox = Mutex::new(Vec::new());
    thread::scope(|scope| {
        scope.spawn(|| mailbox.lock().unwrap().push("first"));
        let mut pending = Some("second");
        loop {
            let message = if takes_too_early { pending.take() } else { pending };
            if let Ok(mut mailbox) = mailbox.try_lock() {
                break mailbox.extend(message);
            }
            thread::yield_now();
        }
    });
    assert_eq!(mailbox.lock().unwrap().len(), 2, "a message was lost");
}

#[test]
#[should_panic(expected = "is violated")]
fn finds_message_lost_by_a_failed_try_lock() {
    riffle::check(|| post_under_try_lock(true));
}

#[test]
fn passes_message_kept_until_the_lock_is_taken() {
    riffle::check(|| post_under_try_lock(false));
}

#[test]
#[should_panic(expected = "is violated")]
fn finds_message_lost_by_a_failed_try_send() {
    riffle::check(|| {
        let (sender, receiver) = mpsc::sync_channel(1);
        let consumer = thread::spawn(move || receiver.iter().flatten().count());
        for message in ["first", "second"] {
            let mut pending = Some(message);
            while sender.try_send(pending.take()).is_err() {
                thread::yield_now();
            }
        }
        drop(sender);
        assert_eq!(consumer.join().unwrap(), 2, "a message was lost");
    });
}
