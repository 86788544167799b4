//! The sleeping barber: looking and falling asleep must be one act.
//!
//! The barber sleeps when the bench is empty, and a customer who finds him asleep wakes him. If he
//! lets go of the lock between looking at the bench and lying down, a customer can come in, see
//! him awake and sit down to wait. Then each waits for the other.

use riffle_base::Flags;
use riffle_base::Result;
use riffle_model::Step;
use riffle_model::sync::{Condvar, Mutex};
use riffle_model::{Model, Recipe, System, note, progress};
use std::collections::VecDeque;

/// The barber, with his flags and faults.
pub fn recipe() -> Recipe {
    Recipe::new("barber", "A barber sleeps until a customer wakes him", model)
        .flag("customers", 3, "the number of customers, who each come once, from 1 to 63")
        .flag("seats", 2, "the seats on the bench, from 1 to 63")
        .fault("look-then-sleep", "the barber unlocks between looking and falling asleep")
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Room {
    bench: VecDeque<usize>,
    barber_sleeps: bool,
    served: usize,
    turned_away: usize,
}

struct Shop {
    room: Mutex<Room>,
    bell: Condvar,
    next_please: Condvar,
    customers: usize,
    seats: usize,
    unlocks_early: bool,
}

impl Shop {
    fn work(&self) -> Step {
        let mut room = self.room.lock();
        if let Some(customer) = room.bench.pop_front() {
            room.served += 1;
            note!("serves customer {customer}");
            progress();
            self.next_please.notify_all();
        } else if room.served + room.turned_away == self.customers {
            note!("closes the shop");
            return Step::Done;
        } else {
            note!("sees an empty bench");
            if self.unlocks_early {
                drop(room);
                room = self.room.lock();
            }
            room.barber_sleeps = true;
            note!("falls asleep");
            drop(self.bell.wait_while(room, |room| room.barber_sleeps));
        }
        Step::Again
    }

    fn visit(&self, me: usize) {
        let mut room = self.room.lock();
        if room.bench.len() == self.seats {
            room.turned_away += 1;
            note!("finds the bench full, and leaves");
            return;
        }
        room.bench.push_back(me);
        if room.barber_sleeps {
            room.barber_sleeps = false;
            note!("wakes the barber, and sits down");
            self.bell.notify_one();
        } else {
            note!("sees the barber awake, and sits down");
        }
        drop(self.next_please.wait_while(room, |room| room.bench.contains(&me)));
    }
}

fn model(flags: &Flags) -> Result<Model> {
    let customers = flags.number("customers", 1..=63)?;
    let seats = flags.number("seats", 1..=63)?;
    let unlocks_early = flags.fault() == Some("look-then-sleep");
    let set_up = move || {
        let mut system = System::new(Shop {
            room: Mutex::named("the shop", Room::default()),
            bell: Condvar::named("the bell"),
            next_please: Condvar::named("a haircut"),
            customers,
            seats,
            unlocks_early,
        });
        system.process("barber", (), |shop, ()| shop.work());
        for me in 1..=customers {
            system.thread(format!("customer {me}"), move |shop| shop.visit(me));
        }
        system.invariant("sleeps-only-when-idle", |shop| {
            let room = shop.room.lock();
            !room.barber_sleeps || room.bench.is_empty()
        });
        system.reachable("can-serve-all", |shop| shop.room.lock().served == shop.customers);
        system
    };
    let scope = format!("a crowd of {customers}, a bench for {seats}");
    Ok(Model::new("barber", set_up).safe_on_any_value().covering(scope))
}
