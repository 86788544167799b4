//! The table as stories and graphs show it.

use super::deal::spell;
use super::player::{Cards, Player};
use super::scene::Scene;
use super::table::{Protocol, Table};
use riffle_base::phrase::{Phrase, phrase};
use riffle_model::{Process, System};
use std::sync::Arc;

/// With so many players even the sizes fill more than a page, unless it is left open who is who.
const FEWEST_PLAYERS_TO_TURN: usize = 4;

type Players<K> = [Process<Player<<K as Cards>::Hand>>];

/// How many cards a player holds, and how many lie on the pile that it discards on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Sizes {
    hand: usize,
    pile: usize,
}

/// The whole table for a state, and the sizes alone for the folded graph.
pub(super) fn describe<K: Cards>(system: &mut System<Table<K::Card>>, players: &Arc<Players<K>>) {
    let all = players.clone();
    system.show_phrase(move |table| Scene::of::<K>(table, &all).phrase());
    let all = players.clone();
    system.view_phrase(move |table| {
        if table.is_won() {
            return phrase!("somebody has won");
        }
        let mut seats = sizes::<K>(table, &all);
        let first = first_seat(&seats);
        seats.rotate_left(first);
        let row = |name: Phrase, size: fn(&Sizes) -> usize| {
            Phrase::joined([name, spell(seats.iter().map(size)).into()], " ")
        };
        let rows = [row(phrase!("hands"), |it| it.hand), row(phrase!("piles"), |it| it.pile)];
        Phrase::joined(rows, "\n")
    });
    if players.len() >= FEWEST_PLAYERS_TO_TURN {
        let all = players.clone();
        system.turn_view(move |table| {
            (!table.is_won()).then(|| first_seat(&sizes::<K>(table, &all)))
        });
        system.explain_view(phrase!(
            "Each box gives the sizes of the hands and, below each, of the pile that it discards \
             on. Tables that differ only by a turn of the ring are one, so any player may be \
             the first in a box. An arrow names who moves if that is Ana."
        ));
    } else {
        system.explain_view(phrase!(
            "Each box gives the sizes of the hands, from Ana on, and of the piles that they \
             discard on."
        ));
    }
    system.ends_in_a_win();
}

fn sizes<K: Cards>(table: &Table<K::Card>, players: &Players<K>) -> Vec<Sizes> {
    let seats = players.iter().zip(&table.piles).map(|(player, pile)| Sizes {
        hand: K::faces(&player.state().hand).len(),
        pile: pile.state.lock().cards.len(),
    });
    seats.collect()
}

/// The seat from which the ring reads greatest, so that all its turns are shown alike.
fn first_seat(seats: &[Sizes]) -> usize {
    let read_from = |first: usize| seats[first..].iter().chain(&seats[..first]);
    let firsts = if seats.len() >= FEWEST_PLAYERS_TO_TURN { 0..seats.len() } else { 0..1 };
    // Of equals, `max_by` takes the last.
    firsts.rev().max_by(|&one, &other| read_from(one).cmp(read_from(other))).unwrap_or(0)
}
