//! `cargo riffle …`, which is `riffle …`. The two are installed side by side.

use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let riffle = std::env::current_exe().unwrap_or_default().with_file_name("riffle");
    let mut words = std::env::args_os().skip(1).peekable();
    // cargo passes the name of its subcommand on.
    words.next_if(|word| word == "riffle");
    let mut command = Command::new(&riffle);
    command.args(words);
    #[cfg(unix)]
    let status: std::io::Result<std::process::ExitStatus> =
        Err(std::os::unix::process::CommandExt::exec(&mut command));
    #[cfg(not(unix))]
    let status = command.status();
    match status {
        Ok(status) => ExitCode::from(status.code().unwrap_or(1) as u8),
        Err(cause) => {
            eprintln!("error: cannot run {}: {cause}", riffle.display());
            ExitCode::from(2)
        }
    }
}
