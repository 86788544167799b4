//! Draws a moment: four players round a table, or a line for each where that does not fit.

use super::{Moment, Player, Show};
use crate::app::cli::screen::{Film, Room};
use crate::app::cli::terminal::{GOOD, HEADING, UNSURE};
use crate::models::quadra::{Card, Face, Size};
use anstyle::{AnsiColor, Style};
use riffle_base::phrase::{Phrase, phrase, plural};
use textwrap::core::display_width;

/// The columns inside a player's box, and between two boxes.
const BOX_COLUMNS: usize = 28;
const GAP_COLUMNS: usize = 15;
/// The lines of a box that say what its player is doing.
const STATUS_ROWS: usize = 2;
/// A box has a border and a space on each side.
const OUTER_COLUMNS: usize = BOX_COLUMNS + 4;
/// The title, the table and two lines below it.
const ROOM_FOR_A_RING: Room = Room { columns: 2 * OUTER_COLUMNS + GAP_COLUMNS, rows: 18 };
/// How many happenings stay below the table.
const REMEMBERED: usize = 4;

const MOVER: Style = AnsiColor::Cyan.on_default().bold();
const PAST: Style = Style::new().dimmed();
/// Cards of one rank share a colour, so that a set is seen as it grows.
const RANK_COLOURS: [AnsiColor; 6] = [
    AnsiColor::Red,
    AnsiColor::Green,
    AnsiColor::Yellow,
    AnsiColor::BrightBlue,
    AnsiColor::Magenta,
    AnsiColor::Cyan,
];

impl Film for Show {
    fn length(&self) -> usize {
        self.moments.len()
    }

    fn picture(&self, index: usize, room: Room) -> String {
        let moment = &self.moments[index];
        let last = self.moments.len() - 1;
        let title = self.say(&self.title);
        let step = self.say(&phrase!("step {index} of {last}", index, last));
        let mut lines = vec![format!("{HEADING}{title}{HEADING:#} · {step}"), String::new()];
        lines.extend(if self.fits_a_ring(room) {
            self.ring(moment)
        } else {
            self.list(moment, room)
        });
        lines.push(String::new());

        let now = self.say(&moment.happening);
        let now = textwrap::wrap(&now, room.columns);
        if index < last {
            let rows_left = room.rows.saturating_sub(lines.len() + now.len());
            let earlier = index.saturating_sub(rows_left.min(REMEMBERED - 1))..index;
            for moment in &self.moments[earlier] {
                lines.push(format!("{PAST}{}{PAST:#}", self.say(&moment.happening)));
            }
        }
        lines.extend(now.iter().map(|line| format!("{HEADING}{line}{HEADING:#}")));
        if index == last {
            lines.extend(self.ending.iter().map(|remark| self.say(remark)));
        }
        lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n")
    }
}

impl Show {
    fn say(&self, phrase: &Phrase) -> String {
        self.language.say(phrase)
    }

    /// Goes by the deal, so that the layout does not change during a match.
    fn fits_a_ring(&self, room: Room) -> bool {
        let dealt = &self.moments[0].players;
        let real = Size::default();
        dealt.len() == real.players()
            && dealt[0].place.hand.len() == real.copies()
            && dealt[0].place.pile.len() == real.pile()
            && room.columns >= ROOM_FOR_A_RING.columns
            && room.rows >= ROOM_FOR_A_RING.rows
    }

    /// Clockwise from the top left. The next card of a pile is its first, except at the top, where
    /// the cards move to the right.
    fn ring(&self, moment: &Moment) -> Vec<String> {
        let name = |number: usize| self.say(&phrase!("pile {number}", number));
        let pile = |number: usize| &moment.players[number].place.pile;
        let across = |left: usize, between: [String; 2], right: usize| {
            let [name, cards] = between;
            let gap =
                [String::new(), name, cards].into_iter().chain(std::iter::repeat(String::new()));
            let boxes = self.boxed(moment, left).into_iter().zip(self.boxed(moment, right));
            let row = |((left, right), gap): ((String, String), String)| {
                format!("{left}{}{right}", centred(&gap, GAP_COLUMNS))
            };
            boxes.zip(gap).map(row).collect::<Vec<_>>()
        };
        let sides = |left: &str, right: &str| {
            let gap = " ".repeat(GAP_COLUMNS);
            format!("{}{gap}{}", centred(left, OUTER_COLUMNS), centred(right, OUTER_COLUMNS))
        };
        let top = format!("→ [{}] →", cards(pile(0).iter().rev()));
        let bottom = format!("← [{}] ←", cards(pile(2)));
        let left = format!("{} [{}]", name(3), cards(pile(3)));
        let right = format!("{} [{}]", name(1), cards(pile(1)));
        let mut lines = across(0, [name(0), top], 1);
        lines.extend([sides("↑", "↓"), sides(&left, &right), sides("↑", "↓")]);
        lines.extend(across(3, [name(2), bottom], 2));
        lines
    }

    fn boxed(&self, moment: &Moment, seat: usize) -> Vec<String> {
        let player = &moment.players[seat];
        let style = style_of(moment, seat);
        let name = &player.name;
        let moves = self.say(&plural!(player.moves, "{count} move", "{count} moves"));
        let used = display_width(&format!("{name}  {moves}"));
        let rule = "─".repeat(BOX_COLUMNS.saturating_sub(used));
        let row = |text: &str| {
            format!("{style}│{style:#} {} {style}│{style:#}", padded(text, BOX_COLUMNS))
        };
        let mut lines = vec![
            format!("{style}┌ {name} {rule} {moves} ┐{style:#}"),
            row(&cards(&player.place.hand)),
        ];
        let status = self.say(&status(player));
        let status = textwrap::wrap(&status, BOX_COLUMNS);
        for index in 0..STATUS_ROWS {
            let text = status.get(index).map_or("", |line| line);
            lines.push(row(&format!("{style}{text}{style:#}")));
        }
        lines.push(format!("{style}└{}┘{style:#}", "─".repeat(BOX_COLUMNS + 2)));
        lines
    }

    fn list(&self, moment: &Moment, room: Room) -> Vec<String> {
        let mut rows = Vec::new();
        for (seat, player) in moment.players.iter().enumerate() {
            let style = style_of(moment, seat);
            let pile = self.say(&phrase!("pile {number}", number = seat));
            rows.push([
                format!("{style}{}{style:#}", player.name),
                self.say(&plural!(player.moves, "{count} move", "{count} moves")),
                cards(&player.place.hand),
                format!("→ {pile} [{}]", cards(&player.place.pile)),
            ]);
        }
        let width = |column: usize| rows.iter().map(|row| display_width(&row[column])).max();
        let mut lines = Vec::new();
        for (seat, row) in rows.iter().enumerate() {
            let cells = row.iter().enumerate();
            let cells = cells.map(|(column, cell)| padded(cell, width(column).unwrap_or(0)));
            let cells = cells.collect::<Vec<_>>().join("  ");
            let style = style_of(moment, seat);
            let words = self.say(&status(&moment.players[seat]));
            let status = format!("  {style}{words}{style:#}");
            if words.is_empty() {
                lines.push(cells);
            } else if display_width(&cells) + display_width(&status) <= room.columns {
                lines.push(cells + &status);
            } else {
                lines.extend([cells, status]);
            }
        }
        lines
    }
}

fn status(player: &Player) -> Phrase {
    let rank = |face: &Face| face.map(Card::rank);
    let hand = &player.place.hand;
    let has_set = hand.iter().all(|face| face.is_some() && rank(face) == rank(&hand[0]));
    match &player.wait {
        _ if player.place.has_won => phrase!("★ has won"),
        Some(wait) => phrase!("waits for {condvar}", condvar = wait.phrase()),
        None if player.has_ended && has_set && hand.len() > 1 => phrase!("has a set, too late"),
        None if player.has_ended => phrase!("has stopped"),
        None => Phrase::default(),
    }
}

fn style_of(moment: &Moment, seat: usize) -> Style {
    let player = &moment.players[seat];
    if player.place.has_won {
        GOOD
    } else if player.wait.is_some() {
        UNSURE
    } else if moment.mover == Some(seat) {
        MOVER
    } else {
        Style::new()
    }
}

fn cards<'a>(faces: impl IntoIterator<Item = &'a Face>) -> String {
    let card = |face: &Face| match face {
        Some(card) => {
            let colour = RANK_COLOURS[usize::from(card.rank() - 1) % RANK_COLOURS.len()];
            let style = colour.on_default().bold();
            format!("{style}{card}{style:#}")
        }
        None => "▒▒".to_owned(),
    };
    faces.into_iter().map(card).collect::<Vec<_>>().join(" ")
}

/// Unlike `{:width$}`, these two do not count colour codes.
fn padded(text: &str, columns: usize) -> String {
    format!("{text}{}", " ".repeat(columns.saturating_sub(display_width(text))))
}

fn centred(text: &str, columns: usize) -> String {
    let margin = " ".repeat(columns.saturating_sub(display_width(text)) / 2);
    padded(&format!("{margin}{text}"), columns)
}
