//! The dining philosophers: why locks are taken in one global order.
//!
//! Each philosopher needs the two forks beside them. If all reach for the left one first, each can
//! get one and wait for ever for the other. If all take the lower-numbered fork first, no ring of
//! waiters can form.
//!
//! That cures deadlock, not starvation. A mutex has no queue, so a neighbour can take a fork back
//! each time it is free. Weak fairness allows that run, and strong fairness does not.

use riffle_base::Flags;
use riffle_base::Result;
use riffle_model::Step;
use riffle_model::sync::Mutex;
use riffle_model::{Model, Recipe, System, note, progress};

/// The philosophers, with their flags and faults.
pub fn recipe() -> Recipe {
    Recipe::new("philosophers", "Philosophers round a table each need two forks to eat", model)
        .flag("count", 5, "the number of philosophers, from 2 to 64")
        .fault("same-order", "everybody takes the left fork first")
}

fn model(flags: &Flags) -> Result<Model> {
    let count = flags.number("count", 2..=64)?;
    let lower_first = flags.fault() != Some("same-order");
    let set_up = move || {
        let forks: Vec<_> = (0..count).map(|at| Mutex::named(format!("fork {at}"), ())).collect();
        let mut system = System::new(forks);
        for seat in 0..count {
            let (left, right) = (seat, (seat + 1) % count);
            let (first, second) =
                if lower_first && right < left { (right, left) } else { (left, right) };
            system.process(format!("philosopher {seat}"), (), move |forks, ()| {
                let first = forks[first].lock();
                let second = forks[second].lock();
                note!("eats");
                progress();
                drop(first);
                drop(second);
                Step::Again
            });
        }
        system.runs_forever();
        system
    };
    Ok(Model::new("philosophers", set_up)
        .safe_on_any_value()
        .covering(format!("{count} philosophers")))
}
