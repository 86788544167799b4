//! The flags of `test` and `check`.

use crate::app::cli::values;
use crate::app::language;
use riffle_base::Shard;
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Check the tests of a Rust crate as they are; `cargo riffle test` is the same
    Test(Box<TestArgs>),
    /// Check a program in C, C++ or Rust as it is
    Check(Box<CheckArgs>),
}

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  cargo riffle test\n  riffle test --test queue wakes --time 60\n  \
                        cargo riffle test --workspace --junit riffle.xml -- --include-ignored"
)]
pub(crate) struct TestArgs {
    /// Check only the tests whose names contain this
    pub filter: Option<String>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Build the tests, and check none
    #[arg(long)]
    pub no_run: bool,
    #[command(flatten)]
    pub search: SearchArgs,
    #[command(flatten)]
    pub cargo: CargoArgs,
    /// As for `cargo test`: more filters, --exact, --skip NAME, --ignored, --include-ignored, --list, --no-capture
    #[arg(last = true)]
    pub harness: Vec<String>,
}

/// Writes the flags that go to cargo as they are, and the method that gives them as words.
macro_rules! cargo_flags {
    (switches: $($switch:ident $(or $alias:literal)? $(short $letter:literal)?),*; lists: $($list:ident $(or $short:literal)?),*) => {
        #[derive(clap::Args)]
        #[command(next_help_heading = "As for cargo test")]
        pub(crate) struct CargoArgs {
            $(#[arg(long $(, alias = $alias)? $(, short = $letter)?)] $switch: bool,)*
            $(#[arg(long, value_name = "NAME" $(, short = $short)?)] $list: Vec<String>,)*
            #[arg(long, value_name = "PATH")]
            pub manifest_path: Option<PathBuf>,
            /// Builds and failures go to its folder `riffle`
            #[arg(long, value_name = "DIR")]
            pub target_dir: Option<PathBuf>,
            #[arg(long, value_name = "TRIPLE", value_parser = ["x86_64-unknown-linux-gnu"])]
            target: Option<String>,
        }

        impl CargoArgs {
            /// Without the manifest and the target, which riffle gives itself.
            pub fn words(&self) -> Vec<String> {
                let flag = |name: &str| format!("--{}", name.replace('_', "-"));
                let mut words = Vec::new();
                $(words.extend(self.$switch.then(|| flag(stringify!($switch))));)*
                $(words.extend(self.$list.iter().map(|it| format!("{}={it}", flag(stringify!($list)))));)*
                words
            }
        }
    };
}

cargo_flags! {
    switches: workspace or "all", lib, bins, tests, examples, benches, all_targets, all_features, no_default_features, release, locked, offline, frozen, quiet short 'q', verbose short 'v', no_fail_fast;
    lists: package or 'p', exclude, bin, test, example, bench, features or 'F', profile, config, color
}

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  riffle check quadra.c\n  riffle check src/ -DPLAYERS=3 --stdin input.txt -- 10\n  \
                        riffle check quadra.c --runs 1 --seed 7 --show\n  riffle check --each class/* --csv marks.csv"
)]
pub(crate) struct CheckArgs {
    /// The program's .c, .cpp or .rs files, or a folder of them
    #[arg(required = true, value_name = "FILE")]
    pub paths: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME")]
    pub defines: Vec<String>,
    /// Look for headers here too
    #[arg(short = 'I', value_name = "DIR")]
    pub includes: Vec<PathBuf>,
    /// Link a library
    #[arg(short = 'l', value_name = "NAME")]
    pub libraries: Vec<String>,
    /// The program's standard input, the same in each run [default: empty]
    #[arg(long, value_name = "FILE")]
    pub stdin: Option<PathBuf>,
    /// Print what the last run has printed
    #[arg(long, conflicts_with = "each")]
    pub show: bool,
    /// Take each path for a program of its own, and print a row for each
    #[arg(long, conflicts_with_all = ["shard", "trace"])]
    pub each: bool,
    /// Write those rows as CSV too
    #[arg(long, value_name = "FILE", requires = "each")]
    pub csv: Option<PathBuf>,
    #[command(flatten)]
    pub search: SearchArgs,
    /// The program's arguments
    #[arg(last = true, value_name = "ARGUMENT")]
    pub arguments: Vec<String>,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "The search")]
pub(crate) struct SearchArgs {
    /// The budget of one test or program [default: 10, or none with one of the next three]
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds)]
    pub time: Option<Duration>,
    /// Cover every schedule with at most this many preemptions
    #[arg(long, value_name = "N", conflicts_with_all = ["exhaustive", "runs"])]
    pub preemptions: Option<u32>,
    /// Cover every schedule
    #[arg(long, conflicts_with = "runs")]
    pub exhaustive: bool,
    /// Make this many random runs, and no search
    #[arg(long, value_name = "N", value_parser = values::positive)]
    pub runs: Option<u64>,
    /// Seeds the random runs, and the program's own random numbers
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// The longest that a thread which could run is held up while timers fire, such as 50ms [default: 1s]
    #[arg(long, value_name = "TIME", value_parser = delay)]
    pub max_delay: Option<Duration>,
    /// Count interchangeable threads apart
    #[arg(long)]
    pub no_symmetry: bool,
    /// The cores to use [default: all]
    #[arg(long, short, value_name = "N", value_parser = values::jobs)]
    pub jobs: Option<usize>,
    /// Stop as incomplete at this size, such as 2G [default: 80% of what is free]
    #[arg(long, value_name = "SIZE", value_parser = values::bytes)]
    pub max_memory: Option<u64>,
    /// The longest run: a test is incomplete past it, and a program is taken for endless [default: 2000000; 500000]
    #[arg(long, value_name = "N", value_parser = values::positive)]
    pub max_operations: Option<u64>,
    /// Make only this part of a whole search, for `riffle merge`
    #[arg(long, value_name = "I/N", conflicts_with = "runs")]
    pub shard: Option<Shard>,
    /// Where to save the first failure
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    #[command(flatten)]
    pub lang: language::Flag,
}

fn delay(text: &str) -> Result<Duration, String> {
    let (number, unit) =
        text.trim().split_at(text.trim().find(char::is_alphabetic).unwrap_or(text.trim().len()));
    let seconds_in_one = [
        ("", 1.0),
        ("s", 1.0),
        ("ms", 1e-3),
        ("us", 1e-6),
        ("µs", 1e-6),
        ("ns", 1e-9),
        ("min", 60.0),
    ]
    .into_iter()
    .find(|it| it.0 == unit);
    let seconds =
        number.trim().parse::<f64>().ok().zip(seconds_in_one).map(|(number, unit)| number * unit.1);
    seconds
        .and_then(|it| Duration::try_from_secs_f64(it).ok())
        .ok_or_else(|| "give a time such as 0, 50ms or 2s".to_owned())
}
