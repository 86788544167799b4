//! Tests whether the [folded](super::bare_waits) loops remember their rounds.
//!
//! Each known way through a step is run again, with rounds put in at a folded wait. A loop remembers
//! if the code then does anything else, in those rounds or after them. It also does if its stack
//! never looks the same twice, which shows a count even where it has had no effect yet.

use super::bare_waits::{MOST_ROUNDS, Sort};
use super::{Automata, EdgeId, LearntEdge, PositionId};
use crate::model::Model;
use crate::runtime::{Id, Instance, Runner};
use indexmap::IndexMap;
use riffle_base::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

/// So many ways are run with each kind of round once, spread evenly over all.
const MOST_SHORT_PROBES: usize = 20_000;
/// So many are also run with more rounds: one for each process, wait and last operation.
const MOST_LONG_PROBES: usize = 128;
/// Addresses on the heap may take some laps to come round. A count of one byte must not.
const LAPS_TO_WATCH: usize = 100;

/// The edges on which code runs in one round.
type Round = Vec<EdgeId>;
/// The folded rounds of each process at each parked position.
type Rounds = FxHashMap<(Id, PositionId), IndexMap<Sort, Vec<Round>>>;

/// A way through a step, and a folded wait on it.
struct Probe<'a> {
    process: Id,
    parked: PositionId,
    last: EdgeId,
    sort: Sort,
    /// A *lap* is each of these once.
    rounds: &'a [Round],
}

/// How a loop showed its memory.
struct Memory {
    /// After so many rounds it went another way. 0 if it showed otherwise.
    rounds_left: u32,
}

impl Automata {
    /// For how many wake-ups a loop that remembers its rounds was followed, if there is one.
    /// After a search that found all of its `states`, this may ask for another that goes further.
    pub fn probe_bare_waits(&self, model: &Model, states: Option<u64>) -> Result<Option<u32>> {
        let waits = &self.bare_waits;
        if waits.folds.is_empty() {
            return Ok(waits.guessed_after);
        }
        let instance = model.guarded_instance();
        let _restored = instance.restore_on_drop();
        let rounds = self.rounds();
        let probes = self.probes(&rounds);
        let stride = probes.len().div_ceil(MOST_SHORT_PROBES);
        let mut probed_long = FxHashSet::default();
        let mut memories: IndexMap<Sort, Memory> = IndexMap::new();
        for (index, probe) in probes.iter().enumerate() {
            let &Probe { process, sort, last, .. } = probe;
            let is_long = probed_long.len() < MOST_LONG_PROBES
                && probed_long.insert((process, sort, self.position(process, last.from).site()));
            let laps = match is_long {
                true => vec![
                    (MOST_ROUNDS as usize).div_ceil(probe.rounds.len()).max(LAPS_TO_WATCH),
                    1,
                    2,
                    3,
                ],
                false if index % stride == 0 => vec![1],
                false => Vec::new(),
            };
            for laps in laps {
                let name = &instance.processes[process].name;
                let run = || self.run_probe(&instance, probe, laps);
                if !memories.contains_key(&sort)
                    && self.heartbeat.check().is_ok()
                    && let Some(memory) = self.heartbeat.during(name, run)?
                {
                    memories.insert(sort, memory);
                }
            }
        }
        if let Some(states) = states {
            // A loop that was not probed for want of time must not pass for one without memory.
            self.heartbeat.check()?;
            for (&sort, memory) in &memories {
                waits.unfolding.grow(sort, memory.rounds_left, states);
            }
        }
        let wrong = waits.folds.iter().filter(|fold| memories.contains_key(&fold.sort));
        Ok(wrong.map(|fold| fold.wake_ups).chain(waits.guessed_after).min())
    }

    fn rounds(&self) -> Rounds {
        let mut rounds = Rounds::default();
        for fold in &self.bare_waits.folds {
            let mut path = self.path_to(fold.process, fold.last);
            let round = path.split_off(self.position(fold.process, fold.parked).depth as usize);
            rounds
                .entry((fold.process, fold.parked))
                .or_default()
                .entry(fold.sort)
                .or_default()
                .push(round);
        }
        rounds
    }

    /// One for each folded wait before each edge that no other continues.
    fn probes<'a>(&self, rounds: &'a Rounds) -> Vec<Probe<'a>> {
        let before =
            |it: &LearntEdge| Some((it.process, self.position(it.process, it.id.from).parent?));
        let continued: FxHashSet<(Id, EdgeId)> = self.learnt.iter().filter_map(before).collect();
        let mut probes = Vec::new();
        for &LearntEdge { process, id: last } in &self.learnt {
            if continued.contains(&(process, last)) {
                continue;
            }
            for parked in self.processes[process].ancestors(last.from) {
                for (&sort, rounds) in rounds.get(&(process, parked)).into_iter().flatten() {
                    probes.push(Probe { process, parked, last, sort, rounds });
                }
            }
        }
        probes
    }

    fn run_probe(
        &self,
        instance: &Arc<Instance>,
        probe: &Probe<'_>,
        laps: usize,
    ) -> Result<Option<Memory>> {
        let &Probe { process, parked, last, rounds, .. } = probe;
        let automaton = &self.processes[process];
        let position = automaton.position(parked);
        let path = self.path_to(process, last);
        let (before, after) = path.split_at(position.depth as usize);
        instance.processes[process].local.set(&automaton.locals[position.local as usize]);
        let mut runner = Runner::new(instance, process);
        runner.advance(0)?;
        let follows = |runner: &mut Runner, edges| self.follows(instance, process, runner, edges);
        let mut is_alike = follows(&mut runner, before)?;

        let mut prints = FxHashSet::default();
        let mut has_come_round = laps < LAPS_TO_WATCH;
        let mut rounds_made = 0;
        for lap in 0..if is_alike { laps } else { 0 } {
            for round in rounds {
                rounds_made += 1;
                if !follows(&mut runner, round)? {
                    return Ok(Some(Memory { rounds_left: rounds_made }));
                }
                runner.rewind(position.depth);
            }
            if !has_come_round && lap < LAPS_TO_WATCH {
                has_come_round = !prints.insert(runner.stack_print());
            }
        }
        is_alike = is_alike && has_come_round && follows(&mut runner, after)?;
        Ok((!is_alike).then_some(Memory { rounds_left: 0 }))
    }

    /// Takes `runner` along `edges`, for as long as the code does what they say.
    fn follows(
        &self,
        instance: &Instance,
        process: Id,
        runner: &mut Runner,
        edges: &[EdgeId],
    ) -> Result<bool> {
        for &id in edges {
            let observed = self.advance(instance, process, runner, id)?;
            let to = self.processes[process].edges[&id].to;
            if observed.next != self.position(process, to).next
                || !self.agrees(process, id, &observed)
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
