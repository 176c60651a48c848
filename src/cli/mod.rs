//! The command line.

mod cc;
mod completions;
mod diff;
mod doctor;
mod export;
mod fit;
mod history;
mod input;
mod man;
mod options;
mod report;
mod run;
mod settings;
mod summary;
mod trial;
mod why;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::document::messages;

/// See why a build is slow, why its code changed, and what scales badly.
#[derive(Parser)]
#[command(name = "dropstat", version, arg_required_else_help = true)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

// Each command's help is the doc comment of its `Arguments`.
#[derive(Subcommand)]
enum Command {
    Run(run::Arguments),
    Summary(summary::Arguments),
    Report(report::Arguments),
    Diff(diff::Arguments),
    History(history::Arguments),
    Why(why::Arguments),
    Try(trial::Arguments),
    Fit(fit::Arguments),
    Export(export::Arguments),
    Doctor(doctor::Arguments),
    Cc(cc::Arguments),
    Completions(completions::Arguments),
    Man(man::Arguments),
}

pub fn main() -> ExitCode {
    let result = match Arguments::parse().command {
        Command::Run(arguments) => run::main(arguments),
        Command::Summary(arguments) => summary::main(arguments),
        Command::Report(arguments) => report::main(arguments),
        Command::Diff(arguments) => diff::main(arguments),
        Command::History(arguments) => history::main(arguments),
        Command::Why(arguments) => why::main(arguments),
        Command::Try(arguments) => trial::main(arguments),
        Command::Fit(arguments) => fit::main(arguments),
        Command::Export(arguments) => export::main(arguments),
        Command::Doctor(arguments) => doctor::main(arguments),
        Command::Cc(arguments) => cc::main(arguments),
        Command::Completions(arguments) => completions::main(arguments),
        Command::Man(arguments) => man::main(arguments),
    };
    result.unwrap_or_else(|error| {
        messages::error(format_args!("{error:#}"));
        ExitCode::from(input::ERROR_STATUS)
    })
}
