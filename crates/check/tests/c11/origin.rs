//! An object that is published through an `AtomicPtr` must be made before it is used.

use riffle::std::cell::UnsafeCell;
use riffle::std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release};
use riffle::std::sync::atomic::{AtomicPtr, AtomicUsize, fence};
use riffle::std::thread;
use riffle::{Checker, Findings, Verdict};
use std::ptr::null_mut;

#[derive(Default)]
struct Node {
    value: UnsafeCell<usize>,
    visits: AtomicUsize,
}

fn read_value(node: &Node) {
    node.value.with(|_| ());
}

fn visit(node: &Node) {
    node.visits.fetch_add(1, Relaxed);
}

/// One thread makes a node and publishes it, and another uses it if it is there.
fn hand_over(
    publish: fn(&AtomicPtr<Node>, *mut Node),
    load: Ordering,
    work: fn(&Node),
) -> Findings {
    let program = move || {
        let head = AtomicPtr::new(null_mut());
        thread::scope(|scope| {
            scope.spawn(|| publish(&head, Box::into_raw(Box::default())));
            // SAFETY: the node is freed only after the scope.
            unsafe { head.load(load).as_ref() }.map(work);
        });
        // SAFETY: it came from a box, and nobody else has it any more.
        drop(unsafe { Box::from_raw(head.into_inner()) });
    };
    Checker::new().run(program).unwrap()
}

#[test]
fn a_pointer_that_orders_nothing_is_no_pass() {
    for work in [read_value, visit] {
        for findings in [
            hand_over(|head, node| head.store(node, Relaxed), Acquire, work),
            hand_over(|head, node| head.store(node, Release), Relaxed, work),
        ] {
            assert_eq!(findings.verdict(), Verdict::Incomplete);
            let says = "main uses what was made at crates/check/tests/c11/origin.rs";
            assert!(findings.to_string().contains(says), "{findings}");
        }
    }
}

#[test]
fn a_release_or_a_fence_orders_the_making() {
    let after_a_fence = |head: &AtomicPtr<Node>, node| {
        fence(Release);
        head.store(node, Relaxed);
    };
    for work in [read_value, visit] {
        hand_over(|head, node| head.store(node, Release), Acquire, work).assert_holds();
        hand_over(after_a_fence, Acquire, work).assert_holds();
    }
}

#[test]
fn an_older_object_needs_no_ordering_once_it_has_been_used() {
    riffle::check(|| {
        let visits = AtomicUsize::new(0);
        visits.load(Relaxed);
        let head = AtomicPtr::new(null_mut::<AtomicUsize>());
        thread::scope(|scope| {
            scope.spawn(|| head.store((&raw const visits).cast_mut(), Relaxed));
            // SAFETY: `visits` outlives the scope.
            unsafe { head.load(Relaxed).as_ref() }.map(|it| it.fetch_add(1, Relaxed));
        });
    });
}
