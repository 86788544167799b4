//! Builds Rust on the installed toolchain, against our stand-in for std.

use super::{LIBRARY, SUPPORT, build_support, compiler, link_arguments, run, stubs};
use riffle_base::{Result, files};
use std::env;
use std::ffi::OsString;
use std::hash::BuildHasher;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Naming it keeps build scripts and procedural macros apart from what is instrumented.
pub const TARGET: &str = "x86_64-unknown-linux-gnu";
/// Tells riffle that cargo is running it as a wrapper of rustc, and where the stand-in is.
const WRAPPER_VARIABLE: &str = "RIFFLE_STAND_IN";

macro_rules! sources {
    ($($path:literal),*) => {
        [$(($path, include_str!(concat!("../../guest/std/", $path)))),*]
    };
}

const STAND_IN: [(&str, &str); 15] = sources!(
    "lib.rs",
    "runtime.rs",
    "backtrace.rs",
    "env.rs",
    "harness.rs",
    "io.rs",
    "panic.rs",
    "stdin.rs",
    "thread.rs",
    "sync/mod.rs",
    "sync/barrier.rs",
    "sync/condvar.rs",
    "sync/locks.rs",
    "sync/mpsc.rs",
    "sync/once.rs"
);

/// The loader knows functions of std by their names, so none may be inlined.
const INSTRUMENT: [&str; 13] = [
    "-Zsanitizer=thread",
    "-Zexternal-clangrt",
    "-Cunsafe-allow-abi-mismatch=sanitizer",
    "-Cllvm-args=-tsan-instrument-func-entry-exit=0",
    "-Cllvm-args=-tsan-distinguish-volatile",
    "-Copt-level=0",
    "-Cforce-frame-pointers=yes",
    "-Csymbol-mangling-version=v0",
    "-Cstrip=none",
    "-Clto=off",
    "-Csplit-debuginfo=off",
    "-Crelocation-model=pic",
    "--cfg=riffle_instrumented",
];

fn rustc() -> Command {
    let mut rustc = compiler("RUSTC", "rustc");
    rustc.env("RUSTC_BOOTSTRAP", "1");
    rustc
}

/// Gives a folder inside `cache` that has the stand-in, built by this rustc.
pub fn prepare(cache: &Path, on_start: impl FnOnce()) -> Result<PathBuf> {
    let version = run(rustc().arg("-vV"))?;
    let folder = cache.join(format!(
        "{:016x}",
        rustc_hash::FxBuildHasher.hash_one((
            version,
            STAND_IN,
            SUPPORT,
            LIBRARY,
            stubs(),
            INSTRUMENT
        ))
    ));
    let library = folder.join("libriffle_std.rlib");
    let io_error = |cause| files::io_error("create", &folder, cause);
    std::fs::create_dir_all(folder.join("std/sync")).map_err(io_error)?;
    // Another riffle may be building it.
    let lock = std::fs::File::create(folder.join("lock")).map_err(io_error)?;
    lock.lock().map_err(io_error)?;
    if !library.exists() {
        on_start();
        build_support(&folder)?;
        STAND_IN.iter().try_for_each(|(path, text)| {
            files::write_whole(&folder.join("std").join(path), text)
        })?;
        let mut remap = OsString::from("--remap-path-prefix=");
        remap.extend([folder.as_os_str(), "=/riffle/support".as_ref()]);
        let flags = [
            "--edition=2024",
            "--crate-type=rlib",
            "--crate-name=riffle_std",
            "-Cdebuginfo=2",
            "--target",
            TARGET,
        ];
        run(rustc()
            .args(flags)
            .args(INSTRUMENT)
            .arg(remap)
            .arg(folder.join("std/lib.rs"))
            .arg("-o")
            .arg(&library))?;
    }
    Ok(folder)
}

fn instrument(rustc: &mut Command, folder: &Path, is_executable: bool) {
    let with_folder = |prefix: &str, name: &str| {
        OsString::from_iter([prefix.as_ref(), folder.join(name).as_os_str()])
    };
    rustc.env("RUSTC_BOOTSTRAP", "1").args(INSTRUMENT).arg(with_folder("-Ldependency=", ""));
    rustc.args(
        ["--extern=std=", "--extern=riffle_std="].map(|it| with_folder(it, "libriffle_std.rlib")),
    );
    if is_executable {
        let arguments = link_arguments(folder)
            .into_iter()
            .chain(["-Wl,-u,riffle_print,-u,riffle_eprint,-u,riffle_start_rust".into()]);
        rustc.args(arguments.map(|it| OsString::from_iter(["-Clink-arg=".into(), it])));
    }
}

/// Builds a program of one file. Gives the executable, which is in `folder`.
pub fn build(source: &Path, folder: &Path) -> Result<PathBuf> {
    let (mut rustc, executable) = (rustc(), folder.join("program"));
    instrument(&mut rustc, &prepare(folder, || ())?, true);
    run(rustc
        .args(["--edition=2024", "--crate-name=program", "-Cdebuginfo=2", "--target", TARGET])
        .arg(source)
        .arg("-o")
        .arg(&executable))?;
    Ok(executable)
}

/// Has `cargo` instrument all that it builds for the target, in a folder of its own.
pub fn configure(cargo: &mut Command, folder: &Path) -> std::io::Result<()> {
    let c_flags = format!("CFLAGS_{}", TARGET.replace('-', "_"));
    cargo
        .env(c_flags.replace("CFLAGS", "CXXFLAGS"), super::c::instrumenting_flags().join(" "))
        .env(c_flags, super::c::instrumenting_flags().join(" "));
    cargo.env("RUSTC_WRAPPER", env::current_exe()?).env(WRAPPER_VARIABLE, folder);
    cargo.args(["--target", TARGET, "--target-dir"]).arg(folder.join("build"));
    Ok(())
}

/// If cargo is running this process as its wrapper of rustc, it becomes rustc. Otherwise this returns.
pub fn serve_as_wrapper() {
    let Some(folder) = env::var_os(WRAPPER_VARIABLE) else { return };
    let mut words = env::args_os().skip(1);
    let mut rustc = Command::new(words.next().unwrap_or_default());
    let words: Vec<OsString> = words.collect();
    let has_pair =
        |flag: &str, value: &str| words.windows(2).any(|pair| pair[0] == flag && pair[1] == value);
    let has_start = |start: &str| words.iter().any(|it| it.to_string_lossy().starts_with(start));
    // A build script's probe of the compiler must not find that nightly features work.
    let is_crate = env::var("CARGO_CRATE_NAME").is_ok_and(|name| has_pair("--crate-name", &name));
    rustc.args(&words);
    if is_crate && has_pair("--target", TARGET) {
        let is_test = words.iter().any(|it| it == "--test");
        instrument(
            &mut rustc,
            folder.as_ref(),
            !has_start("--crate-type") || has_pair("--crate-type", "bin"),
        );
        // Only the user's own variables are named.
        rustc.arg(if has_start("--cap-lints") {
            "-Cdebuginfo=line-tables-only"
        } else {
            "-Cdebuginfo=2"
        });
        rustc.args((!has_start("--cap-lints")).then_some("--cap-lints=allow"));
        rustc.args(
            (has_start("opt-level=") && !has_start("debug-assertions"))
                .then_some("-Cdebug-assertions=off"),
        );
        let harness = [
            "-Zcrate-attr=feature(custom_test_frameworks)",
            "-Zcrate-attr=test_runner(riffle_std::run_tests)",
        ];
        rustc.args(harness.into_iter().filter(|_| is_test));
    }
    eprintln!("riffle: cannot run rustc: {}", rustc.exec());
    std::process::exit(2);
}
