//! The cards as text, in the middle of a game.

use super::cards::{Cards, Cell};
use super::rules::Prize;
use riffle_base::phrase::{Catalogue, English, phrase};

/// Cards that would pass this column go on a new band, so that a terminal does not fold them.
const SCREEN_WIDTH: usize = 80;

/// `mostra(M,E,R,e,k,i,j)`: the cards of game number `game` after the `k`-th number.
///
/// The number just drawn stands in brackets at `hit`, earlier ones are dots, and the last line
/// has the `winners` so far.
///
/// ```
/// use riffle::models::bingo::{Cards, mark, show};
///
/// let (mut cards, draw) = (Cards::from_rows(&[[1, 3], [4, 2]])?, [3, 1, 2, 4]);
/// mark(&mut cards, &draw, 1);
/// let hit = mark(&mut cards, &draw, 2).unwrap();
/// let text = show(&cards, &draw, [None, Some(1), None, None], 1, 2, hit);
/// assert!(text.contains("[1] ."));
/// assert!(text.ends_with("column: -  row: player 1  diagonal: -  card: -"));
/// # Ok::<(), riffle::Error>(())
/// ```
///
/// # Panics
/// If `draw` has no `k`-th number, counting from 1.
#[doc(alias = "mostra")]
pub fn show(
    cards: &Cards,
    draw: &[u32],
    winners: [Option<usize>; 4],
    game: u64,
    k: usize,
    hit: Cell,
) -> String {
    Moment { cards, number: draw[k - 1], winners, game, k, hit }.said_in(&English)
}

/// A game just after its `k`-th number, which is `number`.
pub(crate) struct Moment<'a> {
    pub cards: &'a Cards,
    pub number: u32,
    pub winners: [Option<usize>; 4],
    pub game: u64,
    pub k: usize,
    pub hit: Cell,
}

impl Moment<'_> {
    pub fn said_in(&self, language: &dyn Catalogue) -> String {
        let Self { number, game, k, hit: Cell { row, column }, .. } = *self;
        let size = self.cards.size();
        let name = |player: usize| phrase!("player {player}", player).said_in(language);
        let widest_name = name(size.players()).chars().count();
        let card_width = self.card_row(1, 0).len().max(widest_name + 1);

        let title = phrase!(
            "game {game}, draw {k}: {number} at row {row}, column {column}",
            game,
            k,
            number,
            row,
            column
        );
        let mut lines = vec![title.said_in(language)];
        let players: Vec<usize> = (1..=size.players()).collect();
        for band in players.chunks((SCREEN_WIDTH / (card_width + 1)).max(1)) {
            let across = |part: &dyn Fn(usize) -> String| {
                let parts: Vec<_> =
                    band.iter().map(|&player| format!("{:card_width$}", part(player))).collect();
                parts.join("|").trim_end().to_owned()
            };
            lines.push(across(&|player| format!(" {}", name(player))));
            lines.extend((0..size.side()).map(|row| across(&|player| self.card_row(player, row))));
        }
        let prizes = Prize::ALL.map(|prize| {
            let winner = self.winners[prize as usize].map_or("-".to_owned(), name);
            format!("{}: {winner}", prize.phrase().said_in(language))
        });
        lines.push(prizes.join("  "));
        lines.join("\n")
    }

    /// `row` is counted from 0.
    fn card_row(&self, player: usize, row: usize) -> String {
        let size = self.cards.size();
        let digits = size.numbers().to_string().len();
        let in_m = |column| Cell { row: row + 1, column: (player - 1) * size.side() + column + 1 };
        let cell = |column| match self.cards.on_card(player, row, column) {
            _ if self.hit == in_m(column) => format!("[{:>digits$}]", self.number),
            0 => format!(" {:>digits$} ", "."),
            unmarked => format!(" {unmarked:>digits$} "),
        };
        (0..size.side()).map(cell).collect()
    }
}
