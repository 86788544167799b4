//! Drives the real binary in a folder of its own.

use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

pub struct Sandbox(TempDir);

#[derive(Debug)]
pub struct Said {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// A shell, with `riffle` on its path.
    pub fn command(&self, line: &str) -> Command {
        let folder = Path::new(env!("CARGO_BIN_EXE_riffle")).parent().unwrap();
        let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
        let mut shell = Command::new("sh");
        shell
            .args(["-c", line])
            .current_dir(self.0.path())
            .env("PATH", path)
            // It is meant for riffle's own build, and not for the crates that it checks.
            .env_remove("CARGO_PROFILE_DEV_OPT_LEVEL")
            .env_remove("CLICOLOR_FORCE");
        shell
    }

    #[track_caller]
    pub fn expect(&self, code: i32, line: &str) -> Said {
        let output = self.command(line).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let said =
            Said { code: output.status.code(), out: text(output.stdout), err: text(output.stderr) };
        assert_eq!(said.code, Some(code), "{line}\n{}\n{}", said.out, said.err);
        said
    }

    #[track_caller]
    pub fn json(&self, code: i32, line: &str) -> Value {
        serde_json::from_str(&self.expect(code, &format!("{line} --json")).out).unwrap()
    }
}
