//! `riffle check` and `cargo riffle test`. They need a compiler of C and of C++.
#![cfg(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64"))]

mod c;
mod cargo;
mod class;
mod evidence;
mod oracles;
#[path = "../support/mod.rs"]
mod support;

use std::path::{Path, PathBuf};
use support::Sandbox;

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs").join(name)
}

/// A sandbox with the files of a folder of samples.
fn sandbox_with(folder: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.expect(0, &format!("cp -R '{}'/. .", sample(folder).display()));
    sandbox
}

/// What the comment before a case says.
struct Expectation {
    name: String,
    /// A verdict, `passes` for either kind of `holds`, or the properties that are violated.
    answer: String,
    words: Vec<String>,
}

impl Expectation {
    /// A case begins with a line that starts with `opening`, after its comment and any attributes.
    fn all_in(source: &str, opening: &str) -> Vec<Self> {
        let lines: Vec<&str> = source.lines().filter(|it| !it.starts_with("#[")).collect();
        let read = |pair: &[&str]| {
            let mut parts = pair[0].strip_prefix("// ")?.split(" | ").map(str::to_owned);
            let name = pair[1].strip_prefix(opening)?.split(['(', ')']).next()?.to_owned();
            Some(Self { name, answer: parts.next()?, words: parts.collect() })
        };
        lines.windows(2).filter_map(read).collect()
    }

    /// The verdict follows `lead` in `output`.
    fn is_met_by(&self, output: &str, lead: &str) -> bool {
        let output = output.split_whitespace().collect::<Vec<_>>().join(" ");
        let verdict = match &*self.answer {
            "holds" => "holds ".to_owned(),
            "passes" => "holds".to_owned(),
            properties if properties.starts_with("no-") => format!("violated ({properties})"),
            verdict => verdict.to_owned(),
        };
        output.contains(&format!("{lead} {verdict}"))
            && self.words.iter().all(|it| output.contains(it))
    }
}
