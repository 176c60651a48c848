//! `dropstat fit`.

mod findings;
mod gate;
mod page;
mod plot;
mod rows;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{bail, ensure};

use super::options::FilterOptions;
use super::{ERROR_STATUS, reading};
use crate::document::messages;
use crate::document::page::Page;
use crate::document::table::{self, Format};
use crate::document::text::counted;
use crate::names::key::Key;
use crate::questions::fit::samples::{Kind, Samples};
use crate::questions::fit::{self, Fit};
use crate::read::filter::Filter;
use crate::read::input::DEFAULT_FOLDER;
use crate::read::inventory::Inventory;

/// Find what scales badly: fit cost to input size, for GCC's passes or Mercury's procedures
#[derive(clap::Args)]
#[command(
    mut_arg("counter", |counter| {
        counter.visible_alias("metric").help("Only this metric: words, cells, ticks, time, bytes or a counter")
    }),
    after_help = "\
Examples:
  dropstat run --time -- make && dropstat fit          which passes blow up, and on which functions
  dropstat fit --top 20                                the ranking of every pass and metric
  dropstat fit --metric time --max-exponent 1.5        fail if a pass's time outgrows n^1.5
  dropstat fit --pass pre                              one pass, and the functions that it labours on
  dropstat fit ComplexityData --html fit.html          Mercury's samples, with plots

Exit status: 0, or 1 if something exceeds --max-exponent, or 2 on an error."
)]
pub struct Arguments {
    /// Recordings or Mercury's ComplexityData, as files or folders
    #[arg(value_name = "PATH", default_value = DEFAULT_FOLDER)]
    paths: Vec<PathBuf>,
    /// Print the first N rows, or all for 0 [default in a table or Markdown: GCC's findings alone, or 30 procedures]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// How to print the rows
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also write a page that plots the samples and the curves
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Exit with 1 if any cost surely grows faster than n^K
    #[arg(long, value_name = "K", value_parser = exponent)]
    max_exponent: Option<f64>,
    #[command(flatten)]
    filter: FilterOptions,
}

fn exponent(text: &str) -> Result<f64, &'static str> {
    let exponent = text.parse().ok().filter(|k: &f64| k.is_finite() && *k >= 0.0);
    exponent.ok_or("expected a number such as 1.5")
}

pub fn main(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { paths, top, format, html, max_exponent, filter } = arguments;
    let (source, filter) = (reading::describe(&paths), filter.build());
    let (samples, mut inventory) = reading::with_progress(&paths, &filter, Samples::read);
    reading::check_input(&inventory)?;
    let metrics = samples.calls.keys().flat_map(|heading| &heading.metrics);
    let metrics = metrics.chain(samples.passes.keys().map(|subject| &subject.metric));
    inventory.candidates.extend(metrics.map(|&metric| (Key::COUNTER, metric)));
    let filters_match = reading::check_filters(&filter, &[&inventory]);
    let fits = fit::fit_all(&samples, |metric| {
        filter.admits(Key::COUNTER, [filter.matches(Key::COUNTER, metric)])
    });
    check_samples(&samples, &inventory, &fits, &filter, &source)?;

    let (limit, warnings) = (format.row_limit(top), &reading::gaps(&inventory));
    let (procedures, passes) = fits.split_at(fits.partition_point(|fit| fit.kind == Kind::Calls));
    table::print_notices(format, warnings)?;
    if !format.is_for_people() {
        rows::print_fields(&fits, format, limit)?;
    } else if !procedures.is_empty() {
        rows::print_ranking(procedures, format, limit)?;
    }
    if format.is_for_people() && !passes.is_empty() {
        findings::print(passes, &samples, format, limit)?;
        if top.is_some() || filter.selects(Key::PASS) || filter.selects(Key::COUNTER) {
            table::print_lines(format, &[String::new()])?;
            rows::print_ranking(passes, format, limit)?;
        } else {
            table::print_footer(
                format,
                "--top N ranks every pass and metric, and --html FILE plots them.",
            )?;
        }
    }
    if let Some(path) = html {
        let title = &format!("How cost grows in {source}");
        let frame = Page { title, filter: Some(&filter), warnings, ..Page::default() };
        page::write(&path, &fits, &samples, frame)?;
    }
    let tripped = match max_exponent {
        Some(limit) => {
            ensure!(filters_match, "--max-exponent cannot check what a filter fails to match");
            findings::blind_spots(&fits, &samples).into_iter().for_each(messages::warning);
            gate::trips(&fits, limit)?
        }
        None => false,
    };
    Ok(if inventory.is_sound() { u8::from(tripped) } else { ERROR_STATUS }.into())
}

/// Says what was left out, and fails if that is everything.
fn check_samples(
    samples: &Samples,
    inventory: &Inventory,
    fits: &[Fit],
    filter: &Filter,
    source: &str,
) -> anyhow::Result<()> {
    if samples.negative_calls > 0 {
        messages::warning(format_args!(
            "left out {} with a negative number: a counter overflowed, or a call never ended",
            counted(samples.negative_calls, "call", "calls")
        ));
    }
    let remedy = match inventory.compiles().any(|process| process.route.as_str() == "dump") {
        true => "the route through GCC's own dump cannot time passes; see `dropstat doctor`",
        false => "record the build with `dropstat run --time -- COMMAND`",
    };
    match (fits.is_empty(), samples.untimed_files) {
        (false, 0) => {}
        (false, untimed) => messages::warning(format_args!(
            "left out {} without times and function sizes: {remedy}",
            counted(untimed, "compile", "compiles")
        )),
        (true, 1..) => bail!("no times or function sizes in {source}: {remedy}"),
        (true, 0) if !filter.keys().is_empty() => bail!("no samples in {source} pass the filters"),
        (true, 0) => bail!(
            "no samples in {source}: fit reads what `dropstat run --time` records of GCC, and the \
             calls that Mercury measures"
        ),
    }
    Ok(())
}
