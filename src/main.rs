//! The `riffle` command.

fn main() -> std::process::ExitCode {
    riffle::cli::main()
}
