//! Finds the moves that lead to a stored state, and those that go round a cycle.
//!
//! States keep no pointer to their parent. One is found by expanding the level before again,
//! which costs at most one more search and no memory.

use super::cycles::Lasso;
use super::search::Search;
use super::store::Address;
use super::tables::Transition;
use crate::learn::routes;
use crate::results::Move;
use crate::runtime::Id;

/// The last transition of a shortest way to some state.
struct Leg {
    from: Address,
    moves: Vec<Move>,
}

impl Search<'_> {
    /// The moves of a shortest way from the start to `state`.
    pub fn moves_to(&self, state: Address) -> Vec<Move> {
        let mut legs = Vec::new();
        let mut here = state;
        for level in (0..self.store.level_of(state)).rev() {
            // A story without spurious wake-ups is easier to believe.
            let leg = self
                .leg_to(here, level, |transition| !transition.spurious)
                .or_else(|| self.leg_to(here, level, |_| true))
                .expect("a state has a parent");
            legs.push(leg.moves);
            here = leg.from;
        }
        legs.reverse();
        legs.concat()
    }

    /// The moves of one lap of `lasso`.
    pub fn moves_round(&self, lasso: &Lasso) -> Vec<Move> {
        let mut lap = Vec::new();
        let mut here = lasso.entry;
        for edge in &lasso.cycle {
            let is_wanted = |process: Id, it: &Transition| {
                let is_alike = it.progress == edge.progress && it.retakes.is_some() == edge.retakes;
                process == edge.process && is_alike && !it.spurious
            };
            let moves = self.moves_between(here, edge.to, &mut Vec::new(), is_wanted);
            lap.extend(moves.expect("the edge exists"));
            here = edge.to;
        }
        lap
    }

    fn leg_to(&self, to: Address, level: usize, is_wanted: fn(&Transition) -> bool) -> Option<Leg> {
        let mut targets = Vec::new();
        self.store.level(level).find_map(|from| {
            let moves = self.moves_between(from, to, &mut targets, |_, it| is_wanted(it))?;
            Some(Leg { from, moves })
        })
    }

    /// The moves of a wanted transition between two states, if there is one.
    /// `targets` is room to work in.
    fn moves_between(
        &self,
        from: Address,
        to: Address,
        targets: &mut Vec<u64>,
        is_wanted: impl Fn(Id, &Transition) -> bool,
    ) -> Option<Vec<Move>> {
        let from = self.store.state(from);
        let to = self.store.state(to);
        // Most states are no parent, and this finds that out without allocating.
        targets.clear();
        self.tables.expand(from, targets, |_, _, _| {});
        if !targets.chunks_exact(to.len()).any(|target| target.iter().eq(to)) {
            return None;
        }
        let mut targets = targets.chunks_exact(to.len());
        let mut found = None;
        self.tables.expand(from, &mut Vec::new(), |process, transition, woken| {
            let arrives = targets.next() == Some(to);
            if found.is_none() && arrives && is_wanted(process, transition) {
                found = Some(routes::moves(process, &transition.operations, woken));
            }
        });
        found
    }
}
