//! Quadra's flags.

use super::faults::FAULTS;
use super::game::Rules;
use super::rules::check_limits;
use super::{Deal, Size, Strategy, Variant, strategy_named};
use riffle_base::Flags;
use riffle_base::{Error, Result};
use riffle_model::{Model, Recipe};
use std::sync::Arc;

/// Quadra with its flags and faults. With no `deal` and no `seed` it stands for any deal.
pub fn recipe() -> Recipe {
    let about = "Players pass cards round a ring of bounded piles until one holds four of a kind";
    let recipe = Recipe::new("quadra", about, |flags| Ok(Setting::read(flags)?.model()))
        .completing_flags(super::program::complete_flags)
        .flag(
            "variant",
            Variant::Five,
            "five (take, then discard) or four (discard, then take); if left out, verify checks both, and the rest take the default",
        )
        .flag("strategy", "patient", "patient, which always ends, or greedy")
        .optional_flag("deal", "the hands, a bar, then the piles, as play shows them")
        .optional_flag("seed", "the deal of this seed")
        .optional_flag("moves", "with no deal: everybody holds a set after this many moves")
        .optional_flag("players", "the number of players [default: 4]")
        .optional_flag("copies", "the copies of a rank, and the size of a hand [default: 4]")
        .optional_flag("pile", "the cards dealt to a pile [default: 2]")
        .optional_flag("ranks", "the number of ranks [default: as many as fit]")
        .spelling(spell_out);
    FAULTS.iter().fold(recipe, |recipe, &(name, _, about)| recipe.fault(name, about))
}

fn spell_out(flags: Flags) -> Result<Flags> {
    // With a seed, `both` is a variant too, and stands for one that the seed picks.
    let setting = Setting::read(&flags.clone().with("seed", 0).with("strategy", "patient"))?;
    let Rules { players, copies, pile, variant, .. } = setting.rules;
    let mut flags = flags
        .with("players", players)
        .with("copies", copies)
        .with("pile", pile)
        .with("ranks", players * (copies + pile) / copies);
    let strategy = flags.get("strategy").unwrap_or_default().trim().to_lowercase();
    if strategy_named(&strategy).is_ok_and(|named| named.name() == strategy) {
        flags = flags.with("strategy", strategy);
    }
    if flags.get("variant") != Some("both") {
        flags = flags.with("variant", variant);
    }
    if let Some(deal) = setting.deal.filter(|_| flags.get("deal").is_some()) {
        flags = flags.with("deal", deal);
    }
    if let Some(moves) = setting.moves {
        flags = flags.with("moves", moves);
    }
    Ok(flags)
}

/// The flags, read and checked.
pub(crate) struct Setting {
    pub(crate) rules: Rules,
    pub strategy: Arc<dyn Strategy>,
    pub deal: Option<Deal>,
    pub(crate) moves: Option<u32>,
}

impl Setting {
    pub fn read(flags: &Flags) -> Result<Self> {
        let number = |name| flags.get(name).map(|_| flags.number(name, 0..=1_000_000)).transpose();
        // The table's own limits are checked below, with a message that gives them.
        let dimension = |name| {
            let text = flags.get(name).unwrap_or_default();
            let unfit = |_| Error::input(format!("impossible table: {name} is '{text}'"));
            number(name).map_err(unfit)
        };
        let typed: Option<Deal> = flags.get("deal").map(str::parse).transpose()?;
        let usual = typed.as_ref().map_or_else(Size::default, Deal::size);
        let players = dimension("players")?.unwrap_or(usual.players());
        let copies = dimension("copies")?.unwrap_or(usual.copies());
        let pile = dimension("pile")?.unwrap_or(usual.pile());
        let (ranks, moves, seed) = (dimension("ranks")?, number("moves")?, flags.seed()?);
        check_limits(players, copies, pile)?;
        let size = || Size::new(players, ranks, copies, pile);
        if ranks.is_some() {
            size()?;
        }
        let deal = match (typed, seed) {
            (Some(_), _) if moves.is_some() => {
                return Err(Error::input(
                    "--moves stands in for a deal, so it cannot go with --deal",
                ));
            }
            (Some(_), _) if size().ok() != Some(usual) => {
                let (players, copies, pile) = (usual.players(), usual.copies(), usual.pile());
                return Err(Error::input(format!(
                    "the table flags do not fit the deal, which has {players} players, hands of {copies} and piles of {pile}"
                )));
            }
            (None, Some(seed)) if moves.is_none() => Some(Deal::from_seed(size()?, seed)),
            (deal, _) => deal,
        };
        let variant = match (flags.get("variant"), seed) {
            // So that the runs of a hunt can be of both.
            (Some(name), Some(seed)) if means_both(name) => Variant::BOTH[(seed % 2) as usize],
            (name, _) => name.map_or(Ok(Variant::Five), str::parse)?,
        };
        let fault = FAULTS
            .iter()
            .find(|(name, ..)| Some(*name) == flags.fault())
            .map(|&(_, fault, _)| fault);
        Ok(Self {
            rules: Rules { players, variant, copies, pile, fault },
            strategy: strategy_named(flags.get("strategy").unwrap_or("patient"))?,
            deal,
            moves: moves.map(|moves| moves as u32),
        })
    }

    #[cfg(feature = "cli")]
    pub fn variant(&self) -> Variant {
        self.rules.variant
    }

    fn model(self) -> Model {
        match &self.deal {
            Some(deal) => self.rules.with_deal(deal, self.strategy),
            None => self.rules.with_blank_cards(self.moves),
        }
    }
}

fn means_both(name: &str) -> bool {
    matches!(name.trim().to_lowercase().as_str(), "both" | "ambas" | "ambos")
}

/// The variants that the flag `variant` asks for: both, unless it names one.
#[cfg(feature = "cli")]
pub(crate) fn variants(flags: &Flags) -> Result<Vec<Variant>> {
    match flags.get("variant") {
        None => Ok(Variant::BOTH.to_vec()),
        Some(name) if means_both(name) => Ok(Variant::BOTH.to_vec()),
        Some(name) => match name.parse() {
            Ok(variant) => Ok(vec![variant]),
            Err(_) => {
                Err(Error::input(format!("unknown variant '{name}': choose five, four or both")))
            }
        },
    }
}
