//! The hall as stories and graphs show it.

use super::{Caller, Hall, Task};
use crate::models::bingo::rules::Prize;
use riffle_base::phrase::{Phrase, phrase, plural};
use riffle_model::{Process, System};

/// With more numbers than this, the cards would drown the rest.
const MOST_NUMBERS_SHOWN: usize = 100;
/// Cards stand side by side up to this many numbers across.
const MOST_NUMBERS_ACROSS: usize = 9;

/// The prizes and the cards for a state, and the prizes alone for the folded graph.
pub(super) fn describe(system: &mut System<Hall>, caller: Process<Caller>) {
    system.show_phrase(move |hall| {
        let drawn = hall.board.lock().drawn;
        let mut lines = vec![plural!(drawn, "{count} number drawn", "{count} numbers drawn")];
        lines.extend(prizes(hall));
        lines.extend(wronged_players(hall));
        if hall.cards.size().numbers() <= MOST_NUMBERS_SHOWN {
            lines.extend(cards(hall, &caller.state()));
        }
        Phrase::joined(lines, "\n")
    });
    system.view_phrase(|hall| Phrase::joined(prizes(hall), "\n"));
}

fn name(player: usize) -> Phrase {
    phrase!("player {player}", player)
}

fn prizes(hall: &Hall) -> Vec<Phrase> {
    let board = hall.board.lock();
    if board.awards.is_empty() {
        return vec![phrase!("no prize yet")];
    }
    let line =
        |&(prize, player): &(Prize, usize)| Phrase::joined([prize.phrase(), name(player)], ": ");
    board.awards.iter().map(line).collect()
}

/// Those whose prize went to somebody else.
fn wronged_players(hall: &Hall) -> Vec<Phrase> {
    let board = hall.board.lock();
    let mut lines = Vec::new();
    for (prize, first) in Prize::ALL.into_iter().zip(board.first_finishers) {
        if let Some(first) = first
            && board.winners(prize).any(|winner| winner != first)
        {
            let prize = prize.phrase();
            lines.push(phrase!("but {who} completed a {prize} first", who = name(first), prize));
        }
    }
    lines
}

/// In bands, with the players' names on top.
fn cards(hall: &Hall, caller: &Caller) -> Vec<Phrase> {
    let size = hall.cards.size();
    let players: Vec<usize> = (1..=size.players()).collect();
    let mut lines = Vec::new();
    for band in players.chunks((MOST_NUMBERS_ACROSS / size.side()).max(1)) {
        lines.push(Phrase::joined(band.iter().map(|&player| name(player)), " | "));
        for row in 0..size.side() {
            let rows = band.iter().map(|&player| card_row(hall, caller, player, row));
            lines.push(Phrase::joined(rows, " | "));
        }
    }
    lines
}

/// A number is in parentheses once it is called, and in brackets once its player has marked it.
fn card_row(hall: &Hall, caller: &Caller, player: usize, row: usize) -> String {
    let size = hall.cards.size();
    let digits = size.numbers().to_string().len();
    // A player marks a number as it receives it. Its own local state shows that too late: only
    // once it has also claimed and answered.
    let mut on_their_way = hall.calls[player - 1].to_vec();
    if let Task::Tell { number, player: next } = caller.task
        && next <= player
    {
        on_their_way.push(number);
    }
    let cell = |column| {
        let number = hall.cards.on_card(player, row, column);
        if caller.sheet.on_card(player, row, column) != 0 {
            format!(" {number:digits$} ")
        } else if on_their_way.contains(&number) {
            format!("({number:digits$})")
        } else {
            format!("[{number:digits$}]")
        }
    };
    (0..size.side()).map(cell).collect()
}
