//! sr_phil bfs|dfs N. Same model as promela/phil.pml, packed in one u64:
//! bits 2i..2i+2 are philosopher i's pc, bit 40+f is set while fork f is held.
use stateright::{Checker, Model, Property};

struct Phil(usize);

impl Phil {
    /// The fork that philosopher i's next step toggles, and its pc.
    fn next(&self, s: u64, i: usize) -> (u64, u64) {
        let (first, second) = if i + 1 == self.0 { (0, i) } else { (i, i + 1) };
        let pc = s >> (2 * i) & 3;
        (1 << (40 + if pc & 1 == 0 { first } else { second }), pc)
    }
}

impl Model for Phil {
    type State = u64;
    type Action = u8;
    fn init_states(&self) -> Vec<u64> {
        vec![0]
    }
    fn actions(&self, &s: &u64, out: &mut Vec<u8>) {
        for i in 0..self.0 {
            let (fork, pc) = self.next(s, i);
            if pc >= 2 || s & fork == 0 {
                out.push(i as u8);
            }
        }
    }
    fn next_state(&self, &s: &u64, i: u8) -> Option<u64> {
        let (fork, pc) = self.next(s, i as usize);
        Some(s ^ fork ^ ((pc ^ ((pc + 1) & 3)) << (2 * i)))
    }
    fn properties(&self) -> Vec<Property<Self>> {
        // Without an undecided property stateright stops at once.
        vec![Property::always("true", |_, _| true)]
    }
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let builder = Phil(args[2].parse().unwrap()).checker().threads(1);
    let start = std::time::Instant::now();
    fn show(c: impl Checker<Phil>, start: std::time::Instant) {
        let (n, s) = (c.unique_state_count(), start.elapsed().as_secs_f64());
        println!(
            "states={n} edges={} depth={} secs={s:.3} per_sec={:.0}",
            c.state_count() - 1,
            c.max_depth(),
            n as f64 / s
        );
        std::process::exit(0);
    }
    if args[1] == "bfs" {
        show(builder.spawn_bfs().join(), start)
    } else {
        show(builder.spawn_dfs().join(), start)
    }
}
