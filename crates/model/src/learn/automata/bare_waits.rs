//! Folds a loop around a bare `wait`, which unlike `wait_while` does not say that it is one.
//!
//! A *round* is a wake-up after which the code changes nothing, and comes to the same wait again.
//! It is *folded*: taken to end where it began. That is right unless the loop remembers its rounds,
//! which [`probe`](super::probe) tests after the search. If it does, the search is made again with
//! some rounds *unfolded*, each as positions of its own.
//!
//! Rounds that differ multiply those positions. So once there are many, two that follow as many
//! rounds of the same kinds are taken as one. That is a guess, and a bound on the verdict.

use super::{Automata, EdgeId, Pending, PositionId, ValueId};
use crate::runtime::{Action, Id, Next, Op};
use riffle_base::results::Check;
use riffle_base::{Result, Site, unpoisoned};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

/// A loop that remembers is followed for at least so many rounds, and at most.
const FEWEST_ROUNDS: u32 = 3;
pub(super) const MOST_ROUNDS: u32 = 2048;
/// Where no end of its memory is in sight, the rounds are doubled up to these rounds or states.
const MOST_BLIND_ROUNDS: u32 = 256;
const MOST_BLIND_STATES: u64 = 20_000;
/// The unfolded rounds of one loop that are all kept apart.
const MOST_EXACT_ROUNDS: usize = 64;
const MOST_KINDS: usize = 4;
/// At these sizes rounds are folded all the same.
const MOST_POSITIONS: usize = 50_000;
const MOST_DEPTH: u32 = 4 * MOST_ROUNDS;

/// The rounds at one wait that begin with a time-out, or those that do not. A loop often counts
/// only the first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Sort {
    site: Site,
    has_timed_out: bool,
}

/// How many rounds of each sort are unfolded. All attempts at one search share it.
#[derive(Clone, Default)]
pub struct Unfolding(Arc<Mutex<Rounds>>);

#[derive(Default)]
struct Rounds {
    by_sort: FxHashMap<Sort, u32>,
    have_grown: bool,
    /// They have grown for a reason, and not only in the hope of an end.
    is_needed: bool,
}

impl Unfolding {
    /// Whether the last search has asked to be made again.
    pub fn take_growth(&self) -> bool {
        let mut rounds = unpoisoned(self.0.lock());
        rounds.is_needed = false;
        std::mem::take(&mut rounds.have_grown)
    }

    /// Asks for more rounds of `sort`, if they are worth it after a search of so many `states`.
    /// The loop was seen to go another way after `rounds_left` more, or 0 if it was not.
    pub(super) fn grow(&self, sort: Sort, rounds_left: u32, states: u64) {
        let mut rounds = unpoisoned(self.0.lock());
        let before = rounds.by_sort.get(&sort).copied().unwrap_or(0);
        let wanted = (before + before.max(rounds_left)).clamp(FEWEST_ROUNDS, MOST_ROUNDS);
        let is_cheap = wanted <= MOST_BLIND_ROUNDS && states <= MOST_BLIND_STATES;
        let is_needed = before == 0 || rounds_left > before;
        if wanted > before && (is_needed || is_cheap) {
            rounds.is_needed |= is_needed;
            rounds.by_sort.insert(sort, wanted);
            rounds.have_grown = true;
        }
    }
}

/// A round that was taken to end where it began.
#[derive(Clone, Copy)]
pub(super) struct Fold {
    pub process: Id,
    pub parked: PositionId,
    pub last: EdgeId,
    pub sort: Sort,
    /// With this one, and the unfolded ones before it.
    pub wake_ups: u32,
}

/// The unfolded rounds that lead to a wait, in no order.
#[derive(Clone, PartialEq, Eq, Hash)]
struct History {
    first_wait: PositionId,
    rounds: u32,
    /// The inputs of each round that differs from the others.
    kinds: BTreeSet<Vec<u32>>,
}

pub struct BareWaits {
    pub(super) unfolding: Unfolding,
    /// As it was when these automata were begun.
    unfolded: FxHashMap<Sort, u32>,
    pub(super) folds: Vec<Fold>,
    /// For each process, the position that stands for all with one history.
    by_history: FxHashMap<(Id, History), PositionId>,
    histories: FxHashMap<(Id, PositionId), History>,
    /// For each process and first wait, the rounds that were unfolded.
    sizes: FxHashMap<(Id, PositionId), usize>,
    /// The fewest wake-ups after which two histories were taken as one.
    pub(super) guessed_after: Option<u32>,
}

impl BareWaits {
    pub(super) fn new(unfolding: Unfolding) -> Self {
        let unfolded = unpoisoned(unfolding.0.lock()).by_sort.clone();
        Self {
            unfolding,
            unfolded,
            folds: Vec::new(),
            by_history: FxHashMap::default(),
            histories: FxHashMap::default(),
            sizes: FxHashMap::default(),
            guessed_after: None,
        }
    }

    pub fn has_folds(&self) -> bool {
        !self.folds.is_empty() || self.guessed_after.is_some()
    }

    /// Once `checks` have a counterexample, no search is made just in the hope of an end.
    pub fn settle(&self, checks: &[Check]) {
        if checks.iter().any(|check| check.counterexample.is_some()) {
            let mut rounds = unpoisoned(self.unfolding.0.lock());
            rounds.have_grown = rounds.is_needed;
        }
    }

    /// How much longer than usual a step may be, for the sake of unfolded rounds.
    pub(super) fn extra_operations(&self) -> u32 {
        if self.unfolded.is_empty() { 0 } else { MOST_DEPTH }
    }
}

impl Automata {
    /// The bare wait that `next` repeats, if the code has changed nothing since it woke there.
    /// It has just left `writes` in the mutex, at `release`.
    pub(super) fn same_bare_wait(
        &self,
        process: Id,
        release: PositionId,
        writes: Option<ValueId>,
        next: &Next,
    ) -> Option<PositionId> {
        let &Next::Op(Op::Wake { bare: true, mutex, .. }, _) = next else { return None };
        let automaton = &self.processes[process];
        // Going back in time: the value that each section must have found.
        let mut left = FxHashMap::from_iter([(mutex, writes?)]);
        for edge in automaton.edges_before(release) {
            let position = automaton.position(edge.from);
            let Next::Op(op, _) = position.next else { return None };
            match (position.pending, op) {
                (Pending::Acquire(mutex), _) if left.remove(&mutex) != Some(edge.input) => {
                    return None;
                }
                (_, Op::Wake { .. }) => {
                    let is_round = position.next == *next && left.is_empty();
                    return is_round.then_some(position.parent?.from);
                }
                (_, Op::Unlock(mutex)) => _ = left.insert(mutex, automaton.edges[&edge].writes?),
                (_, Op::Lock(_) | Op::Atomic { action: Action::Load, .. }) => {}
                (_, Op::NotifyOne(_) | Op::NotifyAll(_) | Op::Sleep { .. } | Op::Fence(_)) => {}
                _ => return None,
            }
        }
        None
    }

    /// Where the round from `parked` leads that ends with the edge `last`, and comes to `next`.
    pub(super) fn end_round(
        &mut self,
        process: Id,
        parked: PositionId,
        last: EdgeId,
        next: Next,
    ) -> Result<PositionId> {
        let automaton = &self.processes[process];
        let position = automaton.position(parked);
        let before = std::iter::once(last).chain(automaton.edges_before(last.from));
        let mut inputs = Vec::new();
        for edge in before {
            inputs.push(edge.input);
            if edge.from == parked {
                break;
            }
        }
        let has_timed_out = inputs.last() == Some(&Pending::TIMED_OUT);
        let sort = Sort { site: position.site(), has_timed_out };
        let waits = &mut self.bare_waits;
        let mut unfolded = waits.unfolded.get(&sort).copied().unwrap_or(0);
        if automaton.positions.len() > MOST_POSITIONS || position.depth > MOST_DEPTH {
            unfolded = unfolded.min(FEWEST_ROUNDS);
        }
        let first = History { first_wait: parked, rounds: 0, kinds: BTreeSet::new() };
        let mut history = waits.histories.get(&(process, parked)).cloned().unwrap_or(first);
        // A loop may remember just what it has seen, so a new kind of round gets its own position.
        let is_new = history.kinds.insert(inputs) && history.kinds.len() <= MOST_KINDS;
        if unfolded == 0 || history.rounds >= unfolded && !is_new {
            waits.folds.push(Fold { process, parked, last, sort, wake_ups: history.rounds + 1 });
            return Ok(parked);
        }

        history.rounds += 1;
        let size = waits.sizes.entry((process, history.first_wait)).or_default();
        let may_guess = *size >= MOST_EXACT_ROUNDS && history.rounds > FEWEST_ROUNDS;
        if may_guess && let Some(&alike) = waits.by_history.get(&(process, history.clone())) {
            waits.guessed_after = waits.guessed_after.into_iter().chain([history.rounds]).min();
            // The runner has a history of its own.
            self.suspended.interrupt();
            return Ok(alike);
        }
        *size += 1;
        let unfolded = self.add_within_step(process, last, next)?;
        self.bare_waits.by_history.entry((process, history.clone())).or_insert(unfolded);
        self.bare_waits.histories.insert((process, unfolded), history);
        Ok(unfolded)
    }
}
