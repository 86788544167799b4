//! Chooses the level of each variable, which decides the size of every diagram.
//!
//! A diagram is narrow at a level if the variables above it have little to do with those below.
//! So the processes are lined up with those that share most side by side, in the manner of King's
//! ordering of sparse matrices (1970). Each primitive is then put among its main users.

use super::diagram::Level;
use super::table::{Table, Variable};
use crate::runtime::Id;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A *main user* of a primitive gives it at least this much of the attention that any user does.
const MAIN_SHARE: f64 = 0.6;
/// A primitive with more values than this is taken for a counter.
const MANY_VALUES: usize = 256;
/// So is one with more than this, if a user has locations enough to remember each, like a ticket.
const MANY_COPIED_VALUES: usize = 16;
/// What one primitive adds to the ties of each of its main users. Integers keep equal sums equal.
const TIE: i64 = 1 << 20;

pub(super) struct Order {
    /// By level.
    pub variables: Vec<Variable>,
    /// By variable. One that nobody watches never changes, and has no level.
    levels: Vec<Option<Level>>,
}

impl Order {
    pub fn of(table: &Table) -> Self {
        let users = main_users(table);
        let line = line_up(&ties(table, &users));
        let mut ranks = vec![0; line.len()];
        for (rank, &process) in line.iter().enumerate() {
            ranks[process] = rank;
        }
        let mut seats: Vec<(Seat, Variable)> = Vec::new();
        for process in table.processes() {
            seats.push((Seat { rank: ranks[process], side: Side::Process }, process));
        }
        for (&primitive, users) in users.iter().filter(|(it, _)| !table.is_process(**it)) {
            let user_ranks: Vec<usize> = users.iter().map(|&user| ranks[user]).collect();
            let values = table.values(primitive).count();
            let is_copied = |&user: &Id| table.values(user).count() >= values;
            let is_counter =
                values > MANY_VALUES || values > MANY_COPIED_VALUES && users.iter().any(is_copied);
            seats.push((seat(&user_ranks, is_counter), primitive));
        }
        seats.sort_unstable();

        let variables: Vec<Variable> = seats.into_iter().map(|(_, variable)| variable).collect();
        let mut levels = vec![None; table.variables().len()];
        for (level, &variable) in variables.iter().enumerate() {
            levels[variable] = Some(level);
        }
        Self { variables, levels }
    }

    pub fn has_level(&self, variable: Variable) -> bool {
        self.levels[variable].is_some()
    }

    pub fn level(&self, variable: Variable) -> Level {
        self.levels[variable].expect("processes and all that they watch have levels")
    }
}

/// A place beside the process that has this rank in the line.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Seat {
    rank: usize,
    side: Side,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    Above,
    Process,
    Below,
    /// Below even the primitives that only neighbours share.
    FarBelow,
}

fn seat(user_ranks: &[usize], is_counter: bool) -> Seat {
    let first = user_ranks.iter().copied().min().expect("a watched primitive has a user");
    let last = user_ranks.iter().copied().max().unwrap_or(first);
    if is_counter {
        // Saturation counts up in place at an event's top level. Lower down, each new value would
        // copy a node that holds all the others.
        Seat { rank: first, side: Side::Above }
    } else if last - first <= 1 {
        Seat { rank: first, side: Side::Below }
    } else if user_ranks.len() == 2 {
        // Such a primitive closes a ring. Measured, its events cost half as much from above.
        Seat { rank: first, side: Side::Above }
    } else {
        // Then each user's events begin at its own level, and are saturated one user at a time.
        Seat { rank: last, side: Side::FarBelow }
    }
}

/// For each variable that is watched, the processes that watch it in the greatest share of their
/// locations. By their number, a coordinator would draw every channel away from its other end.
fn main_users(table: &Table) -> BTreeMap<Variable, Vec<Id>> {
    let mut uses: BTreeMap<Variable, BTreeMap<Id, f64>> = BTreeMap::new();
    for process in table.processes() {
        let share = 1.0 / table.values(process).count() as f64;
        for location in table.values(process) {
            if let Some(watched) = table.location(process, location).watches {
                *uses.entry(watched).or_default().entry(process).or_default() += share;
            }
        }
    }
    let main = |shares: BTreeMap<Id, f64>| {
        let least = shares.values().copied().fold(0.0, f64::max) * MAIN_SHARE;
        shares.keys().copied().filter(|user| shares[user] >= least).collect()
    };
    uses.into_iter().map(|(variable, shares)| (variable, main(shares))).collect()
}

/// How strongly each two processes are tied. What many share says little about any two of them.
fn ties(table: &Table, users: &BTreeMap<Variable, Vec<Id>>) -> Vec<Vec<i64>> {
    let count = table.processes().len();
    let mut ties = vec![vec![0; count]; count];
    for (&variable, users) in users {
        let joined = table.is_process(variable).then_some(variable);
        let group: Vec<Id> = users.iter().copied().chain(joined).collect();
        for &one in &group {
            for &other in group.iter().filter(|&&other| other != one) {
                ties[one][other] += TIE / (group.len() as i64 - 1);
            }
        }
    }
    ties
}

/// Takes next the process that leaves the fewest ties between those in the line and the rest.
/// Among equals it takes the nearest to the last one, and then the one that was declared first.
fn line_up(ties: &[Vec<i64>]) -> Vec<Id> {
    let mut line: Vec<Id> = Vec::new();
    let mut rest: Vec<Id> = (0..ties.len()).collect();
    while !rest.is_empty() {
        let preference = |&process: &Id| {
            let tie_to = |group: &[Id]| group.iter().map(|&it| ties[process][it]).sum::<i64>();
            let to_last = line.last().map_or(0, |&last| ties[process][last]);
            let to_line = tie_to(&line);
            (to_line == 0, tie_to(&rest) - to_line, Reverse(to_last))
        };
        let next = rest.iter().copied().min_by_key(preference).expect("some process is left");
        rest.retain(|&process| process != next);
        line.push(next);
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chain(processes: &[Id]) -> Vec<Vec<i64>> {
        let count = processes.iter().max().unwrap() + 1;
        let mut ties = vec![vec![0; count]; count];
        for pair in processes.windows(2) {
            ties[pair[0]][pair[1]] = TIE;
            ties[pair[1]][pair[0]] = TIE;
        }
        ties
    }

    #[test]
    fn neighbours_are_lined_up_however_they_were_declared() {
        assert_eq!(line_up(&chain(&[3, 0, 5, 1, 2, 4])), [3, 0, 5, 1, 2, 4]);
        assert_eq!(line_up(&chain(&[0, 2, 4, 1, 5, 3, 0])), [0, 2, 4, 1, 5, 3]);
    }
}
