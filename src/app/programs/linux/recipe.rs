//! How to build and start a program. A trace keeps that, so a replay needs nothing else.

use super::super::RECIPE_FLAG;
use super::cargo::{self, Selection};
use super::environment::Variables;
use riffle_base::results::Trace;
use riffle_base::{Error, Flags, Result, files};
use riffle_runtime::build::{c, rust};
use riffle_runtime::{Invocation, Language, Runtime};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ffi::CString;
use std::path::{Path, PathBuf};
use std::time::Duration;

const MOST_BYTES_IN_A_RUN: u64 = 1 << 30;
const SOURCE_LIMIT_MIB: u64 = 16;
const MOST_SOURCES: usize = 500;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Recipe {
    Files(Files),
    Test {
        selection: Selection,
        /// What [`cargo::Binary::id`] gives.
        binary: String,
        /// `None` for a binary that has a `main` of its own.
        name: Option<String>,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Files {
    pub sources: Vec<PathBuf>,
    /// For the compiler.
    pub flags: Vec<String>,
    pub arguments: Vec<String>,
    pub input: String,
}

/// A program that has been built.
pub(super) struct Executable {
    pub path: PathBuf,
    pub language: Language,
    /// `None` unless it has a package's tests.
    pub setting: Option<Setting>,
    pub arguments: Vec<String>,
    pub input: String,
}

/// Where cargo would run a test, and with what.
pub(super) struct Setting {
    pub package: PathBuf,
    pub workspace: PathBuf,
    pub variables: Variables,
}

fn is_rust(file: &Path) -> bool {
    file.extension().is_some_and(|it| it == "rs")
}

fn is_source(file: &Path) -> bool {
    c::is_c(file) || c::is_cpp(file) || is_rust(file)
}

/// Whether a line of `text` includes that file, which is then no unit of its own.
fn includes(text: &str, file: &Path) -> bool {
    let directives = text
        .lines()
        .filter_map(|it| it.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include"));
    directives
        .filter_map(|it| it.split('"').nth(1))
        .any(|it| Path::new(it).file_name() == file.file_name())
}

/// Adds what is in `folder`, but for hidden files and what builds and archivers leave.
fn gather(folder: &Path, found: &mut Vec<PathBuf>) -> Result<()> {
    let unreadable = |cause| files::io_error("read", folder, cause);
    let mut entries = std::fs::read_dir(folder)
        .and_then(Iterator::collect::<std::io::Result<Vec<_>>>)
        .map_err(unreadable)?;
    entries.sort_by_key(std::fs::DirEntry::path);
    for entry in entries {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with('.') || ["__MACOSX", "CMakeFiles", "target"].contains(&name.as_str()) {
            continue;
        }
        if entry.file_type().map_err(unreadable)?.is_dir() {
            gather(&entry.path(), found)?;
        } else if is_source(&entry.path())
            || entry.path().extension().is_some_and(|it| it == "h" || it == "hpp")
        {
            found.push(entry.path());
        }
        if found.len() > MOST_SOURCES {
            return Err(Error::input(format!(
                "{} has more than {MOST_SOURCES} source files",
                folder.display()
            )));
        }
    }
    Ok(())
}

impl Files {
    /// The program of these files and folders, with no flags yet but for the folders of its headers.
    pub fn at(paths: &[PathBuf]) -> Result<Self> {
        let mut found = Vec::new();
        for given in paths {
            let path =
                given.canonicalize().map_err(|cause| files::io_error("read", given, cause))?;
            if path.is_dir() { gather(&path, &mut found)? } else { found.push(path) }
        }
        let (mut sources, others): (Vec<PathBuf>, Vec<PathBuf>) =
            found.into_iter().partition(|it| is_source(it));
        // A header may be named from any folder above it, and must not hide one of the system's.
        let is_given = |folder: &&Path| {
            paths
                .iter()
                .flat_map(|it| it.canonicalize())
                .any(|it| folder.starts_with(&it) || it.parent() == Some(folder) && it.is_file())
        };
        let folders: BTreeSet<&Path> =
            others.iter().flat_map(|it| it.ancestors().skip(1)).filter(is_given).collect();
        let flags = folders
            .iter()
            .flat_map(|it| ["-iquote", "-idirafter"].map(|flag| format!("{flag}{}", it.display())))
            .collect();
        if sources.len() > 1 {
            let texts = sources
                .iter()
                .chain(&others)
                .map(|it| files::read_text(it, SOURCE_LIMIT_MIB))
                .collect::<Result<Vec<_>>>()?;
            sources.retain(|source| !texts.iter().any(|text| includes(text, source)));
        }
        if sources.is_empty() {
            return Err(Error::input(format!(
                "{} has no .c, .cpp or .rs file",
                paths[0].display()
            )));
        }
        // A program in Rust names its other files itself.
        if sources.iter().all(|it| is_rust(it)) && sources.len() > 1 {
            sources.retain(|it| it.ends_with("main.rs"));
        }
        if sources.len() != 1 && (sources.is_empty() || sources.iter().any(|it| is_rust(it))) {
            return Err(Error::input(
                "a program in Rust is one file, or has a main.rs; for a crate, use `cargo riffle test`",
            ));
        }
        Ok(Self { sources, flags, arguments: Vec::new(), input: String::new() })
    }

    pub fn build(&self, folder: &Path) -> Result<Executable> {
        let (path, language) = match is_rust(&self.sources[0]) {
            true => (rust::build(&self.sources[0], folder)?, Language::Rust),
            false => (c::build(&self.sources, &self.flags, folder)?, Language::C),
        };
        Ok(Executable {
            path,
            language,
            setting: None,
            arguments: self.arguments.clone(),
            input: self.input.clone(),
        })
    }
}

impl Recipe {
    pub fn flags(&self) -> Flags {
        Flags::new().with(RECIPE_FLAG, serde_json::to_string(self).unwrap_or_default())
    }

    pub fn of(trace: &Trace) -> Result<Self> {
        let recipe =
            serde_json::from_str::<Self>(trace.flags().get(RECIPE_FLAG).unwrap_or_default());
        let recipe = recipe
            .ok()
            .filter(|it| !matches!(it, Recipe::Files(files) if files.sources.is_empty()));
        recipe.ok_or_else(|| Error::input("the trace does not say how to build its program"))
    }

    pub fn build(&self, scratch: &Path) -> Result<Executable> {
        match self {
            Recipe::Files(files) => files.build(scratch),
            Recipe::Test { selection, binary, .. } => {
                let found =
                    cargo::build(selection)?.binaries.into_iter().find(|it| it.id() == *binary);
                found.map(|it| it.executable).ok_or_else(|| {
                    Error::input(format!("the project no longer has the tests {binary}"))
                })
            }
        }
    }
}

impl Executable {
    /// Call it only in a process of its own.
    pub fn load(&self, scratch: &Path, max_memory: Option<u64>) -> Result<Runtime> {
        let mut sources = std::env::current_dir().unwrap_or_default();
        if let Some(Setting { package, workspace, variables }) = &self.setting {
            std::env::set_current_dir(package)
                .map_err(|cause| files::io_error("enter", package, cause))?;
            for (name, value) in variables {
                // SAFETY: no other thread of this process uses the environment.
                unsafe { std::env::set_var(name, value) };
            }
            // As in the messages of the compiler, and of a panic.
            sources.clone_from(workspace);
        }
        let arguments = ["program"].into_iter().chain(self.arguments.iter().map(String::as_str));
        let invocation = Invocation {
            arguments: arguments.filter_map(|it| CString::new(it).ok()).collect(),
            input: self.input.clone().into_bytes(),
            test: None,
            sources,
            scratch: scratch.join("files"),
            most_bytes: max_memory
                .map_or(MOST_BYTES_IN_A_RUN, |it| MOST_BYTES_IN_A_RUN.min(it / 2)),
            patience: Duration::from_secs(60),
            is_debugged: false,
        };
        Runtime::load(&self.path, self.language, invocation)
    }
}
