//! A reusable barrier: wait in a loop, and for something that stays true.
//!
//! A wait may end with no notification, so a process that waits only once can leave early. And a
//! process that waits for the count to be back at zero can miss it: a quick neighbour is already
//! in the next round, and has raised the count again. The number of the round never goes back.

use riffle_base::Flags;
use riffle_base::Result;
use riffle_model::Step;
use riffle_model::sync::{Condvar, Mutex};
use riffle_model::{Model, Recipe, System, ensure, note, progress};

/// The barrier, with its flags and faults.
pub fn recipe() -> Recipe {
    Recipe::new("barrier", "Workers wait for each other at the end of every round", model)
        .flag("workers", 3, "the number of workers, from 2 to 64")
        .flag("rounds", 2, "the number of rounds, from 1 to 1000")
        .fault("no-loop", "a worker waits once, and does not look again")
        .fault("wait-for-zero", "a worker waits for the count to be zero, not for the next round")
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Gate {
    arrived: usize,
    round: usize,
}

#[derive(Clone, Copy)]
enum Fault {
    NoLoop,
    WaitForZero,
}

struct Barrier {
    workers: usize,
    gate: Mutex<Gate>,
    opened: Condvar,
    fault: Option<Fault>,
}

impl Barrier {
    fn wait(&self) {
        let mut gate = self.gate.lock();
        let round = gate.round;
        gate.arrived += 1;
        note!("arrives in round {}", round + 1);
        if gate.arrived == self.workers {
            *gate = Gate { arrived: 0, round: round + 1 };
            self.opened.notify_all();
            note!("opens the gate");
        } else {
            gate = match self.fault {
                None => self.opened.wait_while(gate, |gate| gate.round == round),
                Some(Fault::NoLoop) => self.opened.wait(gate),
                Some(Fault::WaitForZero) => self.opened.wait_while(gate, |gate| gate.arrived > 0),
            };
        }
        note!("leaves round {}", round + 1);
        ensure("nobody-leaves-early", gate.round > round, "the others have not all arrived");
    }
}

fn model(flags: &Flags) -> Result<Model> {
    let workers = flags.number("workers", 2..=64)?;
    let rounds = flags.number("rounds", 1..=1000)?;
    let fault = match flags.fault() {
        Some("no-loop") => Some(Fault::NoLoop),
        Some("wait-for-zero") => Some(Fault::WaitForZero),
        _ => None,
    };
    let set_up = move || {
        let gate = Mutex::named("the gate", Gate::default());
        let opened = Condvar::named("the others");
        let mut system = System::new(Barrier { workers, gate, opened, fault });
        for number in 1..=workers {
            system.process(format!("worker {number}"), 0, move |barrier, passed| {
                barrier.wait();
                progress();
                *passed += 1;
                if *passed == rounds { Step::Done } else { Step::Again }
            });
        }
        system.assertion("nobody-leaves-early");
        system.reachable("can-finish", move |barrier| barrier.gate.lock().round == rounds);
        system
    };
    Ok(Model::new("barrier", set_up)
        .safe_on_any_value()
        .covering(format!("{workers} workers, up to round {rounds}")))
}
