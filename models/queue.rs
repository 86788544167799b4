//! The bounded queue: why each side needs a condition variable of its own.
//!
//! With one condvar, `notify_one` may wake a process of the notifier's own side, which looks and
//! goes back to sleep. The wake-up is spent. Everybody can end up asleep exactly when there are
//! more than twice as many processes as places, so small tests with roomy queues never see it.
//!
//! Two condvars cure the deadlock. Neither they nor the mutex serve in order, so a process that
//! has a rival on its own side can still starve.

use riffle_base::Flags;
use riffle_base::Result;
use riffle_model::Step;
use riffle_model::sync::{Condvar, Mutex};
use riffle_model::{Model, Recipe, System, note, progress};

/// The queue, with its flags and faults.
pub fn recipe() -> Recipe {
    Recipe::new("queue", "Producers and consumers share a bounded queue for ever", model)
        .flag("producers", 2, "the number of producers, from 1 to 32")
        .flag("consumers", 2, "the number of consumers, from 1 to 32")
        .flag("capacity", 1, "the items that fit in the queue, from 1 to 10000")
        .fault("one-condvar", "both sides wait on the same condition variable")
}

struct Queue {
    capacity: usize,
    /// The items are all alike, so their number is all that matters.
    items: Mutex<usize>,
    has_room: Condvar,
    /// Without it, consumers wait on the producers' condvar.
    has_item: Option<Condvar>,
}

impl Queue {
    fn has_item(&self) -> &Condvar {
        self.has_item.as_ref().unwrap_or(&self.has_room)
    }

    fn put(&self) {
        let mut items =
            self.has_room.wait_while(self.items.lock(), |&items| items == self.capacity);
        *items += 1;
        note!("puts an item, making {}", *items);
        self.has_item().notify_one();
    }

    fn take(&self) {
        let mut items = self.has_item().wait_while(self.items.lock(), |&items| items == 0);
        *items -= 1;
        note!("takes an item, leaving {}", *items);
        self.has_room.notify_one();
    }
}

fn model(flags: &Flags) -> Result<Model> {
    let producers = flags.number("producers", 1..=32)?;
    let consumers = flags.number("consumers", 1..=32)?;
    let capacity = flags.number("capacity", 1..=10_000)?;
    let has_two = flags.fault() != Some("one-condvar");
    let set_up = move || {
        let mut system = System::new(Queue {
            capacity,
            items: Mutex::named("the queue", 0),
            has_room: Condvar::named(if has_two { "room" } else { "a change" }),
            has_item: has_two.then(|| Condvar::named("an item")),
        });
        let sides: [(_, _, fn(&Queue)); 2] =
            [("producer", producers, Queue::put), ("consumer", consumers, Queue::take)];
        for (side, count, work) in sides {
            for number in 1..=count {
                system.process(format!("{side} {number}"), (), move |queue, ()| {
                    work(queue);
                    progress();
                    Step::Again
                });
            }
        }
        system.runs_forever();
        system.invariant("within-capacity", |queue| *queue.items.lock() <= queue.capacity);
        system.reachable("can-fill", |queue| *queue.items.lock() == queue.capacity);
        system
    };
    let scope = format!("{producers} producing, {consumers} consuming, capacity {capacity}");
    Ok(Model::new("queue", set_up).safe_on_any_value().covering(scope))
}
