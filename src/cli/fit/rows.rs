//! Fits as rows.

use anstyle::{AnsiColor, Style};
use foldhash::HashSet;

use crate::analysis::fit::curve::Class;
use crate::analysis::fit::samples::{FLOW_GRAPH_SIZE, Kind};
use crate::analysis::fit::{Excess, Fit, Trend};
use crate::cli::amounts;
use crate::cli::table::{self, Cell, Column, Format};
use crate::cli::text::{self, counted};

const FUNCTIONS_SHOWN: usize = 10;

pub fn print(fits: &[Fit], format: Format, top: Option<usize>) -> anyhow::Result<()> {
    let limit = format.row_limit(top);
    if !format.is_for_people() {
        let columns = FIELDS.map(|(name, _)| Column::text(name));
        let rows = fits.iter().take(limit).map(|fit| FIELDS.map(|(_, cell)| cell(fit)).into());
        return table::print(format, &columns, rows);
    }
    let (procedures, passes): (Vec<_>, Vec<_>) = fits.iter().partition(|f| f.kind == Kind::Calls);
    if !procedures.is_empty() {
        print_procedures(&procedures, format, limit)?;
    }
    if !passes.is_empty() {
        if !procedures.is_empty() {
            table::print_footer(format, "")?;
        }
        print_passes(&passes, format, limit)?;
        print_functions(&passes, format, limit.min(FUNCTIONS_SHOWN))?;
    }
    Ok(())
}

type Field = (&'static str, for<'a> fn(&'a Fit) -> Cell<'a>);

/// What the machine formats hold.
const FIELDS: [Field; 21] = [
    ("subject", |fit| fit.subject.as_str().into()),
    ("metric", |fit| fit.metric.as_str().into()),
    ("class", |fit| Cell::label(fit.growth.class.map_or("inconclusive", Class::name))),
    ("exponent", |fit| of_trend(fit, |trend| Cell::Real(trend.exponent.estimate))),
    ("exponent_low", |fit| of_trend(fit, |trend| Cell::Real(trend.exponent.low))),
    ("exponent_high", |fit| of_trend(fit, |trend| Cell::Real(trend.exponent.high))),
    ("samples", |fit| Cell::Integer(fit.samples as i128)),
    ("reason", |fit| fit.growth.class.err().map_or(Cell::Null, |d| Cell::label(d.explanation()))),
    ("scatter", |fit| of_trend(fit, |trend| thousandths(trend.scatter))),
    ("r_squared", |fit| of_trend(fit, |trend| thousandths(trend.r_squared))),
    ("curve", |fit| of_trend(fit, |trend| Cell::label(trend.curve.formula()))),
    ("size", |fit| fit.size.as_deref().map_or(Cell::Null, Cell::from)),
    ("drivers", |fit| fit.drivers.as_deref().map_or(Cell::Null, Cell::from)),
    ("min_size", |fit| fit.growth.range.map_or(Cell::Null, |range| whole(range.0))),
    ("max_size", |fit| fit.growth.range.map_or(Cell::Null, |range| whole(range.1))),
    ("cost_at_max", |fit| fit.peak().map_or(Cell::Null, whole)),
    ("worst_function", |fit| of_worst(fit, |worst| worst.place.function.as_str().into())),
    ("worst_unit", |fit| of_worst(fit, |worst| worst.place.unit.as_str().into())),
    ("worst_size", |fit| of_worst(fit, |worst| whole(worst.size))),
    ("worst_cost", |fit| of_worst(fit, |worst| whole(worst.cost))),
    ("worst_expected", |fit| of_worst(fit, |worst| whole(worst.expected))),
];

fn of_trend(fit: &Fit, cell: fn(&Trend) -> Cell<'static>) -> Cell<'static> {
    fit.growth.trend.as_ref().map_or(Cell::Null, cell)
}

fn of_worst(fit: &Fit, cell: fn(&Excess) -> Cell<'static>) -> Cell<'static> {
    fit.above.first().map_or(Cell::Null, cell)
}

fn whole(number: f64) -> Cell<'static> {
    Cell::Integer(number.round() as i128)
}

fn thousandths(number: f64) -> Cell<'static> {
    Cell::Real((number * 1e3).round() / 1e3)
}

/// `2.03 [1.98, 2.07]`.
pub fn interval(trend: &Trend) -> String {
    let exponent = trend.exponent;
    format!("{:.2} [{:.2}, {:.2}]", exponent.estimate, exponent.low, exponent.high)
}

pub fn scatter(trend: &Trend) -> String {
    format!("{:.0}%", 100.0 * trend.scatter)
}

pub fn ratio(excess: &Excess) -> String {
    match excess.ratio() {
        ratio @ ..100.0 => format!("{ratio:.1}x"),
        ratio => text::grouped(ratio as i128) + "x",
    }
}

/// A cost in the metric's own unit.
pub fn amount(kind: Kind, cost: f64) -> String {
    (if kind == Kind::Time { text::duration } else { text::grouped })(cost.round() as i128)
}

/// Prints the columns that procedures and passes share, then `last`.
fn print_ranking<'a>(
    fits: &[&'a Fit],
    format: Format,
    (subject, last): (&'static str, Column),
    last_cell: impl Fn(&'a Fit) -> Cell<'a>,
) -> anyhow::Result<()> {
    let columns = [
        Column::text(subject),
        Column::text("metric"),
        Column::text("class"),
        Column::number("exponent [95%]"),
        Column::number("scatter"),
        Column::number("samples"),
        last,
    ];
    let row = |&fit: &&'a Fit| {
        let class = match fit.growth.class {
            Ok(class) if class >= Class::Quadratic && !fit.is_slight() => {
                Cell::Label(class.name().into(), AnsiColor::Red.on_default().bold())
            }
            Ok(class) => Cell::label(class.name()),
            Err(doubt) => Cell::Label(
                format!("? {}", doubt.explanation().replace(" or ", ", ")),
                Style::new().dimmed(),
            ),
        };
        vec![
            fit.subject.as_str().into(),
            fit.metric.as_str().into(),
            class,
            of_trend(fit, |trend| Cell::label(interval(trend))),
            of_trend(fit, |trend| Cell::label(scatter(trend))),
            Cell::Integer(fit.samples as i128),
            last_cell(fit),
        ]
    };
    table::print(format, &columns, fits.iter().map(row))
}

fn footer(shown: &[&Fit], all: usize) -> String {
    let legend = shown.iter().any(|fit| fit.growth.class.is_err()).then_some(" ? is inconclusive.");
    format!("{}.{}", amounts::rows_shown(shown.len(), all), legend.unwrap_or(""))
}

fn print_procedures(fits: &[&Fit], format: Format, limit: usize) -> anyhow::Result<()> {
    // Mercury's ticks are 0 unless the program counts them itself.
    let mut counting: Vec<_> = fits.iter().copied().filter(|fit| !fit.is_zero).collect();
    if counting.is_empty() || limit == usize::MAX {
        counting = fits.to_vec();
    }
    let shown = &counting[..counting.len().min(limit)];
    print_ranking(shown, format, ("procedure", Column::text("n")), |fit| {
        match (&fit.size, &fit.drivers) {
            (Some(size), Some(drivers)) if fit.is_partial => {
                Cell::Text(format!("{size} in {drivers}").into())
            }
            (Some(size), Some(drivers)) if drivers.starts_with(size) => drivers.as_str().into(),
            (_, None) if fit.growth.class == Ok(Class::Constant) => Cell::Null,
            (size, _) => size.as_deref().map_or(Cell::Null, Cell::from),
        }
    })?;
    let mut footer = footer(shown, counting.len());
    if let zeros @ 1.. = fits.len() - counting.len() {
        footer += &format!(
            " Not shown: {} always 0.",
            counted(zeros, "metric that is", "metrics that are")
        );
    }
    table::print_footer(format, &footer)
}

fn print_passes(fits: &[&Fit], format: Format, limit: usize) -> anyhow::Result<()> {
    let shown = &fits[..fits.len().min(limit)];
    print_ranking(shown, format, ("pass", Column::number("at max n")), |fit| {
        let style = if fit.is_slight() { Style::new().dimmed() } else { Style::new() };
        fit.peak().map_or(Cell::Null, |peak| Cell::Label(amount(fit.kind, peak), style))
    })?;
    let size = FLOW_GRAPH_SIZE;
    let meaning =
        format!("A sample is a function, and n is its {size}. Times are for one run of a pass.");
    table::print_footer(format, &format!("{}\n{meaning}", footer(shown, fits.len())))
}

/// Lists each function once, where it is farthest above a curve. Times come before counters.
fn print_functions(fits: &[&Fit], format: Format, limit: usize) -> anyhow::Result<()> {
    let has_times = fits.iter().any(|fit| fit.kind == Kind::Time);
    let comparable = fits.iter().filter(|fit| fit.kind == Kind::Time || !has_times);
    let mut above: Vec<_> =
        comparable.flat_map(|fit| fit.above.iter().map(move |excess| (fit, excess))).collect();
    above.sort_by(|a, b| b.1.amount().total_cmp(&a.1.amount()));
    let mut listed = HashSet::default();
    above.retain(|(_, excess)| listed.insert(excess.place));
    if above.is_empty() {
        return Ok(());
    }
    table::print_footer(format, "Farthest above the curve:\n")?;
    let columns = [
        ["function", "unit", "pass", "metric"].map(Column::text),
        ["n", "cost", "expected", "ratio"].map(Column::number),
    ];
    let rows = above.iter().take(limit).map(|(fit, excess)| {
        let names = [excess.place.function, excess.place.unit, fit.subject, fit.metric];
        let numbers = [
            whole(excess.size),
            Cell::label(amount(fit.kind, excess.cost)),
            Cell::label(amount(fit.kind, excess.expected)),
            Cell::label(ratio(excess)),
        ];
        names.map(|name| name.as_str().into()).into_iter().chain(numbers).collect()
    });
    table::print(format, columns.as_flattened(), rows)
}
