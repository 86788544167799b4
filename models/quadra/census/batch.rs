//! Many deals played together, a round at a time.

use super::lanes::{Column, DEPTH, Lanes};
use super::openings::Opening;
use super::rounds::{BELOW_LEAD, LEAD_SHIFT, Rounds};
use super::tally::{Count, Findings};

/// After this many rounds, the few deals left are played one by one with a search for a cycle.
const ROUNDS_TOGETHER: usize = 24;
const LEADS: usize = 1 << (u32::BITS - LEAD_SHIFT);

/// Deals after round one, as a column for each seat. A deal's *tag* is its row at the start.
pub(super) struct Batch {
    words: Vec<Column>,
    origins: Vec<Column>,
    counts: Vec<Count>,
    tags: Column,
    ended: Column,
}

impl Batch {
    pub fn new(seats: usize) -> Self {
        let columns = || vec![Column::EMPTY; seats];
        let (tags, ended) = (Column::EMPTY, Column::EMPTY);
        Self { words: columns(), origins: columns(), counts: Vec::new(), tags, ended }
    }

    pub fn len(&self) -> usize {
        self.counts.len()
    }

    pub fn room(&self) -> usize {
        DEPTH - self.len()
    }

    pub fn clear(&mut self) {
        self.counts.clear();
    }

    /// Adds one deal.
    pub fn push(&mut self, openings: impl Iterator<Item = Opening>) {
        let (row, mut count) = (self.len(), Count::ONE);
        for ((words, origins), opening) in
            self.words.iter_mut().zip(&mut self.origins).zip(openings)
        {
            (words.0[row], origins.0[row]) = (opening.word, opening.origin);
            count = count * opening.count;
        }
        self.counts.push(count);
    }

    /// Adds a deal for each row of `tails`, which fills the last seats, with `head` in the first.
    /// Each stands for `rotations` times as many.
    pub fn push_all(&mut self, head: &[Opening], tails: &Batch, rotations: usize) {
        let rows = self.len()..self.len() + tails.len();
        let mut count = Count { deals: rotations as u64, orders: rotations as u64 };
        for (seat, opening) in head.iter().enumerate() {
            self.words[seat].0[rows.clone()].fill(opening.word);
            self.origins[seat].0[rows.clone()].fill(opening.origin);
            count = count * opening.count;
        }
        for (own, theirs) in [(&mut self.words, &tails.words), (&mut self.origins, &tails.origins)]
        {
            for (own, theirs) in own[head.len()..].iter_mut().zip(theirs) {
                own.0[rows.clone()].copy_from_slice(&theirs.0[..tails.len()]);
            }
        }
        self.counts.extend(tails.counts.iter().map(|&tail| tail * count));
    }

    pub fn origins(&self, tag: u32) -> impl Iterator<Item = u32> {
        self.origins.iter().map(move |column| column.0[tag as usize])
    }

    /// Plays every deal to its end or to a cycle, and records it. With a `horizon`, it stops after
    /// that round and gives the tags of the deals that go on. `cell` turns an origin into a cell.
    pub fn play(
        &mut self,
        (rounds, lanes): (&Rounds, Lanes),
        horizon: Option<usize>,
        findings: &mut Findings,
        cell: impl Fn(u32) -> u32,
    ) -> Vec<u32> {
        let (mut live, mut round) = (self.len(), 1);
        self.tags.0[..live].iter_mut().zip(0..).for_each(|(tag, row)| *tag = row);
        loop {
            let left = lanes.sift(&mut self.words, &mut self.tags, &mut self.ended, live);
            self.record_ended(live - left, round, rounds, findings, &cell);
            live = left;
            if live == 0 || round == horizon.unwrap_or(ROUNDS_TOGETHER) {
                break;
            }
            lanes.advance(rounds, &mut self.words, live);
            round += 1;
        }
        if horizon.is_some() {
            return self.tags.0[..live].to_vec();
        }
        let mut words = Vec::new();
        for (row, &tag) in self.tags.0[..live].iter().enumerate() {
            words.clear();
            words.extend(self.words.iter().map(|seat| seat.0[row]));
            let example = || self.origins(tag).map(&cell).collect();
            findings.record(rounds.play_out(&mut words, round), self.counts[tag as usize], example);
        }
        Vec::new()
    }

    fn record_ended(
        &self,
        number: usize,
        round: usize,
        rounds: &Rounds,
        findings: &mut Findings,
        cell: impl Fn(u32) -> u32,
    ) {
        let ended = &self.ended.0[..number];
        // Four sums for each lead, so that an addition need not wait for the one before.
        let mut sums = [[Count::default(); 4]; LEADS];
        for (row, &deal) in ended.iter().enumerate() {
            sums[(deal >> LEAD_SHIFT) as usize][row % 4] +=
                self.counts[(deal & BELOW_LEAD) as usize];
        }
        for (lead, sums) in (0..).zip(&sums).skip(1).take(rounds.size.pile() + 1) {
            let count: Count = sums.iter().copied().sum();
            let example = || {
                let first = ended.iter().find(|&deal| deal >> LEAD_SHIFT == lead);
                self.origins(first.expect("it was counted") & BELOW_LEAD).map(&cell).collect()
            };
            if count.deals > 0 {
                findings.record(Some(rounds.length(round, lead)), count, example);
            }
        }
    }
}
