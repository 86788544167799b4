//! What is found of the report's own strategy: how it discards, and whether it always ends.

use super::Endless;
use super::comparison::Group;
use super::endless::refuting_deal;
use crate::app::report::{Settings, Subject};
use crate::models::quadra::{Card, Deal, Greedy, Size, Strategy, Variant, seat_name};
use indexmap::IndexMap;
use riffle_base::Result;
use riffle_base::property::ENDS;
use riffle_base::random::nth_seed;
use riffle_base::results::{Findings, Verdict};
use serde::Serialize;

#[derive(Serialize)]
pub(in crate::app::report) struct StrategyEvidence {
    pub name: &'static str,
    pub ending: Ending,
    first_discards: Vec<Discard>,
    variants: Vec<Verified>,
}

/// What is known of whether every deal ends, in both variants.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(in crate::app::report) enum Ending {
    Proved,
    Refuted,
    Open,
}

/// A player's first choice in the first match of hand of five.
#[derive(Serialize)]
struct Discard {
    player: String,
    /// From the card held longest to the one just taken.
    hand: Vec<String>,
    card: String,
    card_of_greedy: String,
}

/// The verdicts without a bound on one variant.
#[derive(Serialize)]
struct Verified {
    variant: String,
    states: Option<u64>,
    verdicts: IndexMap<String, Verdict>,
    endless: Option<Endless>,
    /// Every check but that of the strategy's ending has passed.
    #[serde(skip)]
    is_table_correct: bool,
}

impl StrategyEvidence {
    /// `findings` are those of each variant.
    pub(super) fn gather(
        settings: &Settings,
        findings: &[Findings],
        comparison: &[Group],
    ) -> Result<Self> {
        let subject = &settings.subject;
        let groups = comparison.iter().filter(|group| group.strategy == subject.name());
        let mut variants = Vec::new();
        for ((variant, findings), group) in Variant::BOTH.into_iter().zip(findings).zip(groups) {
            variants.push(Verified::of(variant, findings, group, subject)?);
        }
        let ends = || variants.iter().map(|it| it.verdicts.get(ENDS).copied());
        let ending = if ends().all(|verdict| verdict == Some(Verdict::Holds)) {
            Ending::Proved
        } else if ends().any(|verdict| verdict == Some(Verdict::Violated)) {
            Ending::Refuted
        } else {
            Ending::Open
        };
        let deal = Deal::from_seed(Size::default(), nth_seed(settings.seed, 0));
        let first_discards = first_discards(&deal, &*subject.rule()?);
        Ok(Self { name: subject.name(), ending, first_discards, variants })
    }

    pub fn has_endless_deal(&self) -> bool {
        self.variants.iter().any(|variant| variant.endless.is_some())
    }

    pub(super) fn is_table_correct(&self) -> bool {
        self.variants.iter().all(|variant| variant.is_table_correct)
    }
}

impl Verified {
    fn of(variant: Variant, findings: &Findings, group: &Group, subject: &Subject) -> Result<Self> {
        let mut verdicts = IndexMap::new();
        let mut is_table_correct = true;
        for check in &findings.checks {
            // A property's first check has no bound, and loom's second opinions follow.
            if verdicts.contains_key(&check.property) {
                is_table_correct &= check.verdict == Verdict::HoldsWithinBound;
            } else {
                is_table_correct &= check.verdict == Verdict::Holds || check.property == ENDS;
                verdicts.insert(check.property.clone(), check.verdict);
            }
        }
        let found = findings.check(ENDS).map(refuting_deal).transpose()?.flatten();
        let mut endless = None;
        // The sample has other deals than `verify` tries, and may hold one that it missed.
        if let Some(deal) = found.as_ref().or(group.endless_deal.as_ref()) {
            endless = Endless::of(deal, variant, subject)?;
            verdicts.insert(ENDS.to_owned(), Verdict::Violated);
        }
        let states = findings.checks[0].states;
        Ok(Self { variant: variant.to_string(), states, verdicts, endless, is_table_correct })
    }
}

/// A player who is dealt a set makes no move, and has none here.
fn first_discards(deal: &Deal, strategy: &dyn Strategy) -> Vec<Discard> {
    let players = deal.size().players();
    let moves =
        |&seat: &usize| deal.hand(seat).windows(2).any(|two| two[0].rank() != two[1].rank());
    let discard = |seat: usize| {
        let taken = deal.pile((seat + players - 1) % players)[0];
        let hand = [deal.hand(seat), &[taken]].concat();
        let ranks: Vec<u8> = hand.iter().map(|card| card.rank()).collect();
        let choice = |rule: &dyn Strategy| hand[rule.discard(seat, &ranks, &mut 0)].to_string();
        Discard {
            player: seat_name(seat),
            hand: hand.iter().map(Card::to_string).collect(),
            card: choice(strategy),
            card_of_greedy: choice(&Greedy),
        }
    };
    (0..players).filter(moves).map(discard).collect()
}
