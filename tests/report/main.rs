//! `riffle report`, through the real binary.

mod checking;
mod content;
mod editing;
mod released;
mod short;
mod writing;

use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;
use tempfile::TempDir;

const TITLE: &str = "<script>1</script> *A* & [b](c) {{ 7*7 }} `d` | ![e](f) #";
const AUTHOR: &str = "Zé <b>\"O'Neil\"</b> _x_";
const COURSE: &str = "1. <nav> Sistemas";
const DATE: &str = "+ 25/12 ---";

/// The files of one small report, which the tests share since making it takes seconds.
static WRITTEN: LazyLock<Vec<(PathBuf, String)>> = LazyLock::new(|| {
    let folder = Folder::empty();
    let mut command = folder.command();
    command.args("report --sample 50 --seed 7 --max-players 4".split(' '));
    command.args(["--title", TITLE, "--author", AUTHOR, "--course", COURSE, "--date", DATE]);
    ended(command.output().unwrap(), 0);
    let paths = files_in(folder.0.path()).into_iter();
    let read = |path: PathBuf| {
        (path.strip_prefix(&folder.0).unwrap().to_owned(), fs::read_to_string(path).unwrap())
    };
    paths.map(read).collect()
});

/// The files that `report --check` names.
fn named(output: &str) -> Vec<&str> {
    let lines = output.lines().filter_map(|line| line.strip_prefix("differs: "));
    lines.map(|line| line.split(':').next().unwrap()).collect()
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

fn written(name: &str) -> &'static str {
    &WRITTEN.iter().find(|(path, _)| path.ends_with(name)).expect(name).1
}

fn evidence() -> Value {
    serde_json::from_str(written("evidence.json")).unwrap()
}

/// All that a command printed, once it is seen to have ended with `code`.
#[track_caller]
fn ended(output: Output, code: i32) -> String {
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{text}");
    text
}

struct Folder(TempDir);

impl Folder {
    fn empty() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn with_report() -> Self {
        let folder = TempDir::new().unwrap();
        for (path, text) in &*WRITTEN {
            let path = folder.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Self(folder)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("reports").join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).expect(name)
    }

    fn edit(&self, name: &str, old: &str, new: &str) {
        let text = self.read(name);
        assert!(text.contains(old), "{name} has no {old}");
        fs::write(self.path(name), text.replacen(old, new, 1)).unwrap();
    }

    fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_riffle"));
        command.current_dir(&self.0).env_remove("CHROME_PATH");
        command
    }

    /// Runs `line` in the report's own folder.
    fn inside(&self, line: &str) -> Output {
        self.command().current_dir(self.path("")).args(line.split(' ')).output().unwrap()
    }

    #[track_caller]
    fn run(&self, line: &str, code: i32) -> String {
        ended(self.command().args(line.split(' ')).output().unwrap(), code)
    }
}
