//! Has cargo build a project's tests, instrumented, beside its usual builds.

use super::recipe::Executable;
use crate::app::cli::leftovers::ProcessGroup;
use crate::app::cli::terminal::note;
use cargo_metadata::{Message, MetadataCommand, Package, Target};
use riffle_base::{Error, Result};
use riffle_runtime::Language;
use riffle_runtime::build::rust;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io::BufReader;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// What cargo is asked for, and where.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Selection {
    pub folder: PathBuf,
    pub manifest: Option<PathBuf>,
    pub flags: Vec<String>,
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
    let metadata = metadata
        .current_dir(&selection.folder)
        .no_deps()
        .exec()
        .map_err(|cause| Error::input(cause.to_string().trim_end()))?;
    let cache = metadata.target_directory.join("riffle").into_std_path_buf();
    let stand_in = rust::prepare(&cache, || note("   Compiling riffle's stand-in for std"))?;

    let cannot_run = |cause| Error::input(format!("cannot run cargo: {cause}"));
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo
        .current_dir(&selection.folder)
        .args(["test", "--no-run", "--message-format=json-render-diagnostics"])
        .args(&selection.flags);
    cargo.args(
        selection.manifest.iter().flat_map(|it| ["--manifest-path".as_ref(), it.as_os_str()]),
    );
    rust::configure(&mut cargo, &stand_in).map_err(cannot_run)?;
    let mut cargo = ProcessGroup::spawn(cargo.stdin(Stdio::null()).stdout(Stdio::piped()))
        .map_err(cannot_run)?;
    let (mut binaries, mut is_built) = (Vec::new(), false);
    for message in
        Message::parse_stream(BufReader::new(cargo.leader.stdout.take().expect("it is piped")))
    {
        match message.map_err(cannot_run)? {
            Message::BuildFinished(finished) => is_built = finished.success,
            Message::CompilerArtifact(artifact)
                if artifact.profile.test && !artifact.target.is_proc_macro() =>
            {
                let (Some(path), Some(package)) = (
                    artifact.executable,
                    metadata.packages.iter().find(|it| it.id == artifact.package_id),
                ) else {
                    continue;
                };
                let folder = package.manifest_path.parent().map(PathBuf::from);
                let executable = Executable {
                    path: path.into(),
                    language: Language::Rust,
                    package: folder,
                    arguments: Vec::new(),
                    input: String::new(),
                };
                binaries.push(Binary {
                    package: package.name.clone(),
                    target: artifact.target,
                    wishes: wishes(package)?,
                    executable,
                });
            }
            _ => {}
        }
    }
    binaries.sort_by_key(|it| (it.package.clone(), it.target.is_test(), it.target.name.clone()));
    if is_built {
        Ok(Built { binaries, traces: cache })
    } else {
        Err(Error::input("the tests do not compile"))
    }
}
