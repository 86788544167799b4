//! Runs the code, and keeps what the report says about it. No source line, clock or count of
//! cores may reach anything here, except through what is [`Measured`].

mod bingo;
pub(super) mod census;
pub(super) mod comparison;
mod matches;
mod proofs;
mod quadra;
pub(super) mod scaling;

pub(super) use bingo::{Bingo, first_game};
pub(super) use matches::{replay_recorded, short_match_seed, simulate};
pub(super) use proofs::{Endless, Proof};
pub(super) use quadra::QuadraEvidence;

use super::statistics::{CONFIDENCE, TOLERANCE_IN_ERRORS};
use super::{Game, Settings};
use crate::models;
use riffle_base::Flags;
use riffle_base::Result;
use riffle_base::results::Verdict;
use serde::Serialize;

/// It changes when a key of `data/evidence.json` goes, or changes its meaning.
const VERSION: u32 = 1;
/// A game that shows each fault of bingo early. Searching every game takes far longer.
const BINGO_FAULT_SEED: u64 = 6;

/// What depends on a clock, and so is stored and read back for a check. Only quadra has any.
#[derive(Default)]
pub(super) struct Measured {
    /// The matches on real threads.
    pub matches: Vec<matches::Recorded>,
    pub timings: Vec<scaling::Timing>,
}

impl Measured {
    pub fn now(settings: &Settings) -> Result<Self> {
        if !settings.covers(Game::Quadra) {
            return Ok(Self::default());
        }
        Ok(Self {
            matches: matches::play_on_threads(settings.seed)?,
            timings: scaling::measure(settings.max_players)?,
        })
    }
}

#[derive(Serialize)]
pub(super) struct Evidence {
    format: &'static str,
    version: u32,
    /// The command that gives every figure again, but for the measured times.
    command: String,
    seed: String,
    sample: u64,
    confidence: f64,
    tolerance_in_errors: f64,
    claims: Vec<Claim>,
    #[serde(flatten)]
    pub quadra: Option<QuadraEvidence>,
    #[serde(flatten)]
    pub bingo: Option<BingoEvidence>,
}

#[derive(Serialize)]
pub(super) struct BingoEvidence {
    #[serde(rename = "bingo")]
    pub played: Bingo,
    #[serde(rename = "bingo_proof")]
    pub proof: Proof,
}

/// Something that the conclusions rest on.
#[derive(Serialize)]
struct Claim {
    name: &'static str,
    game: Game,
    holds: bool,
}

impl Evidence {
    pub fn gather(settings: &Settings, measured: &Measured) -> Result<Self> {
        let &Settings { seed, sample, .. } = settings;
        let mut quadra = None;
        let mut bingo = None;
        let mut claims = Vec::new();
        if settings.covers(Game::Quadra) {
            claims.extend(quadra.insert(QuadraEvidence::gather(seed, sample, measured)?).claims());
        }
        if settings.covers(Game::Bingo) {
            claims.extend(bingo.insert(BingoEvidence::gather(seed, sample)?).claims());
        }
        let game = settings.game.map(|game| format!(" {}", game.name())).unwrap_or_default();
        Ok(Self {
            format: "riffle-report-evidence",
            version: VERSION,
            command: format!("riffle report{game} --seed {seed} --sample {sample} --out again"),
            seed: seed.to_string(),
            sample,
            confidence: CONFIDENCE,
            tolerance_in_errors: TOLERANCE_IN_ERRORS,
            claims,
            quadra,
            bingo,
        })
    }

    pub fn proofs(&self) -> impl Iterator<Item = &Proof> {
        let of_quadra = self.quadra.iter().map(|quadra| &quadra.proof);
        of_quadra.chain(self.bingo.iter().map(|bingo| &bingo.proof))
    }

    /// The names of the claims that the evidence does not bear out.
    pub fn failed_claims(&self) -> Vec<String> {
        let failed = self.claims.iter().filter(|claim| !claim.holds);
        failed.map(|claim| claim.name.to_owned()).collect()
    }
}

impl BingoEvidence {
    fn gather(seed: u64, sample: u64) -> Result<Self> {
        let one_game = Flags::new().with("seed", BINGO_FAULT_SEED);
        Ok(Self {
            played: Bingo::play(seed, sample)?,
            proof: Proof::of(&models::bingo::recipe(), &one_game)?,
        })
    }

    fn claims(&self) -> Vec<Claim> {
        let claim = |name, holds| Claim { name, game: Game::Bingo, holds };
        vec![
            claim("bingo-gains-balance", self.played.tournament.is_balanced),
            claim("bingo-fits-odds", self.played.fits_the_odds()),
            claim("bingo-verified", self.proof.verdict == Verdict::Holds),
            claim("bingo-faults-caught", self.proof.catches_every_fault()),
        ]
    }
}

/// A command line. The report's own values need no quoting but for a deal's spaces and bar.
pub(super) fn command(start: &str, flags: &Flags) -> String {
    let flag = |(name, value): (&str, &str)| match value.contains(' ') {
        true => format!(" --{name} \"{value}\""),
        false => format!(" --{name} {value}"),
    };
    format!("riffle {start}{}", flags.iter().map(flag).collect::<String>())
}
