//! Finds a browser that can print, and a folder that it may read.

use riffle_base::text::listed;
use riffle_base::{Error, Result, files};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The variable that names a browser anywhere else.
const CHOSEN: &str = "CHROME_PATH";
const NAMES: [&str; 5] =
    ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"];
/// On macOS and Windows a browser is not on the PATH.
const MAC_APPLICATIONS: [&str; 3] = ["Google Chrome", "Chromium", "Microsoft Edge"];
const WINDOWS_FOLDERS: [&str; 3] = ["ProgramFiles", "ProgramFiles(x86)", "LocalAppData"];
const WINDOWS_PROGRAMS: [&str; 3] = [
    "Google/Chrome/Application/chrome.exe",
    "Chromium/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
];
/// A script that starts a browser is far smaller than this, and a browser far larger.
const SCRIPT_LIMIT_MIB: u64 = 1;

pub(super) fn find() -> Result<PathBuf> {
    if let Some(chosen) = std::env::var_os(CHOSEN).filter(|path| !path.is_empty()) {
        let chosen = PathBuf::from(chosen);
        if !chosen.is_file() {
            return Err(Error::input(format!(
                "{CHOSEN} is {}, which is no file",
                chosen.display()
            )));
        }
        return Ok(chosen);
    }
    let candidates = candidates(std::env::consts::OS, |name| std::env::var_os(name));
    candidates.into_iter().find(|path| path.is_file()).ok_or_else(|| {
        Error::input(format!(
            "--pdf needs Chromium or Chrome: none is in its usual place, and the PATH has no {}; \
             install one, name one in {CHOSEN}, or leave out --pdf and print the HTML file from \
             any browser",
            listed(NAMES, "or")
        ))
    })
}

/// Where a browser may be on the system `os`, the best first.
fn candidates(os: &str, variable: impl Fn(&str) -> Option<OsString>) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    let ending = if os == "windows" { ".exe" } else { "" };
    for folder in std::env::split_paths(&variable("PATH").unwrap_or_default()) {
        paths.extend(NAMES.map(|name| folder.join(format!("{name}{ending}"))));
    }
    if os == "macos" {
        let roots = [Some("/".into()), variable("HOME")];
        for name in MAC_APPLICATIONS {
            let program = format!("Applications/{name}.app/Contents/MacOS/{name}");
            paths.extend(roots.iter().flatten().map(|root| Path::new(root).join(&program)));
        }
    }
    if os == "windows" {
        let roots = WINDOWS_FOLDERS.map(&variable);
        for program in WINDOWS_PROGRAMS {
            paths.extend(roots.iter().flatten().map(|root| Path::new(root).join(program)));
        }
    }
    paths
}

/// Where to put the files that `program` reads and writes.
///
/// A snap has a temporary folder of its own, and of the user's files it may open only those in
/// the home folder that are not hidden.
pub(super) fn scratch_parent(program: &Path) -> PathBuf {
    match std::env::home_dir() {
        Some(home) if is_snap(program) => home,
        _ => std::env::temp_dir(),
    }
}

/// A snap's command is a link to the program `snap`. Ubuntu's `chromium-browser` is a script
/// that runs such a command.
fn is_snap(program: &Path) -> bool {
    let is_link = program.canonicalize().is_ok_and(|target| target.ends_with("snap"));
    let script = files::read_text(program, SCRIPT_LIMIT_MIB);
    is_link || program.starts_with("/snap") || script.is_ok_and(|text| text.contains("/snap/bin/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn looks_at(os: &str, path: &str) -> bool {
        let variable = |name: &str| Some(OsString::from(format!("/{name}")));
        candidates(os, variable).contains(&PathBuf::from(path))
    }

    #[test]
    fn each_system_is_searched_where_its_browsers_are_installed() {
        let mac = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";
        assert!(looks_at("macos", mac));
        assert!(looks_at("macos", &format!("/HOME{mac}")));
        assert!(looks_at("windows", "/ProgramFiles/Google/Chrome/Application/chrome.exe"));
        assert!(looks_at("windows", "/LocalAppData/Google/Chrome/Application/chrome.exe"));
        assert!(looks_at("windows", "/ProgramFiles(x86)/Microsoft/Edge/Application/msedge.exe"));
        assert!(looks_at("windows", "/PATH/chrome.exe"));
        assert!(looks_at("linux", "/PATH/chromium"));
        assert!(!looks_at("linux", mac));
    }
}
