//! The census on one core, against a plain C loop in the same run: `cargo bench --bench census`.
//!
//! Both first count a whole smaller table and must agree. Then each plays a sample of the real one.

use riffle::Shard;
use riffle::models::quadra::{CensusPlan, Greedy, Size, Variant};
use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The peer's CPU seconds, classes, endless deals, longest deal and sum of lengths.
fn peer(size: Size, variant: Variant, stride: u32) -> Result<[f64; 5]> {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("census_peer");
    let compiled = Command::new("cc")
        .args(["-O3", "-march=native", "benches/census_peer.c"])
        .args([format!("-DRANKS={}", size.ranks()), format!("-DPILE={}", size.pile())])
        .arg(format!("-DFIVE={}", u8::from(variant == Variant::Five)))
        .args([&format!("-DSTRIDE={stride}"), "-o"])
        .arg(&program)
        .status();
    if !compiled.is_ok_and(|status| status.success()) {
        return Err("this benchmark needs a C compiler called cc".into());
    }
    let output = String::from_utf8(Command::new(program).output()?.stdout)?;
    let figures: Vec<f64> = output.split_whitespace().flat_map(str::parse).collect();
    Ok(figures[..].try_into()?)
}

/// This process's user and system time, where Linux tells it.
fn cpu_seconds() -> Option<f64> {
    let stat = std::fs::read_to_string("/proc/self/stat").ok()?;
    let ticks = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
    Some(ticks.flat_map(str::parse::<f64>).sum::<f64>() / 100.0)
}

fn classes_per_second(plan: &CensusPlan, shard: Shard) -> f64 {
    let (clock, cpu) = (Instant::now(), cpu_seconds());
    let classes = plan.count(shard).total().deals;
    let spent = cpu_seconds().zip(cpu).map(|(now, before)| now - before);
    classes as f64 / spent.unwrap_or_else(|| clock.elapsed().as_secs_f64())
}

fn main() -> Result<()> {
    let small = Size::new(4, Some(5), 4, 1)?;
    for variant in Variant::BOTH {
        let census = CensusPlan::new(small, variant, &Greedy)?.count(Shard::WHOLE);
        let moves = census.lengths().map(|(length, count)| length * count.deals).sum();
        let (classes, longest) = (census.total().deals, census.longest().unwrap_or(0));
        let counts = [classes, census.endless().deals, longest, moves].map(|count| count as f64);
        assert_eq!(peer(small, variant, 1)?[1..], counts);
        println!("hand of {variant}, 5 ranks, piles of 1: both agree on all {classes} classes");
    }

    println!("\ngreedy on the real table, in millions of classes per CPU second");
    println!("{:<8}{:>8}{:>18}{:>18}", "variant", "C loop", "riffle", "riffle, portable");
    for (variant, shards) in [(Variant::Five, 10), (Variant::Four, 100)] {
        let [seconds, classes, ..] = peer(Size::default(), variant, 499)?;
        let plain = classes / seconds;
        let shard = Shard::new(1, shards)?;
        let against_plain = |plan: &CensusPlan| {
            let rate = classes_per_second(plan, shard);
            format!("{:.0} ({:.1}x)", rate / 1e6, rate / plain)
        };
        let plan = CensusPlan::new(Size::default(), variant, &Greedy)?.jobs(1);
        let (widest, portable) = (against_plain(&plan), against_plain(&plan.portable()));
        println!("{variant:<8}{:>8.0}{widest:>18}{portable:>18}", plain / 1e6);
    }
    Ok(())
}
