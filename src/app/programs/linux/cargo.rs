//! Has cargo build a project's tests, instrumented, beside its usual builds.

use super::environment;
use super::recipe::{Executable, Setting};
use crate::app::cli::leftovers::ProcessGroup;
use crate::app::cli::terminal::note;
use cargo_metadata::{Message, MetadataCommand, Package, Target};
use riffle_base::{Error, Result};
use riffle_runtime::Language;
use riffle_runtime::build::rust;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// What cargo is asked for, and where.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Selection {
    pub folder: PathBuf,
    pub manifest: Option<PathBuf>,
    pub target_folder: Option<PathBuf>,
    pub flags: Vec<String>,
}

impl Selection {
    /// Whether it leaves the targets to cargo, which then takes the doc tests too.
    pub fn has_usual_targets(&self) -> bool {
        const TARGETS: [&str; 6] =
            ["--lib", "--test", "--bin", "--example", "--bench", "--all-targets"];
        !self.flags.iter().any(|it| TARGETS.iter().any(|flag| it.starts_with(flag)))
    }

    fn cargo_test(&self, stand_in: &Path) -> std::io::Result<Command> {
        let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.current_dir(&self.folder).arg("test").args(&self.flags).stdin(Stdio::null());
        cargo
            .args(self.manifest.iter().flat_map(|it| ["--manifest-path".as_ref(), it.as_os_str()]));
        rust::configure(&mut cargo, stand_in)?;
        Ok(cargo)
    }
}

/// `[package.metadata.riffle]`.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct Wishes {
    /// The budget of each test, in seconds.
    pub time: Option<f64>,
    pub tests: BTreeMap<String, TestWishes>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct TestWishes {
    pub skip: bool,
    pub time: Option<f64>,
}

pub(super) struct Binary {
    pub package: String,
    pub target: Target,
    pub wishes: Wishes,
    pub executable: Executable,
}

pub(super) struct Built {
    pub binaries: Vec<Binary>,
    /// The procedural macros, which are built for the compiler, and so are not instrumented.
    pub macros: Vec<String>,
    /// For failures.
    pub traces: PathBuf,
}

impl Binary {
    pub fn id(&self) -> String {
        format!(
            "{} {} {}",
            self.package,
            self.target.kind.first().map(ToString::to_string).unwrap_or_default(),
            self.target.name
        )
    }
}

fn wishes(package: &Package) -> Result<Wishes> {
    let wrong = |cause: String| {
        Error::input(format!("[package.metadata.riffle] of {}: {cause}", package.manifest_path))
    };
    let wishes: Wishes = package
        .metadata
        .get("riffle")
        .map_or(Ok(Wishes::default()), Wishes::deserialize)
        .map_err(|it| wrong(it.to_string()))?;
    let mut times = wishes.tests.values().filter_map(|it| it.time).chain(wishes.time);
    if times.any(|it| !(it > 0.0 && it < 1e9)) {
        Err(wrong("a time is a positive number of seconds".into()))
    } else {
        Ok(wishes.clone())
    }
}

pub(super) fn build(selection: &Selection) -> Result<Built> {
    let mut metadata = MetadataCommand::new();
    selection.manifest.iter().for_each(|it| _ = metadata.manifest_path(it));
    selection.target_folder.iter().for_each(|it| _ = metadata.env("CARGO_TARGET_DIR", it));
    let metadata = metadata
        .current_dir(&selection.folder)
        .no_deps()
        .exec()
        .map_err(|cause| Error::input(cause.to_string().trim_end()))?;
    let cache = metadata.target_directory.join("riffle").into_std_path_buf();
    let stand_in = rust::prepare(&cache, || note("   Compiling riffle's stand-in for std"))?;

    let cannot_run = |cause| Error::input(format!("cannot run cargo: {cause}"));
    let mut cargo = selection.cargo_test(&stand_in).map_err(cannot_run)?;
    cargo.args(["--no-run", "--message-format=json-render-diagnostics"]);
    let mut cargo = ProcessGroup::spawn(cargo.stdout(Stdio::piped())).map_err(cannot_run)?;
    let (mut artifacts, mut is_built) = (Vec::new(), false);
    for message in
        Message::parse_stream(BufReader::new(cargo.leader.stdout.take().expect("it is piped")))
    {
        match message.map_err(cannot_run)? {
            Message::BuildFinished(finished) => is_built = finished.success,
            Message::CompilerArtifact(artifact) if artifact.profile.test => {
                artifacts.push(artifact)
            }
            _ => {}
        }
    }
    if !is_built {
        return Err(Error::input("the tests do not compile"));
    }

    let mut cargo = selection.cargo_test(&stand_in).map_err(cannot_run)?;
    cargo.args(selection.has_usual_targets().then_some("--tests"));
    let mut environments = environment::of_tests(cargo)?;
    let mut built = Built { binaries: Vec::new(), macros: Vec::new(), traces: cache };
    for artifact in artifacts {
        let package = metadata.packages.iter().find(|it| it.id == artifact.package_id);
        let (Some(path), Some(package)) = (artifact.executable, package) else { continue };
        if artifact.target.is_proc_macro() {
            built.macros.push(package.name.clone());
            continue;
        }
        let setting = Setting {
            package: package.manifest_path.with_file_name("").into(),
            workspace: metadata.workspace_root.clone().into(),
            variables: environments.remove(path.as_std_path()).unwrap_or_default(),
        };
        let executable = Executable {
            path: path.into(),
            language: Language::Rust,
            setting: Some(setting),
            arguments: Vec::new(),
            input: String::new(),
        };
        let (wishes, package) = (wishes(package)?, package.name.clone());
        built.binaries.push(Binary { package, target: artifact.target, wishes, executable });
    }
    built
        .binaries
        .sort_by_key(|it| (it.package.clone(), it.target.is_test(), it.target.name.clone()));
    Ok(built)
}
