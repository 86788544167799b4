//! The guest, as a program for the engine.

use crate::fault::Narration;
use crate::hooks;
use crate::machine;
use crate::memory::access::racy_places;
use crate::memory::layout::{Area, area_of};
use crate::memory::stacks;
use crate::symmetry::NO_SYMMETRY;
use crate::world::with_world;
use riffle_base::limits::stopped;
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::results::Remark;
use riffle_base::{Failure, Result};
use riffle_check::program::{Detail, Object, Op, Place, Program, Remains, Request, ThreadId};

#[derive(Default)]
pub struct Guest {
    is_told: bool,
}

fn no_memory(cause: std::io::Error) -> riffle_base::Error {
    stopped(phrase!("there is no memory for another thread: {cause}", cause = cause.to_string()))
}

impl Program for Guest {
    fn begin(&mut self, details: &[Detail], stream: u64) -> Result<()> {
        with_world(|world| {
            world.reset();
            world.tables.begin(details);
            world.stream = stream;
            world.racy = racy_places(details).collect();
            world.shared_stacks.clear();
            world.shared_stacks.extend(stacks::shared_parts(details));
            world.shadow.minds_sizes = world.racy.is_empty();
            world.has_symmetry = !details.contains(&NO_SYMMETRY);
            world.narration = self.is_told.then(Narration::default);
            world.needs_care = world.always_needs_care();
            let constructors = world.image.constructors.clone();
            world
                .start_thread(0, world.image.start_process, [constructors.start, constructors.end])
                .map(drop)
                .map_err(no_memory)
        })
    }

    fn narrate(&mut self) {
        self.is_told = true;
    }

    fn note_starving(&mut self, thread: ThreadId, place: Place) {
        let (who, Some(place)) = (self.thread_name(thread), self.source_of(place)) else { return };
        let note = phrase!(
            "{who} waits at {place} through most of a run while others go on. It may starve, but that is not proved",
            who,
            place
        );
        with_world(|world| {
            if !world.notes.starving.contains(&note) {
                world.notes.starving.push(note);
            }
        });
    }

    fn has_own_memory(&self) -> bool {
        true
    }

    #[inline]
    fn sees(&mut self, _thread: ThreadId, happened: &[u32]) {
        with_world(|world| match (world.clock.as_mut_array::<4>(), happened.as_array()) {
            // With few threads this spares a call, at every switch.
            (Some(clock), Some(happened)) => *clock = *happened,
            _ => happened.clone_into(&mut world.clock),
        });
    }

    fn holds(&mut self, object: Object, value: u64) {
        with_world(|world| {
            if let Some(word) = world.words.hold(object, value)
                && let Area::Stack(owner) = area_of(word.address.0)
            {
                world.threads[owner].spin.note_write(word.address.0, word.bytes, true);
            }
        });
    }

    fn selected(&self, object: Object) -> Option<u64> {
        with_world(|world| world.tables.selected(object))
    }

    fn resume(&mut self, thread: ThreadId, answer: u64, next: &mut Request) {
        let context = with_world(|world| {
            (world.running, world.answer) = (thread, answer);
            world.resumptions += 1;
            hooks::set_errno(world.thread().errno);
            &raw mut *world.thread().context
        });
        // SAFETY: the engine resumes only a thread that has begun and not ended, and the world is not borrowed.
        unsafe { machine::resume(context) };
        with_world(|world| {
            world.thread().errno = hooks::errno();
            *next = world.request;
            if let Some(detail) = world.rewait.interrupt() {
                next.op = Op::Need(detail);
            }
        });
    }

    fn spawn(&mut self, parent: ThreadId, child: ThreadId) -> Result<()> {
        with_world(|world| world.spawn(parent, child)).map_err(no_memory)
    }

    fn failure(&self, thread: ThreadId) -> Failure {
        with_world(|world| {
            world.threads[thread].fault.as_ref().expect("it has failed").failure(world)
        })
    }

    fn has_drawn(&self) -> bool {
        with_world(|world| world.has_drawn)
    }

    fn digest(&self) -> Option<u64> {
        Some(with_world(|world| world.digest()))
    }

    fn end(&mut self, _remains: Remains) {
        // Of the threads in a deadlock, the first is the likeliest to wait only for the others.
        with_world(|world| {
            world
                .threads
                .iter()
                .rposition(|it| !it.has_ended)
                .inspect(|&it| world.stop_if_debugged(it))
        });
    }

    fn thread_name(&self, thread: ThreadId) -> Phrase {
        with_world(|world| world.thread_name(thread))
    }

    fn object_name(&mut self, object: Object) -> Phrase {
        with_world(|world| {
            let address = world.words.all[world.tables.owner(object)].address;
            if address.is_null() { Phrase::default() } else { world.name_of(address.0) }
        })
    }

    fn object_place(&self, _object: Object) -> Option<Place> {
        None
    }

    fn source_of(&self, place: Place) -> Option<String> {
        with_world(|world| world.source(place.number()))
    }

    fn call_around(&self, place: Place) -> Option<String> {
        with_world(|world| {
            world.image.lines.call_into_a_dependency(&world.sites.get(&place.number())?.stack)
        })
    }

    fn witnesses(&self, thread: ThreadId) -> Vec<u64> {
        with_world(|world| {
            world.threads[thread].fault.as_ref().map(|it| it.witnesses(world)).unwrap_or_default()
        })
    }

    fn explain(&mut self, thread: ThreadId) -> Vec<Remark> {
        with_world(|world| {
            world.threads[thread]
                .fault
                .clone()
                .map(|it| it.explain(world, thread))
                .unwrap_or_default()
        })
    }

    fn holders(&self, object: Object) -> Vec<ThreadId> {
        with_world(|world| world.tables.holders(object))
    }

    fn output(&mut self) -> String {
        with_world(|world| {
            String::from_utf8_lossy(&world.notes.output)
                .replace(|it: char| it.is_control() && !it.is_ascii_whitespace(), "")
        })
    }

    fn assumptions(&self) -> Vec<Phrase> {
        vec![phrase!(
            "no race lies wholly in what the standard library does unseen, in its compiled parts"
        )]
    }

    /// Padding and memory that was never written may have any value.
    fn may_differ(&self, _old: u64, _new: u64) -> bool {
        true
    }
}
