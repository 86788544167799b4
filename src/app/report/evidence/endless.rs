//! A deal on which a strategy never ends.

use super::command;
use super::proofs::verify;
use crate::app::report::Subject;
use crate::models::quadra::{self, Card, Deal, Forecast, Patient, Variant, forecast};
use riffle_base::Flags;
use riffle_base::Result;
use riffle_base::property::ENDS;
use riffle_base::results::Check;
use serde::Serialize;

#[derive(Clone, Serialize)]
pub(in crate::app::report) struct Endless {
    /// It shows the cycle.
    command: String,
    variant: String,
    deal: String,
    hands: Vec<String>,
    piles: Vec<String>,
    after: u64,
    period: u64,
    patient_length: Option<u64>,
}

/// The deal on which a check of `ends` has failed, if it has.
pub(super) fn refuting_deal(check: &Check) -> Result<Option<Deal>> {
    let deal = check.counterexample.as_ref().and_then(|trace| trace.flags().get("deal"));
    deal.map(str::parse).transpose()
}

impl Endless {
    /// The deal that `verify` finds for `greedy` in hand of five.
    pub(super) fn find_for_greedy() -> Result<Option<Self>> {
        let flags = Subject::Greedy.flags().with("variant", Variant::Five);
        let findings = verify(&quadra::recipe(), &flags, Some(ENDS))?;
        refuting_deal(&findings.checks[0])?.map_or(Ok(None), |deal| Self::of_greedy(&deal))
    }

    /// In hand of five.
    pub fn of_greedy(deal: &Deal) -> Result<Option<Self>> {
        Self::of(deal, Variant::Five, &Subject::Greedy)
    }

    /// `None` if the subject ends on `deal`.
    pub(super) fn of(deal: &Deal, variant: Variant, subject: &Subject) -> Result<Option<Self>> {
        let Forecast::Endless { after, period } = forecast(deal, variant, &*subject.rule()?) else {
            return Ok(None);
        };
        let spelled =
            |cards: &[Card]| cards.iter().map(Card::to_string).collect::<Vec<_>>().join(" ");
        let seats = 0..deal.size().players();
        let flags = Flags::new().with("variant", variant).with("deal", deal);
        Ok(Some(Self {
            command: command("verify quadra", &flags) + &subject.option(),
            variant: variant.to_string(),
            deal: deal.to_string(),
            hands: seats.clone().map(|seat| spelled(deal.hand(seat))).collect(),
            piles: seats.map(|seat| spelled(deal.pile(seat))).collect(),
            after,
            period,
            patient_length: match forecast(deal, variant, &Patient) {
                Forecast::Ends { length } => Some(length),
                Forecast::Endless { .. } => None,
            },
        }))
    }
}
