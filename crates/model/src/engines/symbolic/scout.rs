//! Learns transitions cheaply, before any diagram is built.
//!
//! Saturation needs its transitions in advance, and each that it lacks costs another round. Random
//! walks meet nearly all of them, and visit only states that are reachable. Every state that taught
//! something starts a walk of its own, which leads far along a counter. No verdict rests on what
//! the walks find: whatever they miss shows up in the diagram of reached states.

use super::meter::Meter;
use super::table::{Situation, State, Table, TransitionId};
use riffle_base::{Random, Result};
use std::collections::VecDeque;
use std::ops::Range;

/// In the first round, a walk ends once each process has had about so many turns without news.
const TURNS_WITHOUT_NEWS: usize = 24;
/// A model may have no end. It must get its first round all the same, to show a shallow bug.
const FIRST_SITUATIONS_PER_PROCESS: usize = 2048;
/// How many of the latest states that taught something are tried again, and at most how often.
const FRONTIER_STATES: usize = 8;
const MOST_RETRIES: usize = 16;
/// In units of [`Meter::spend`].
const WORK_OF_LEARNING: u64 = 300;
const WORK_OF_FILLING: u64 = 20;
const WORK_OF_A_TURN: u64 = 1;

/// Situations that are reachable, and were not known.
pub(super) struct Leads {
    pub situations: Vec<Situation>,
    /// Reachable states that have some of them.
    pub states: Vec<State>,
}

impl Leads {
    pub fn from_start(table: &Table) -> Self {
        Self { situations: Vec::new(), states: vec![table.first_state()] }
    }
}

/// Learns what `leads` show, and what lies near. It stops once the table has doubled.
pub(super) fn scout(table: &mut Table, leads: Leads, round: usize, meter: &Meter) -> Result<()> {
    let processes = table.processes().len();
    let known = table.situations().len();
    let mut scout = Scout {
        most_known: (2 * known).max(FIRST_SITUATIONS_PER_PROCESS * processes),
        patience: TURNS_WITHOUT_NEWS * processes * round,
        random: Random::new(round as u64),
        starts: leads.states.into(),
        frontier: VecDeque::new(),
        table,
        meter,
    };
    // However the walks go, these make sure that each round learns something.
    for situation in leads.situations {
        if !scout.must_stop() {
            scout.learn(situation)?;
        }
    }
    // Where a counter can be stopped, each walk may stop it, and the walks die out early. The more
    // rounds that has cost, the more often they are taken up again.
    let retries = (round - 1).min(MOST_RETRIES);
    while !scout.starts.is_empty() {
        while let Some(start) = scout.starts.pop_front() {
            scout.walk(start)?;
        }
        let frontier = std::mem::take(&mut scout.frontier);
        for _ in 0..retries {
            scout.starts.extend(frontier.iter().cloned());
        }
    }
    Ok(())
}

/// With whole automata no code is run, so every situation that might occur can be filled in.
pub(super) fn fill(table: &mut Table, meter: &Meter) -> Result<()> {
    loop {
        let mut unknown = Vec::new();
        for process in table.processes() {
            for location in table.values(process) {
                let contents: Vec<u32> = match table.location(process, location).watches {
                    Some(watched) => table.values(watched).collect(),
                    None => vec![0],
                };
                let all = contents.iter().map(|&content| Situation { process, location, content });
                unknown.extend(all.filter(|&it| table.transitions_from(it).is_none()));
            }
        }
        if unknown.is_empty() {
            table.is_full = true;
            return Ok(());
        }
        for situation in unknown {
            meter.spend(WORK_OF_FILLING)?;
            table.learn(situation)?;
        }
    }
}

struct Scout<'a> {
    table: &'a mut Table,
    meter: &'a Meter,
    random: Random,
    starts: VecDeque<State>,
    /// The latest states that taught something.
    frontier: VecDeque<State>,
    most_known: usize,
    patience: usize,
}

impl Scout<'_> {
    fn must_stop(&self) -> bool {
        self.table.situations().len() >= self.most_known || !self.table.is_safe_to_walk()
    }

    fn learn(&mut self, situation: Situation) -> Result<Range<TransitionId>> {
        self.meter.spend(WORK_OF_LEARNING)?;
        self.table.learn(situation)
    }

    fn walk_again_from(&mut self, state: &State) {
        self.starts.push_back(state.clone());
        self.frontier.push_back(state.clone());
        if self.frontier.len() > FRONTIER_STATES {
            self.frontier.pop_front();
        }
    }

    fn below(&mut self, count: usize) -> usize {
        self.random.below(count as u32) as usize
    }

    fn walk(&mut self, mut state: State) -> Result<()> {
        let mut turns_without_news = 0;
        while turns_without_news < self.patience && !self.must_stop() {
            let process = self.below(self.table.processes().len());
            let situation = self.table.situation(process, &state);
            turns_without_news += 1;
            let transitions = match self.table.transitions_from(situation) {
                Some(transitions) => transitions,
                None => {
                    self.meter.spend(turns_without_news as u64 * WORK_OF_A_TURN)?;
                    turns_without_news = 0;
                    self.walk_again_from(&state);
                    self.learn(situation)?
                }
            };
            if transitions.is_empty() {
                continue;
            }
            let transition = transitions.start + self.below(transitions.len());
            // After a failure nobody moves, so what would follow it is not reachable.
            if self.table.transitions[transition].fails.is_none() {
                let pick =
                    |waiters: &[_]| waiters[self.random.below(waiters.len() as u32) as usize];
                self.table.apply(transition, &mut state, pick);
            }
        }
        self.meter.spend(turns_without_news as u64 * WORK_OF_A_TURN)
    }
}
