//! `dropstat report`.

mod pictures;
mod rows;

use std::path::PathBuf;
use std::process::ExitCode;
use std::{mem, slice};

use anyhow::ensure;

use self::rows::Listing;
use super::ERROR_STATUS;
use super::amounts::Amounts;
use super::options::Options;
use super::reading::{self, Reading};
use crate::document::page::{Build, Explorer, Opening};
use crate::document::{messages, table};
use crate::names::key::Key;
use crate::read::declaration::{COUNT, TIME};
use crate::read::input::DEFAULT_FOLDER;

/// Add up one measure across a build
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  dropstat report                                      the top counters in dropstat.out
  dropstat report --by function --pass vect            where the vectoriser was at work
  dropstat report --measure cpu --by header            the headers that take longest to read
  dropstat report --measure size --by source           the largest functions, with their clones
  dropstat report --measure size firmware.elf          the same of a linked file
  dropstat report --measure stack                      the largest stack frames
  dropstat report --format json > baseline.json        a baseline for `dropstat diff`")]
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
    #[value(alias = "value")]
    Count,
    /// The largest inclusive time first, by header, template or family
    Total,
    /// The highest histogram value first
    Max,
    /// By the keys, in the order of --by
    Key,
}

pub fn main(Arguments { mut paths, sort, options }: Arguments) -> anyhow::Result<ExitCode> {
    let _copies = options.page.keep_pipes(&mut paths)?;
    let (filter, mut query) = (options.filter.build(), options.query()?);
    let (measure, for_people) = (query.measure, options.format.is_for_people());
    ensure!(measure == COUNT || sort != Order::Max, "--sort max ranks histograms, not {measure}");
    // Values of unrelated histograms make no distribution.
    let counters_apart =
        query.by.is_empty() || query.by.contains(&Key::COUNTER) || filter.selects(Key::COUNTER);
    if sort == Order::Max || measure == COUNT && for_people && counters_apart {
        query.detail.push(Key::VALUE);
    }
    let mut reading = Reading::new(&paths, &filter, slice::from_ref(&query))?;
    reading.require(0, measure, &filter)?;
    reading.require_no_copies(0, &reading.totals[0].by)?;
    reading::require_filter_keys(&filter, reading.totals.iter())?;
    let shortfalls = reading.shortfalls(measure);
    shortfalls.iter().for_each(messages::warning);
    reading::check_filters(&filter, &[&reading.inventory]);

    let totals = mem::take(&mut reading.totals[0]);
    let amounts = Amounts::new(measure, &[&totals]);
    ensure!(
        amounts.is_inclusive || sort != Order::Total,
        "--sort total needs a key that has inclusive totals, such as header"
    );
    let inventory = &reading.inventory;
    let gaps = [reading::gaps(inventory), shortfalls].concat();
    let extent = reading::extent(inventory);
    table::print_notices(options.format, &gaps)?;
    Listing::new(totals, amounts, &filter, &options, sort).print(&extent)?;
    if let Some(path) = &options.page.html {
        Explorer {
            title: format!("dropstat report: {} in {}", reading::plural(measure), reading.source),
            warnings: &gaps,
            filter: &filter,
            builds: &[Build { paths: &paths, inventory }],
            opening: Opening::Table { measure, by: &query.by },
            embeds_source: options.page.embed_source,
        }
        .write(path)?;
    }
    if for_people && measure == COUNT {
        if inventory.has(TIME) {
            messages::note("there are times too: add --time to see where the time went");
        }
        if inventory.processes.iter().any(|process| process.has_samples) {
            messages::note(
                "there are complexity samples: `dropstat fit` shows how their cost grows",
            );
        }
    }
    Ok(if inventory.is_sound() { ExitCode::SUCCESS } else { ERROR_STATUS.into() })
}
