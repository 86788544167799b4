//! The cards as text, in the middle of a game.

use super::cards::{Cards, Cell};
use super::rules::Prize;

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
    let (size, number) = (cards.size(), draw[k - 1]);
    let digits = size.numbers().to_string().len();
    let card_width = (size.side() * (digits + 2)).max(format!(" player {}", size.players()).len());
    let card_row = |player: usize, row: usize| -> String {
        let cell = |column| match cards.on_card(player, row, column) {
            _ if hit == Cell { row: row + 1, column: (player - 1) * size.side() + column + 1 } => {
                format!("[{number:>digits$}]")
            }
            0 => format!(" {:>digits$} ", "."),
            unmarked => format!(" {unmarked:>digits$} "),
        };
        (0..size.side()).map(cell).collect()
    };

    let mut lines =
        vec![format!("game {game}, draw {k}: {number} at row {}, column {}", hit.row, hit.column)];
    let players: Vec<usize> = (1..=size.players()).collect();
    for band in players.chunks((SCREEN_WIDTH / (card_width + 1)).max(1)) {
        let across = |part: &dyn Fn(usize) -> String| {
            let parts: Vec<_> =
                band.iter().map(|&player| format!("{:card_width$}", part(player))).collect();
            parts.join("|").trim_end().to_owned()
        };
        lines.push(across(&|player| format!(" player {player}")));
        lines.extend((0..size.side()).map(|row| across(&|player| card_row(player, row))));
    }
    let prizes = Prize::ALL.map(|prize| match winners[prize as usize] {
        Some(player) => format!("{prize}: player {player}"),
        None => format!("{prize}: -"),
    });
    lines.push(prizes.join("  "));
    lines.join("\n")
}
