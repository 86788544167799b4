//! `riffle replay`, for the trace of a program. That is built again from its source.

use super::check::print;
use super::examine::subject;
use super::recipe::{Executable, Recipe};
use super::result::Examined;
use super::scratch;
use crate::app::cli::terminal::Exit;
use crate::app::language::Language;
use riffle_base::results::{Story, Trace};
use riffle_base::{Error, ErrorKind, Result};
use riffle_check::engine::{self, Settings};
use riffle_runtime::{IMAGE_BASE, isolated};
use std::path::Path;
use std::process::Command;

/// Tells a riffle that runs under a debugger which executable to load.
const DEBUGGED_VARIABLE: &str = "RIFFLE_DEBUGGED";

pub(crate) fn replay(
    trace: &Trace,
    path: &Path,
    debugger: Option<&str>,
    language: Language,
    as_json: bool,
) -> Result<Exit> {
    let (recipe, scratch) = (Recipe::of(trace)?, scratch()?);
    let mut executable = recipe.build(scratch.path())?;
    if let Some(built) = std::env::var_os(DEBUGGED_VARIABLE) {
        executable.path = built.into();
        return follow(trace, &recipe, &executable, scratch.path(), true, language)
            .map(|_| Exit::Violated);
    }
    let mut examined =
        isolated(None, || follow(trace, &recipe, &executable, scratch.path(), false, language))?;
    examined.document.trace = Some(path.to_owned());
    print(&examined, language, as_json)?;
    if let Some(debugger) = debugger {
        debug(debugger, &executable.path, path)?;
    }
    Ok(Exit::Violated)
}

fn follow(
    trace: &Trace,
    recipe: &Recipe,
    executable: &Executable,
    scratch: &Path,
    is_debugged: bool,
    language: Language,
) -> Result<Examined> {
    let runtime = executable.load(scratch, None)?;
    let mut test = None;
    if let Recipe::Test { name: Some(name), .. } = recipe {
        test = runtime.tests()?.into_iter().flatten().enumerate().find(|it| it.1.name == *name);
        test.as_ref().ok_or_else(|| {
            Error::new(ErrorKind::Mismatch, format!("the project no longer has the test {name}"))
        })?;
    }
    runtime.invoke(|it| (it.test, it.is_debugged) = (test.as_ref().map(|it| it.0), is_debugged))?;
    let settings = Settings {
        allows_thread_panics: test.is_some_and(|it| it.1.should_panic),
        ..Settings::default()
    };
    let findings = engine::replay(&runtime, &subject(trace.model(), recipe), &settings, trace)?;
    let mut examined = Examined::of(&findings, language);
    findings.counterexample().inspect(|it| {
        examined.failures[0].story = Story { language: &language, ..Story::of(it) }.whole()
    });
    Ok(examined)
}

/// The system's loader has not loaded the program, so the debugger must be told where it is.
fn debug(debugger: &str, executable: &Path, trace: &Path) -> Result<()> {
    let cannot_run = |cause| Error::input(format!("cannot run {debugger}: {cause}"));
    let mut words = shell_words::split(debugger).unwrap_or_default().into_iter();
    let name = words
        .next()
        .filter(|it| it.ends_with("gdb"))
        .ok_or_else(|| Error::input("the debugger must be gdb, or rust-gdb"))?;
    let symbols =
        format!("add-symbol-file {:?} -o {IMAGE_BASE:#x}", executable.display().to_string());
    let mut gdb = Command::new(name);
    gdb.arg("-q").args(
        ["set confirm off", &symbols, "run", "backtrace 12"].iter().flat_map(|it| ["-ex", it]),
    );
    gdb.args(words)
        .arg("--args")
        .arg(std::env::current_exe().map_err(cannot_run)?)
        .arg("replay")
        .arg(trace);
    // Ctrl-C is the debugger's from now on.
    crate::app::cli::signals::stop_flag();
    gdb.env(DEBUGGED_VARIABLE, executable).status().map(drop).map_err(cannot_run)
}
