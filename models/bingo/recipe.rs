//! Bingo's flags and faults.

use super::cards::{Cards, Game, Shuffle};
use super::model::{Fault, system};
use super::rules::Size;
use riffle_base::Flags;
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::text::grouped;
use riffle_base::{Error, Result};
use riffle_model::{Model, Recipe};

/// Every player answers every number, so a run and its trace grow with the product of the two.
/// At these limits a trace still fits in its file.
const MAX_PLAYERS: usize = 20;
const MAX_NUMBERS: usize = 1_000;

const FAULTS: [(&str, Fault, &str); 2] = [
    (
        "hasty-caller",
        Fault::HastyCaller,
        "the caller goes on once all have heard a number, so a later claim can overtake",
    ),
    ("double-prize", Fault::DoublePrize, "a player claims a prize without asking if it is taken"),
];

/// Bingo as a caller and a process for each player, of up to 20 players and 1,000 numbers.
///
/// With the flag `seed` or `game` it plays that one game, and a run's outcome is an
/// `Option<`[`Outcome`](super::Outcome)`>`. With neither it stands for every game of its size.
///
/// ```
/// use riffle::models::bingo::{self, Game, Outcome, Shuffle, Size};
/// use riffle::{Flags, Simulator};
///
/// let flags = Flags::new().with("players", 5).with("size", 3).with("seed", 42);
/// let run = Simulator::new(7).run(&bingo::recipe().model(&flags)?)?;
/// let plain = bingo::play(&Game::from_seed(Size::new(5, 3)?, Shuffle::Uniform, 42));
/// assert_eq!(run.outcome::<Option<Outcome>>(), Some(Some(plain)));
/// # Ok::<(), riffle::Error>(())
/// ```
pub fn recipe() -> Recipe {
    let about = "A caller calls numbers, and players mark their cards and claim prizes";
    let recipe = Recipe::new("bingo", about, |flags| Ok(Setting::read(flags)?.model()))
        .optional_flag("players", "the number of players [default: 2]")
        .optional_flag("size", "the rows, and columns, of a card [default: 2]")
        .optional_flag("seed", "only the game of this seed")
        .optional_flag("shuffle", "how a seed is shuffled: uniform or swaps [default: uniform]")
        .optional_flag("game", "only this game, as in 'M = [1 2; 3 4]; E = [4 1 3 2]'")
        .spelling(spell_out);
    FAULTS.iter().fold(recipe, |recipe, &(name, _, about)| recipe.fault(name, about))
}

fn spell_out(flags: Flags) -> Result<Flags> {
    let Setting { size, shuffle, .. } = Setting::read(&flags)?;
    Ok(flags
        .with("players", size.players())
        .with("size", size.side())
        .with("shuffle", shuffle.name()))
}

/// What the flags ask for.
pub(crate) struct Setting {
    pub size: Size,
    pub shuffle: Shuffle,
    pub seed: Option<u64>,
    /// A game that was typed in. It wins over the seed.
    pub given: Option<Game>,
    fault: Option<Fault>,
}

impl Setting {
    pub fn read(flags: &Flags) -> Result<Self> {
        let number =
            |name| flags.get(name).map(|_| flags.number(name, 1..=MAX_NUMBERS)).transpose();
        let given = flags.get("game").map(str::parse::<Game>).transpose()?;
        let usual = given.as_ref().map_or(Size::new(2, 2)?, |game| game.cards.size());
        let size = Size::new(
            number("players")?.unwrap_or(usual.players()),
            number("size")?.unwrap_or(usual.side()),
        )?;
        if given.is_some() && size != usual {
            return Err(Error::input(format!(
                "--players and --size do not fit the game of {usual}"
            )));
        }
        Self::check_limit(size)?;
        let name = flags.get("shuffle").unwrap_or(Shuffle::default().name());
        let shuffle = [Shuffle::Uniform, Shuffle::Swaps].into_iter().find(|it| it.name() == name);
        let shuffle = shuffle.ok_or_else(|| {
            Error::input(format!("unknown shuffle '{name}': choose uniform or swaps"))
        })?;
        let fault = FAULTS.iter().find(|fault| Some(fault.0) == flags.fault()).map(|fault| fault.1);
        Ok(Self { size, shuffle, seed: flags.seed()?, given, fault })
    }

    pub fn check_limit(size: Size) -> Result<()> {
        if size.players() <= MAX_PLAYERS && size.numbers() <= MAX_NUMBERS {
            return Ok(());
        }
        Err(Error::input(format!(
            "as a model, bingo has a limit of {MAX_PLAYERS} players and {} numbers, and a game of \
             {size} is past it",
            grouped(MAX_NUMBERS)
        )))
    }

    fn model(self) -> Model {
        let Self { size, shuffle, fault, .. } = self;
        let (game, is_fixed, scope) = match (self.given, self.seed) {
            (Some(game), _) => (game, true, phrase!("the given game")),
            (None, Some(seed)) => (
                Game::from_seed(size, shuffle, seed),
                true,
                phrase!("the game of seed {seed}", seed),
            ),
            // Other cards only rename the numbers, and every order of them is drawn.
            (None, None) => {
                let draw: Vec<u32> = (1..=size.numbers() as u32).collect();
                let cards = Cards::from_checked(size, draw.clone());
                (Game { cards, draw }, false, phrase!("any cards, any draw"))
            }
        };
        Model::new("bingo", move || system(&game, is_fixed, fault))
            .safe_on_any_value()
            .covering_phrase(Phrase::joined([size.phrase(), scope], ", "))
    }
}
