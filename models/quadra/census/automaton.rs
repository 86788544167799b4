//! A strategy as a finite automaton, found by running it.

use super::too_large;
use crate::models::quadra::{Size, Strategy, Variant, seat_name};
use indexmap::IndexSet;
use riffle_base::digest::Digest;
use riffle_base::text::grouped;
use riffle_base::{Error, ErrorKind, Result};
use rustc_hash::FxBuildHasher;

const MAX_STATES: usize = 1 << 20;

/// Ranks counted from 1, with the card held longest first.
pub(super) type Hand = Vec<u8>;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Player {
    seat: usize,
    hand: Hand,
    memory: u32,
}

/// What a player does with one card taken.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub next: u32,
    pub discard: u8,
}

/// Every state of every seat. The first states are the dealt hands, seat by seat.
pub(super) struct Automaton {
    pub size: Size,
    /// Every hand that can be dealt, each sorted.
    pub dealt: Vec<Hand>,
    players: IndexSet<Player, FxBuildHasher>,
    /// Indexed by state, then by the rank taken.
    moves: Vec<Move>,
    sets: Vec<bool>,
}

impl Automaton {
    /// Gives up beyond `room` states.
    pub fn derive(
        size: Size,
        variant: Variant,
        strategy: &dyn Strategy,
        room: usize,
    ) -> Result<Self> {
        let room = room.min(MAX_STATES);
        let dealt = sorted_hands(size);
        let start = |seat| dealt.iter().cloned().map(move |hand| Player { seat, hand, memory: 0 });
        let mut players: IndexSet<_, _> = (0..size.players()).flat_map(start).collect();
        let (mut moves, mut sets) = (Vec::new(), Vec::new());
        while let Some(player) = players.get_index(sets.len()).cloned() {
            if players.len() > room {
                return Err(too_large(format!(
                    "the strategy '{}' reaches more than {} states of seat, hand and memory, \
                     the limit on this table",
                    strategy.name(),
                    grouped(room)
                )));
            }
            let holds_set = player.hand.iter().all(|&rank| rank == player.hand[0]);
            for taken in 1..=size.ranks() as u8 {
                // Nobody moves with a set in hand, so the strategy is not asked.
                let (after, discard) = if holds_set {
                    (player.clone(), taken)
                } else {
                    play(player.clone(), taken, variant, strategy)?
                };
                moves.push(Move { next: players.insert_full(after).0 as u32, discard });
            }
            sets.push(holds_set);
        }
        Ok(Self { size, dealt, players, moves, sets })
    }

    pub fn states(&self) -> u32 {
        self.sets.len() as u32
    }

    /// The state of `seat` when it is dealt `self.dealt[hand]`.
    pub fn start(&self, seat: usize, hand: usize) -> u32 {
        (seat * self.dealt.len() + hand) as u32
    }

    pub fn hand(&self, state: u32) -> &[u8] {
        &self.players[state as usize].hand
    }

    pub fn holds_set(&self, state: u32) -> bool {
        self.sets[state as usize]
    }

    /// The moves from `state`, in order of the rank taken.
    pub fn moves(&self, state: u32) -> &[Move] {
        let ranks = self.size.ranks();
        &self.moves[state as usize * ranks..][..ranks]
    }

    /// A hash of every decision, which tells apart two strategies of the same name.
    pub fn fingerprint(&self) -> String {
        let bytes = |step: &Move| step.next.to_le_bytes().into_iter().chain([step.discard]);
        let mut digest = Digest::new();
        self.moves.iter().flat_map(bytes).for_each(|byte| digest.add(byte.into()));
        format!("{:016x}", digest.finish())
    }
}

fn sorted_hands(size: Size) -> Vec<Hand> {
    let extend = |hand: &Hand| {
        let lowest = hand.last().copied().unwrap_or(1);
        (lowest..=size.ranks() as u8).map(|rank| [hand, &[rank][..]].concat()).collect::<Vec<_>>()
    };
    (0..size.copies()).fold(vec![Hand::new()], |hands, _| hands.iter().flat_map(extend).collect())
}

fn play(
    mut player: Player,
    taken: u8,
    variant: Variant,
    strategy: &dyn Strategy,
) -> Result<(Player, u8)> {
    if variant == Variant::Five {
        player.hand.push(taken);
    }
    let Player { seat, hand, memory } = &mut player;
    let mut same_memory = *memory;
    let chosen = strategy.discard(*seat, hand, memory);
    let again = strategy.discard(*seat, hand, &mut same_memory);
    let misuse = |fault: &str| {
        let (name, who) = (strategy.name(), seat_name(*seat));
        let message = format!("the strategy '{name}' {fault} when {who} holds the ranks {hand:?}");
        Err(Error::new(ErrorKind::Misuse, message))
    };
    if (chosen, *memory) != (again, same_memory) {
        return misuse("is not deterministic: it gives two answers");
    }
    if chosen >= hand.len() {
        return misuse(&format!("discards the card at index {chosen}"));
    }
    let discard = hand.remove(chosen);
    if variant == Variant::Four {
        hand.push(taken);
    }
    Ok((player, discard))
}
