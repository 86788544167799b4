//! Finds a short way from a state into a set.
//!
//! Saturation tells which states are reachable, but not how. So the search is made again in
//! stages, each a set that holds the one before, and the way is then read off backwards.
//!
//! If each stage adds one transition of anybody, the way is a shortest one. But such stages must
//! count the transitions of all processes together, and can be far larger than the reachable set.
//! If they grow too dear the processes take turns, one to a stage, which needs no such count
//! (chaining: Roig, Cortadella and Pastor, 1995). That way is then shrunk.

use super::diagram::{Events, Set};
use super::space::{Direction, Space};
use super::table::{State, Table, TransitionId};
use crate::learn::routes;
use crate::results::Move;
use crate::runtime::Id;
use riffle_base::Result;

/// The most work for a shortest way: about half a second.
const WORK_FOR_SHORTEST: u64 = 8_000_000;

/// One transition of a run.
#[derive(Clone)]
pub struct Step {
    pub transition: TransitionId,
    /// Whom each of its `notify_one` woke.
    woken: Vec<u32>,
    pub target: State,
}

/// Where a way may go.
#[derive(Clone, Copy)]
pub(super) struct Terrain<'a> {
    pub transitions: &'a [TransitionId],
    pub within: Option<&'a Set>,
}

pub(super) fn moves(table: &Table, steps: &[Step]) -> Vec<Move> {
    let of_step = |step: &Step| {
        let transition = &table.transitions[step.transition];
        routes::moves(transition.from.process, &transition.route.operations, &step.woken)
    };
    steps.iter().flat_map(of_step).collect()
}

/// The state in which `steps` end, if they begin in `start`.
pub(super) fn end_of<'a>(start: &'a [u32], steps: &'a [Step]) -> &'a [u32] {
    steps.last().map_or(start, |step| &step.target)
}

/// A way from `start` to a state of `goal`. There must be one.
pub(super) fn way(
    space: &mut Space,
    start: &[u32],
    goal: &Set,
    terrain: Terrain,
) -> Result<Vec<Step>> {
    let everybody = [space.events(terrain.transitions, Direction::Forward)];
    if let Some(stages) = stages(space, start, goal, &everybody, terrain, WORK_FOR_SHORTEST)? {
        return read_back(space, &stages, goal, terrain);
    }
    let turns = turns(space, terrain.transitions);
    let stages = stages(space, start, goal, &turns, terrain, u64::MAX)?;
    let steps = read_back(space, &stages.expect("the work has no limit"), goal, terrain)?;
    shrink(space, start, steps, goal, terrain)
}

/// One of `transitions` from `start` into `within`. There must be one.
pub(super) fn one_step(space: &mut Space, start: &[u32], terrain: Terrain) -> Result<Step> {
    let here = space.singleton(start)?;
    let targets = space.image(&here, terrain.transitions, Direction::Forward, terrain.within)?;
    let target = space.shallowest(&targets)?;
    Ok(step_between(space.table, start, &target, terrain.transitions))
}

pub(super) fn own_transitions(
    table: &Table,
    among: &[TransitionId],
    process: Id,
) -> Vec<TransitionId> {
    among.iter().copied().filter(|&it| table.transitions[it].from.process == process).collect()
}

/// The events of each process.
pub(super) fn turns(space: &mut Space, transitions: &[TransitionId]) -> Vec<Events> {
    let table = space.table;
    let own = table.processes().map(|process| own_transitions(table, transitions, process));
    own.map(|own| space.events(&own, Direction::Forward)).collect()
}

/// Sets that grow from `start` by each of `turns` in rotation, of which only the last meets `goal`.
fn stages(
    space: &mut Space,
    start: &[u32],
    goal: &Set,
    turns: &[Events],
    terrain: Terrain,
    most_work: u64,
) -> Result<Option<Vec<Set>>> {
    let work_before = space.meter.work();
    let mut reached = space.singleton(start)?;
    let mut stages = vec![reached.clone()];
    while space.forest.intersection(&reached, goal)?.is_empty() {
        if space.meter.work() - work_before > most_work {
            return Ok(None);
        }
        let next =
            space.forest.image(&reached, &turns[stages.len() % turns.len()], terrain.within)?;
        reached = space.forest.union(&reached, &next)?;
        let a_rotation_ago = stages.len().checked_sub(turns.len()).map(|index| &stages[index]);
        assert!(a_rotation_ago != Some(&reached), "the goal of a way cannot be reached");
        stages.push(reached.clone());
    }
    Ok(Some(stages))
}

fn read_back(space: &mut Space, stages: &[Set], goal: &Set, terrain: Terrain) -> Result<Vec<Step>> {
    let table = space.table;
    // A story without spurious wake-ups is easier to believe, so those come last.
    let mut groups: Vec<(Vec<TransitionId>, Events)> = Vec::new();
    for spurious in [false, true] {
        for process in table.processes().rev() {
            let mut group = own_transitions(table, terrain.transitions, process);
            group.retain(|&transition| table.transitions[transition].route.spurious == spurious);
            let undo = space.events(&group, Direction::Backward);
            groups.push((group, undo));
        }
    }

    let ends = space.forest.intersection(&stages[stages.len() - 1], goal)?;
    let mut here = space.shallowest(&ends)?;
    let mut steps = Vec::new();
    let mut last_group = 0;
    'steps: loop {
        let first_stage = stages.partition_point(|stage| !space.contains(stage, &here));
        let Some(earlier) = stages[..first_stage].last() else { break };
        let target = space.singleton(&here)?;
        // A story is easier to follow if a process keeps its turn for as long as it can.
        for index in std::iter::once(last_group).chain(0..groups.len()) {
            let (group, undo) = &groups[index];
            let sources = space.forest.image(&target, undo, Some(earlier))?;
            if !sources.is_empty() {
                let source = space.shallowest(&sources)?;
                steps.push(step_between(table, &source, &here, group));
                here = source;
                last_group = index % table.processes().len();
                continue 'steps;
            }
        }
        unreachable!("a state that is new in a stage comes from the stage before");
    }
    steps.reverse();
    Ok(steps)
}

fn step_between(table: &Table, source: &[u32], target: &[u32], among: &[TransitionId]) -> Step {
    let attempt = |&transition: &TransitionId| {
        let from = table.transitions[transition].from;
        if table.situation(from.process, source) != from {
            return None;
        }
        let step = make_step(table, transition, source, |waiter| source[waiter] != target[waiter]);
        (step.target == target).then_some(step)
    };
    among.iter().find_map(attempt).expect("the relation has only what the table has")
}

/// Makes a transition, in which each `notify_one` wakes a waiter that is `preferred` if it can.
fn make_step(
    table: &Table,
    transition: TransitionId,
    source: &[u32],
    preferred: impl Fn(Id) -> bool,
) -> Step {
    let mut target = source.to_vec();
    let pick =
        |waiters: &[Id]| waiters.iter().copied().find(|&it| preferred(it)).unwrap_or(waiters[0]);
    let woken = table.apply(transition, &mut target, pick);
    Step { transition, woken, target }
}

/// Leaves out stretches of one process's steps, for as long as the rest still leads to `goal`.
fn shrink(
    space: &Space,
    start: &[u32],
    mut steps: Vec<Step>,
    goal: &Set,
    terrain: Terrain,
) -> Result<Vec<Step>> {
    let table = space.table;
    let mover = |step: &Step| table.transitions[step.transition].from.process;
    loop {
        let length_before = steps.len();
        for first in (0..steps.len()).rev() {
            let Some(process) = steps.get(first).map(mover) else { continue };
            let own = (first..steps.len()).rev().filter(|&index| mover(&steps[index]) == process);
            let without_up_to = |last: usize| {
                let is_kept = |index: &usize| {
                    !(first..=last).contains(index) || mover(&steps[*index]) != process
                };
                let kept = (0..steps.len()).filter(is_kept).map(|index| &steps[index]);
                imitate(space, start, kept, goal, terrain)
            };
            let attempts = own.clone().count();
            space.meter.spend((attempts * steps.len() * start.len()) as u64)?;
            if let Some(shorter) = own.clone().find_map(without_up_to) {
                steps = shorter;
            }
        }
        if steps.len() == length_before {
            return Ok(steps);
        }
    }
}

/// The way in which the processes of `pattern` move in the same order and make the same choices,
/// if it is allowed and meets `goal`. It ends as soon as it does.
fn imitate<'a>(
    space: &Space,
    start: &[u32],
    pattern: impl Iterator<Item = &'a Step>,
    goal: &Set,
    terrain: Terrain,
) -> Option<Vec<Step>> {
    let table = space.table;
    let mut steps = Vec::new();
    for original in pattern {
        let here = end_of(start, &steps);
        let from = table.transitions[original.transition].from;
        let option = original.transition - table.transitions_from(from)?.start;
        let transition =
            table.transitions_from(table.situation(from.process, here))?.nth(option)?;
        terrain.transitions.binary_search(&transition).ok()?;
        let step = make_step(table, transition, here, |it| original.woken.contains(&(it as u32)));
        if terrain.within.is_some_and(|within| !space.contains(within, &step.target)) {
            return None;
        }
        let has_arrived = space.contains(goal, &step.target);
        steps.push(step);
        if has_arrived {
            return Some(steps);
        }
    }
    None
}
