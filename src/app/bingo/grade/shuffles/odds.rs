//! Chernoff's bounds on how far a count strays under a uniform shuffle.

/// A count, and how unusual it is.
#[derive(Clone, Copy)]
pub(super) struct Tally {
    pub hits: usize,
    pub usual: f64,
    /// The logarithm of a bound on the chance of straying at least as far to that side.
    pub ln_chance: f64,
}

impl Tally {
    /// Of `draws` that each hit with `chance`. The bound holds without replacement too.
    pub fn draws(hits: usize, draws: usize, chance: f64) -> Self {
        let usual = draws as f64 * chance;
        let misses = surprise(draws - hits, draws as f64 - usual);
        Self { hits, usual, ln_chance: -surprise(hits, usual) - misses }
    }

    /// Of `draws` that each hit with at most `most_chance`, whatever came before. So only too many
    /// hits tell anything.
    pub fn at_most(hits: usize, draws: usize, most_chance: f64, usual_chance: f64) -> Self {
        let bound = Self::draws(hits, draws, most_chance);
        let ln_chance = if hits as f64 > bound.usual { bound.ln_chance } else { 0.0 };
        Self { hits, usual: draws as f64 * usual_chance, ln_chance }
    }

    /// Of the places in which each of so many `orders` agrees with a given one. No factorial moment
    /// of that count exceeds a Poisson variable's of mean 1, so its bound for too many holds.
    pub fn matches(hits: usize, orders: usize) -> Self {
        let usual = orders as f64;
        let ln_chance =
            if hits > orders { hits as f64 - usual - surprise(hits, usual) } else { 0.0 };
        Self { hits, usual, ln_chance }
    }
}

/// One term of the relative entropy.
fn surprise(count: usize, usual: f64) -> f64 {
    if count == 0 { 0.0 } else { count as f64 * (count as f64 / usual).ln() }
}

/// The chance that none of the first `places` of `length` keeps its number, by inclusion and
/// exclusion.
pub(super) fn of_no_match(places: usize, length: usize) -> f64 {
    let mut term = 1.0;
    let mut sum = term;
    for kept in 0..places {
        term *= -((places - kept) as f64) / ((kept + 1) * (length - kept)) as f64;
        sum += term;
    }
    sum
}

/// The chance that two of `length` numbers in a row differ by at most `most`.
pub(super) fn of_close_pair(most: usize, length: usize) -> f64 {
    1.0 - ((length - most) * (length - most - 1)) as f64 / (length * (length - 1)) as f64
}
