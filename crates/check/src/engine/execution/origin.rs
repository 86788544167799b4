//! Races with the making of an object.
//!
//! Making an atomic, a lock or a cell writes its memory, but a `const fn new` cannot tell the engine
//! of that. It was made before a pointer to it was stored, so a thread that is ordered after such a
//! store may use it. If a thread is ordered after none, it most likely races with the making. That
//! cannot be proved, since the object may be much older, so the search stops as incomplete.

use super::Execution;
use crate::engine::graph::Stamp;
use crate::engine::halt::Step;
use crate::program::{Object, Pointee, ThreadId};
use riffle_base::limits::stopped;
use riffle_base::phrase::phrase;

impl Execution<'_> {
    /// `thread` has read a pointer to `pointee`, and is about to be the first to use `object` there.
    #[cold]
    pub fn check_origin(&self, thread: ThreadId, object: Object, pointee: Pointee) -> Step {
        let graph = &self.graph;
        let Some(latest) = graph.predecessor(thread, self.threads[thread].done) else {
            return Ok(());
        };
        let stores_the_pointer = |&stamp: &Stamp| {
            let event = &graph.events[stamp];
            event.is_write() && self.is_performed(stamp) && pointee.contains(event.value)
        };
        let mut stores = (0..graph.len()).filter(stores_the_pointer);
        let Some(first) = stores.clone().next() else { return Ok(()) };
        let was_there_at_first = graph.locations.iter().any(|it| pointee.contains(it.initial));
        if was_there_at_first || stores.any(|it| graph.happens_before(self.release_of(it), latest))
        {
            return Ok(());
        }
        let store = &graph.events[first];
        Err(stopped(phrase!(
            "there may be a data race: at {place} {who} uses what was made at {origin}, through a \
             pointer that {publisher} stored at {store}, and nothing orders the two. Store the \
             pointer with Release and load it with Acquire. If the object is older than that, show \
             it by using the object once where it is made",
            place = self.source_of(self.threads[thread].request.place),
            who = self.program.thread_name(thread),
            origin =
                self.program.object_place(object).map(|it| self.source_of(it)).unwrap_or_default(),
            publisher = self.program.thread_name(store.thread),
            store = self.source_of(store.place)
        ))
        .into())
    }

    /// The event that an acquire of `store` is ordered after: itself, or else a fence before it.
    fn release_of(&self, store: Stamp) -> Stamp {
        let graph = &self.graph;
        let event = &graph.events[store];
        let is_release_fence = |&stamp: &Stamp| graph.events[stamp].is_release_fence();
        let mut earlier = graph.threads[event.thread].events[..event.index].iter().copied();
        if event.releases() { store } else { earlier.rfind(is_release_fence).unwrap_or(store) }
    }
}
