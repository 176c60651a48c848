//! `dropstat run`.

mod closing;

use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::document::{messages, notices, output, text};
use crate::read::input::DEFAULT_FOLDER;
use crate::run::database::Database;
use crate::run::preload::DEFAULT_MEASURES;
use crate::run::{self, Mode, Outcome, Request, Run};

const MEASURES: [&str; 10] =
    ["count", "size", "image", "stack", "depth", "memory", "cpu", "work", "time", "remarks"];
const MAX_WARNINGS: usize = 10;
const UNITS_NAMED: usize = 5;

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
    /// Also read each linked program's code: its stack depths, inlined bytes, and what keeps each symbol
    #[arg(long)]
    image: bool,
    /// Record these measures instead of count, size, image, stack, memory, cpu and work
    #[arg(long, value_name = "MEASURE,...", value_delimiter = ',', value_parser = MEASURES)]
    only: Vec<String>,
    /// Name units by their path from this folder [default: where the build runs]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Also write the compiles' commands to this compile_commands.json, for `dropstat try` and editors
    ///
    /// The links go into link_commands.json beside it. Entries of earlier runs stay while their
    /// sources exist. Unlike the recording, both hold the values of -D options.
    #[arg(long, value_name = "FILE")]
    commands: Option<PathBuf>,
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
            "image" if self.image || self.only.iter().any(|name| name == "depth") => true,
            "depth" => self.image,
            "time" => self.time,
            "remarks" => self.remarks,
            _ => self.only.is_empty() && DEFAULT_MEASURES.contains(&measure),
        };
        MEASURES.into_iter().filter(is_on).collect()
    }
}

fn cache_bytes() -> anyhow::Result<u64> {
    const NAME: &str = "DROPSTAT_CACHE_SIZE";
    let text = std::env::var_os(NAME).filter(|value| !value.is_empty()).unwrap_or("1GiB".into());
    let bytes = text.to_str().and_then(crate::query::rule::bytes);
    bytes.ok_or_else(|| anyhow::anyhow!("{NAME} is like 500MB or 2GiB, not {}", text.display()))
}

pub fn main(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let earlier = arguments.commands.as_deref().map(Database::read_if_there).transpose()?;
    let run = Run::begin(&Request {
        command: &arguments.command,
        folder: &arguments.output,
        mode: arguments.mode(),
        measures: &arguments.measures(),
        root: arguments.root.as_deref(),
        cache_bytes: cache_bytes()?,
        wants_commands: earlier.is_some(),
    })?;
    for file in run.foreign_files() {
        let (file, folder) = (text::path(&file), text::path(&arguments.output));
        messages::warning(format_args!(
            "{file} is not ours to replace, and reports on {folder} will include it"
        ));
    }
    let mut outcome = run.build();
    if let Some((path, mut database)) = arguments.commands.as_ref().zip(earlier) {
        database.update(std::mem::take(&mut outcome.commands));
        for (path, entries) in database.files(path) {
            let json = |file: &mut dyn io::Write| Ok(serde_json::to_writer_pretty(file, entries)?);
            output::write(&path, true, json)
                .unwrap_or_else(|error| messages::error(format_args!("{error:#}")));
        }
    }
    print_troubles(&outcome);
    Ok(match outcome.status {
        Ok(status) => {
            closing::print(&arguments, &outcome.recorded, status);
            run::exit_like(status)
        }
        Err(error) => cannot_start(&arguments.command[0], &error),
    })
}

fn print_troubles(Outcome { warnings, recorded, .. }: &Outcome) {
    for (warning, &count) in warnings.iter().take(MAX_WARNINGS) {
        let times = if count > 1 { format!(" ({count} times)") } else { String::new() };
        messages::warning(format_args!("{warning}{times}"));
    }
    if warnings.len() > MAX_WARNINGS {
        messages::warning(format_args!("and {} more", warnings.len() - MAX_WARNINGS));
    }
    if !recorded.unmarked.is_empty() {
        let units = text::some_of(recorded.unmarked.clone(), UNITS_NAMED);
        messages::warning(format_args!("not recorded: {units}"));
    }
    if !recorded.dropped.is_empty() {
        let units = text::some_of(recorded.dropped.clone(), UNITS_NAMED);
        messages::note(format_args!("dropped from the recording, as the source is gone: {units}"));
    }
    notices::sentences(&recorded.unit_notices).iter().for_each(messages::warning);
}

/// Reports a command that would not start, with the status that a shell gives.
pub fn cannot_start(program: &OsStr, error: &io::Error) -> ExitCode {
    messages::error(format_args!("cannot run {}: {error}", text::path(Path::new(program))));
    ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 })
}
