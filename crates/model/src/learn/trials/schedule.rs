//! The random schedule of one trial.

use crate::learn::routes::Rules;
use crate::machine::Machine;
use crate::results::Move;
use crate::runtime::Id;
use riffle_base::Random;

/// A process loses its turn at one move in so many. Short turns mix the processes finely, and
/// long ones let one get far ahead, so each trial draws its own.
const TURN_LENGTHS: [u32; 4] = [1, 2, 8, 64];
/// A parked process that has the turn wakes spuriously once in so many times.
const SPURIOUS_ONE_IN: [u32; 3] = [1, 4, 64];

pub(super) struct RandomSchedule {
    random: Random,
    rules: Rules,
    turn_length: u32,
    spurious_one_in: u32,
    current: Option<Id>,
}

impl RandomSchedule {
    pub fn new(seed: u64, rules: Rules) -> Self {
        let mut random = Random::new(seed);
        let turn_length = pick(&mut random, &TURN_LENGTHS);
        let spurious_one_in = pick(&mut random, &SPURIOUS_ONE_IN);
        Self { random, rules, turn_length, spurious_one_in, current: None }
    }

    /// A move that the search would make too, or `None` at the end of the run.
    pub fn next_move(&mut self, machine: &Machine) -> Option<Move> {
        let can_move = |&process: &Id| machine.is_enabled(process);
        let enabled: Vec<Id> = (0..machine.processes.len()).filter(can_move).collect();
        if enabled.is_empty() {
            return None;
        }
        if self.rules.spurious_wake_ups && machine.parked > 0 {
            let process = self.random.below(machine.processes.len() as u32) as Id;
            if machine.is_parked(process) && self.random.below(self.spurious_one_in) == 0 {
                return Some(Move::new(process, Move::SPURIOUS));
            }
        }
        let keeps_turn = self.random.below(self.turn_length) != 0;
        let process = match self.current.filter(|process| keeps_turn && enabled.contains(process)) {
            Some(process) => process,
            None => pick(&mut self.random, &enabled),
        };
        self.current = Some(process);
        Some(machine.pick_move(process, |options| self.random.below(options)))
    }
}

fn pick<T: Copy>(random: &mut Random, options: &[T]) -> T {
    options[random.below(options.len() as u32) as usize]
}
