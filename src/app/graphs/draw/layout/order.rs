//! Orders the slots of each row, so that few edges cross: the barycentre heuristic.
//!
//! Crossings are counted with a Fenwick tree, as by Barth, Jünger and Mutzel (2002).

use super::{Grid, Sweep};

const LEAST_SWEEPS: usize = 4;
const MOST_SWEEPS: usize = 24;

/// A slot, and the mean place of its neighbours.
struct Wish {
    slot: usize,
    barycentre: f64,
}

impl Grid {
    /// Keeps the best order that any sweep gives.
    pub(super) fn order(&mut self) {
        // For each slot, its place in its row.
        let mut places = vec![0; self.slots.len()];
        for row in &self.rows {
            number(row, &mut places);
        }
        let mut fewest_crossings = usize::MAX;
        let mut best_rows = Vec::new();
        for sweep in self.sweeps(LEAST_SWEEPS, MOST_SWEEPS) {
            for row in self.rows_in(sweep) {
                self.sort_row(row, sweep, &places);
                number(&self.rows[row], &mut places);
            }
            let crossings = self.crossings(&places);
            if crossings < fewest_crossings {
                fewest_crossings = crossings;
                best_rows.clone_from(&self.rows);
            }
        }
        self.rows = best_rows;
    }

    /// A slot with no neighbour in the row that the sweep comes from stays where it is.
    fn sort_row(&mut self, row: usize, sweep: Sweep, places: &[usize]) {
        let mut open_places = Vec::new();
        let mut wishes = Vec::new();
        for (place, &slot) in self.rows[row].iter().enumerate() {
            let links = match sweep {
                Sweep::Down => &self.slots[slot].above,
                Sweep::Up => &self.slots[slot].below,
            };
            if !links.is_empty() {
                let sum: usize = links.iter().map(|link| places[link.slot]).sum();
                wishes.push(Wish { slot, barycentre: sum as f64 / links.len() as f64 });
                open_places.push(place);
            }
        }
        wishes.sort_by(|one, other| one.barycentre.total_cmp(&other.barycentre));
        for (place, wish) in open_places.into_iter().zip(wishes) {
            self.rows[row][place] = wish.slot;
        }
    }

    /// Two links cross if the one that starts further left ends further right.
    fn crossings(&self, places: &[usize]) -> usize {
        let mut crossings = 0;
        for (upper, lower) in self.rows.iter().zip(self.rows.iter().skip(1)) {
            let mut ends = FenwickTree::new(lower.len());
            for &slot in upper {
                let links = &self.slots[slot].below;
                for link in links {
                    crossings += ends.count_after(places[link.slot]);
                }
                for link in links {
                    ends.add(places[link.slot]);
                }
            }
        }
        crossings
    }
}

fn number(row: &[usize], places: &mut [usize]) {
    for (place, &slot) in row.iter().enumerate() {
        places[slot] = place;
    }
}

/// A multiset of places.
struct FenwickTree {
    sums: Vec<usize>,
    total: usize,
}

impl FenwickTree {
    fn new(places: usize) -> Self {
        Self { sums: vec![0; places], total: 0 }
    }

    fn add(&mut self, mut place: usize) {
        self.total += 1;
        while place < self.sums.len() {
            self.sums[place] += 1;
            place |= place + 1;
        }
    }

    fn count_after(&self, place: usize) -> usize {
        let mut count = self.total;
        let mut end = place + 1;
        while end > 0 {
            count -= self.sums[end - 1];
            end &= end - 1;
        }
        count
    }
}

#[cfg(test)]
mod tests {
    use super::FenwickTree;
    use riffle_base::Random;

    #[test]
    fn the_tree_counts_as_a_plain_list_does() {
        let mut random = Random::new(1);
        let mut tree = FenwickTree::new(13);
        let mut added = Vec::new();
        for _ in 0..200 {
            let place = random.below(13) as usize;
            let after = added.iter().filter(|&&other| other > place).count();
            assert_eq!(tree.count_after(place), after);
            tree.add(place);
            added.push(place);
        }
    }
}
