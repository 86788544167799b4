//! What `patient` costs in moves, on the seeded deals that `greedy` finishes:
//! `cargo bench --bench patience`. It fails beyond 2%.

use rayon::prelude::*;
use riffle::models::quadra::{Deal, Forecast, Greedy, Patient, Size, Variant, forecast};

const SEEDS: u64 = 10_000_000;

/// One deal, and greedy's and patient's moves in it, if greedy finishes it.
fn lengths(seed: u64, variant: Variant) -> Option<[u64; 3]> {
    let deal = Deal::from_seed(Size::default(), seed);
    match (forecast(&deal, variant, &Greedy), forecast(&deal, variant, &Patient)) {
        (_, Forecast::Endless { .. }) => panic!("patient never ends on {deal}"),
        (Forecast::Endless { .. }, _) => None,
        (Forecast::Ends { length: greedy }, Forecast::Ends { length }) => Some([1, greedy, length]),
    }
}

fn main() {
    for variant in Variant::BOTH {
        let finished = (0..SEEDS).into_par_iter().filter_map(|seed| lengths(seed, variant));
        let [deals, greedy, patient] =
            finished.reduce(|| [0; 3], |sum, more| std::array::from_fn(|at| sum[at] + more[at]));
        let mean = |moves| moves as f64 / deals as f64;
        let excess = 100.0 * (mean(patient) / mean(greedy) - 1.0);
        println!(
            "hand of {variant}: greedy finishes {deals} of {SEEDS} deals in a mean of {:.4} moves, \
             and patient takes {:.4} ({excess:+.3}%)",
            mean(greedy),
            mean(patient)
        );
        assert!(excess.abs() <= 2.0);
    }
}
