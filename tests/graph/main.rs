//! `riffle graph`, driven as a user drives it.
#![cfg(feature = "cli")]

#[cfg(unix)]
mod browser;
#[cfg(unix)]
mod chromium;
mod command;
mod figures;
mod limits;
mod meaning;

use serde_json::Value;
use std::path::PathBuf;
use std::process::{Command, Output};
use tempfile::TempDir;

/// An empty folder to run commands in.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `riffle` with the words of `line`.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_riffle"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command
    }

    fn riffle(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }

    /// The content of the file `name`, as `riffle graph FLAGS` writes it.
    fn draw(&self, flags: &str, name: &str) -> String {
        let output = self.riffle(&format!("graph {flags} --out {name}"));
        assert!(output.status.success(), "{flags}: {}", errors(&output));
        std::fs::read_to_string(self.path(name)).unwrap()
    }
}

fn graph(flags: &str) -> Value {
    serde_json::from_str(&Desk::new().draw(flags, "graph.json")).unwrap()
}

fn errors(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

/// All the text of a picture, in the order in which it is drawn.
fn words(svg: &str) -> String {
    let texts = svg.lines().filter_map(|line| line.strip_suffix("</text>")?.rsplit('>').next());
    texts.collect::<Vec<_>>().join(" ").replace('\u{a0}', " ")
}

fn list<'a>(document: &'a Value, key: &str) -> &'a [Value] {
    document[key].as_array().unwrap()
}

/// The first of `names` that is on the path.
fn find_program(names: &[&str]) -> PathBuf {
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect();
    let mut paths = names.iter().flat_map(|name| folders.iter().map(move |it| it.join(name)));
    paths.find(|path| path.is_file()).unwrap_or_else(|| panic!("{} is not installed", names[0]))
}
