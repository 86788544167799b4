//! Models that are small for the right search, and far too large for a plain one.

use crate::{assert_violates, model};
use riffle::sync::Ordering::{AcqRel, Acquire, Relaxed, SeqCst};
use riffle::sync::{AtomicU8, AtomicU32, Barrier, Channel, Mutex, Prefer, RwLock};
use riffle::{
    Explorer, Loom, Model, Step, Symbolic, System, Verdict, choose, progress, retry, verify,
};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

#[track_caller]
fn states_of(model: &Model) -> u64 {
    let findings = verify(model);
    findings.assert_holds();
    findings.checks[0].states.unwrap()
}

#[test]
#[ignore = "slow"]
fn threads_that_only_count_remember_nothing() {
    let counter = model(AtomicU32::default, |system| {
        for thread in 0..7 {
            system.thread(format!("thread {thread}"), |count| {
                for _ in 0..3 {
                    count.fetch_add(1, SeqCst);
                }
            });
        }
        system.at_end("all-counted", |count| count.load(SeqCst) == 21);
    });
    assert_eq!(states_of(&counter), 4u64.pow(7));
}

#[test]
fn threads_that_count_under_a_mutex_remember_nothing() {
    let counter = model(Mutex::<u32>::default, |system| {
        for thread in 0..6 {
            system.thread(format!("thread {thread}"), |count| {
                (0..3).for_each(|_| *count.lock() += 1)
            });
        }
        system.at_end("all-counted", |count| *count.lock() == 18);
    });
    assert_eq!(states_of(&counter), 4u64.pow(6));
}

#[test]
fn threads_remember_no_counts_of_a_barrier() {
    let meetings = model(
        || Barrier::new(6),
        |system| {
            for thread in 0..6 {
                system.thread(format!("thread {thread}"), |barrier| {
                    barrier.wait();
                    barrier.wait();
                });
            }
        },
    );
    assert!(states_of(&meetings) < 1_000_000);
}

#[test]
#[ignore = "slow"]
fn readers_and_writers_remember_no_counts_of_their_lock() {
    let lock = model(
        || RwLock::new(0, Prefer::Writers),
        |system| {
            for thread in 0..6 {
                system.thread(format!("thread {thread}"), move |lock| {
                    for _ in 0..2 {
                        match thread {
                            0 | 1 => *lock.write() += 1,
                            _ => assert!(*lock.read() <= 4),
                        }
                    }
                });
            }
        },
    );
    assert!(states_of(&lock) < 10_000_000);
}

const NODES: u8 = 12;
const ELECTED: u8 = 0;

fn election(passes_on_smaller_ids: bool) -> Model {
    Model::new("election", move || {
        let inboxes: Vec<Channel<u8>> = (0..NODES).map(|_| Channel::unbounded()).collect();
        let mut system = System::new((inboxes, AtomicU8::new(0)));
        for id in 1..=NODES {
            system.process(format!("node {id}"), false, move |(inboxes, leaders), has_begun| {
                let send = |message| inboxes[usize::from(id % NODES)].send(message).unwrap();
                if !std::mem::replace(has_begun, true) {
                    send(id);
                    return Step::Again;
                }
                let message = inboxes[usize::from(id - 1)].recv().unwrap();
                if message == id {
                    leaders.fetch_add(1, SeqCst);
                }
                if message == id || message == ELECTED {
                    send(ELECTED);
                    return Step::Done;
                }
                if message > id || passes_on_smaller_ids {
                    send(message);
                }
                Step::Again
            });
        }
        system.invariant("one-leader", |(_, leaders)| leaders.load(SeqCst) <= 1);
        system
    })
}

#[test]
fn a_deep_bug_that_most_schedules_hit_is_found_by_random_runs() {
    let faulty = election(true);
    let findings = verify(&faulty);
    assert_violates(&findings, "one-leader", &faulty);
    assert_eq!(findings.checks[0].engine, "hunt");
}

#[test]
fn the_right_election_holds() {
    states_of(&election(false));
}

fn ticket_lock() -> Model {
    Model::new("ticket lock", || {
        let mut system = System::new([0, 0, 0].map(AtomicU8::new));
        for name in ["Ada", "Ben", "Cy"] {
            system.process(name, (), |[next, serving, inside], ()| {
                let ticket = next.fetch_add(1, SeqCst);
                retry(|| (serving.load(SeqCst) == ticket).then_some(()));
                inside.fetch_add(1, SeqCst);
                progress();
                inside.fetch_sub(1, SeqCst);
                serving.store(ticket.wrapping_add(1), SeqCst);
                Step::Again
            });
        }
        system.runs_forever();
        system.invariant("exclusion", |[_, _, inside]| inside.load(SeqCst) <= 1);
        system
    })
}

#[test]
#[ignore = "slow"]
fn both_engines_settle_a_ticket_lock() {
    for findings in [Symbolic::new().run(&ticket_lock()), Explorer::new().run(&ticket_lock())] {
        let findings = findings.unwrap();
        findings.assert_holds();
        assert_eq!(findings.checks[0].states, Some(15_616));
    }
}

const SLOT: u32 = 0xff;

struct FreeList {
    /// The top slot in the low byte, and a count of changes above it.
    top: AtomicU32,
    next: [AtomicU32; 3],
}

impl FreeList {
    fn replace(&self, top: u32, slot: u32) -> bool {
        let new = (top | SLOT) + 1 + slot;
        self.top.compare_exchange(top, new, AcqRel, Acquire).is_ok()
    }

    fn take(&self) -> Option<u32> {
        retry(|| {
            let top = self.top.load(Acquire);
            let Some(next) = self.next.get((top & SLOT) as usize) else { return Some(None) };
            self.replace(top, next.load(Relaxed)).then_some(Some(top & SLOT))
        })
    }

    fn give(&self, slot: u32) {
        retry(|| {
            let top = self.top.load(Acquire);
            self.next[slot as usize].store(top & SLOT, Relaxed);
            self.replace(top, slot).then_some(())
        });
    }
}

#[test]
#[ignore = "slow"]
fn loom_passes_a_tagged_free_list() {
    let model = Model::new("free list", || {
        let next = [1, 2, SLOT].map(AtomicU32::new);
        let mut system = System::new(FreeList { top: AtomicU32::new(0), next });
        let slow = system.thread("slow", |list| _ = list.take());
        system.thread("fast", move |list| {
            let (first, kept) = (list.take().unwrap(), list.take().unwrap());
            list.give(first);
            slow.join();
            assert_ne!(list.take(), Some(kept), "a slot in use is handed out again");
        });
        system
    });
    let findings = Loom::new().max_executions(30_000).run(&model).unwrap();
    assert_eq!(findings.verdict(), Verdict::HoldsWithinBound, "{findings}");
}

#[test]
fn a_coordinator_of_eight_voters_suits_diagrams() {
    let links = || [(); 8].map(|()| Channel::bounded(1));
    let commit = model(
        move || [links(), links()],
        |system| {
            system.thread("coordinator", |[votes, results]| {
                let is_agreed = votes.iter().all(|vote| vote.recv() == Some(true));
                results.iter().for_each(|result| result.send(is_agreed).unwrap());
            });
            for voter in 0..8 {
                system.thread(voter.to_string(), move |[votes, results]| {
                    let agrees = choose(2) == 1;
                    votes[voter].send(agrees).unwrap();
                    assert!(results[voter].recv() == Some(false) || agrees);
                });
            }
        },
    );
    let most_nodes = Arc::new(AtomicU64::new(0));
    let seen = most_nodes.clone();
    let symbolic =
        Symbolic::new().on_progress(move |it| _ = seen.fetch_max(it.nodes.unwrap(), Relaxed));
    symbolic.run(&commit).unwrap().assert_holds();
    assert!(most_nodes.load(Relaxed) < 100_000);
}
