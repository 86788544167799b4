//! `riffle play bingo`: a tournament, or one game from the user's files.

use super::document::{Document, GameEntry, Totals, to_text};
use super::given;
use super::series::{Played, Series};
use super::tables::{game_line, show_each_number, standings_table, title};
use crate::app::cli::saving::{record, replay_hint, save_counterexample};
use crate::app::cli::terminal::{Exit, say, say_json};
use crate::app::language::{self, Language};
use crate::models::bingo::{self, Export, Outcome, Setting, Shuffle, Size, Standings};
use riffle_base::Flags;
use riffle_base::text::grouped;
use riffle_base::{Error, ErrorKind, Result, files, random};
use riffle_model::Run;
use riffle_model::Simulator;
use std::path::{Path, PathBuf};

/// `--show` prints every number once for each number drawn.
const MAX_SHOWN_NUMBERS: usize = 2_500;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  riffle play bingo --players 3 --size 4 --seed 42
  riffle play bingo --games 1000000 --summary
  riffle play bingo --cards game.txt --show")]
pub(crate) struct Args {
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
    #[arg(long, value_name = "FILE")]
    cards: Option<PathBuf>,
    /// The file with that game's draw E [default: the same file]
    #[arg(long, value_name = "FILE", requires = "cards")]
    draw: Option<PathBuf>,
    /// Give only the standings and the gains, which is much faster
    #[arg(long)]
    summary: bool,
    /// Write every M, E and R, with C and G, for Octave's load
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
    /// Play each game on the simulator, and save its trace in this folder
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
    /// Play on the simulator with this fault planted, and stop at a game that it spoils
    #[arg(long, value_name = "NAME")]
    fault: Option<String>,
    #[command(flatten)]
    lang: language::Flag,
}

impl Args {
    fn simulates(&self) -> bool {
        self.record.is_some() || self.fault.is_some()
    }

    fn fault_flag(&self) -> Flags {
        self.fault.iter().fold(Flags::new(), |flags, name| flags.with("fault", name))
    }
}

impl Series {
    fn new(args: &Args) -> Result<Self> {
        let shuffle = args.shuffle;
        let seed = args.seed.unwrap_or_else(random::fresh_seed);
        let Some(cards) = &args.cards else {
            let usual = Size::default();
            let size = Size::new(
                args.players.unwrap_or(usual.players()),
                args.size.unwrap_or(usual.side()),
            )?;
            return Ok(Self { size, games: args.games.unwrap_or(6), shuffle, seed, given: None });
        };
        let draw = args.draw.as_ref().unwrap_or(cards);
        if let Some(export) = &args.export
            && [cards, draw].iter().any(|input| files::is_same_file(input, export))
        {
            let name = export.display();
            return Err(Error::input(format!("--export would overwrite the input file {name}")));
        }
        let game = given::read(cards, draw, args.size == Some(1), args.lang.language)?;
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
}

pub(crate) fn run(args: &Args, json: bool) -> Result<Exit> {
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
    if args.simulates() {
        bingo::recipe().validate(&args.fault_flag())?;
        Setting::check_limit(series.size)?;
    }
    if let Some(path) = &args.export {
        Export::check_limit(series.size, series.games)?;
        Export::new(series.games().map(|(_, game)| game))?.save(path)?;
    }
    if json { print_json(&series, args) } else { print_text(&series, args) }?;
    Ok(Exit::Done)
}

/// Plays the game of `seed` with a caller and players on the simulator, and saves the trace.
fn simulate(series: &Series, seed: u64, args: &Args) -> Result<(Outcome, Option<PathBuf>)> {
    let flags = args.fault_flag().with("seed", seed);
    let flags = match &series.given {
        Some(game) => flags.with("game", game),
        None => flags
            .with("players", series.size.players())
            .with("size", series.size.side())
            .with("shuffle", series.shuffle.name()),
    };
    let run = Simulator::new(seed).run(&bingo::recipe().model(&flags)?)?;
    let recorded = args.record.as_ref().map(|to| record(&run, to, &format!("bingo-{seed}")));
    let path = recorded.transpose()?;
    if let Some(outcome) = outcome_of(&run) {
        return Ok((outcome, path));
    }
    let path = if path.is_some() { path } else { save_counterexample(&run.trace()?, None)? };
    let trouble = run.violates().map_or("did not end".to_owned(), |it| format!("violates {it}"));
    let hint = path.map(|path| format!("; {}", replay_hint(&path))).unwrap_or_default();
    let game = match series.given {
        Some(_) => "the given game".to_owned(),
        None => format!("the game of seed {seed}"),
    };
    Err(Error::new(ErrorKind::Mismatch, format!("{game} {trouble}{hint}")))
}

fn outcome_of(run: &Run) -> Option<Outcome> {
    run.outcome::<Option<Outcome>>()?.filter(|_| run.finished() && run.violates().is_none())
}

/// The game that a replayed `run` played to its end, as `play` gives it: in JSON, and as text.
pub(crate) fn replayed(
    run: &Run,
    path: &Path,
    language: Language,
) -> Result<Option<(Document, String)>> {
    let Some(outcome) = outcome_of(run) else { return Ok(None) };
    let Setting { size, shuffle, seed, given, .. } = Setting::read(&run.model.flags)?;
    let Some(seed) = seed.or(run.seed) else { return Ok(None) };
    let series = Series { size, games: 1, shuffle, seed, given };
    let (_, game) = series.games().next().expect("the series has a game");
    let seed = series.given.is_none().then_some(seed);
    let played = Played { number: 1, seed, game, outcome, trace: Some(path.to_owned()) };
    let mut standings = Standings::new(size.players());
    bingo::update(&mut standings, outcome.winners())?;
    let document =
        Document { totals: Totals::of(&series, &standings), games: vec![GameEntry::of(&played)] };
    let text = [
        title(&series, language),
        game_line(&played, true, language),
        standings_table(&standings, language),
    ];
    Ok(Some((document, text.join("\n"))))
}

/// Plays the series. Unless only a summary is wanted, `report` gets each game as it ends.
fn play_all(
    series: &Series,
    args: &Args,
    mut report: impl FnMut(&Played) -> Result<()>,
) -> Result<Standings> {
    if args.summary && series.given.is_none() && !args.simulates() {
        return Ok(bingo::tournament(series.size, series.games, series.shuffle, series.seed)?.0);
    }
    let mut standings = Standings::new(series.size.players());
    for (number, (seed, game)) in (1..).zip(series.games()) {
        let (outcome, trace) = match args.simulates() {
            true => simulate(series, seed, args)?,
            false => (bingo::play(&game), None),
        };
        bingo::update(&mut standings, outcome.winners())?;
        if !args.summary {
            let seed = series.given.is_none().then_some(seed);
            report(&Played { number, seed, game, outcome, trace })?;
        }
    }
    Ok(standings)
}

/// Prints a game on each line as it ends, so that a long tournament needs no more memory.
fn print_json(series: &Series, args: &Args) -> Result<()> {
    let standings = play_all(series, args, |played| {
        let lead = if played.number == 1 { r#"{"games":["# } else { "," };
        say(format_args!("{lead}{}", to_text(&GameEntry::of(played))))
    })?;
    let totals = Totals::of(series, &standings);
    if args.summary { say_json(&totals) } else { say(format_args!("],{}", &to_text(&totals)[1..])) }
}

fn print_text(series: &Series, args: &Args) -> Result<()> {
    let language = args.lang.language;
    say(title(series, language))?;
    let standings = play_all(series, args, |played| {
        if args.show {
            show_each_number(played, language)?;
        }
        say(game_line(played, args.show || played.number == 1, language))?;
        played.trace.iter().try_for_each(|path| say(format_args!("{:7}{}", "", replay_hint(path))))
    })?;
    say(standings_table(&standings, language))
}
