//! `dropstat export`.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use clap::builder::NonEmptyStringValueParser;
use dropstat::record::{Combine, MAGIC};

use super::input;
use super::options::{self, FilterOptions};
use super::settings::SettingsOption;
use crate::document::caveats::{sentences, warn};
use crate::document::export::baseline::Baseline;
use crate::document::export::tables::{self, Labels};
use crate::document::export::{folded, trace};
use crate::document::{messages, output, shell, text};
use crate::names::key::{self, Key};
use crate::query::columns::Spool;
use crate::query::flame;
use crate::query::timeline::Charts;
use crate::query::totals::Totals;
use crate::questions::build::{Build, Plan};
use crate::questions::caveats::{self, Caveat};
use crate::questions::refusal;
use crate::read::depth::Assumptions;
use crate::read::filter::Filter;
use crate::read::input::DEFAULT_FOLDER;
use crate::read::measures::{
    CALLS, CPU, DEPTH, DIRECTIVES, INCLUDE, NANOSECONDS, REBUILD, SIZE, STACK, WORK,
};

const DEFAULT_MAX_SPANS: u32 = 200_000;

/// Write a build as a baseline, or for a trace viewer, a flame graph tool, DuckDB or Spark
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  dropstat export --format baseline -o baseline.json          to commit, for `dropstat diff`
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
    /// What to export [default: cpu; for Parquet and a baseline, every measure, and it takes a list]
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
    settings: SettingsOption,
    #[command(flatten)]
    filter: FilterOptions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// One text file with every exact measure, which any command reads as it does the recording
    Baseline,
    /// Trace-event JSON: the build's timeline, with a flame chart in each compile
    Trace,
    /// One stack and its value on each line
    Folded,
    /// Typed tables of the measures and the compiles
    Parquet,
}

pub fn main(arguments: Arguments) -> anyhow::Result<ExitCode> {
    arguments.check()?;
    let measures = key::union(&options::keys(&arguments.measure), &[]);
    // A baseline holds the calls, so that its depths follow the settings of the day.
    let is_baseline = arguments.format == Format::Baseline;
    let measures = measures
        .into_iter()
        .map(|it| match it.name() {
            DEPTH if is_baseline => vec![CALLS],
            INCLUDE | REBUILD if is_baseline => vec![DIRECTIVES, WORK],
            name => vec![name],
        })
        .collect::<Vec<_>>()
        .concat();
    let job = Job {
        filter: arguments.filter.build(),
        calls: arguments.settings.read()?.calls,
        measures,
        arguments,
    };
    let build = match job.arguments.format {
        Format::Baseline => job.baseline()?,
        Format::Trace => job.trace()?,
        Format::Folded => job.folded()?,
        Format::Parquet => job.parquet()?,
    };
    Ok(input::status(build.inventory.is_sound(), false))
}

impl Arguments {
    fn check(&self) -> anyhow::Result<()> {
        let is_parquet = self.format == Format::Parquet;
        let is_whole = is_parquet || self.format == Format::Baseline;
        let has_labels = self.package.is_some() || self.build.is_some();
        ensure!(is_parquet || !has_labels, "--package and --build are for --format parquet");
        ensure!(
            is_whole || self.measure.len() < 2,
            "only Parquet and a baseline hold several measures"
        );
        ensure!(
            !is_whole || self.by.is_empty(),
            "Parquet and a baseline have every key, so each takes no --by"
        );
        ensure!(
            self.format == Format::Trace || self.max_spans.is_none(),
            "--max-spans is for --format trace"
        );
        if let Ok(output) = self.output.canonicalize()
            && output.is_file()
        {
            let is_output = |path: &PathBuf| path.canonicalize().is_ok_and(|path| path == output);
            let is_recording = File::open(&output).is_ok_and(|file| {
                BufReader::new(file).bytes().flatten().take(MAGIC.len()).eq(*MAGIC)
            });
            ensure!(
                !is_recording && !self.paths.iter().any(is_output),
                "{} is an input or a recording; name another file after -o",
                text::path(&self.output)
            );
        }
        Ok(())
    }
}

struct Job {
    arguments: Arguments,
    filter: Filter,
    calls: Assumptions,
    /// Those that were named.
    measures: Vec<&'static str>,
}

// An export that lacks some of its input never takes the place of an earlier one.
impl Job {
    fn baseline(&self) -> anyhow::Result<Build> {
        ensure!(
            self.filter.is_only_by(&[Key::UNIT]),
            "a baseline holds whole units, so it takes only --unit; give the other filters to `dropstat diff`"
        );
        let (plan, baseline) = (self.plan(&[SIZE, STACK]), Baseline::new(&self.measures));
        let plan = Plan { keeps_symbols: true, ..plan };
        let filter = Filter { system_headers: true, ..self.filter.clone() };
        let build = input::read(&plan, &self.arguments.paths, &filter, Some(&baseline))?;
        ensure!(
            build.inventory.is_sound(),
            "some input could not be read, and a baseline must be whole"
        );
        self.measures.iter().try_for_each(|measure| build.require_measure(measure))?;
        let (contents, held) = baseline.finish(&build.inventory)?;
        let short = held.iter().filter(|measure| build.inventory.is_short_of(measure));
        let shortfalls = short.flat_map(|measure| build.shortfalls(measure));
        warn(&Vec::from_iter(shortfalls.chain(caveats::unmatched(&filter, [&build.inventory]))));
        output::write(&self.arguments.output, true, |output| contents.write(output))?;
        Ok(build)
    }

    fn trace(&self) -> anyhow::Result<Build> {
        let (measure, by) = (self.measure(), options::keys(&self.arguments.by));
        let most = self.arguments.max_spans.unwrap_or(DEFAULT_MAX_SPANS) as usize;
        let charts = Charts::new(measure, &by, most);
        let build =
            input::read(&self.plan(&[CPU]), &self.arguments.paths, &self.filter, Some(&charts))?;
        let ((timeline, declared), inventory) = (charts.finish(), &build.inventory);
        let mut notes = sentences(&caveats::gaps(inventory));
        let is_dated = inventory.processes.iter().any(|process| process.span().is_some());
        if is_dated && self.measures.is_empty() && !inventory.has(measure) {
            let note = format!("{} has no {measure}, so its compiles are empty", build.source);
            messages::warning(&note);
            notes.push(note);
        } else {
            notes.extend(sentences(&self.require(&build, &[(measure, &declared)], &by)?));
        }
        ensure!(
            declared
                .declarations
                .iter()
                .all(|it| it.unit == NANOSECONDS && it.combine == Combine::Sum),
            "a trace shows time, and {measure} is none; use --format folded or parquet"
        );
        notes.extend(trace::foldings(&timeline, most).into_iter().inspect(|it| messages::note(it)));
        let filters = shell::filter_options(&self.filter);
        notes.extend((!filters.is_empty()).then(|| format!("filtered by {}", filters.join(" "))));
        output::write(&self.arguments.output, inventory.is_sound(), |output| {
            trace::write(output, &timeline, measure, &notes)
        })?;
        Ok(build)
    }

    fn folded(&self) -> anyhow::Result<Build> {
        let (measure, by, mut plan) =
            (self.measure(), options::keys(&self.arguments.by), Plan::default());
        let ticket = plan.ask(flame::query(measure, &by));
        let build = input::read(&plan, &self.arguments.paths, &self.filter, None::<&Charts>)?;
        self.require(&build, &[(measure, &build[ticket])], &by)?;
        ensure!(
            !build[ticket].combines(Combine::Maximum),
            "{measure} is a maximum, which a flame graph would add up; use --format parquet"
        );
        let stacks = |output: &mut dyn std::io::Write| folded::write(output, &build[ticket]);
        output::write(&self.arguments.output, build.inventory.is_sound(), stacks)?;
        Ok(build)
    }

    fn parquet(&self) -> anyhow::Result<Build> {
        let Arguments { paths, output, package, build: label, .. } = &self.arguments;
        ensure!(
            !output::is_standard_output(output),
            "Parquet is a folder of tables; name one after -o"
        );
        let spool = Spool::new(&self.measures);
        let build = input::read(
            &self.plan(&[CPU, SIZE, STACK, DEPTH, INCLUDE, REBUILD]),
            paths,
            &self.filter,
            Some(&spool),
        )?;
        let tables = spool.finish()?;
        self.measures.iter().try_for_each(|measure| build.require_measure(measure))?;
        self.require(
            &build,
            &Vec::from_iter(tables.iter().map(|(name, it)| (*name, &it.declared))),
            &[],
        )?;
        let labels = Labels::new(package.clone(), label.clone(), &build.inventory);
        tables::write(
            output,
            &labels,
            (&build.inventory, &self.filter),
            tables,
            self.measures.is_empty(),
        )?;
        Ok(build)
    }

    /// Of a format that holds one.
    fn measure(&self) -> &'static str {
        self.measures.first().copied().unwrap_or(CPU)
    }

    /// Compilers' own files are looked for on behalf of the measures that were named, or of these.
    fn plan(&self, usual: &[&'static str]) -> Plan {
        Plan {
            sought: if self.measures.is_empty() { usual } else { &self.measures }.into(),
            ..Plan::new(&self.calls)
        }
    }

    /// Fails unless each measure could be read as asked. Prints, and returns, how they fall short.
    fn require(
        &self,
        build: &Build,
        answers: &[(&'static str, &Totals)],
        by: &[Key],
    ) -> anyhow::Result<Vec<Caveat>> {
        for &(measure, totals) in answers {
            build.require_measure(measure)?;
            build.require_keys(totals, by, &self.filter)?;
        }
        refusal::require_filter_keys(&self.filter, answers.iter().map(|answer| answer.1))?;
        let shortfalls: Vec<_> =
            answers.iter().flat_map(|answer| build.shortfalls(answer.0)).collect();
        warn(&[&shortfalls[..], &caveats::unmatched(&self.filter, [&build.inventory])].concat());
        Ok(shortfalls)
    }
}
