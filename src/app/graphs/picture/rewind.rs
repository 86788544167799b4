//! Brings a fresh machine to any state of a run or of a search, at a cost that does not grow with
//! the distance from the start.

use riffle_base::Result;
use riffle_model::Model;
use riffle_model::internals::Move;
use riffle_model::internals::{Bookmark, Journal, Machine};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// A state is bookmarked when it is this many arrivals away from the last bookmark.
const BOOKMARK_SPACING: usize = 16;

/// How a state was first reached. States are known by number.
pub(super) struct Arrival<'a> {
    pub from: usize,
    pub moves: &'a [Move],
}

pub(super) struct Rewinder {
    model: Model,
    bookmarks: RefCell<FxHashMap<usize, Bookmark>>,
}

impl Rewinder {
    pub fn new(model: &Model) -> Self {
        Self { model: model.clone(), bookmarks: RefCell::default() }
    }

    /// A machine in `state`, which will tell its next moves. `arrival_at` is `None` for the start.
    pub fn machine_at<'a>(
        &self,
        state: usize,
        arrival_at: impl Fn(usize) -> Option<Arrival<'a>>,
    ) -> Result<Machine> {
        let mut bookmarks = self.bookmarks.borrow_mut();
        let mut way_back = Vec::new();
        let mut at = state;
        let mut journal = loop {
            if let Some(bookmark) = bookmarks.get(&at)
                && let Some(journal) = Journal::open(&self.model, bookmark)?
            {
                break journal;
            }
            let Some(arrival) = arrival_at(at) else { break Journal::new(&self.model)? };
            way_back.push((at, arrival.moves));
            at = arrival.from;
        };
        for (count, (reached, moves)) in (1_usize..).zip(way_back.into_iter().rev()) {
            journal.follow(moves)?;
            if count.is_multiple_of(BOOKMARK_SPACING)
                && let Some(bookmark) = journal.bookmark()
            {
                bookmarks.insert(reached, bookmark);
            }
        }
        let machine = journal.into_machine();
        machine.keep_notes(true);
        Ok(machine)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use riffle_base::Flags;
    use riffle_model::Simulator;

    #[test]
    fn a_bookmark_leads_where_the_whole_schedule_does() {
        for recipe in crate::models::all() {
            let faults = recipe.faults.iter().map(|it| Flags::new().with("fault", it.name));
            for flags in faults.chain([Flags::new()]) {
                let model = recipe.model(&flags).unwrap();
                let run = Simulator::new(7).max_operations(120).run(&model).unwrap();
                let mut plain = Machine::new(&model, false).unwrap();
                let mut journal = Journal::new(&model).unwrap();
                for step in run.schedule.unwrap() {
                    // Each move is made by a machine that has just come from a bookmark.
                    let bookmark = journal.bookmark().unwrap();
                    journal = Journal::open(&model, &bookmark).unwrap().unwrap();
                    let mut copy =
                        Journal::open(&model, &bookmark).unwrap().unwrap().into_machine();
                    let event = copy.apply_and_tell(step).unwrap();
                    assert_eq!(event, plain.apply_and_tell(step).unwrap(), "{}", model.name());
                    assert!(copy.snapshot() == plain.snapshot(), "{}: {event:?}", model.name());
                    journal.follow(&[step]).unwrap();
                }
            }
        }
    }
}
