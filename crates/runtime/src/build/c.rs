//! Builds a program of C or C++ files.

use super::{build_support, compiler, link_arguments, moves, run};
use riffle_base::{Result, files};
use std::fs;
use std::path::{Path, PathBuf};

/// Without optimisation every access stays, and a story can name every variable.
const INSTRUMENT: [&str; 6] =
    ["-fsanitize=thread", "-O0", "-g", "-fPIC", "-fno-omit-frame-pointer", "-U_FORTIFY_SOURCE"];

/// The compiler must call these, and not expand them unseen. Others keep the types that it knows, which a
/// program without their headers relies on.
const SEEN_FUNCTIONS: &str = "memcpy memmove memset memcmp bzero strlen strcpy stpcpy strncpy strcat strncat strcmp strncmp sprintf snprintf";

pub(super) fn instrumenting_flags() -> Vec<String> {
    let calls = SEEN_FUNCTIONS.split(' ').map(|it| format!("-fno-builtin-{it}"));
    INSTRUMENT.map(str::to_owned).into_iter().chain(calls).collect()
}

/// Some versions of libstdc++ lose wake-ups in their own semaphore, which is no fault of the program's.
const CPP_FLAGS: [&str; 2] = ["-std=gnu++20", "-D_GLIBCXX_USE_POSIX_SEMAPHORE"];

pub fn is_c(file: &Path) -> bool {
    file.extension().is_some_and(|it| it == "c")
}

pub fn is_cpp(file: &Path) -> bool {
    file.extension().is_some_and(|extension| {
        ["cpp", "cc", "cxx", "c++", "C", "CPP"].iter().any(|it| extension == *it)
    })
}

/// `flags` are the user's `-D`, `-I` and `-l`. Gives the executable, which is in `folder`.
pub fn build(sources: &[PathBuf], flags: &[String], folder: &Path) -> Result<PathBuf> {
    let (libraries, flags): (Vec<&String>, Vec<&String>) =
        flags.iter().partition(|it| it.starts_with("-l"));
    let has_cpp = sources.iter().any(|it| is_cpp(it));
    let compiler_for = |is_cpp| if is_cpp { compiler("CXX", "c++") } else { compiler("CC", "cc") };
    let executable = folder.join("program");
    let mut link = compiler_for(has_cpp);
    for (index, source) in sources.iter().enumerate() {
        let (mut compile, object) =
            (compiler_for(is_cpp(source)), folder.join(format!("{index}.o")));
        let is_clang = run(compiler_for(is_cpp(source)).arg("--version"))?.contains("clang");
        let no_calls_at_entries: &[&str] = match is_clang {
            true => &["-fno-sanitize-thread-func-entry-exit"],
            false => &["--param=tsan-instrument-func-entry-exit=0", "-Wno-tsan"],
        };
        compile
            .args(CPP_FLAGS.iter().filter(|_| is_cpp(source)))
            .args(instrumenting_flags())
            .args(no_calls_at_entries);
        compile.args(["-fexceptions", "-pthread", "-fopenmp"]).args(&flags).arg(source);
        if is_clang {
            run(compile.arg("-c").arg("-o").arg(&object))?;
        } else {
            let assembly = object.with_extension("s");
            run(compile.args(moves::FLAGS).arg("-S").arg("-o").arg(&assembly))?;
            fs::read(&assembly)
                .and_then(|it| fs::write(&assembly, moves::instrument(&it)))
                .map_err(|cause| files::io_error("write", &assembly, cause))?;
            run(compiler_for(is_cpp(source)).arg("-c").arg(&assembly).arg("-o").arg(&object))?;
        }
        // OpenMP is then refused by name, where its pragmas would be ignored.
        link.arg(object).args((!is_clang).then_some("-fopenmp"));
    }
    build_support(folder)?;
    link.args(link_arguments(folder)).args(has_cpp.then_some("-static-libstdc++")).args([
        "-static-libgcc",
        "-pie",
        "-pthread",
    ]);
    run(link.args(libraries).arg("-lm").arg("-o").arg(&executable))?;
    Ok(executable)
}
