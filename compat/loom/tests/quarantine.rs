//! Lock-free code that frees its nodes repeats itself under `Quarantine`.

use riffle_check::std::sync::atomic::AtomicPtr;
use riffle_check::std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use riffle_check::std::thread;
use std::ptr::null_mut;

#[global_allocator]
static ALLOCATOR: riffle_loom::Quarantine = riffle_loom::Quarantine;

struct Node {
    next: *mut Node,
}

fn push(head: &AtomicPtr<Node>) {
    let node = Box::into_raw(Box::new(Node { next: head.load(Relaxed) }));
    // SAFETY: the node is this thread's alone until the exchange succeeds.
    unsafe {
        while let Err(found) = head.compare_exchange((*node).next, node, Release, Relaxed) {
            (*node).next = found;
        }
    }
}

/// Frees all the nodes, and counts them.
fn drain(head: &AtomicPtr<Node>) -> usize {
    let mut node = head.swap(null_mut(), Acquire);
    let mut count = 0;
    while !node.is_null() {
        // SAFETY: the swap has given the whole list to this thread.
        node = unsafe { Box::from_raw(node) }.next;
        count += 1;
    }
    count
}

#[test]
fn a_stack_that_frees_its_nodes_holds_and_the_verdict_says_how() {
    let findings = riffle_check::Checker::new().run(|| {
        let head = AtomicPtr::new(null_mut());
        let work = || {
            push(&head);
            let drained = drain(&head);
            push(&head);
            drained
        };
        let drained = thread::scope(|scope| {
            [scope.spawn(work), scope.spawn(work)].map(|thread| thread.join().unwrap())
        });
        assert_eq!(drained[0] + drained[1] + drain(&head), 4);
    });
    let findings = findings.unwrap();
    findings.assert_holds();
    assert!(findings.to_string().contains("no address is given out again"), "{findings}");
}

#[test]
fn an_address_is_not_given_out_twice_in_an_execution() {
    riffle_check::check(|| {
        let address = || (&raw const *std::hint::black_box(Box::new(0))).addr();
        assert_ne!(address(), address());
    });
}
