//! The random schedulers of a hunt. Stored seeds depend on every draw made here.
//!
//! PCT follows Burckhardt, Kothari, Musuvathi and Nagarakatte (2010): the enabled process of highest
//! priority runs, and at a few random steps it drops to the lowest. Here the number of those steps
//! and the length that they are spread over are drawn for each run, and a process that keeps the
//! turn for long also drops, so that a spin loop cannot use up the run.

use crate::machine::{Chooser, Invariants, Machine, drive};
use crate::results::Move;
use crate::runtime::Id;
use riffle_base::random::Stream;
use riffle_base::{Random, Result};

const SPURIOUS_ONE_IN: u32 = 32;
const LONGEST_TURN: u32 = 500;
/// PCT's change points are spread over a length drawn from 8, 16, and so on up to 2,048 moves.
const SHORTEST_SPREAD: u32 = 8;
const SPREADS: u32 = 9;
const MOST_CHANGE_POINTS: u32 = 5;

/// How a hunt picks who moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scheduler {
    /// Any enabled process, uniformly. Good at bugs that need many processes in step.
    #[default]
    Random,
    /// Probabilistic concurrency testing. Good at bugs that need one process to fall far behind.
    Pct,
}

struct Priorities {
    /// Highest first.
    order: Vec<Id>,
    change_points: Vec<usize>,
    turn_length: u32,
}

impl Priorities {
    fn new(processes: usize, random: &mut Random) -> Self {
        let mut order: Vec<Id> = (0..processes).collect();
        random.shuffle(&mut order);
        let length = SHORTEST_SPREAD << random.below(SPREADS);
        let count = random.below(MOST_CHANGE_POINTS + 1);
        let change_points = (0..count).map(|_| random.below(length) as usize).collect();
        Self { order, change_points, turn_length: 0 }
    }

    fn pick(&mut self, machine: &Machine, step: usize) -> Option<Id> {
        let rank = self.order.iter().position(|&process| machine.is_enabled(process))?;
        let process = self.order[rank];
        self.turn_length += 1;
        if self.change_points.contains(&step) || self.turn_length > LONGEST_TURN {
            self.order[rank..].rotate_left(1);
            self.turn_length = 0;
        }
        Some(process)
    }
}

/// Which invariants end a run, and which moves it may make.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub only: Option<&'a str>,
    pub spurious_wake_ups: bool,
}

impl Scope<'_> {
    pub const EVERYTHING: Self = Self { only: None, spurious_wake_ups: true };
}

/// Moves `machine` until it ends, fails or has made `most_moves`, and gives the moves.
/// `before_move` can stop the run with an error.
pub(super) fn run(
    machine: &mut Machine,
    scheduler: Scheduler,
    seed: u64,
    most_moves: usize,
    scope: Scope<'_>,
    before_move: impl FnMut() -> Result<()>,
) -> Result<Vec<Move>> {
    let mut random = Random::for_stream(seed, Stream::Schedule);
    let policy = match scheduler {
        Scheduler::Random => Policy::Uniform { enabled: Vec::new() },
        Scheduler::Pct => Policy::Pct(Priorities::new(machine.processes.len(), &mut random)),
    };
    let mut chooser = RandomMoves {
        policy,
        random,
        moves_made: 0,
        most_moves,
        wakes_spuriously: scope.spurious_wake_ups,
        before_move,
    };
    let mut invariants =
        Invariants::new(&machine.instance, |it| scope.only.is_none_or(|only| only == it))?;
    drive(machine, &mut invariants, &mut chooser)
}

enum Policy {
    /// `enabled` is only kept so that it is allocated once.
    Uniform {
        enabled: Vec<Id>,
    },
    Pct(Priorities),
}

struct RandomMoves<F> {
    policy: Policy,
    random: Random,
    moves_made: usize,
    most_moves: usize,
    wakes_spuriously: bool,
    before_move: F,
}

impl<F> RandomMoves<F> {
    fn pick_process(&mut self, machine: &Machine) -> Option<Id> {
        match &mut self.policy {
            Policy::Pct(priorities) => priorities.pick(machine, self.moves_made),
            Policy::Uniform { enabled } => {
                enabled.clear();
                enabled.extend(
                    (0..machine.processes.len()).filter(|&process| machine.is_enabled(process)),
                );
                if enabled.is_empty() {
                    return None;
                }
                Some(enabled[self.random.below(enabled.len() as u32) as usize])
            }
        }
    }

    /// Now and then draws a process, which wakes if it is parked.
    fn pick_spurious_wake_up(&mut self, machine: &Machine) -> Option<Move> {
        if self.random.below(SPURIOUS_ONE_IN) != 0 {
            return None;
        }
        let process = self.random.below(machine.processes.len() as u32) as Id;
        machine.is_parked(process).then(|| Move::new(process, Move::SPURIOUS))
    }
}

impl<F: FnMut() -> Result<()>> Chooser for RandomMoves<F> {
    fn choose(&mut self, machine: &Machine) -> Result<Option<Move>> {
        if self.moves_made == self.most_moves {
            return Ok(None);
        }
        // This comes first, so that a spurious wake-up never rescues a deadlock.
        let Some(process) = self.pick_process(machine) else { return Ok(None) };
        (self.before_move)()?;
        self.moves_made += 1;
        let step = self.pick_spurious_wake_up(machine).filter(|_| self.wakes_spuriously);
        Ok(Some(
            step.unwrap_or_else(|| {
                machine.pick_move(process, |options| self.random.below(options))
            }),
        ))
    }
}
