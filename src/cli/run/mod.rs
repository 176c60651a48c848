//! `dropstat run`.

mod child;
mod folder;
mod losses;
mod roots;
mod summary;

use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::Context;

use self::folder::Folder;
use self::losses::Losses;
use super::preload::{Settings, handover};
use super::{messages, text};
use crate::analysis::input::DEFAULT_FOLDER;

const MEASURES: [&str; 7] = ["count", "size", "stack", "memory", "cpu", "time", "remarks"];

/// Run a build and record what its compilers did
///
/// The command keeps its streams, signals and exit status. A new recording replaces the one in the
/// folder; other files there are left alone.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  dropstat run -- make -j8                             record into dropstat.out
  dropstat run -o O3 -- make -B CFLAGS=-O3             a second recording, for `dropstat diff`
  dropstat run --time -- cmake --build build           with each pass's time on each function")]
pub struct Arguments {
    /// The folder to record into
    #[arg(short, long, value_name = "DIR", default_value = DEFAULT_FOLDER)]
    output: PathBuf,
    /// Add to the recording in the folder instead of replacing it
    #[arg(long)]
    append: bool,
    /// Also record the CPU time of each pass on each function
    #[arg(long)]
    time: bool,
    /// Also record which loops and calls were optimised, and why the others were not
    #[arg(long)]
    remarks: bool,
    /// Record these measures instead of count, size, stack, memory and cpu
    #[arg(long, value_name = "MEASURE,...", value_delimiter = ',', value_parser = MEASURES)]
    only: Vec<String>,
    /// Name units by their path from this folder [default: where the build runs]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// The build command and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Arguments {
    fn measures(&self) -> Vec<&'static str> {
        let is_on = |&measure: &&str| match measure {
            _ if self.only.iter().any(|name| name == measure) => true,
            "time" => self.time,
            "remarks" => self.remarks,
            _ => self.only.is_empty(),
        };
        MEASURES.into_iter().filter(is_on).collect()
    }
}

pub fn main(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let roots = roots::find(arguments.root.as_deref(), &arguments.command)?;
    let losses = Losses::listen().context("cannot listen for lost compiles")?;
    let mut settings = Settings::recording_into(&std::path::absolute(&arguments.output)?)?;
    settings.set("DROPSTAT_ROOT", roots.sources);
    settings.set("DROPSTAT_BUILD_ROOT", roots.build);
    settings.set("DROPSTAT_LOSS_SOCKET", losses.address());
    settings.set("DROPSTAT_MEASURES", arguments.measures().join(","));
    settings.set("DROPSTAT_TIME", "0");
    let _offer = handover::offer(&settings).context("cannot share the settings")?;
    let folder = Folder::open(&arguments.output, arguments.append)?;

    let mut command = Command::new(&arguments.command[0]);
    settings.apply(command.args(&arguments.command[1..]));
    let status = child::run(&mut command);
    let recorded = folder.close(losses.count());
    Ok(match status {
        Ok(status) => {
            summary::print(&arguments, &recorded, status);
            child::exit_like(status)
        }
        Err(error) => cannot_start(&arguments.command[0], &error),
    })
}

/// Reports a command that would not start, with the status that a shell gives.
pub fn cannot_start(program: &OsStr, error: &io::Error) -> ExitCode {
    messages::error(format_args!("cannot run {}: {error}", text::path(Path::new(program))));
    ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 })
}
