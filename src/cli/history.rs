//! `dropstat history`.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use tempfile::NamedTempFile;

use super::input;
use super::options::{FilterOptions, formats_but};
use super::settings::SettingsOption;
use crate::document::format::Format;
use crate::document::history::{Worded, write_page};
use crate::document::page::Page;
use crate::document::{caveats, text};
use crate::names::key::{self, Key};
use crate::questions::build::Build;
use crate::questions::history::Series;
use crate::questions::refusal;
use crate::read::filter::Filter;
use crate::read::measures::WORK;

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
    /// Also write a self-contained page with a chart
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
    let filter =
        &Filter { no_probes: asked.no_probes || !asked.selects(Key::UNIT), ..asked.clone() };
    let copies =
        builds.iter().zip(&names).map(|(path, name)| copy_of_pipe(path).context(name.clone()));
    let copies: Vec<_> = copies.collect::<Result<_, _>>()?;
    let readable = |(path, copy): (&PathBuf, &Option<NamedTempFile>)| {
        copy.as_ref().map_or(&**path, |it| it.path()).into()
    };
    let series = Series {
        paths: &Vec::from_iter(builds.iter().zip(&copies).map(readable)),
        measure: key::word(&measure),
        filter,
        calls: &settings.read()?.calls,
        least_step: step,
        describe_setting: caveats::setting,
    };
    let history = series.follow(|place, build: &mut Build| {
        build.source.clone_from(&names[place]);
        input::require_sound(&build.inventory).with_context(|| names[place].clone())?;
        anyhow::Ok(refusal::require_filter_keys(&asked, &build.answers)?)
    })?;
    let worded = Worded { history: &history, names: &names };
    worded
        .print(format, if format.is_for_people() { format.row_limit(top) } else { usize::MAX })?;
    if let Some(path) = html {
        let title = &format!("dropstat history: {}", text::plural(series.measure));
        write_page(&path, worded, Page { title, filter: Some(&asked), ..Page::default() })?;
    }
    Ok(ExitCode::SUCCESS)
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
