//! All the evidence on quadra, and the claims that it is to bear out.

use super::comparison::{self, Group};
use super::matches::{self, Series};
use super::scaling::Timing;
use super::{Claim, Endless, Measured, Proof, census};
use crate::app::report::Game;
use crate::models::quadra::{Patient, Size, Variant, recipe, seat_name};
use riffle_base::Flags;
use riffle_base::Result;
use riffle_base::results::Verdict;
use riffle_model::Explorer;
use serde::Serialize;

#[derive(Serialize)]
pub(in crate::app::report) struct QuadraEvidence {
    table: Table,
    pub series: Vec<Series>,
    pub comparison: Vec<Group>,
    pub proof: Proof,
    /// The states that `graph quadra --fold` counts, which are more than a proof needs.
    drawn_states: usize,
    pub scaling: Vec<Timing>,
    endless: Option<Endless>,
    pub censuses: Vec<census::Summary>,
}

impl QuadraEvidence {
    pub(super) fn gather(seed: u64, sample: u64, measured: &Measured) -> Result<Self> {
        let searches = || -> Result<_> {
            let proof = Proof::of(&recipe(), &Flags::new().with("variant", Variant::Five))?;
            Ok((proof, Endless::find()?))
        };
        let (searched, comparison) = std::thread::scope(|scope| {
            let comparison = scope.spawn(|| comparison::compare(seed, sample));
            (searches(), comparison.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        let (proof, endless) = searched?;
        Ok(Self {
            table: Table::real(),
            series: matches::series(seed, &measured.matches)?,
            comparison: comparison?,
            proof,
            drawn_states: drawn_states()?,
            scaling: measured.timings.clone(),
            endless,
            censuses: census::summaries()?,
        })
    }

    pub(super) fn claims(&self) -> Vec<Claim> {
        let mut played = self.series.iter().flat_map(|it| it.threads.iter().chain(&it.simulated));
        let pairs = || self.comparison.iter().zip(&self.censuses);
        let mut of_patient = pairs().filter(|(_, census)| census.strategy == "patient");
        let claim = |name, holds| Claim { name, game: Game::Quadra, holds };
        vec![
            claim("matches-end", played.all(|it| it.problem.is_none() && it.winner.is_some())),
            claim("quadra-verified", self.proof.verdict == Verdict::Holds),
            claim("tables-verified", self.scaling.iter().all(|timing| timing.holds)),
            claim("faults-caught", self.proof.catches_every_fault()),
            claim("greedy-refuted", self.endless.is_some()),
            claim(
                "patient-ends",
                of_patient.all(|(group, census)| census.endless == 0 && group.unfinished == 0),
            ),
            claim(
                "sample-fits-census",
                pairs().all(|(group, census)| group.length.agrees_with(census.mean_length)),
            ),
        ]
    }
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
