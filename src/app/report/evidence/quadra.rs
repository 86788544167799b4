//! All the evidence on quadra, and the claims that it is to bear out.

use super::comparison::{self, Group};
use super::matches::{self, Series};
use super::proofs::verify;
use super::scaling::Timing;
use super::strategy::{Ending, StrategyEvidence};
use super::{Claim, Endless, Measured, Proof, census};
use crate::app::report::{Game, Settings, Subject};
use crate::models::quadra::{Patient, Size, Variant, program, recipe, seat_name};
use riffle_base::Flags;
use riffle_base::Result;
use riffle_base::results::Findings;
use riffle_model::Explorer;
use serde::Serialize;

#[derive(Serialize)]
pub(in crate::app::report) struct QuadraEvidence {
    table: Table,
    pub strategy: StrategyEvidence,
    pub series: Vec<Series>,
    pub comparison: Vec<Group>,
    pub proof: Proof,
    #[serde(flatten)]
    pub study: Option<Study>,
}

/// What only the full edition has. None of it depends on the report's own strategy.
#[derive(Serialize)]
pub(in crate::app::report) struct Study {
    /// The states that `graph quadra --fold` counts, which are more than a proof needs.
    drawn_states: usize,
    pub scaling: Vec<Timing>,
    /// That of `greedy`.
    endless: Option<Endless>,
    pub censuses: Vec<census::Summary>,
}

impl QuadraEvidence {
    pub(super) fn gather(settings: &Settings, measured: &Measured) -> Result<Self> {
        let subject = &settings.subject;
        let of_variant =
            |variant| verify(&recipe(), &subject.flags().with("variant", variant), None);
        let findings = Variant::BOTH.into_iter().map(of_variant).collect::<Result<Vec<_>>>()?;
        let comparison = comparison::compare(settings)?;
        let strategy = StrategyEvidence::gather(settings, &findings, &comparison)?;
        let series = matches::series(settings, &measured.matches)?;
        // A program that fails gives made-up answers from then on.
        program::check()?;

        let mut of_both = Findings::default();
        of_both.checks.extend(findings.into_iter().flat_map(|findings| findings.checks));
        let mut proof = Proof::of(&recipe(), &of_both, &subject.option());
        let mut study = None;
        if settings.has_study() {
            proof = proof.with_faults(&recipe(), &Flags::new().with("variant", Variant::Five))?;
            study = Some(Study {
                drawn_states: drawn_states()?,
                scaling: measured.timings.clone(),
                endless: Endless::find_for_greedy()?,
                censuses: census::summaries()?,
            });
        }
        Ok(Self { table: Table::real(), strategy, series, comparison, proof, study })
    }

    pub(super) fn claims(&self) -> Vec<Claim> {
        let has_endless = self.series.iter().any(|series| series.is_endless.contains(&true));
        let matches = if has_endless { "other-matches-end" } else { "matches-end" };
        let mut claims = vec![
            claim(matches, self.series.iter().all(Series::goes_as_foreseen)),
            claim("quadra-verified", self.strategy.is_table_correct()),
        ];
        // The study says the same of `greedy`.
        if self.study.is_none() || self.strategy.name != Subject::Greedy.name() {
            claims.push(self.claim_on_ending());
        }
        if let Some(study) = &self.study {
            claims.extend(self.claims_of(study));
        }
        claims
    }

    /// The verdict says what to claim of a program, and matches played without the checker must
    /// bear it out. What the built-in strategies must do is known beforehand.
    fn claim_on_ending(&self) -> Claim {
        let StrategyEvidence { name, ending: found, .. } = self.strategy;
        let mut own = self.comparison.iter().filter(|group| group.strategy == name);
        let sample_ends = own.all(|group| group.unfinished == 0);
        let claimed = match name {
            "patient" => Ending::Proved,
            "greedy" => Ending::Refuted,
            _ => found,
        };
        match claimed {
            Ending::Proved => claim("strategy-ends", found == claimed && sample_ends),
            Ending::Refuted => claim("strategy-refuted", self.strategy.has_endless_deal()),
            Ending::Open => claim("sample-ends", sample_ends),
        }
    }

    fn claims_of(&self, study: &Study) -> [Claim; 5] {
        let pairs = || self.comparison.iter().zip(&study.censuses);
        let mut of_patient = pairs().filter(|(_, census)| census.strategy == "patient");
        let fits = |(group, census): (&Group, &census::Summary)| {
            group.means.as_ref().is_some_and(|it| it.length.agrees_with(census.mean_length))
        };
        [
            claim("tables-verified", study.scaling.iter().all(|timing| timing.holds)),
            claim("faults-caught", self.proof.catches_every_fault()),
            claim("greedy-refuted", study.endless.is_some()),
            claim(
                "patient-ends",
                of_patient.all(|(group, census)| census.endless == 0 && group.unfinished == 0),
            ),
            claim("sample-fits-census", pairs().all(fits)),
        ]
    }
}

fn claim(name: &'static str, holds: bool) -> Claim {
    Claim { name, game: Game::Quadra, holds }
}

fn drawn_states() -> Result<usize> {
    let explorer = Explorer::new().jobs(1).spurious_wake_ups(false);
    let (space, _) = explorer.state_space(&recipe().model(&Flags::new())?)?;
    Ok(space.states.len())
}

/// The rules, as the code has them.
#[derive(Serialize)]
struct Table {
    names: Vec<String>,
    cards: usize,
    ranks: usize,
    copies: usize,
    pile: usize,
    capacity_five: usize,
    capacity_four: usize,
    greedy_moves: u64,
}

impl Table {
    fn real() -> Self {
        let size = Size::default();
        Self {
            names: (0..size.players()).map(seat_name).collect(),
            cards: size.ranks() * size.copies(),
            ranks: size.ranks(),
            copies: size.copies(),
            pile: size.pile(),
            capacity_five: Variant::Five.capacity(size.pile()),
            capacity_four: Variant::Four.capacity(size.pile()),
            greedy_moves: Patient::GREEDY_MOVES.into(),
        }
    }
}
