//! `dropstat report`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;

use super::input;
use super::options::Options;
use crate::document::blocks::Block;
use crate::document::page::{Explorer, Opening};
use crate::document::{self, messages, text};
use crate::names::key::Key;
use crate::pair::Side;
use crate::query::amounts::Amounts;
use crate::query::pairing::Pairing;
use crate::query::slices::{self, Slicer};
use crate::questions::build::Plan;
use crate::questions::report::{self, Report};
use crate::questions::{caveats, refusal, unseen};
use crate::read::input::DEFAULT_FOLDER;
use crate::read::measures::TIME;

/// Add up one measure across a build
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  dropstat report                                      the top counters in dropstat.out
  dropstat report --by function --pass vect            where the vectoriser was at work
  dropstat report --measure cpu --by header            the headers that take longest to read
  dropstat report --measure size --by source           the largest functions, with their clones
  dropstat report --measure size firmware.elf          the same of a linked file
  dropstat report --measure stack                      the largest stack frames")]
pub struct Arguments {
    /// Recordings, or the compilers' own dumps, traces and objects, as files or folders
    #[arg(value_name = "PATH", default_value = DEFAULT_FOLDER)]
    paths: Vec<PathBuf>,
    /// The order of the rows
    #[arg(long, value_enum, default_value_t, value_name = "ORDER")]
    sort: Order,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Order {
    /// The largest value first
    #[default]
    Count,
    /// The largest inclusive time first, by header, template or family
    Total,
    /// The highest histogram value first
    Max,
    /// By the keys, in the order of --by
    Key,
}

pub fn main(Arguments { paths, sort, options }: Arguments) -> anyhow::Result<ExitCode> {
    let (filter, mut query, format) = (options.filter.build(), options.query()?, options.format);
    let (measure, by) = (query.measure, query.by.clone());
    // Values of unrelated histograms make no distribution.
    let counters_apart =
        by.is_empty() || by.contains(&Key::COUNTER) || filter.selects(Key::COUNTER);
    if sort == Order::Max || format.is_for_people() && counters_apart {
        query.counter_detail.push(Key::VALUE);
    }
    let mut plan = Plan::default();
    let ticket = plan.ask(query);
    let slicer = options.page.html.as_ref().map(|_| Slicer::new(Some(measure)));
    let mut build = input::read(&plan, &paths, &filter, slicer.as_ref())?;
    let amounts = Amounts::new(measure, [&build[ticket]]);
    ensure!(
        amounts.is_of_counters || sort != Order::Max,
        "--sort max ranks histograms, not {measure}"
    );
    build.require(ticket, measure, &filter)?;
    refusal::require_filter_keys(&filter, [&build[ticket]])?;
    let shortfalls = build.shortfalls(measure);
    document::caveats::warn(
        &[&shortfalls[..], &caveats::unmatched(&filter, [&build.inventory])].concat(),
    );
    ensure!(
        amounts.is_inclusive || sort != Order::Total,
        "--sort total needs a key that has inclusive totals, such as header"
    );

    let order = match sort {
        Order::Count => report::Order::Value,
        Order::Total => report::Order::Total,
        Order::Max => report::Order::HighestInHistogram,
        Order::Key => report::Order::Key,
    };
    let report =
        Report::new(build.answers.remove(0), amounts, order, &filter, format.is_for_people());
    let (inventory, limit) = (&build.inventory, format.row_limit(options.top));
    let warnings = document::caveats::sentences(&[caveats::gaps(inventory), shortfalls].concat());
    if format.is_for_people() {
        let rows = document::report::for_people(&report, limit, &text::extent(inventory));
        format.print([Block::Warnings(warnings.clone())].into_iter().chain(rows).collect())?;
    } else {
        let is_whole = unseen::in_build(inventory, Side::Old).is_empty();
        document::report::print_for_programs(&report, format, limit, is_whole)?;
    }
    if let Some((path, slicer)) = options.page.html.zip(slicer) {
        Explorer {
            title: format!("dropstat report: {} in {}", text::plural(measure), build.source),
            warnings: &warnings,
            filter: &filter,
            builds: &[inventory],
            measures: slices::finish(vec![slicer], &Pairing::default()),
            opening: Opening::Table { by: &by },
            embeds_source: options.page.embed_source,
        }
        .write(&path)?;
    }
    if format.is_for_people() && report.amounts.is_of_counters {
        if inventory.has(TIME) {
            messages::note("there are times too: add --time to see where the time went");
        }
        if inventory.has_samples() {
            messages::note(
                "there are complexity samples: `dropstat fit` shows how their cost grows",
            );
        }
    }
    Ok(input::status(inventory.is_sound(), false))
}
