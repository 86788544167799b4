//! The breadth-first search, which finds every state and decides the safety properties.
//!
//! A level is worked through in batches. Workers expand the states of a batch, and only read. One
//! thread then learns what they lacked, and judges the states that they marked. Last, each shard of
//! the store takes in its share of the successors.

mod chunk;
mod monitors;

use super::budget::{Budget, Stage};
use super::rounds::Interruption;
use super::store::{Address, SHARDS, Shard, Store};
use super::tables::{Plan, Tables};
use super::turns::Turns;
use crate::learn::automata::Automata;
use crate::learn::conditions::{Conditions, Learnt};
use crate::learn::options::STATES_AFTER_VIOLATION;
use crate::runtime::Value;
use chunk::{Batch, Chunk, Expander};
use indexmap::{IndexMap, IndexSet};
use monitors::Monitor;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use riffle_base::Result;
use riffle_base::limits::{stopped, usable_jobs};
use riffle_base::phrase::phrase;
use std::cell::OnceCell;
use std::ops::Range;

/// A smaller batch is not worth waking the workers for.
const PARALLEL_STATES: usize = 4096;
/// Limits are checked between batches. To keep them closely, a batch is at most this fraction of
/// the stored states, once those are many, and this fraction of the room left for more.
const STORED_PER_BATCH_STATE: usize = 32;
const SMALL_BATCH_STATES: usize = 1024;
const ROOM_PER_BATCH_STATE: usize = 8;

const WORK_OF_RESTORING: u64 = 8;

pub struct Search<'a> {
    pub automata: &'a mut Automata,
    pub plan: &'a mut Plan,
    pub budget: &'a Budget<'a>,
    pub properties: &'a [&'static str],
    pub tables: Tables,
    pub conditions: Conditions,
    pub store: Store,
    pub transitions: u64,
    /// A nearest state that violates each property.
    pub violations: IndexMap<&'static str, Address>,
    pub outcomes: IndexSet<Value>,
    /// Some run was cut off by a panic.
    pub met_failure: bool,
    /// It left off at no limit, but because it had gone far enough beyond a violation.
    pub is_stopped_by_violation: bool,
    /// The conditions that are still open, and so are evaluated in every state.
    monitors: Vec<Monitor>,
    jobs: usize,
}

impl<'a> Search<'a> {
    pub fn new(
        automata: &'a mut Automata,
        plan: &'a mut Plan,
        budget: &'a Budget<'a>,
        properties: &'a [&'static str],
        jobs: usize,
    ) -> Self {
        let tables = Tables::new(automata, plan);
        Self {
            monitors: Monitor::all(&automata.instance, properties),
            store: Store::new(tables.words),
            conditions: Conditions::new(),
            transitions: 0,
            violations: IndexMap::new(),
            outcomes: IndexSet::new(),
            met_failure: false,
            is_stopped_by_violation: false,
            automata,
            plan,
            budget,
            properties,
            tables,
            jobs,
        }
    }

    /// Finds every state, but leaves off once there are more than `large_at`.
    pub fn run(
        &mut self,
        large_at: u64,
        mut turns: Option<&mut Turns<'_>>,
    ) -> Result<(), Interruption> {
        let pool = OnceCell::new();
        let mut batch = Batch::default();
        let mut give_up_at = usize::MAX;
        for level in 0.. {
            let mut left: [Range<u32>; SHARDS] =
                std::array::from_fn(|shard| self.store.level_in(shard, level));
            if left.iter().all(Range::is_empty) {
                break;
            }
            self.plan.options.check_for_endless_counter(level, self.automata)?;
            loop {
                let states = batch.fill(&mut left, self.most_batch_states());
                if states == 0 {
                    break;
                }
                if self.store.len() as u64 > large_at {
                    return Err(Interruption::Large);
                }
                if self.store.len() > give_up_at {
                    self.is_stopped_by_violation = true;
                    let reason = phrase!("the search stopped after another property failed");
                    return Err(stopped(reason).into());
                }
                let mut workers = None;
                if self.jobs > 1 && states >= PARALLEL_STATES {
                    // If no threads can be had, this one does the work.
                    let build = || {
                        ThreadPoolBuilder::new().num_threads(usable_jobs(self.jobs)).build().ok()
                    };
                    workers = pool.get_or_init(build).as_ref();
                }
                let work_before = self.work();
                self.expand(batch.chunks(), workers)?;
                self.insert(batch.chunks(), workers)?;
                if !self.violations.is_empty() {
                    give_up_at = give_up_at.min(self.store.len() + STATES_AFTER_VIOLATION);
                } else if let Some(turns) = &mut turns {
                    turns.after(self.work() - work_before, self.automata)?;
                    if turns.forgotten.is_some() {
                        return Err(Interruption::Forgotten);
                    }
                }
            }
            self.store.close_level();
        }
        Ok(())
    }

    /// A transition takes time in proportion to the size of a state, and so does running a check.
    fn work(&self) -> u64 {
        let cells = (self.automata.processes.len() + self.automata.values.len()) as u64;
        self.transitions * self.tables.words as u64
            + self.automata.work()
            + self.conditions.runs * cells * WORK_OF_RESTORING
    }

    fn most_batch_states(&self) -> usize {
        let stored = self.store.len();
        let room = (self.budget.most_states() as usize).saturating_sub(stored);
        let usual = (stored / STORED_PER_BATCH_STATE).max(SMALL_BATCH_STATES);
        usual.min(room / ROOM_PER_BATCH_STATE).max(1)
    }

    /// Gives each chunk the successors of its states, and judges those states.
    fn expand(
        &mut self,
        chunks: &mut [Chunk],
        workers: Option<&ThreadPool>,
    ) -> Result<(), Interruption> {
        let expander = self.expander();
        let expand = |chunk: &mut Chunk| expander.expand_all(chunk);
        match workers {
            Some(pool) => pool.install(|| chunks.par_iter_mut().with_max_len(1).for_each(expand)),
            None => chunks.iter_mut().for_each(expand),
        }
        for chunk in chunks {
            let shard = chunk.shard;
            for &index in &chunk.put_aside {
                self.learn(Address { shard, index })?;
            }
            self.expander().expand_put_aside(chunk);
            for index in chunk.notable.drain(..) {
                self.judge(Address { shard, index })?;
            }
            self.transitions += std::mem::take(&mut chunk.transitions);
        }
        Ok(())
    }

    /// Stores the successors that are new.
    fn insert(&mut self, chunks: &[Chunk], workers: Option<&ThreadPool>) -> Result<()> {
        let words = self.tables.words;
        let mut growth_bytes = 0;
        for (number, shard) in self.store.shards.iter().enumerate() {
            let arriving_words: usize = chunks.iter().map(|it| it.successors[number].len()).sum();
            growth_bytes += shard.growth_bytes(arriving_words / words);
        }
        self.budget.limits.reserve(growth_bytes)?;

        let insert = |(number, shard): (usize, &mut Shard)| {
            for chunk in chunks {
                shard.insert(&chunk.successors[number], words);
            }
        };
        let shards = &mut self.store.shards;
        match workers {
            Some(pool) => {
                pool.install(|| shards.par_iter_mut().enumerate().with_max_len(1).for_each(insert));
            }
            None => shards.iter_mut().enumerate().for_each(insert),
        }
        self.budget.check(self.store.len(), Stage::FindingStates)
    }

    fn expander(&self) -> Expander<'_> {
        Expander {
            tables: &self.tables,
            conditions: &self.conditions,
            store: &self.store,
            monitors: &self.monitors,
        }
    }

    /// Runs the model's code for whatever the tables and the conditions do not know of a state.
    fn learn(&mut self, at: Address) -> Result<(), Interruption> {
        self.budget.check(self.store.len(), Stage::FindingStates)?;
        let state = self.store.state(at);
        self.tables.learn(self.automata, self.plan, state)?;
        let value_of = |read| self.tables.value(read, state);
        for monitor in &self.monitors {
            let local_is_read = &mut self.plan.local_is_read;
            let learnt =
                self.conditions.learn(monitor.condition, self.automata, local_is_read, value_of)?;
            if learnt == Learnt::NewLocalRead {
                return Err(Interruption::Outdated);
            }
        }
        Ok(())
    }

    /// The value of a condition in `state`, if it has been learnt.
    pub fn condition_value(&self, condition: usize, state: &[u64]) -> Option<bool> {
        self.conditions.value(condition, |read| self.tables.value(read, state))
    }
}
