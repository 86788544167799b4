//! Which symmetries a strategy has, checked on its automaton.
//!
//! Two states are *alike for k moves* if they hold the same ranks and, whatever k cards they take,
//! discard the same cards. Moore's partition refinement gives this for k = 0, 1, 2 and so on. While
//! every dealt hand is alike at all seats, a rotated deal plays as the deal itself does.

use super::automaton::Automaton;
use rustc_hash::FxHashMap;
use std::hash::Hash;

/// Below this horizon most deals would outlast it and be played twice.
const FEWEST_USEFUL_MOVES: usize = 8;
const MOST_CHECKED_MOVES: usize = 64;

pub(super) struct Likeness {
    /// Whether a deal may stand for its rotations.
    pub rotates: bool,
    /// The rounds for which `rotates` and `kinds` hold, or `None` for ever.
    pub horizon: Option<usize>,
    /// For each state, a number that it shares with those that may stand for it after round one.
    pub kinds: Vec<u32>,
}

impl Likeness {
    pub fn check(automaton: &Automaton) -> Self {
        let ranks_held = |state| {
            let mut hand = automaton.hand(state).to_vec();
            hand.sort_unstable();
            hand
        };
        // `levels[k]` numbers the states by their likeness for k moves.
        let mut levels = vec![numbered((0..automaton.states()).map(ranks_held))];
        while levels.len() <= MOST_CHECKED_MOVES {
            let coarse = &levels[levels.len() - 1];
            let fine = refine(automaton, coarse);
            if !seats_are_alike(automaton, &fine) {
                break;
            }
            if fine == *coarse {
                return Self { rotates: true, horizon: None, kinds: fine };
            }
            levels.push(fine);
        }
        let pile = automaton.size.pile();
        let rounds = (levels.len() - 1) / pile;
        if rounds * pile < FEWEST_USEFUL_MOVES {
            return Self {
                rotates: false,
                horizon: None,
                kinds: (0..automaton.states()).collect(),
            };
        }
        let kinds = levels.swap_remove((rounds - 1) * pile);
        Self { rotates: true, horizon: Some(rounds), kinds }
    }
}

fn refine(automaton: &Automaton, kinds: &[u32]) -> Vec<u32> {
    let width = automaton.size.ranks() + 1;
    let mut signatures = Vec::with_capacity(kinds.len() * width);
    for (state, &kind) in (0..).zip(kinds) {
        signatures.push(kind);
        let moves = automaton.moves(state).iter();
        signatures.extend(moves.map(|to| kinds[to.next as usize] << 8 | u32::from(to.discard)));
    }
    numbered(signatures.chunks(width))
}

fn seats_are_alike(automaton: &Automaton, kinds: &[u32]) -> bool {
    let kind = |seat, hand| kinds[automaton.start(seat, hand) as usize];
    let everywhere = |hand| (1..automaton.size.players()).all(|at| kind(at, hand) == kind(0, hand));
    (0..automaton.dealt.len()).all(everywhere)
}

/// Gives equal keys equal numbers, in order of first appearance.
fn numbered<K: Hash + Eq>(keys: impl Iterator<Item = K>) -> Vec<u32> {
    let mut numbers = FxHashMap::default();
    let number = |key| {
        let fresh = numbers.len() as u32;
        *numbers.entry(key).or_insert(fresh)
    };
    keys.map(number).collect()
}
