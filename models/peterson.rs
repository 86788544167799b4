//! Peterson's lock: mutual exclusion from loads and stores, where the order of two lines matters.
//!
//! Each process raises its flag, then gives the turn away, and waits while the other has both a
//! flag and the turn. Whoever gave the turn away last waits. With the two stores swapped, one can
//! give the turn away, be overtaken while its flag is still down, and then follow the other in.
//!
//! The proof is for sequential consistency, which is why every access is `SeqCst`. `Release` and
//! `Acquire` are not enough: they let each process read the other's flag before its own is seen.
//! Only an engine that models weak memory finds that fault.

use riffle_base::Flags;
use riffle_base::Result;
use riffle_model::Step;
use riffle_model::sync::Ordering::{self, Acquire, Release, SeqCst};
use riffle_model::sync::{AtomicBool, AtomicUsize};
use riffle_model::{Model, Recipe, System, note, progress, retry};

const NAMES: [&str; 2] = ["Ada", "Ben"];

/// Peterson's lock, with its faults.
pub fn recipe() -> Recipe {
    Recipe::new("peterson", "Two processes share a lock made of two flags and a turn", model)
        .fault("turn-first", "the turn is given away before the flag is raised")
        .fault("acquire-release", "the orderings are too weak, which only the C11 engine can see")
}

struct Lock {
    wants: [AtomicBool; 2],
    turn: AtomicUsize,
    /// No part of the lock: it is what the properties look at.
    inside: AtomicUsize,
    turn_first: bool,
    store_order: Ordering,
    load_order: Ordering,
}

impl Lock {
    fn visit(&self, me: usize) {
        let other = 1 - me;
        let raise_flag = || {
            self.wants[me].store(true, self.store_order);
            note!("raises the flag");
        };
        let give_turn = || {
            self.turn.store(other, self.store_order);
            note!("gives the turn to {}", NAMES[other]);
        };
        if self.turn_first {
            give_turn();
            raise_flag();
        } else {
            raise_flag();
            give_turn();
        }
        let may_enter =
            || !self.wants[other].load(self.load_order) || self.turn.load(self.load_order) == me;
        retry(|| may_enter().then_some(()));

        self.inside.fetch_add(1, SeqCst);
        note!("enters");
        self.inside.fetch_sub(1, SeqCst);

        self.wants[me].store(false, self.store_order);
        note!("leaves, and lowers the flag");
    }
}

fn model(flags: &Flags) -> Result<Model> {
    let turn_first = flags.fault() == Some("turn-first");
    let is_weak = flags.fault() == Some("acquire-release");
    let set_up = move || {
        let mut system = System::new(Lock {
            wants: NAMES.map(|name| AtomicBool::named(format!("{name}'s flag"), false)),
            turn: AtomicUsize::named("turn", 0),
            inside: AtomicUsize::named("inside", 0),
            turn_first,
            store_order: if is_weak { Release } else { SeqCst },
            load_order: if is_weak { Acquire } else { SeqCst },
        });
        for (me, name) in NAMES.into_iter().enumerate() {
            system.process(name, (), move |lock, ()| {
                lock.visit(me);
                progress();
                Step::Again
            });
        }
        system.runs_forever();
        system.invariant("mutual-exclusion", |lock| lock.inside.load(SeqCst) <= 1);
        system.reachable("can-contend", |lock| {
            lock.inside.load(SeqCst) == 1 && lock.wants.iter().all(|wants| wants.load(SeqCst))
        });
        system
    };
    Ok(Model::new("peterson", set_up).safe_on_any_value().covering("2 processes"))
}
