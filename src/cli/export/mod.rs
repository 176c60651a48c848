//! `dropstat export`.

mod draft;
mod folded;
mod parquet;
mod tables;
mod trace;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{bail, ensure};
use clap::builder::NonEmptyStringValueParser;

use super::ERROR_STATUS;
use super::options::FilterOptions;
use super::reading::{self, Reading};
use crate::document::{messages, text};
use crate::names::key::{self, Key};
use crate::query::export::{self, stacks};
use crate::query::totals::Totals;
use crate::read::filter::Filter;
use crate::read::input::{DEFAULT_FOLDER, Input};
use crate::read::inventory::Inventory;

const DEFAULT_MEASURE: &str = "cpu";
/// The measures that compilers' own files give, which are found only when asked for.
const IMPORTED_MEASURES: [&str; 3] = ["cpu", "size", "stack"];

/// Write a build for a trace viewer, a flame graph tool, DuckDB or Spark
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  dropstat export --format trace -o build.json                for Perfetto or speedscope
  dropstat export --format folded -o cpu.folded               for a flame graph of compile time
  dropstat export --format folded --measure size -o -         the same of size, to standard output
  dropstat export --format parquet --package lua -o tables    a table for each measure")]
pub struct Arguments {
    /// Recordings, or the compilers' own dumps, traces and objects, as files or folders
    #[arg(value_name = "PATH", default_value = DEFAULT_FOLDER)]
    paths: Vec<PathBuf>,
    /// What to write
    #[arg(long, value_enum)]
    format: Format,
    /// The file to write, or - for standard output. For Parquet, a folder that builds can share
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// What to export [default: cpu; for Parquet, every measure, and it takes a list]
    #[arg(long, value_name = "MEASURE", value_delimiter = ',')]
    measure: Vec<String>,
    /// The frames of a stack or a trace, outermost first [default: those that suit the measure]
    #[arg(long, value_name = "KEY,...", value_delimiter = ',')]
    by: Vec<String>,
    /// The most spans in a trace. The shortest are folded away [default: 200000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_spans: Option<u32>,
    /// Parquet's label for what was built [default: the name of the source tree's folder]
    #[arg(long, value_name = "LABEL", value_parser = NonEmptyStringValueParser::new())]
    package: Option<String>,
    /// Parquet's label for this build of it [default: the time when it started]
    #[arg(long, value_name = "LABEL", value_parser = NonEmptyStringValueParser::new())]
    build: Option<String>,
    #[command(flatten)]
    filter: FilterOptions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// Trace-event JSON: the build's timeline, with a flame chart in each compile
    Trace,
    /// One stack and its value on each line
    Folded,
    /// Typed tables of the measures and the compiles
    Parquet,
}

/// An export whose input has been surveyed, and whose rows are yet to be read.
struct Job<'a> {
    arguments: &'a Arguments,
    filter: Filter,
    measures: Vec<&'static str>,
    /// Has the declarations of each of those measures, and no rows.
    reading: Reading,
}

pub fn main(mut arguments: Arguments) -> anyhow::Result<ExitCode> {
    arguments.check()?;
    let _copies = reading::keep_pipes(&mut arguments.paths)?;
    let mut job = Job::survey(&arguments)?;
    match arguments.format {
        Format::Trace => trace::export(&mut job)?,
        Format::Folded => folded::export(&mut job)?,
        Format::Parquet => tables::export(&job)?,
    }
    Ok(if job.reading.inventory.is_sound() { ExitCode::SUCCESS } else { ERROR_STATUS.into() })
}

impl Arguments {
    fn check(&self) -> anyhow::Result<()> {
        let is_parquet = self.format == Format::Parquet;
        let has_labels = self.package.is_some() || self.build.is_some();
        ensure!(is_parquet || !has_labels, "--package and --build are for --format parquet");
        ensure!(is_parquet || self.measure.len() < 2, "only Parquet holds several measures");
        ensure!(!is_parquet || self.by.is_empty(), "Parquet has every key, so it takes no --by");
        ensure!(
            self.format == Format::Trace || self.max_spans.is_none(),
            "--max-spans is for --format trace"
        );
        if let Ok(output) = self.output.canonicalize()
            && output.is_file()
        {
            let is_output = |path: &PathBuf| path.canonicalize().is_ok_and(|path| path == output);
            let is_recording =
                output.extension().is_some_and(|it| it == dropstat::record::EXTENSION);
            ensure!(
                !is_recording && !self.paths.iter().any(is_output),
                "{} is an input or a recording; name another file after -o",
                text::path(&self.output)
            );
        }
        Ok(())
    }
}

impl<'a> Job<'a> {
    fn survey(arguments: &'a Arguments) -> anyhow::Result<Self> {
        let Arguments { paths, format, measure, .. } = arguments;
        let filter = arguments.filter.build();
        let mut measures = Vec::new();
        for name in measure.iter().map(|name| key::word(name.trim())) {
            measures.extend((!measures.contains(&name)).then_some(name));
        }
        if measures.is_empty() && *format != Format::Parquet {
            measures.push(DEFAULT_MEASURE);
        }
        let sought = if measures.is_empty() { &IMPORTED_MEASURES[..] } else { &measures };
        let (mut found, inventory) =
            reading::with_progress(paths, &filter, |input| export::survey(input, sought));
        reading::check_input(&inventory)?;
        if measures.is_empty() {
            measures.extend(found.keys());
        }
        let totals = measures.iter().map(|name| found.remove(name).unwrap_or_default()).collect();
        let reading = Reading { source: reading::describe(paths), totals, inventory };
        Ok(Self { arguments, filter, measures, reading })
    }

    /// The declarations of the one measure of a trace or of stacks.
    fn declared(&self) -> &Totals {
        &self.reading.totals[0]
    }

    /// The keys whose labels are the frames of that measure's stacks.
    fn stack_keys(&mut self) -> Vec<Key> {
        let mut keys: Vec<_> = self.arguments.by.iter().map(|key| Key::new(key.trim())).collect();
        if keys.is_empty() {
            keys = stacks::usual_keys(self.declared());
        }
        self.reading.totals[0].by.clone_from(&keys);
        stacks::with_whole_chains(self.declared(), &keys)
    }

    /// Fails unless each measure can be read as asked. Prints, and returns, how they fall short.
    fn require_measures(&self) -> anyhow::Result<Vec<String>> {
        let mut shortfalls = Vec::new();
        for (place, measure) in self.measures.iter().enumerate() {
            self.reading.require(place, measure, &self.filter)?;
            shortfalls.extend(self.reading.shortfalls(measure));
        }
        reading::require_filter_keys(&self.filter, self.reading.totals.iter())?;
        shortfalls.iter().for_each(messages::warning);
        Ok(shortfalls)
    }

    /// Reads the rows.
    fn read<T>(&self, read: impl FnOnce(Input) -> (T, Inventory)) -> anyhow::Result<T> {
        let (answer, inventory) = reading::with_progress(&self.arguments.paths, &self.filter, read);
        let known = &self.reading.inventory.failures;
        for failure in &inventory.failures {
            if known.binary_search_by(|it| it.path.cmp(&failure.path)).is_err() {
                bail!("{}: {}", text::path(&failure.path), failure.error);
            }
        }
        reading::check_filters(&self.filter, &[&inventory]);
        Ok(answer)
    }

    /// An export that lacks some of its input must not take the place of an earlier one.
    fn may_replace(&self) -> bool {
        self.reading.inventory.is_sound()
    }
}
