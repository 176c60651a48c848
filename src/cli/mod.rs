//! The command line.

use std::process::ExitCode;

use clap::Parser;

/// See what the optimiser did across a build, what changed, and what scales badly.
#[derive(Parser)]
#[command(version, arg_required_else_help = true)]
struct Arguments {}

pub fn main() -> ExitCode {
    Arguments::parse();
    ExitCode::SUCCESS
}
