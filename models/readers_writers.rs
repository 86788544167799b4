//! Readers and writers: starvation that no scheduler can cure.
//!
//! Many may read at once, but a writer must be alone. If a reader may enter whenever no writer is
//! inside, two readers can relieve each other for ever, and the room is never empty. The writer is
//! never able to enter, so even strong fairness does not help it.
//!
//! The cure is one line for everybody. Then nobody starves under strong fairness. Under weak
//! fairness a process can still lose every race for the mutex, and never get to join the line.

use riffle_base::Flags;
use riffle_base::Result;
use riffle_model::Step;
use riffle_model::sync::{Condvar, Mutex};
use riffle_model::{Model, Recipe, System, note, progress};
use std::collections::VecDeque;

/// Readers and writers, with their flags and faults.
pub fn recipe() -> Recipe {
    Recipe::new("readers-writers", "Many may read at once, but a writer must be alone", model)
        .flag("readers", 2, "the number of readers, from 2 to 32")
        .flag("writers", 1, "the number of writers, from 1 to 32")
        .fault("readers-first", "readers walk past the line")
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Room {
    line: VecDeque<usize>,
    readers: usize,
    writers: usize,
}

struct Library {
    room: Mutex<Room>,
    changed: Condvar,
    readers_queue: bool,
}

impl Library {
    fn start_reading(&self, me: usize) {
        let mut room = self.room.lock();
        if self.readers_queue {
            room.line.push_back(me);
            room = self.changed.wait_while(room, |room| room.line[0] != me || room.writers > 0);
            room.line.pop_front();
            // The next in line may be a reader too.
            self.changed.notify_all();
        } else {
            room = self.changed.wait_while(room, |room| room.writers > 0);
        }
        room.readers += 1;
        note!("starts to read");
    }

    fn start_writing(&self, me: usize) {
        let mut room = self.room.lock();
        room.line.push_back(me);
        note!("joins the line");
        let must_wait = |room: &Room| room.line[0] != me || room.readers + room.writers > 0;
        room = self.changed.wait_while(room, must_wait);
        room.line.pop_front();
        room.writers += 1;
        note!("starts to write");
    }

    fn leave(&self, is_reader: bool) {
        let mut room = self.room.lock();
        *if is_reader { &mut room.readers } else { &mut room.writers } -= 1;
        note!("leaves");
        self.changed.notify_all();
    }
}

fn model(flags: &Flags) -> Result<Model> {
    let readers = flags.number("readers", 2..=32)?;
    let writers = flags.number("writers", 1..=32)?;
    let readers_queue = flags.fault() != Some("readers-first");
    let set_up = move || {
        let room = Mutex::named("the room", Room::default());
        let changed = Condvar::named("a turn");
        let mut system = System::new(Library { room, changed, readers_queue });
        for me in 0..readers + writers {
            let is_reader = me < readers;
            let name = match me.checked_sub(readers) {
                None => format!("reader {}", me + 1),
                Some(writer) => format!("writer {}", writer + 1),
            };
            // Entering and leaving are a step each: short steps make fewer states.
            system.process(name, false, move |library, is_inside| {
                if *is_inside {
                    library.leave(is_reader);
                    progress();
                } else if is_reader {
                    library.start_reading(me);
                } else {
                    library.start_writing(me);
                }
                *is_inside = !*is_inside;
                Step::Again
            });
        }
        system.runs_forever();
        system.invariant("writer-is-alone", |library| {
            let room = library.room.lock();
            room.writers == 0 || room.writers + room.readers == 1
        });
        system.reachable("readers-can-share", |library| library.room.lock().readers > 1);
        system
    };
    Ok(Model::new("readers-writers", set_up)
        .safe_on_any_value()
        .covering(format!("{readers} reading, {writers} writing")))
}
