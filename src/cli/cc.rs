//! `dropstat cc`.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{self, PathBuf};
use std::process::{Command, ExitCode};

use super::messages;
use super::preload::{Settings, handover};
use super::run::cannot_start;

/// Launch a compiler with recording on, in a build that clears the environment
///
/// It records into --output, or else for the `dropstat run` above it, or else into DROPSTAT_DIR.
/// With none of them it only runs the compiler, so it can stay in a build's configuration.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  dropstat run -- scons CC='dropstat cc gcc'
  cmake -B build -DCMAKE_C_COMPILER_LAUNCHER='dropstat;cc' && dropstat run -- cmake --build build
  make CC='dropstat cc -o /abs/recording gcc'")]
pub struct Arguments {
    /// Add to the recording in this folder
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// The compiler and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMPILER")]
    command: Vec<OsString>,
}

pub fn main(Arguments { output, command }: Arguments) -> anyhow::Result<ExitCode> {
    let into = |folder: PathBuf| Settings::recording_into(&path::absolute(folder)?);
    let from_environment = || {
        env::var_os("DROPSTAT_DIR")
            .filter(|folder| !folder.is_empty())
            .map(|folder| into(folder.into()))
    };
    let mut compiler = Command::new(&command[0]);
    match output.map(into).or_else(|| handover::find().map(Ok)).or_else(from_environment) {
        Some(Ok(settings)) => settings.apply(&mut compiler),
        Some(Err(error)) => {
            messages::warning(format_args!("this compile is not recorded: {error:#}"))
        }
        None => {}
    }
    Ok(cannot_start(&command[0], &compiler.args(&command[1..]).exec()))
}
