//! Runs the code, and keeps what the report says about it. No source line, clock or count of
//! cores may reach anything here, except through what is [`Measured`].

mod bingo;
pub(super) mod census;
pub(super) mod comparison;
mod endless;
mod matches;
mod proofs;
mod quadra;
pub(super) mod scaling;
mod strategy;

pub(super) use bingo::{Bingo, first_game};
pub(super) use endless::Endless;
pub(super) use matches::{short_match_seed, simulate};
pub(super) use proofs::Proof;
pub(super) use quadra::{QuadraEvidence, Study};

use super::folder::{Difference, Folder};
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
        let mut measured = Self::default();
        if settings.covers(Game::Quadra) {
            settings.subject.rule()?;
            measured.matches = matches::play_on_threads(settings)?;
        }
        if settings.has_study() {
            measured.timings = scaling::measure(settings.max_players)?;
        }
        Ok(measured)
    }

    /// Those of a stored report, and what cannot be read there or does not fit the code.
    pub fn stored(folder: &Folder, settings: &Settings) -> Result<(Self, Vec<Difference>)> {
        let mut measured = Self::default();
        let mut faults = Vec::new();
        if settings.covers(Game::Quadra) {
            settings.subject.rule()?;
            for replayed in matches::replay_recorded(settings, |path| folder.read_text(path)) {
                match replayed {
                    Ok(recorded) => measured.matches.push(recorded),
                    Err(difference) => faults.push(difference),
                }
            }
            // A program that has failed is no fault of the traces.
            models::quadra::program::check()?;
        }
        if settings.has_study() && !folder.is_of_other_release() {
            let stored = folder.read_text(scaling::PATH);
            match stored.and_then(|csv| scaling::read(&csv, settings.max_players)) {
                Ok(timings) => measured.timings = scaling::recount(timings)?,
                Err(error) => faults.push(Difference::new(scaling::PATH, error)),
            }
        }
        Ok((measured, faults))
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
            claims.extend(quadra.insert(QuadraEvidence::gather(settings, measured)?).claims());
        }
        if settings.covers(Game::Bingo) {
            claims.extend(bingo.insert(BingoEvidence::gather(seed, sample)?).claims());
        }
        let game = settings.game.map(|game| format!(" {}", game.name())).unwrap_or_default();
        let short = if settings.is_short { " --short" } else { "" };
        let strategy = settings.subject.option();
        Ok(Self {
            format: "riffle-report-evidence",
            version: VERSION,
            command: format!(
                "riffle report{game}{short} --seed {seed} --sample {sample} --out again{strategy}"
            ),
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
        let recipe = models::bingo::recipe();
        let findings = proofs::verify(&recipe, &Flags::new(), None)?;
        Ok(Self {
            played: Bingo::play(seed, sample)?,
            proof: Proof::of(&recipe, &findings, "").with_faults(&recipe, &one_game)?,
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
