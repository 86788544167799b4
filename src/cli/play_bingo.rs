//! `riffle play bingo`: a tournament, or one game from the user's files.

use super::terminal::{Exit, HEADING, say, say_json};
use crate::models::bingo::{self, Euros, Export, Game, Outcome, Prize, Shuffle, Size, Standings};
use crate::text::{counted, grouped};
use crate::{Error, Result, random};
use serde_json::{Value, json};
use std::fmt::Write;
use std::path::PathBuf;

/// `--show` prints every number once for each number drawn.
const MAX_SHOWN_NUMBERS: usize = 2_500;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  riffle play bingo --players 3 --size 4 --seed 42
  riffle play bingo --games 1000000 --summary
  riffle play bingo --cards game.txt --draw game.txt --show")]
pub(super) struct Args {
    /// Players, each with one card [default: 5]
    #[arg(long, value_name = "N")]
    players: Option<usize>,
    /// Rows, and columns, of a card; a game has at most 10,000,000 numbers [default: 3]
    #[arg(long, value_name = "N")]
    size: Option<usize>,
    /// Games in the tournament [default: 6]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=bingo::MAX_GAMES))]
    games: Option<u64>,
    /// Play the same games as an earlier run [default: a fresh seed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How cards and draws are shuffled
    #[arg(long, value_enum, default_value_t, conflicts_with = "cards")]
    shuffle: Shuffle,
    /// Print the cards after each number
    #[arg(long, conflicts_with = "summary")]
    show: bool,
    /// Play one game with the cards M in this Octave, MATLAB or CSV text file
    #[arg(long, value_name = "FILE", requires = "draw")]
    cards: Option<PathBuf>,
    /// The file with that game's draw E, which may be the same file
    #[arg(long, value_name = "FILE", requires = "cards")]
    draw: Option<PathBuf>,
    /// Give only the standings and the gains, which is much faster
    #[arg(long)]
    summary: bool,
    /// Write every M, E and R, with C and G, for Octave's load
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
}

/// The games to play: the one that was given, or those of a seed.
struct Series {
    size: Size,
    games: u64,
    shuffle: Shuffle,
    seed: u64,
    given: Option<Game>,
}

impl Series {
    fn new(args: &Args) -> Result<Self> {
        let (shuffle, seed) = (args.shuffle, args.seed.unwrap_or_else(random::fresh_seed));
        let (Some(cards), Some(draw)) = (&args.cards, &args.draw) else {
            let usual = Size::default();
            let size = Size::new(
                args.players.unwrap_or(usual.players()),
                args.size.unwrap_or(usual.side()),
            )?;
            return Ok(Self { size, games: args.games.unwrap_or(6), shuffle, seed, given: None });
        };
        if let Some(export) = &args.export
            && [cards, draw].iter().any(|input| bingo::is_same_file(input, export))
        {
            let name = export.display();
            return Err(Error::input(format!("--export would overwrite the input file {name}")));
        }
        let game = bingo::read_game(cards, draw)?;
        let size = game.cards().size();
        for (flag, asked, found) in [
            ("players", args.players, size.players()),
            ("size", args.size, size.side()),
            ("games", args.games.map(|games| games as usize), 1),
        ] {
            if let Some(asked) = asked.filter(|&asked| asked != found) {
                return Err(Error::input(format!(
                    "--{flag} {asked} does not fit {}, which is one game of {size}",
                    cards.display()
                )));
            }
        }
        Ok(Self { size, games: 1, shuffle, seed, given: Some(game) })
    }

    /// Each game, with its own seed.
    fn games(&self) -> impl Iterator<Item = (u64, Game)> {
        (1..=self.games).map(|number| {
            let seed = bingo::game_seed(self.seed, number);
            let dealt = || Game::from_seed(self.size, self.shuffle, seed);
            (seed, self.given.clone().unwrap_or_else(dealt))
        })
    }
}

pub(super) fn run(args: &Args, json: bool) -> Result<Exit> {
    if args.show && json {
        return Err(Error::input("--show draws the cards as text, so it cannot go with --json"));
    }
    let series = Series::new(args)?;
    if args.show && series.size.numbers() > MAX_SHOWN_NUMBERS {
        let (limit, numbers) = (grouped(MAX_SHOWN_NUMBERS), grouped(series.size.numbers()));
        return Err(Error::input(format!(
            "--show has a limit of {limit} numbers, and this game has {numbers}"
        )));
    }
    if let Some(path) = &args.export {
        Export::check_limit(series.size, series.games)?;
        Export::new(series.games().map(|(_, game)| game))?.save(path)?;
    }
    if json { print_json(&series, args) } else { print_text(&series, args) }?;
    Ok(Exit::Done)
}

/// A game that has been played.
struct Played {
    number: u64,
    seed: u64,
    game: Game,
    outcome: Outcome,
}

/// Plays the series. Unless only a summary is wanted, `report` gets each game as it ends.
fn play_all(
    series: &Series,
    args: &Args,
    mut report: impl FnMut(&Played) -> Result<()>,
) -> Result<Standings> {
    if args.summary && series.given.is_none() {
        return Ok(bingo::tournament(series.size, series.games, series.shuffle, series.seed)?.0);
    }
    let mut standings = Standings::new(series.size.players());
    for (number, (seed, game)) in (1..).zip(series.games()) {
        let outcome = bingo::play(&game);
        bingo::update(&mut standings, outcome.winners())?;
        if !args.summary {
            report(&Played { number, seed, game, outcome })?;
        }
    }
    Ok(standings)
}

fn game_json(played: &Played) -> Value {
    json!({
        "seed": played.seed.to_string(),
        "cards": played.game.cards().rows().collect::<Vec<_>>(),
        "draw": played.game.draw(),
        "result": played.outcome.winners(),
        "decided_at": played.outcome.decided_at(),
    })
}

fn totals_json(series: &Series, standings: &Standings) -> Value {
    let gains = bingo::gains(standings);
    json!({
        "seed": series.seed.to_string(),
        "players": series.size.players(),
        "size": series.size.side(),
        "shuffle": series.given.is_none().then(|| series.shuffle.name()),
        "standings": standings.rows(),
        "gains": gains.iter().map(|gain| gain.to_f64()).collect::<Vec<_>>(),
        "gains_exact": gains.iter().map(|gain| gain.exact()).collect::<Vec<_>>(),
    })
}

/// Prints a game on each line as it ends, so that a long tournament needs no more memory.
fn print_json(series: &Series, args: &Args) -> Result<()> {
    let standings = play_all(series, args, |played| {
        let lead = if played.number == 1 { r#"{"games":["# } else { "," };
        say(format_args!("{lead}{}", game_json(played)))
    })?;
    let totals = totals_json(series, &standings);
    if args.summary {
        say_json(&totals)
    } else {
        say(format_args!("],{}", &totals.to_string()[1..]))
    }
}

fn print_text(series: &Series, args: &Args) -> Result<()> {
    let origin = match series.given {
        Some(_) => "cards and draw as given".to_owned(),
        None => format!("{} shuffle", series.shuffle.name()),
    };
    let (size, games, seed) = (series.size, counted(series.games, "game"), series.seed);
    say(format_args!("{HEADING}bingo{HEADING:#}: {size}, {games}, {origin}, seed {seed}"))?;
    let standings = play_all(series, args, |played| {
        if args.show {
            show_each_number(played)?;
        }
        say(game_line(size, played, args.show || played.number == 1))
    })?;
    say(standings_table(&standings))
}

fn show_each_number(Played { number, game, outcome, .. }: &Played) -> Result<()> {
    let mut cards = game.cards().clone();
    for k in 1..=outcome.decided_at()[Prize::Card as usize] {
        let hit = bingo::mark(&mut cards, game.draw(), k).expect("each number is on a card");
        let so_far = std::array::from_fn(|prize| {
            (outcome.decided_at()[prize] <= k).then(|| outcome.winners()[prize])
        });
        say(format_args!("\n{}", bingo::show(&cards, game.draw(), so_far, *number, k, hit)))?;
    }
    Ok(())
}

fn game_line(size: Size, played: &Played, with_heading: bool) -> String {
    let win = |player, k| format!("player {player}, draw {k}");
    let width = win(size.players(), size.numbers()).len();
    let (mut heading, mut line) = (format!("{:>6}", "game"), format!("{:>6}", played.number));
    for prize in Prize::ALL {
        let index = prize as usize;
        let win = win(played.outcome.winners()[index], played.outcome.decided_at()[index]);
        let _ = write!(heading, " {prize:width$} ");
        let _ = write!(line, " {win:width$} ");
    }
    let (heading, line) = (heading.trim_end(), line.trim_end());
    if with_heading { format!("\n{HEADING}{heading}{HEADING:#}\n{line}") } else { line.to_owned() }
}

fn standings_table(standings: &Standings) -> String {
    let gains = bingo::gains(standings);
    let is_rounded = gains.iter().any(|gain| !gain.is_whole_cents());
    let width = (standings.games().to_string().len() + 2).max(10);
    let mut text = format!("\n{HEADING}player");
    for prize in Prize::ALL {
        let _ = write!(text, "{prize:>width$}");
    }
    let money_width = width + 4;
    let _ = write!(text, "{:>money_width$}{HEADING:#}", "gain (euros)");
    for (player, (won, gain)) in (1..).zip(standings.rows().iter().zip(&gains)) {
        let _ = write!(text, "\n{player:>6}");
        for count in won {
            let _ = write!(text, "{count:>width$}");
        }
        let _ = write!(text, "{gain:>money_width$}");
        if !gain.is_whole_cents() {
            let _ = write!(text, "  exactly {}", gain.exact());
        }
    }
    if is_rounded {
        let sum = gains.into_iter().sum::<Euros>().exact();
        let _ = write!(text, "\n\n~ means rounded to the cent. The exact gains sum to {sum}.");
    }
    text
}
