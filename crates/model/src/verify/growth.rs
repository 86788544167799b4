//! Notices data that grows without end, by a few long random runs.
//!
//! A search of all states is broad, and fills the memory long before any one value gets large.
//! A single run gets there in a moment. The marks of endless data are those that the search uses.

use crate::learn::automata::{MANY_VALUES, MAX_GROWTH_BYTES};
use crate::learn::options::ENDLESS_COUNT;
use crate::machine::{Chooser, Invariants, Machine, drive};
use crate::model::Model;
use crate::results::Move;
use crate::runtime::{Cell, Id, Op};
use riffle_base::phrase::Phrase;
use riffle_base::watchdog::Heartbeat;
use riffle_base::{Random, Result};
use rustc_hash::FxHashMap;

/// A run ends after so many moves in which nothing has grown.
const PATIENCE: u64 = 2_000;
/// The moves of all runs.
const MOST_MOVES: u64 = 3_000_000;
/// Data that has a value again after so many others is wandering about, and not counting.
const LONG_AGO: usize = 1_000;
/// Measuring takes a copy, so it is done at one change in so many. Large data is not counted too.
const CHANGES_BETWEEN_MEASURES: u64 = 32;
const LARGE_BYTES: usize = 256;

/// The name of a primitive or a process whose data seems to have no end.
pub(super) fn endless_data(model: &Model, heartbeat: &Heartbeat) -> Result<Option<Phrase>> {
    let mut moves = 0;
    for (seed, tickets) in (0..).zip(lotteries(model.instance().processes.len())) {
        let mut machine = Machine::new(model, false)?;
        let random = Random::new(seed);
        let mut watcher = Watcher {
            heartbeat,
            random,
            tickets,
            shared: FxHashMap::default(),
            local: FxHashMap::default(),
            changed: None,
            steps_before: 0,
            moves,
            last_growth: moves,
            endless: None,
        };
        drive(&mut machine, &mut Invariants::none(), &mut watcher)?;
        if watcher.endless.is_some() {
            return Ok(watcher.endless);
        }
        moves = watcher.moves;
    }
    Ok(None)
}

/// For each run, the processes to draw from. A queue grows only while its writers outrun its
/// readers, so after an even run each process is once made fast, and once slow.
fn lotteries(processes: usize) -> impl Iterator<Item = Vec<Id>> {
    const BIAS: usize = 8;
    let weighted = move |odd_one: Id, own: usize, of_others: usize| {
        let weight = |process| if process == odd_one { own } else { of_others };
        (0..processes).flat_map(|process| vec![process; weight(process)]).collect()
    };
    let uneven = (0..processes)
        .flat_map(move |it| [weighted(it, BIAS * processes, 1), weighted(it, 1, BIAS)]);
    std::iter::once(weighted(0, 1, 1)).chain(uneven)
}

/// The values that one primitive or process has had in a run.
#[derive(Default)]
struct History {
    changes: u64,
    /// For each fingerprint, how many others there were when it was last seen.
    seen: FxHashMap<u64, usize>,
    wanders: bool,
    first_bytes: Option<usize>,
    most_bytes: usize,
}

impl History {
    /// Whether the data has grown, in size or in its number of values.
    fn note(&mut self, cell: &dyn Cell) -> bool {
        let mut has_grown = false;
        if self.changes.is_multiple_of(CHANGES_BETWEEN_MEASURES) {
            let bytes = cell.get().hashed_bytes();
            self.first_bytes.get_or_insert(bytes);
            has_grown = bytes > self.most_bytes;
            self.most_bytes = self.most_bytes.max(bytes);
        }
        self.changes += 1;
        if !self.wanders && self.growth_bytes() < LARGE_BYTES {
            let count = self.seen.len();
            match self.seen.insert(cell.fingerprint(), count) {
                Some(then) => self.wanders = count - then > LONG_AGO,
                None => has_grown = true,
            }
        }
        has_grown
    }

    fn growth_bytes(&self) -> usize {
        self.most_bytes - self.first_bytes.unwrap_or(0)
    }

    fn is_endless(&self) -> bool {
        let is_huge = self.growth_bytes() > MAX_GROWTH_BYTES && self.changes >= MANY_VALUES as u64;
        is_huge || self.seen.len() >= ENDLESS_COUNT
    }
}

struct Watcher<'a> {
    heartbeat: &'a Heartbeat,
    random: Random,
    /// Each process, as often as its weight.
    tickets: Vec<Id>,
    shared: FxHashMap<Id, History>,
    local: FxHashMap<Id, History>,
    /// The primitive that the move being made may change.
    changed: Option<Id>,
    steps_before: u64,
    moves: u64,
    last_growth: u64,
    endless: Option<Phrase>,
}

impl Chooser for Watcher<'_> {
    fn choose(&mut self, machine: &Machine) -> Result<Option<Move>> {
        self.heartbeat.check()?;
        let is_over =
            self.moves > MOST_MOVES.min(self.last_growth + PATIENCE) || self.endless.is_some();
        if is_over || !(0..machine.processes.len()).any(|process| machine.is_enabled(process)) {
            return Ok(None);
        }
        let process = loop {
            let drawn = self.tickets[self.random.below(self.tickets.len() as u32) as usize];
            if machine.is_enabled(drawn) {
                break drawn;
            }
        };
        self.changed = machine.pending(process).and_then(Op::changed);
        self.steps_before = machine.processes[process].runner.steps();
        Ok(Some(machine.pick_move(process, |options| self.random.below(options))))
    }

    fn moved(&mut self, machine: &Machine, step: Move, _: u64) -> Result<()> {
        self.moves += 1;
        let (instance, process) = (&machine.instance, step.process as Id);
        let mut note = |history: &mut History, cell: &dyn Cell, name: &dyn Fn() -> Phrase| {
            if history.note(cell) {
                self.last_growth = self.moves;
            }
            if history.is_endless() {
                self.endless = Some(name());
            }
        };
        if let Some(id) = self.changed
            && let Some(cell) = instance.objects[id].cell()
        {
            note(self.shared.entry(id).or_default(), cell, &|| instance.objects[id].name.clone());
        }
        if machine.processes[process].runner.steps() > self.steps_before {
            let code = &instance.processes[process];
            note(self.local.entry(process).or_default(), &*code.local, &|| code.title());
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{System, choose};
    use crate::runtime::Step;
    use crate::sync::Mutex;

    fn verdict_on(change: fn(u64) -> u64) -> Option<String> {
        let model = Model::new("test", move || {
            let mut system = System::new(Mutex::named("the number", 0));
            system.process("worker", (), move |number, ()| {
                let mut number = number.lock();
                *number = change(*number);
                Step::Again
            });
            system
        });
        endless_data(&model, &Heartbeat::default()).unwrap().map(|name| name.to_string())
    }

    #[test]
    fn a_count_is_endless_unless_it_wraps() {
        assert_eq!(verdict_on(|count| count + 1).as_deref(), Some("the number"));
        assert_eq!(verdict_on(|count| (count + 1) % 65_536), None);
    }

    #[test]
    fn many_values_that_come_again_are_not_endless() {
        assert_eq!(verdict_on(|digits| (digits * 10 + choose(10) as u64) % 1_000_000), None);
    }
}
