//! The `dropstat` command.

mod cli;
mod document;
mod names;
mod pair;
mod query;
mod questions;
mod read;
mod run;
mod trial;

fn main() -> std::process::ExitCode {
    cli::main()
}
