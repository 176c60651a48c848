//! `dropstat try`.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;
use std::time::Duration;
use std::{env, io, slice, thread};

use anyhow::{bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::input;
use super::options::formats_but;
use crate::document::format::Format;
use crate::document::trial::{self as words, Trial};
use crate::document::{messages, output, text};
use crate::query::rule;
use crate::questions::build::Plan;
use crate::questions::summary::Single;
use crate::read::filter::Filter;
use crate::read::input::DEFAULT_FOLDER;
use crate::read::measures::INCLUDE;
use crate::run::database::Database;
use crate::trial::{self, Progress, Request, Stage, Stop};

const COMMANDS: &str = "compile_commands.json";
/// As a shell has it for Ctrl-C.
const INTERRUPTED: u8 = 130;

/// Try the changes that would make a build faster, and write those that hold as a patch
///
/// It compiles with edited copies of the files, and writes nothing in the source or build tree.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  dropstat try -o faster.patch                         the build in dropstat.out
  dropstat try --commands build/compile_commands.json --budget 1h -o faster.patch

`dropstat run --commands compile_commands.json -- make` writes the commands of any build.")]
pub struct Arguments {
    /// The recording of a whole build
    #[arg(value_name = "PATH", default_value = DEFAULT_FOLDER)]
    path: PathBuf,
    /// The build's commands
    #[arg(long, value_name = "FILE", default_value = COMMANDS)]
    commands: PathBuf,
    /// The patch to write, for `patch -p1`
    #[arg(short, long, value_name = "PATCH")]
    output: PathBuf,
    /// Stop after this time, as in 90s, 20min or 2h
    #[arg(long, value_name = "TIME", default_value = "20min", value_parser = budget)]
    budget: Duration,
    /// Run N compilers at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// How to print the findings
    #[arg(long, value_parser = formats_but(&[Format::Csv, Format::Sarif]), default_value = "table")]
    format: Format,
}

fn budget(text: &str) -> Result<Duration, &'static str> {
    let seconds = || rule::duration(&format!("{text}s"));
    rule::duration(text).or_else(seconds).ok_or("expected a time such as 90s, 20min or 2h")
}

/// A bar on a terminal, and otherwise a line for each stage.
struct Shown(ProgressBar, Mutex<Option<Stage>>);

impl Progress for Shown {
    fn begin(&self, stage: Stage, steps: usize) {
        if steps > 0 && self.1.lock().unwrap().replace(stage) != Some(stage) && self.0.is_hidden() {
            messages::note(words::stage(stage));
        }
        self.0.set_message(words::stage(stage));
        self.0.set_length(steps as u64);
        self.0.set_position(0);
    }

    fn advance(&self) {
        self.0.inc(1);
    }
}

pub fn main(
    Arguments { path, commands, output: patch, budget, jobs, format }: Arguments,
) -> anyhow::Result<ExitCode> {
    ensure!(
        !output::is_standard_output(&patch),
        "the findings go to standard output; name a file for the patch"
    );
    ensure!(
        commands.exists() || commands != Path::new(COMMANDS),
        "there is no {COMMANDS} here. Name one with --commands, or have `dropstat run --commands {COMMANDS}` write it"
    );
    let commands = if commands.is_dir() { commands.join(COMMANDS) } else { commands };
    let database = Database::read(&commands)?;
    let read = |input: crate::read::input::Input| Single::read(input, Plan::default(), &|| None);
    let Single { build, survey, .. } =
        input::with_progress(slice::from_ref(&path), &Filter::default(), read);
    input::check(&build.inventory)?;
    build.require_measure(INCLUDE)?;
    let Some(includes) = &build.inventory.includes else {
        bail!("{} has only probes", build.source)
    };
    let root = build
        .inventory
        .source_root()
        .filter(|it| it.is_dir())
        .map_or_else(env::current_dir, |it| it.canonicalize())?;
    // A patch that cannot be written must not cost the whole trial.
    let folder = std::path::absolute(&patch)?.with_file_name("");
    ensure!(
        folder.is_dir() && !patch.is_dir(),
        "{}: it is a folder, or lies in none",
        output::cannot_write(&patch)
    );

    let style = ProgressStyle::with_template("{elapsed} {msg} {wide_bar} {pos} of {len}")
        .expect("the template is sound");
    let shown = Shown(
        ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear),
        Mutex::default(),
    );
    let jobs = jobs.map_or_else(thread::available_parallelism, Ok)?.get();
    let request = Request {
        root: root.clone(),
        includes,
        survey: &survey,
        database: &database,
        jobs,
        budget,
    };
    let save = |text: &[u8]| output::write(&patch, true, |file| file.write_all(text));
    let findings = trial::run(request, &shown, |text| {
        save(text).map_err(|error| io::Error::other(format!("{error:#}")))
    })?;
    drop(shown);
    words::warnings(&findings).iter().for_each(messages::warning);
    let is_vain = findings.stop.is_none() && !findings.has_units;
    ensure!(!is_vain, "no command in {} could be run", text::path(&commands));
    if findings.edits.is_empty() {
        save(b"")?;
    }
    let trial = Trial { findings: &findings, patch: &patch, root: &root };
    match format {
        Format::Json => trial.print_json()?,
        _ => format.print(trial.blocks())?,
    }
    match findings.stop {
        Some(Stop::Failed(error)) => Err(error.into()),
        Some(Stop::Interrupted) => Ok(INTERRUPTED.into()),
        _ => Ok(input::status(build.inventory.is_sound(), false)),
    }
}
