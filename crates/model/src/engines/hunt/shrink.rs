//! Makes a failing schedule short, with few context switches.
//!
//! A candidate is only a list of hints: those that cannot be followed are skipped, and when they
//! run out each process goes on for as long as it can. What really ran is the new candidate.

use crate::machine::{Chooser, Invariants, Machine, Script, drive};
use crate::model::Model;
use crate::results::Move;
use crate::runtime::{Action, Id, Op};
use riffle_base::Result;
use riffle_base::watchdog::Heartbeat;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// The lengths to which every process is cut: each up to the first, then doubling up to the second.
const SHORT_CUTS: usize = 64;
const LONGEST_CUT: usize = 1 << 15;

pub(super) fn switches(schedule: &[Move]) -> usize {
    schedule.windows(2).filter(|pair| pair[0].process != pair[1].process).count()
}

fn is_simpler(one: &[Move], other: &[Move]) -> bool {
    one.len() < other.len() || one.len() == other.len() && switches(one) < switches(other)
}

/// Gives the best schedule so far once `heartbeat` tells of a limit, or it has made `most_moves`.
/// Counting those keeps the result the same on every machine.
pub(super) fn shrink(
    model: &Model,
    property: &str,
    schedule: Vec<Move>,
    most_moves: usize,
    heartbeat: &Heartbeat,
) -> Result<Vec<Move>> {
    let mut shrinker =
        Shrinker { model, property, heartbeat, best: schedule, moves_made: 0, most_moves };
    loop {
        let before = shrinker.best.clone();
        shrinker.keep_first_moves()?;
        shrinker.lengthen_turns()?;
        shrinker.drop_stretches()?;
        shrinker.join_turns()?;
        if shrinker.best == before {
            return Ok(before);
        }
    }
}

struct Shrinker<'a> {
    model: &'a Model,
    property: &'a str,
    heartbeat: &'a Heartbeat,
    best: Vec<Move>,
    moves_made: usize,
    most_moves: usize,
}

impl Shrinker<'_> {
    fn may_go_on(&self) -> bool {
        self.moves_made < self.most_moves && self.heartbeat.check().is_ok()
    }

    /// Cuts every process short at once, which suits a failure that they all take part in.
    fn keep_first_moves(&mut self) -> Result<()> {
        let long_cuts = (SHORT_CUTS.ilog2()..=LONGEST_CUT.ilog2()).map(|power| 1 << power);
        for most in (0..SHORT_CUTS).chain(long_cuts) {
            let mut moves_by_process = FxHashMap::<u32, usize>::default();
            let mut hints = Vec::new();
            for &step in &self.best {
                let made = moves_by_process.entry(step.process).or_default();
                *made += 1;
                if *made <= most {
                    hints.push(step);
                }
            }
            if hints.len() == self.best.len() || self.attempt(&hints)? || !self.may_go_on() {
                break;
            }
        }
        Ok(())
    }

    /// Leaves out ever shorter stretches, or all that one process does from some move on.
    fn drop_stretches(&mut self) -> Result<()> {
        let mut length = self.best.len().next_power_of_two();
        while length > 0 {
            let mut start = 0;
            while start < self.best.len() && self.may_go_on() {
                let end = (start + length).min(self.best.len());
                let without_stretch = [&self.best[..start], &self.best[end..]].concat();
                let owner = self.best[start].process;
                let mut without_owner = self.best[..start].to_vec();
                without_owner
                    .extend(self.best[start..].iter().filter(|step| step.process != owner));
                if !self.attempt(&without_stretch)? && !self.attempt(&without_owner)? {
                    start = end;
                }
            }
            length /= 2;
        }
        Ok(())
    }

    /// Lets each process run for as long as the order of the operations on each primitive allows.
    fn lengthen_turns(&mut self) -> Result<()> {
        if !self.may_go_on() {
            return Ok(());
        }
        let needs = Dependencies::of(self.model, &self.best)?;
        let mut moves_left = FxHashMap::<u32, VecDeque<usize>>::default();
        for (index, step) in self.best.iter().enumerate() {
            moves_left.entry(step.process).or_default().push_back(index);
        }
        let mut is_made = vec![false; self.best.len()];
        let mut hints = Vec::new();
        // The earliest move that is left can always be made.
        for first in 0..self.best.len() {
            if is_made[first] {
                continue;
            }
            let turn = moves_left.entry(self.best[first].process).or_default();
            while let Some(next) =
                turn.pop_front_if(|next| needs[*next].iter().all(|&earlier| is_made[earlier]))
            {
                is_made[next] = true;
                hints.push(self.best[next]);
            }
        }
        self.attempt(&hints)?;
        Ok(())
    }

    /// Brings two turns of one process together, at the place of either.
    fn join_turns(&mut self) -> Result<()> {
        let mut start = 0;
        while start < self.best.len() && self.may_go_on() {
            let owner = self.best[start].process;
            let end = self.next_move(start, |process| process != owner);
            let next_start = self.next_move(end, |process| process == owner);
            let next_end = self.next_move(next_start, |process| process != owner);
            let mut sooner = self.best.clone();
            sooner[end..next_end].rotate_right(next_end - next_start);
            let mut later = self.best.clone();
            later[start..next_start].rotate_left(end - start);
            let has_next_turn = next_start < next_end;
            if !(has_next_turn && (self.attempt(&sooner)? || self.attempt(&later)?)) {
                start = end;
            }
        }
        Ok(())
    }

    /// The first move from `from` on whose process passes `test`, or else the end.
    fn next_move(&self, from: usize, test: impl Fn(u32) -> bool) -> usize {
        (from..self.best.len()).find(|&at| test(self.best[at].process)).unwrap_or(self.best.len())
    }

    /// Keeps the run of `hints` if it fails in the same way and is simpler.
    fn attempt(&mut self, hints: &[Move]) -> Result<bool> {
        if !self.may_go_on() {
            return Ok(false);
        }
        let mut machine = Machine::new(self.model, false)?;
        let mut invariants =
            Invariants::new(&machine.instance, |property| property == self.property)?;
        let heartbeat = self.heartbeat;
        let mut chooser =
            Hinted { hints: hints.iter(), moves_left: self.best.len(), last: None, heartbeat };
        let ran =
            heartbeat.during("a process", || drive(&mut machine, &mut invariants, &mut chooser))?;
        self.moves_made += ran.len() + machine.processes.len();
        let is_better =
            is_simpler(&ran, &self.best) && machine.violations()?.contains(&self.property);
        if is_better {
            self.best = ran;
        }
        Ok(is_better)
    }
}

/// Follows hints as closely as the machine allows, and then lets each process run on.
struct Hinted<'a> {
    hints: std::slice::Iter<'a, Move>,
    moves_left: usize,
    last: Option<Id>,
    heartbeat: &'a Heartbeat,
}

impl Chooser for Hinted<'_> {
    fn choose(&mut self, machine: &Machine) -> Result<Option<Move>> {
        if self.moves_left == 0 || self.heartbeat.check().is_err() {
            return Ok(None);
        }
        let any_move =
            |process: Id| machine.is_enabled(process).then(|| machine.pick_move(process, |_| 0));
        let nearest_move = |&hint: &Move| {
            let rescues_deadlock = machine.is_spurious(hint) && machine.is_deadlocked();
            // A hunt never draws a late time-out, so a hint that looks like one meant something else.
            if machine.allows(hint) && !rescues_deadlock && !machine.is_late_time_out(hint) {
                Some(hint)
            } else {
                any_move(hint.process as Id)
            }
        };
        let step = (self.hints.find_map(nearest_move))
            .or_else(|| self.last.and_then(any_move))
            .or_else(|| (0..machine.processes.len()).find_map(any_move));
        self.moves_left -= 1;
        self.last = step.map(|step| step.process as Id);
        Ok(step)
    }
}

/// Runs a schedule, and notes for each move the earlier ones that it must follow.
struct Dependencies<'a> {
    script: Script<'a>,
    needs: Vec<Vec<usize>>,
    /// The last move of each process.
    last_moves: Vec<Option<usize>>,
    uses: Vec<Uses>,
}

/// The latest moves on one primitive. Loads do not depend on each other.
#[derive(Clone, Default)]
struct Uses {
    last_change: Option<usize>,
    loads_since: Vec<usize>,
}

impl Dependencies<'_> {
    fn of(model: &Model, schedule: &[Move]) -> Result<Vec<Vec<usize>>> {
        let mut machine = Machine::new(model, false)?;
        let mut dependencies = Dependencies {
            script: Script::new(schedule),
            needs: Vec::new(),
            last_moves: vec![None; machine.processes.len()],
            uses: vec![Uses::default(); machine.holders.len()],
        };
        drive(&mut machine, &mut Invariants::none(), &mut dependencies)?;
        // Only code that does not repeat itself stops early, and the final replay reports that.
        dependencies.needs.resize(schedule.len(), Vec::new());
        Ok(dependencies.needs)
    }

    fn add(&mut self, process: Id, op: Op) {
        let index = self.needs.len();
        let mut needs = Vec::new();
        let mut objects = Vec::from_iter(op.object());
        match op {
            Op::Join(other) => needs.extend(self.last_moves[other]),
            Op::Wait { mutex, .. } | Op::Wake { mutex, .. } => objects.push(mutex),
            _ => {}
        }
        for object in objects {
            let uses = &mut self.uses[object];
            needs.extend(uses.last_change);
            if matches!(op, Op::Atomic { action: Action::Load, .. }) {
                uses.loads_since.push(index);
            } else {
                needs.append(&mut uses.loads_since);
                uses.last_change = Some(index);
            }
        }
        self.needs.push(needs);
        self.last_moves[process] = Some(index);
    }
}

impl Chooser for Dependencies<'_> {
    fn choose(&mut self, machine: &Machine) -> Result<Option<Move>> {
        let Some(step) = self.script.choose(machine)? else { return Ok(None) };
        let process = step.process as Id;
        self.add(process, machine.pending(process).expect("the move is allowed"));
        Ok(Some(step))
    }
}
