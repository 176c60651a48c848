//! `dropstat report`.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::process::ExitCode;

use anstyle::AnsiColor;
use anyhow::ensure;

use super::explorer::Explorer;
use super::options::{self, Options, key_cells, key_columns};
use super::table::{self, Cell, Column};
use super::{ERROR_STATUS, messages};
use crate::analysis::group::Key;
use crate::analysis::input::DEFAULT_FOLDER;
use crate::analysis::totals::{Row, Sum};

/// Add up what the passes did across a build
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  dropstat report                                      the top counters in dropstat.out
  dropstat report --by function --pass vect            where the vectoriser was at work
  dropstat report --counter '!RPO*'                    without value numbering's bookkeeping
  dropstat report --by value --counter 'RPO iter*'     one histogram, bucket by bucket
  dropstat report --time --by function                 the slowest functions to optimise
  dropstat report build/ --html report.html            GCC or LLVM dumps, as a page
  dropstat report --format json > baseline.json        a baseline for `dropstat diff`")]
pub struct Arguments {
    /// Recordings, GCC dumps, LLVM statistics or libFirm events, as files or folders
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
    /// The largest count or time first
    #[default]
    Count,
    /// The highest histogram value first
    Max,
    /// By the keys, in the order of --by
    Key,
}

pub fn main(Arguments { paths, sort, options }: Arguments) -> anyhow::Result<ExitCode> {
    ensure!(!(options.time && sort == Order::Max), "--sort max ranks histograms, not times");
    let mut query = options.query()?;
    // Values of unrelated histograms make no distribution.
    let counters_apart = query.by.is_empty()
        || query.by.contains(&Key::Counter)
        || query.filter.selects(Key::Counter);
    let shows_distributions =
        sort == Order::Max || options.format.is_for_people() && counters_apart;
    if shows_distributions {
        query.detail.push(Key::Value);
    }
    let [for_page, for_histograms] = Explorer::queries(&options, &query);
    let ([totals, for_page, histograms], sound) =
        options::read(&paths, &[Some(query), for_page, for_histograms])?;
    options.check_filters(&[&totals]);

    let mut rows = totals.rows(&totals.by);
    match sort {
        Order::Count => {}
        Order::Max => rows.sort_by_key(|row| Reverse(row.max())),
        Order::Key => rows.sort_by(|a, b| a.group.compare(&b.group, &totals.by)),
    }
    let shown = &rows[..rows.len().min(options.format.row_limit(options.top))];
    let extra = match options.format.is_for_people() {
        true if options.time => Extra::Share(rows.iter().map(|row| row.sum).sum()),
        true if totals.by.contains(&Key::Value) => {
            Extra::Bar(shown.iter().map(|row| row.sum).max().unwrap_or(0))
        }
        true if shows_distributions && shown.iter().any(|row| !row.histogram.is_empty()) => {
            Extra::Distribution
        }
        false if sort == Order::Max => Extra::Max,
        _ => Extra::Nothing,
    };
    let gaps: Vec<_> = options::gaps(&totals).collect();
    table::print_notices(options.format, &gaps)?;
    print_rows(&options, &totals.by, shown, extra)?;
    let extent = options::extent(&totals);
    let footer = format!("{extent}. {}.", options::rows_shown(shown.len(), rows.len()));
    table::print_footer(options.format, &footer)?;
    if let Some(path) = &options.html {
        Explorer {
            title: format!("dropstat report: {}", options::describe(&paths)),
            summary: format!("{extent}."),
            warnings: &gaps,
            sides: &[&for_page],
            histograms: &[&histograms],
            options: &options,
        }
        .write(path)?;
    }
    if totals.census.has_times && !options.time && options.format.is_for_people() {
        messages::note("there are times too: add --time to see where the time went");
    }
    if totals.census.has_samples && options.format.is_for_people() {
        messages::note("there are complexity samples: `dropstat fit` shows how their cost grows");
    }
    Ok(if sound { ExitCode::SUCCESS } else { ERROR_STATUS.into() })
}

/// What follows each row's sum.
#[derive(Clone, Copy)]
enum Extra {
    Nothing,
    Max,
    Distribution,
    /// A bar, full at this sum.
    Bar(Sum),
    /// The percentage of this sum.
    Share(Sum),
}

fn print_rows(options: &Options, keys: &[Key], rows: &[Row], extra: Extra) -> anyhow::Result<()> {
    let for_people = options.format.is_for_people();
    let mut columns = key_columns(keys);
    columns.push(Column::number(match options.time {
        true if for_people => "time",
        true => "nanoseconds",
        false => "count",
    }));
    match extra {
        Extra::Nothing => {}
        Extra::Max => columns.push(Column::number("max")),
        Extra::Distribution => {
            columns.extend(["min", "mean", "max"].map(Column::number));
            columns.push(Column::text("distribution"));
        }
        Extra::Bar(_) => columns.push(Column::text("")),
        Extra::Share(_) => columns.push(Column::number("share")),
    }
    let cells = |row: &Row| {
        let mut cells = key_cells(&row.group, keys);
        cells.push(match for_people {
            true => Cell::label(options.amount(row.sum)),
            false => Cell::Integer(row.sum),
        });
        match extra {
            Extra::Nothing => {}
            Extra::Max => cells.push(row.max().into()),
            Extra::Distribution => cells.extend(distribution(&row.histogram)),
            Extra::Bar(full) => cells.push(picture(bar(row.sum, full))),
            Extra::Share(all) => {
                let percent = 100.0 * row.sum as f64 / all.max(1) as f64;
                cells.push(Cell::label(format!("{percent:.1}%")));
            }
        }
        cells
    };
    table::print(options.format, &columns, rows.iter().map(cells))
}

fn picture(blocks: String) -> Cell<'static> {
    Cell::Label(blocks, AnsiColor::Cyan.on_default())
}

fn bar(sum: Sum, full: Sum) -> String {
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    const WIDTH: f64 = 16.0;
    let eighths = (8.0 * WIDTH * sum as f64 / full.max(1) as f64).ceil() as usize;
    "█".repeat(eighths / 8) + EIGHTHS[eighths % 8]
}

/// The lowest, mean and highest value, and the events in equal ranges from lowest to highest.
fn distribution(histogram: &[(i64, Sum)]) -> [Cell<'static>; 4] {
    const LEVELS: [char; 9] = ['·', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    const MAX_RANGES: u128 = 12;
    let (Some(&(min, _)), Some(&(max, _))) = (histogram.first(), histogram.last()) else {
        return [const { Cell::Null }; 4];
    };
    let span = u128::from(max.abs_diff(min)) + 1;
    let step = span.div_ceil(MAX_RANGES);
    let mut ranges = vec![0.0; span.div_ceil(step) as usize];
    let mut weighted = 0.0;
    for &(value, events) in histogram {
        ranges[(u128::from(value.abs_diff(min)) / step) as usize] += events as f64;
        weighted += value as f64 * events as f64;
    }
    let tallest = ranges.iter().copied().fold(1.0, f64::max);
    let levels = ranges.iter().map(|events| LEVELS[(events / tallest * 8.0).ceil() as usize]);
    let mean = Cell::Real(weighted / ranges.iter().sum::<f64>());
    [Some(min).into(), mean, Some(max).into(), picture(levels.collect())]
}
