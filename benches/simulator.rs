//! Matches a second on the simulator: four players, ten moves each, one core.
//! `benches/compare.py` runs this beside shuttle.

use riffle::models::quadra;
use riffle::{Flags, Simulator};
use std::time::Instant;

const MATCHES: u64 = 10_000;

fn main() -> riffle::Result<()> {
    for variant in ["five", "four"] {
        let flags = Flags::new().with("variant", variant).with("moves", 10);
        let model = quadra::recipe().model(&flags)?;
        let started = Instant::now();
        for seed in 0..MATCHES {
            // Like the peer, this judges a match by its end.
            Simulator::new(seed).check_invariants(false).run(&model)?.assert_finished();
        }
        println!("{variant} per_sec={:.0}", MATCHES as f64 / started.elapsed().as_secs_f64());
    }
    Ok(())
}
