//! Every question that a deal can put to a strategy, found by playing it once without threads.
//!
//! The table is a Kahn network, so each player's questions form one sequence, whatever the
//! schedule, and a schedule only decides how far along it the player gets. Here nobody stops for a
//! winner and no pile is ever full, so everybody gets at least as far as on any schedule.

use super::answers::{Answer, Answers, Question};
use crate::models::quadra::{Card, Deal, Variant};
use riffle_base::Result;
use std::collections::VecDeque;

#[derive(Clone, PartialEq)]
struct Seat {
    hand: Vec<u8>,
    memory: u32,
    discards: VecDeque<u8>,
    is_in_mid_move: bool,
}

pub(super) fn answers_for(
    deal: &Deal,
    variant: Variant,
    ask: impl Fn(Question) -> Result<Answer>,
) -> Result<Answers> {
    let ranks = |cards: &[Card]| cards.iter().map(|card| card.rank()).collect::<Vec<_>>();
    let sit_down = |seat| Seat {
        hand: ranks(deal.hand(seat)),
        memory: 0,
        discards: ranks(deal.pile(seat)).into(),
        is_in_mid_move: false,
    };
    let mut table: Vec<Seat> = (0..deal.size().players()).map(sit_down).collect();
    let mut answers = Answers::default();
    let mut ask_and_keep = |question| ask(question).inspect(|&it| answers.insert(question, it));

    // Brent's cycle search. A table at which nobody can move is a cycle of one round.
    let mut mark = Vec::new();
    let mut rounds = 0_u64;
    while table != mark {
        if rounds.is_power_of_two() {
            mark = table.clone();
        }
        for seat in 0..table.len() {
            half_move(&mut table, seat, variant, &mut ask_and_keep)?;
        }
        rounds += 1;
    }
    Ok(answers)
}

/// Takes or discards, unless the player holds a set or has nothing to take.
fn half_move(
    table: &mut [Seat],
    seat: usize,
    variant: Variant,
    ask: &mut impl FnMut(Question) -> Result<Answer>,
) -> Result<()> {
    let Seat { hand, is_in_mid_move, memory, .. } = &table[seat];
    if !is_in_mid_move && hand.iter().all(|&rank| rank == hand[0]) {
        return Ok(());
    }
    let discards_now = *is_in_mid_move == (variant == Variant::Five);
    if discards_now {
        let answer = ask(Question::new(seat, *memory, hand))?;
        let rank = table[seat].hand.remove(answer.index.into());
        table[seat].discards.push_back(rank);
        table[seat].memory = answer.memory;
    } else {
        let right = (seat + table.len() - 1) % table.len();
        let Some(rank) = table[right].discards.pop_front() else { return Ok(()) };
        table[seat].hand.push(rank);
    }
    table[seat].is_in_mid_move = !table[seat].is_in_mid_move;
    Ok(())
}
