//! A stack overflow is an error, whatever the deepest call holds when it strikes.

#![cfg(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64"))]

use riffle::Checker;
use riffle::std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use riffle::std::thread;
use std::hint::black_box;
use std::sync::Mutex;

fn recurse(each_time: fn()) -> u8 {
    let frame = black_box([0u8; 256]);
    each_time();
    if black_box(true) { recurse(each_time) ^ black_box(&frame)[0] } else { 0 }
}

#[track_caller]
fn assert_overflows(code: impl Fn() + Clone + Send + Sync + 'static) {
    let in_a_thread = move || drop(thread::spawn(code.clone()).join());
    let error = Checker::new().run(in_a_thread).unwrap_err().to_string();
    assert!(error.contains("in thread 1, the thread has overflowed its stack"), "{error}");
}

#[test]
fn an_endless_recursion_is_an_error() {
    assert_overflows(|| _ = recurse(|| ()));
    assert_overflows(|| _ = recurse(|| drop(black_box(vec![0u8; 5000]))));
    static FLAG: AtomicBool = AtomicBool::new(false);
    assert_overflows(|| _ = recurse(|| FLAG.store(true, Relaxed)));
}

#[test]
fn the_deepest_call_gives_back_its_lock() {
    static LOCK: Mutex<()> = Mutex::new(());
    #[inline(never)]
    fn go_deep() {
        black_box(&mut [0u8; 8192]);
    }
    #[inline(never)]
    fn go_deep_with_the_lock() {
        let _held = LOCK.lock();
        go_deep();
    }
    assert_overflows(|| _ = recurse(black_box(go_deep_with_the_lock)));
    assert!(LOCK.try_lock().is_ok());
}

#[test]
fn a_frame_that_is_too_large_needs_a_larger_stack() {
    fn fill_a_frame() {
        black_box(&mut [0u8; 3 << 20]);
    }
    assert_overflows(fill_a_frame);
    riffle::check(|| {
        let roomy = thread::Builder::new().stack_size(8 << 20);
        roomy.spawn(fill_a_frame).unwrap().join().unwrap();
    });
}
