//! `dropstat run`.

mod child;
pub mod folder;
pub mod git;
pub mod inherited;
mod label;
mod notices;
pub mod preload;
mod purpose;
mod recording;
mod roots;
mod stopwatch;
mod summary;
mod update;
mod watch;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;

use self::purpose::Purpose;
use self::recording::{Mode, Recording};
use self::stopwatch::Stopwatch;
use self::watch::Watch;
use crate::document::{messages, text};
use crate::read::input::DEFAULT_FOLDER;
use crate::run::preload::{DEFAULT_MEASURES, Settings, handover};

const MEASURES: [&str; 7] = ["count", "size", "stack", "memory", "cpu", "time", "remarks"];
const MAX_WARNINGS: usize = 10;

/// Run a build and record what its compilers did
///
/// The command keeps its streams, signals and exit status. A new recording replaces the one in the
/// folder; other files there are left alone.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  dropstat run -- make -j8                             record into dropstat.out
  dropstat run -o O3 -- make -B CFLAGS=-O3             a second recording, for `dropstat diff`
  dropstat run --update -- make                        after an edit: replace what is rebuilt
  dropstat run --time -- cmake --build build           with each pass's time on each function")]
pub struct Arguments {
    /// The folder to record into
    #[arg(short, long, value_name = "DIR", default_value = DEFAULT_FOLDER)]
    output: PathBuf,
    /// Add to the recording in the folder instead of replacing it
    #[arg(long)]
    append: bool,
    /// Keep the recording in the folder, and let each rebuilt unit replace its old self
    #[arg(long, conflicts_with = "append")]
    update: bool,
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
    fn mode(&self) -> Mode {
        match self {
            Self { append: true, .. } => Mode::Append,
            Self { update: true, .. } => Mode::Update,
            _ => Mode::Replace,
        }
    }

    fn measures(&self) -> Vec<&'static str> {
        let is_on = |&measure: &&str| match measure {
            _ if self.only.iter().any(|name| name == measure) => true,
            "time" => self.time,
            "remarks" => self.remarks,
            _ => self.only.is_empty() && DEFAULT_MEASURES.contains(&measure),
        };
        MEASURES.into_iter().filter(is_on).collect()
    }
}

pub fn main(arguments: Arguments) -> anyhow::Result<ExitCode> {
    inherited::survive_file_size_limit();
    let hints = roots::hints(arguments.root.as_deref(), &arguments.command)?;
    let folder = std::path::absolute(&arguments.output)?;
    let mut settings = Settings::all_but_preload(&folder);
    hints.variables().into_iter().for_each(|(name, value)| settings.set(name, value));
    let watch = Watch::start(folder, hints).context("cannot listen for lost compiles")?;
    settings.set("DROPSTAT_LOSS_SOCKET", watch.address());
    settings.set("DROPSTAT_MEASURES", arguments.measures().join(","));
    settings.set("DROPSTAT_TIME", "0");
    let preloaded = settings.preload();
    // Without this, a compile through `cc` in a cleared environment is named as missing.
    let _offer = handover::offer(&settings);
    let recording =
        Recording::begin(&arguments.output, arguments.mode(), Purpose::of(&arguments.command))?;

    let mut command = inherited::command(&arguments.command);
    settings.apply(&mut command);
    let stopwatch = Stopwatch::start();
    let status = child::run(&mut command);
    let cost = stopwatch.stop();
    let mut ledger = watch.finish();
    if let Err(error) = preloaded {
        ledger.lacked_library(format!("the command ran without the library: {error:#}"));
    }
    print_troubles(&ledger.warnings);
    let recorded = recording.end(ledger, status.as_ref().ok().copied(), cost);
    Ok(match status {
        Ok(status) => {
            summary::print(&arguments, &recorded, status);
            child::exit_like(status)
        }
        Err(error) => cannot_start(&arguments.command[0], &error),
    })
}

/// What the library would have said on the build's standard error, with how often.
fn print_troubles(troubles: &BTreeMap<String, usize>) {
    for (trouble, &count) in troubles.iter().take(MAX_WARNINGS) {
        let times = if count > 1 { format!(" ({count} times)") } else { String::new() };
        messages::warning(format_args!("{trouble}{times}"));
    }
    if troubles.len() > MAX_WARNINGS {
        messages::warning(format_args!("and {} more", troubles.len() - MAX_WARNINGS));
    }
}

/// Reports a command that would not start, with the status that a shell gives.
pub fn cannot_start(program: &OsStr, error: &io::Error) -> ExitCode {
    messages::error(format_args!("cannot run {}: {error}", text::path(Path::new(program))));
    ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 })
}
