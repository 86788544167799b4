//! Finds out how many laps of a lasso the code needs to come back to where it was.
//!
//! A search merges positions that behave alike but differ in local state, such as in a counter that
//! nothing depends on. So one of its laps can be part of a longer cycle of the code. Each process
//! has a period of its own, and that of the whole is their least common multiple, which can be huge.

use super::drive::{Chooser, Script, drive};
use super::lap::{Lap, Observing};
use super::{Invariants, Machine};
use crate::results::Move;
use crate::runtime::{Id, Value};
use indexmap::IndexSet;
use num_integer::gcd;
use riffle_base::{Error, ErrorKind, Result};

/// The lengths of the runs in which periods are sought, in laps. The last allows for a process that
/// goes through as many positions as learning ahead can find.
const LAPS_TO_TRY: [usize; 4] = [128, 2048, 20_000, 160_000];
/// A period is believed once the run is this many times as long.
const PERIODS_TO_SEE: usize = 4;

/// After `laps_before`, something repeats every so many `laps`.
#[derive(Clone, Copy)]
pub(super) struct Period {
    pub laps_before: usize,
    pub laps: usize,
}

impl Period {
    /// A snapshot cannot see a step's stack, so one repeat proves nothing. The period must hold for
    /// the whole second half of what was `seen`.
    fn of(seen: &[usize]) -> Option<Self> {
        (1..=seen.len() / PERIODS_TO_SEE).find_map(|laps| {
            let last_break = (0..seen.len() - laps).rfind(|&at| seen[at] != seen[at + laps]);
            let laps_before = last_break.map_or(0, |at| at + 1);
            (laps_before <= seen.len() / 2).then_some(Self { laps_before, laps })
        })
    }

    /// The period of all `parts` together, or `usize::MAX` laps if it is longer than that.
    pub fn common(parts: &[Self]) -> Self {
        let mut common = Self { laps_before: 0, laps: 1 };
        for part in parts {
            common.laps_before = common.laps_before.max(part.laps_before);
            common.laps = common.laps.saturating_mul(part.laps / gcd(common.laps, part.laps));
        }
        common
    }
}

pub(super) fn no_cycle() -> Error {
    Error::new(ErrorKind::Mismatch, "the code does not go round the cycle")
}

/// Calls `make_lap` until the shared data and each process have shown their periods.
pub(super) fn periods(
    machine: &mut Machine,
    mut make_lap: impl FnMut(&mut Machine) -> Result<()>,
) -> Result<Vec<Period>> {
    let mut known = IndexSet::new();
    // For each part of the state, its number before each lap.
    let mut seen = vec![Vec::new(); 1 + machine.processes.len()];
    for length in LAPS_TO_TRY {
        while seen[0].len() < length {
            for (numbers, part) in seen.iter_mut().zip(machine.snapshot().into_parts()) {
                let (number, _) = known.insert_full(part);
                numbers.push(number);
            }
            make_lap(machine)?;
        }
        if let Some(periods) = seen.iter().map(|numbers| Period::of(numbers)).collect() {
            return Ok(periods);
        }
    }
    Err(no_cycle())
}

/// What a run of many laps has shown.
pub(super) struct ManyLaps {
    /// All of them, taken as one.
    pub together: Lap,
    pub longest_period: usize,
}

/// Shows that `lap` can go on for ever, without waiting for all processes to come round at once.
///
/// Every lap must make the same operations and write the same values. Each process then gets the
/// same answers in every lap, so one that has come round will keep doing so, whatever the others'
/// local states are. And while they all keep doing so, the laps stay the same.
pub(super) fn repeat_until_each_comes_round(
    machine: &mut Machine,
    lap: &[Move],
) -> Result<ManyLaps> {
    let observing = Observing { script: Script::new(lap), lap: Lap::start(machine) };
    let mut recorder = Recorder { observing, deeds: Vec::new() };
    let mut first_deeds = None;
    let periods = periods(machine, |machine| {
        recorder.observing.script = Script::new(lap);
        drive(machine, &mut Invariants::none(), &mut recorder)?;
        let deeds = std::mem::take(&mut recorder.deeds);
        let is_alike = first_deeds.as_ref().is_none_or(|first| *first == deeds);
        first_deeds.get_or_insert(deeds);
        if recorder.observing.script.is_done() && is_alike { Ok(()) } else { Err(no_cycle()) }
    })?;
    let longest_period = periods.iter().map(|period| period.laps).max().unwrap_or(1);
    Ok(ManyLaps { together: recorder.observing.lap, longest_period })
}

/// All that other processes can notice of a move.
#[derive(PartialEq)]
struct Deed {
    name: &'static str,
    object: Option<Id>,
    /// The primitive that it may change, and the value that it left there.
    writes: Option<Id>,
    written: Option<Value>,
    answer: u64,
}

struct Recorder<'a> {
    observing: Observing<'a>,
    deeds: Vec<Deed>,
}

impl Chooser for Recorder<'_> {
    fn choose(&mut self, machine: &Machine) -> Result<Option<Move>> {
        let Some(step) = self.observing.choose(machine)? else { return Ok(None) };
        let op = machine.pending(step.process as Id).expect("the move is allowed");
        self.deeds.push(Deed {
            name: op.name(),
            object: op.object(),
            writes: op.written(),
            written: None,
            answer: 0,
        });
        Ok(Some(step))
    }

    fn moved(&mut self, machine: &Machine, _: Move, answer: u64) -> Result<()> {
        let deed = self.deeds.last_mut().expect("the move was chosen here");
        deed.answer = answer;
        deed.written = deed.writes.and_then(|id| Some(machine.instance.objects[id].cell()?.get()));
        Ok(())
    }
}
