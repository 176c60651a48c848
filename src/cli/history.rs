//! `dropstat history`.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use rayon::prelude::*;
use tempfile::NamedTempFile;

use super::input;
use super::options::{FilterOptions, formats_but};
use super::settings::{Settings, SettingsOption};
use crate::document::format::Format;
use crate::document::history::{Comparison, write_page};
use crate::document::page::{Explorer, Findings, Opening, Page, SUMMARY_ROWS};
use crate::document::summary::{Commands, Worded};
use crate::document::{self, caveats, text};
use crate::names::key;
use crate::pair::{Pair, Side};
use crate::query::rule::Demand;
use crate::query::slices::{self, MOST_ROWS, Slicer};
use crate::questions::build::{Build, Plan};
use crate::questions::history::Series;
use crate::questions::refusal;
use crate::questions::summary::Changes;
use crate::read::measures::WORK;

/// A page holds the summaries of so many of the largest steps, and the measure's tables for fewer.
const COMPARED: usize = 40;
const WITH_TABLES: usize = 5;

/// Follow a measure through a series of builds: its steps, their causes, and its drift
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  dropstat history baselines/*.json                    the work of compiling, build by build
  dropstat history v1 v2 v3 --measure size --html size.html")]
pub struct Arguments {
    /// Recordings or baselines, the oldest first
    #[arg(required = true, value_name = "BUILD")]
    builds: Vec<PathBuf>,
    /// What to follow: work, size, stack, memory, cpu, count, or any other measure
    #[arg(long, value_name = "MEASURE", default_value = WORK)]
    measure: String,
    /// A change of this much is a step. So is a smaller one that stands out from the others
    #[arg(long, value_name = "PERCENT", default_value = "1%", value_parser = part)]
    step: f64,
    /// Print every build if there are at most N, or always for 0 [default: 30 in a table or Markdown]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// How to print the builds
    #[arg(long, value_parser = formats_but(&[Format::Sarif]), default_value = "table")]
    format: Format,
    /// Also write a self-contained page with a chart, whose steps open their comparisons
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    settings: SettingsOption,
    #[command(flatten)]
    filter: FilterOptions,
}

fn part(text: &str) -> Result<f64, &'static str> {
    let percent = text.trim().trim_end_matches('%').trim_end().parse().ok();
    percent
        .filter(|it: &f64| it.is_finite() && *it >= 0.0)
        .map(|it| it / 100.0)
        .ok_or("expected a percentage, such as 0.5%")
}

pub fn main(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { builds, measure, step, top, format, html, settings, filter } = arguments;
    let (asked, names) = (filter.build(), Vec::from_iter(builds.iter().map(|it| text::path(it))));
    let filter = &asked.without_probes();
    let copies =
        builds.iter().zip(&names).map(|(path, name)| copy_of_pipe(path).context(name.clone()));
    let copies: Vec<_> = copies.collect::<Result<_, _>>()?;
    let readable = |(path, copy): (&PathBuf, &Option<NamedTempFile>)| {
        copy.as_ref().map_or(&**path, |it| it.path()).into()
    };
    let Settings { rules, calls } = settings.read()?;
    let series = Series {
        paths: &Vec::from_iter(builds.iter().zip(&copies).map(readable)),
        measure: key::word(&measure),
        filter,
        calls: &calls,
        least_step: step,
        describe_setting: caveats::setting,
    };
    let history = series.follow(|place, build: &mut Build| {
        build.source.clone_from(&names[place]);
        input::require_sound(&build.inventory).with_context(|| names[place].clone())?;
        anyhow::Ok(refusal::require_filter_keys(&asked, &build.answers)?)
    })?;
    let worded = document::history::Worded { history: &history, names: &names };
    worded
        .print(format, if format.is_for_people() { format.row_limit(top) } else { usize::MAX })?;
    if let Some(path) = html {
        let title = &format!("dropstat history: {}", text::plural(series.measure));
        let compare = |(rank, places): (usize, Pair<usize>)| {
            let paths = Vec::from_iter(places.map(|at| builds[at].clone()));
            let commands = Commands { paths: &paths, filter: asked.clone() };
            let element = (rank < COMPARED)
                .then(|| comparison(&series, places, &commands, &rules, rank < WITH_TABLES));
            Comparison { builds: places, command: commands.spell("summary", &[]), element }
        };
        let comparisons: Vec<_> =
            history.turns().into_par_iter().enumerate().map(compare).collect();
        write_page(
            &path,
            worded,
            &comparisons,
            Page { title, filter: Some(&asked), ..Page::default() },
        )?;
    }
    Ok(ExitCode::SUCCESS)
}

/// The summary of two of the builds, as a part of the page.
fn comparison(
    series: &Series,
    places: Pair<usize>,
    commands: &Commands,
    rules: &[Demand],
    has_tables: bool,
) -> String {
    let mut plan = Plan::new(series.calls);
    plan.sought.push(series.measure);
    let (changes, slicers) = (
        Changes::new(&mut plan),
        Side::BOTH.map(|_| Slicer::new(Some(series.measure), MOST_ROWS, series.filter)),
    );
    let mut builds =
        series.compare(plan, places, slicers.as_ref().map(|it| has_tables.then_some(it as _)));
    builds
        .sides
        .as_mut()
        .into_iter()
        .zip(commands.paths)
        .for_each(|(build, path)| build.source = text::path(path));
    let Pair { old, new } = builds.sides.as_ref().map(|side| &side.source);
    let summary = changes.summarise(&builds, series.filter, Some(SUMMARY_ROWS));
    let mut worded = Worded::new(&summary, &format!("{old} → {new}"), commands);
    worded.setting = caveats::setting(builds.inventories());
    let explorer = Explorer {
        title: String::new(),
        warnings: &caveats::sentences(
            &[changes.mismatches(&builds, series.filter), builds.gaps()].concat(),
        ),
        commands,
        builds: &Vec::from_iter(builds.inventories()),
        measures: slices::finish(slicers.into_iter().collect(), &builds.pairing),
        opening: Opening::Summary(&worded),
        embeds_source: false,
        findings: Findings {
            rules,
            entries: &series.calls.entries,
            decisions: changes.decisions(&builds),
            cuts: &[],
        },
    };
    explorer.element(&places.new.to_string())
}

/// A build beside a step is read again, which a pipe cannot be.
fn copy_of_pipe(path: &Path) -> io::Result<Option<NamedTempFile>> {
    if path.is_file() || path.is_dir() {
        return Ok(None);
    }
    let (mut pipe, mut copy) = (File::open(path)?, NamedTempFile::new()?);
    io::copy(&mut pipe, &mut copy)?;
    Ok(Some(copy))
}
