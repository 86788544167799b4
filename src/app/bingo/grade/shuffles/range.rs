//! The sets of places, or of numbers, that the tests count in.

use riffle_base::phrase::Phrase;

/// Every row of cards up to this size is one of the ranges.
const LONGEST_STEP: usize = 10;

/// As Octave's `start:step:end`, counted from 0.
#[derive(Clone, Copy)]
pub(super) struct Range {
    start: usize,
    step: usize,
    pub count: usize,
}

impl Range {
    pub fn one(member: usize) -> Self {
        Self { start: member, step: 1, count: 1 }
    }

    /// The halves of `0..length`, their halves and so on; then every second member, every third…
    pub fn parts_of(length: usize) -> Vec<Self> {
        let mut parts = Vec::new();
        let mut to_halve = vec![Self { start: 0, step: 1, count: length }];
        while let Some(Self { start, step, count }) = to_halve.pop() {
            let half = count / 2;
            let halves = [
                Self { start, step, count: half },
                Self { start: start + half, step, count: count - half },
            ];
            parts.extend(halves);
            to_halve.extend(halves.into_iter().filter(|half| half.count > 1));
        }
        for step in 2..=LONGEST_STEP.min(length / 2) {
            let from = |start| Self { start, step, count: (length - start).div_ceil(step) };
            parts.extend((0..step).map(from));
        }
        parts
    }

    pub fn members(self) -> impl Iterator<Item = usize> {
        (0..self.count).map(move |index| self.start + index * self.step)
    }

    /// The two ways to pair each member with a neighbour: the pairs' first members, and their second.
    pub fn neighbours(self) -> impl Iterator<Item = [Self; 2]> {
        let pairing = move |skipped: usize| {
            let count = (self.count - skipped) / 2;
            let from =
                |index| Self { start: self.start + index * self.step, step: 2 * self.step, count };
            (count > 0).then(|| [from(skipped), from(skipped + 1)])
        };
        [0, 1].into_iter().filter_map(pairing)
    }

    /// As it is typed in Octave.
    pub fn counted_from(self, first: usize) -> Phrase {
        let start = first + self.start;
        let end = start + (self.count - 1) * self.step;
        Phrase::from(match (self.count, self.step) {
            (1, _) => start.to_string(),
            (_, 1) => format!("{start}:{end}"),
            (_, step) => format!("{start}:{step}:{end}"),
        })
    }
}
