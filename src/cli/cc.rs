//! `dropstat cc`.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use dropstat::record::fact;

use super::run::cannot_start;
use crate::run::preload::{Settings, handover};
use crate::run::{folder, ignore, inherited};

/// Launch a compiler with recording on, where `run` cannot reach it
///
/// It records into --output, or else for the `dropstat run` above it, or else into DROPSTAT_DIR.
/// With none of them it only runs the compiler, so it can stay in a build's configuration.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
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
    inherited::survive_file_size_limit();
    let from_environment =
        || env::var_os("DROPSTAT_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let settings = match output {
        Some(folder) => recording_into(&folder),
        None => handover::find().or_else(|| recording_into(&from_environment()?)),
    };
    let mut compiler = inherited::command(&command);
    if let Some(settings) = settings {
        settings.apply(&mut compiler);
    }
    Ok(cannot_start(&command[0], &compiler.exec()))
}

/// Says nothing on standard error, which is the compiler's: configure reads it.
fn recording_into(folder: &Path) -> Option<Settings> {
    let folder = path::absolute(folder).ok()?;
    if fs::create_dir_all(&folder).is_ok() {
        ignore::recording(&folder);
    }
    let mut settings = Settings::all_but_preload(&folder);
    // Even empty, this keeps the library's warnings off standard error.
    settings.set("DROPSTAT_LOSS_SOCKET", env::var_os("DROPSTAT_LOSS_SOCKET").unwrap_or_default());
    if let Err(error) = settings.preload() {
        // With the folder out of reach as well, there is nowhere left to say it.
        let why = format!("it ran without the library: {error:#}");
        let _ = folder::mark(&folder, "gcc", b"", vec![(fact::MISSING, why.into())]);
        return None;
    }
    Some(settings)
}
