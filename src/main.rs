//! The `dropstat` command.

mod analysis;
mod cli;

fn main() -> std::process::ExitCode {
    cli::main()
}
