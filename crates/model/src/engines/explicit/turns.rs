//! Shares the time of a long search with the attempt to [forget](crate::learn::forgetting), and
//! tells the work of both to whoever paces the search.

use super::budget::Budget;
use crate::learn::automata::Automata;
use crate::learn::forgetting::{Attempt, Forgetting, Forgotten};
use crate::learn::options::SearchOptions;
use crate::model::Model;
use riffle_base::Result;

/// A search that needs less work is over before forgetting could pay.
pub(super) const WORK_BEFORE_FORGETTING: u64 = 3_000_000;

pub(super) struct Turns<'a> {
    model: &'a Model,
    options: &'a SearchOptions,
    budget: &'a Budget<'a>,
    /// The work of the search at which the attempt begins. `None` once it has, or if it must not.
    begins_at: Option<u64>,
    attempt: Option<Box<Forgetting>>,
    of_search: u64,
    of_attempt: u64,
    /// What the attempt may still spend.
    credit: i64,
    pub forgotten: Option<Box<Forgotten>>,
}

impl<'a> Turns<'a> {
    pub fn new(
        model: &'a Model,
        options: &'a SearchOptions,
        budget: &'a Budget<'a>,
        begins_at: Option<u64>,
    ) -> Self {
        // One that begins at once is to be tested, and so it is not held back.
        let credit = if begins_at == Some(0) { i64::MAX / 2 } else { 0 };
        Self {
            model,
            options,
            budget,
            begins_at,
            attempt: None,
            of_search: 0,
            of_attempt: 0,
            credit,
            forgotten: None,
        }
    }

    /// The automata have become whole, so nothing is left to forget.
    pub fn give_up(&mut self) {
        (self.begins_at, self.attempt) = (None, None);
    }

    /// Is told of more `work` of the search, and gives the attempt its share.
    pub fn after(&mut self, work: u64, automata: &Automata) -> Result<()> {
        self.of_search += work;
        if self.begins_at.take_if(|&mut at| self.of_search >= at).is_some() {
            let own = automata.afresh(self.model)?;
            self.attempt = Some(Box::new(Forgetting::new(own, self.options.rules())));
        }
        self.credit += work as i64;
        self.pace()?;
        while let Some(attempt) = self.attempt.take_if(|_| self.credit > 0) {
            match attempt.advance(self.budget.most_states(), self.budget.limits)? {
                Attempt::UnderWay(attempt) => {
                    let spent =
                        attempt.work() - std::mem::replace(&mut self.of_attempt, attempt.work());
                    self.credit -= price(spent, attempt.bits_gained()) as i64;
                    self.attempt = Some(attempt);
                }
                Attempt::Done(forgotten) => self.forgotten = Some(forgotten),
                Attempt::GivenUp => {}
            }
            self.pace()?;
        }
        Ok(())
    }

    fn pace(&self) -> Result<()> {
        self.options.pace.as_ref().map_or(Ok(()), |pace| pace(self.of_search + self.of_attempt))
    }
}

/// How much work the search must do to earn the attempt `work` of its own. The more states that
/// would save, the less.
fn price(work: u64, bits_gained: u32) -> u64 {
    match bits_gained {
        0..2 => work * 8,
        2..4 => work,
        _ => work / 8,
    }
}
