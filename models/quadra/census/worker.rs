//! What one thread does with a piece of a census.

use super::batch::Batch;
use super::lanes::DEPTH;
use super::openings::Opening;
use super::plan::CensusPlan;
use super::tally::{Findings, Tally};
use crate::models::quadra::Deal;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub(super) struct Worker<'a> {
    plan: &'a CensusPlan,
    /// Deals of groups, each of which stands for its members and their rotations.
    merged: Batch,
    /// The rotations that each row of `merged` stands for, as runs of (end row, rotations).
    runs: Vec<(usize, usize)>,
    /// Deals that outlasted the horizon, each of which stands only for itself.
    single: Batch,
    findings: Findings,
}

impl<'a> Worker<'a> {
    pub fn new(plan: &'a CensusPlan) -> Self {
        let batch = || Batch::new(plan.rounds.size.players());
        Self { plan, merged: batch(), runs: Vec::new(), single: batch(), findings: <_>::default() }
    }

    /// Gives up once `unwanted` is set, since with many seats a piece can take hours.
    pub fn count(&mut self, piece: u64, unwanted: &AtomicBool) -> Option<Tally> {
        let CensusPlan { rounds, openings, blocks, .. } = self.plan;
        let mut tails = Batch::new(rounds.size.players());
        let mut add = |shares: &[u32], rotations| {
            self.add_block(shares, rotations, &mut tails);
            if unwanted.load(Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        blocks.visit(piece, &mut add).continue_value()?;
        self.play_merged();
        self.play_single();
        let deal = |cells: &[u32]| Deal::from_ranks(rounds.size, &openings.ranks(cells, rounds));
        Some(std::mem::take(&mut self.findings).into_tally(deal))
    }

    fn add_block(&mut self, shares: &[u32], rotations: usize, tails: &mut Batch) {
        let groups = |(seat, &share)| self.plan.openings.groups(seat, share);
        let seats: Vec<&[Opening]> = shares.iter().enumerate().map(groups).collect();
        // The last seats are written out once and then copied. Two of them make a long enough copy.
        let rows = |first: usize| seats[first..].iter().map(|seat| seat.len()).product::<usize>();
        let split = (seats.len() - 2..seats.len()).find(|&first| rows(first) <= DEPTH);
        let (first_seats, last_seats) = seats.split_at(split.unwrap_or(seats.len()));
        tails.clear();
        each_choice(last_seats, &mut Vec::new(), &mut |tail| tails.push(tail.iter().copied()));
        each_choice(first_seats, &mut Vec::new(), &mut |head| {
            if self.merged.room() < tails.len() {
                self.play_merged();
            }
            self.merged.push_all(head, tails, rotations);
            self.runs.push((self.merged.len(), rotations));
        });
    }

    fn play_merged(&mut self) {
        let CensusPlan { rounds, lanes, horizon, openings, .. } = self.plan;
        let first_member = |group| openings.members(group)[0];
        let (mut members, mut chosen) = (Vec::new(), Vec::new());
        for tag in self.merged.play((rounds, *lanes), *horizon, &mut self.findings, first_member) {
            // Beyond the horizon nothing is known to be alike, so each deal starts again by itself.
            let (_, rotations) = self.runs[self.runs.partition_point(|run| run.0 <= tag as usize)];
            members.clear();
            members.extend(self.merged.origins(tag).map(|group| openings.members(group)));
            for _ in 0..rotations {
                each_choice(&members, &mut chosen, &mut |cells| self.add_single(cells));
                members.rotate_left(1);
            }
        }
        self.merged.clear();
        self.runs.clear();
    }

    fn add_single(&mut self, cells: &[u32]) {
        if self.single.room() == 0 {
            self.play_single();
        }
        let alone = |(seat, &cell)| self.plan.openings.alone(seat, cell);
        self.single.push(cells.iter().enumerate().map(alone));
    }

    fn play_single(&mut self) {
        let CensusPlan { rounds, lanes, .. } = self.plan;
        self.single.play((rounds, *lanes), None, &mut self.findings, |cell| cell);
        self.single.clear();
    }
}

/// Calls `visit` with every way to add one item of each list to `chosen`.
fn each_choice<T: Copy>(lists: &[&[T]], chosen: &mut Vec<T>, visit: &mut impl FnMut(&[T])) {
    let Some((first, rest)) = lists.split_first() else { return visit(chosen) };
    for &item in *first {
        chosen.push(item);
        if rest.is_empty() {
            visit(chosen)
        } else {
            each_choice(rest, chosen, visit)
        }
        chosen.pop();
    }
}
