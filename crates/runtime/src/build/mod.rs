//! Compiles a program with its compiler's thread instrumentation, and links it for our loader.

pub mod c;
mod moves;
pub mod rust;

use crate::hooks;
use crate::image::Language;
use riffle_base::{Error, Result, files};
use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

const SUPPORT: &str = include_str!("../../guest/support.c");
const LIBRARY: &str = include_str!("../../guest/library.c");

/// The compiler that a variable such as `CC` names, with any flags that follow it there.
fn compiler(variable: &str, usual: &str) -> Command {
    let named = std::env::var(variable).unwrap_or_default();
    let mut words = named.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or(usual));
    command.args(words);
    command
}

/// Fails with the compiler's own message. Gives its standard output.
fn run(command: &mut Command) -> Result<String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output = command
        .stdin(Stdio::null())
        .output()
        .map_err(|cause| Error::input(format!("cannot run {name}: {cause}")))?;
    if !output.status.success() {
        return Err(Error::input(format!(
            "it does not compile:\n{}",
            String::from_utf8_lossy(&output.stderr).trim_end()
        )));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The source of a library that has each hook which libc has not. It is only linked against, never loaded.
fn stubs() -> String {
    let names = hooks::all(Language::Rust)
        .map(|it| it.0)
        .filter(|it| it.starts_with("__tsan_") || it.starts_with("riffle_"));
    let wide = [
        "load",
        "store",
        "exchange",
        "compare_exchange_val",
        "compare_exchange_strong",
        "compare_exchange_weak",
    ];
    let names = names.map(str::to_owned).chain(wide.map(|it| format!("__tsan_atomic128_{it}")));
    let mut names = Vec::from_iter(names);
    names.sort();
    names.dedup();
    names
        .iter()
        .map(|name| format!(".globl {name}; .type {name}, @function; {name}: ud2\n"))
        .collect::<String>()
        + ".section .note.GNU-stack\n"
}

/// Builds what every guest is linked with.
fn build_support(folder: &Path) -> Result<()> {
    files::write_whole(&folder.join("support.c"), SUPPORT)?;
    files::write_whole(&folder.join("library.c"), LIBRARY)?;
    files::write_whole(&folder.join("hooks.s"), stubs())?;
    let flags = [
        "-c",
        "-O0",
        "-fPIC",
        "-fexceptions",
        "-fno-builtin",
        "-fno-stack-protector",
        "-U_FORTIFY_SOURCE",
        "support.c",
        "library.c",
    ];
    run(compiler("CC", "cc").current_dir(folder).args(flags))?;
    run(compiler("CC", "cc").current_dir(folder).args([
        "-shared",
        "-nostdlib",
        "hooks.s",
        "-o",
        "hooks.so",
    ]))
    .map(drop)
}

fn link_arguments(folder: &Path) -> Vec<OsString> {
    let kept = [
        "riffle_start_process",
        "riffle_start_thread",
        "riffle_act_on_cancel",
        "riffle_make_ready",
        "lock_of_stdin",
        "lock_of_stdout",
        "riffle_stand_in_for_a_trap",
    ];
    let mut arguments: Vec<OsString> =
        ["support.o", "library.o", "hooks.so"].map(|it| folder.join(it).into()).into();
    arguments.extend(kept.map(|name| format!("-Wl,-u,{name}").into()));
    // The guest needs an unwinder of its own, which knows where we have put it.
    arguments.push("-Wl,--whole-archive,-l:libgcc_eh.a,--no-whole-archive,-z,now,-z,relro".into());
    arguments
}
