//! `dropstat fit`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{bail, ensure};

use super::input;
use super::options::{FilterOptions, formats_but};
use crate::document::blocks::Block;
use crate::document::fit::{findings, limit, page, rows};
use crate::document::format::Format;
use crate::document::page::Page;
use crate::document::text::counted;
use crate::document::{self, messages, verdict};
use crate::names::key::Key;
use crate::pair::Side;
use crate::questions::fit::samples::{Kind, Samples};
use crate::questions::fit::{self, Fit};
use crate::questions::refusal::Lack;
use crate::questions::{caveats, unseen};
use crate::read::filter::Filter;
use crate::read::input::DEFAULT_FOLDER;
use crate::read::inventory::{Inventory, Process};
use crate::read::measures::TIME;

/// Find what scales badly: fit cost to input size, for a compiler's passes or Mercury's procedures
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
    /// Print the first N rows, or all for 0 [default in a table or Markdown: the findings on passes alone, or 30 procedures]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// How to print the rows
    #[arg(long, value_parser = formats_but(&[Format::Sarif]), default_value = "table")]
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
    let filter = filter.build();
    let (source, (samples, mut inventory)) =
        input::with_progress(&paths, &filter, |input| (input.source(), Samples::read(input)));
    input::check(&inventory)?;
    let metrics = samples.calls.keys().flat_map(|heading| &heading.metrics);
    let metrics = metrics.chain(samples.passes.keys().map(|subject| &subject.metric));
    inventory.candidates.extend(metrics.map(|&metric| (Key::COUNTER, metric)));
    let unmatched = caveats::unmatched(&filter, [&inventory]);
    document::caveats::warn(&unmatched);
    let fits = fit::fit_all(&samples, |metric| {
        filter.admits(Key::COUNTER, [filter.matches(Key::COUNTER, metric)])
    });
    check_samples(&samples, &inventory, &fits, &filter, &source)?;

    let (most, warnings) =
        (format.row_limit(top), &document::caveats::sentences(&caveats::gaps(&inventory)));
    let (procedures, passes) = fits.split_at(fits.partition_point(|fit| fit.kind == Kind::Calls));
    if format.is_for_people() {
        let mut blocks = vec![Block::Warnings(warnings.clone())];
        if !procedures.is_empty() {
            blocks.extend(rows::ranking(procedures, most));
        }
        if !passes.is_empty() {
            blocks.extend(findings::blocks(passes, &samples, most).into_iter().chain([Block::Gap]));
            let hint = "--top N ranks every pass and metric, and --html FILE plots them.";
            blocks.extend(
                match top.is_some() || filter.selects(Key::PASS) || filter.selects(Key::COUNTER) {
                    true => rows::ranking(passes, most),
                    false => vec![Block::Sentences(vec![hint.into()])],
                },
            );
        }
        format.print(blocks)?;
    } else {
        rows::print_fields(&fits, format, most)?;
    }
    if let Some(path) = html {
        let title = &format!("How cost grows in {source}");
        let frame = Page { title, filter: Some(&filter), warnings, ..Page::default() };
        page::write(&path, &fits, &samples, frame)?;
    }
    let Some(highest) = max_exponent else { return Ok(input::status(inventory.is_sound(), false)) };
    ensure!(unmatched.is_empty(), "--max-exponent cannot check what a filter fails to match");
    findings::blind_spots(&fits, &samples).into_iter().for_each(messages::warning);
    let check = fit::limit::check(&fits, highest);
    if check.unfitted == fits.len() {
        let reason = fits.iter().find_map(|fit| fit.growth.class.err()).map(|it| it.explanation());
        bail!(
            "--max-exponent has nothing to check, because no exponent could be fitted: {}",
            reason.unwrap_or_default()
        );
    }
    limit::announce(&check);
    let mut unseen =
        Vec::from_iter(unseen::in_build(&inventory, Side::New).iter().map(verdict::unseen));
    unseen.extend((samples.untimed_files > 0).then(|| " while some compiles have no times".into()));
    unseen
        .iter()
        .for_each(|what| messages::error(format_args!("--max-exponent cannot be judged{what}")));
    Ok(input::status(inventory.is_sound() && unseen.is_empty(), !check.over.is_empty()))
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
    let remedy = match inventory.compiles().find_map(|process| process.why_absent(TIME)) {
        _ if inventory.compiles().any(Process::took_dump_route) => Lack::DumpRoute,
        Some(why) => Lack::Stated(why),
        None => Lack::NeedsOption(TIME),
    };
    match (fits.is_empty(), samples.untimed_files) {
        (false, 0) => {}
        (false, untimed) => messages::warning(format_args!(
            "left out {} without times and function sizes: {remedy}",
            counted(untimed, "compile", "compiles")
        )),
        (true, 1..) => bail!("no times or function sizes in {source}: {remedy}"),
        (true, 0) if !filter.keys().is_empty() => bail!("no samples in {source} pass the filters"),
        (true, 0) if inventory.has(TIME) && inventory.has_host(b"counters") => bail!(
            "no sizes of functions in {source}: its compiler must call dropstat_input_size or \
             dropstat_size, and have a span for each function"
        ),
        (true, 0) => bail!(
            "no samples in {source}: fit reads what `dropstat run --time` records of a compiler, and the \
             calls that Mercury measures"
        ),
    }
    Ok(())
}
