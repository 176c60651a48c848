//! Fits as rows.

use anstyle::{AnsiColor, Style};

use crate::document::amounts;
use crate::document::blocks::Block;
use crate::document::format::Format;
use crate::document::table::{Cell, Column};
use crate::document::text::{self, counted};
use crate::questions::fit::curve::Class;
use crate::questions::fit::samples::Kind;
use crate::questions::fit::{Excess, Fit, Trend};

type Field = (&'static str, fn(&Fit) -> Option<Cell>);

/// What the machine formats hold.
const FIELDS: &[Field] = &[
    ("subject", |fit| Some(fit.subject.as_str().into())),
    ("metric", |fit| Some(fit.metric.as_str().into())),
    ("class", |fit| Some(Cell::label(fit.growth.class.map_or("inconclusive", Class::name)))),
    ("exponent", |fit| Some(Cell::Real(fit.growth.trend.as_ref()?.exponent.estimate))),
    ("exponent_low", |fit| Some(Cell::Real(fit.growth.spread()?.exponent.low))),
    ("exponent_high", |fit| Some(Cell::Real(fit.growth.spread()?.exponent.high))),
    ("samples", |fit| whole(fit.samples as f64)),
    ("reason", |fit| Some(Cell::label(fit.growth.class.err()?.explanation()))),
    ("scatter", |fit| thousandths(fit.growth.spread()?.scatter)),
    ("r_squared", |fit| thousandths(fit.growth.spread()?.r_squared)),
    ("curve", |fit| Some(Cell::label(fit.growth.curve()?.formula()))),
    ("size", |fit| (!fit.data.size.is_empty()).then(|| Cell::text(&fit.data.size))),
    ("drivers", |fit| fit.drivers().map(Cell::text)),
    ("min_size", |fit| whole(fit.growth.range?.0)),
    ("max_size", |fit| whole(fit.growth.range?.1)),
    ("cost_at_max", |fit| whole(fit.growth.curve()?.at(fit.growth.range?.1))),
    ("worst_function", |fit| Some(worst(fit)?.sample.place.function.as_str().into())),
    ("worst_unit", |fit| Some(worst(fit)?.sample.place.unit.as_str().into())),
    ("worst_size", |fit| whole(worst(fit)?.sample.size)),
    ("worst_cost", |fit| whole(worst(fit)?.sample.cost())),
    ("worst_expected", |fit| whole(worst(fit)?.linear / worst(fit)?.sample.runs)),
];

/// What they also hold if there are passes.
const PASS_FIELDS: &[Field] = &[
    ("total", |fit| whole(fit.burden.total)),
    ("excess", |fit| whole(fit.burden.excess)),
    ("share", |fit| thousandths(fit.burden.total / fit.burden.whole)),
    ("finding", |fit| Some(Cell::Flag(fit.burden.is_finding))),
    ("curve_from", |fit| whole(fit.growth.trend.as_ref()?.from)),
];

pub fn print_fields(fits: &[Fit], format: Format, limit: usize) -> anyhow::Result<()> {
    let has_passes = fits.iter().any(|fit| fit.kind != Kind::Calls);
    let fields = [FIELDS, if has_passes { PASS_FIELDS } else { &[] }].concat();
    let columns: Vec<_> = fields.iter().map(|field| Column::text(field.0)).collect();
    let rows = fits.iter().take(limit).map(|fit| {
        let own = if fit.kind == Kind::Calls { FIELDS.len() } else { fields.len() };
        let cell = |(i, field): (usize, &Field)| field.1(fit).filter(|_| i < own);
        fields.iter().enumerate().map(|field| cell(field).unwrap_or(Cell::Null)).collect()
    });
    format.print_rows(&columns, rows)
}

fn worst<'a>(fit: &'a Fit) -> Option<&'a Excess> {
    fit.burden.above.first()
}

fn whole(number: f64) -> Option<Cell> {
    Some(Cell::Integer(number.round() as i128))
}

fn thousandths(number: f64) -> Option<Cell> {
    Some(Cell::Real((number * 1e3).round() / 1e3))
}

/// `2.03 [1.98, 2.07]`, or `about 2.0`, or nothing.
pub fn interval(fit: &Fit) -> String {
    match (fit.growth.trend.as_ref().map(|trend| trend.exponent), fit.growth.spread()) {
        (Some(k), Some(_)) => format!("{:.2} [{:.2}, {:.2}]", k.estimate, k.low, k.high),
        (Some(k), None) => format!("about {:.1}", k.estimate),
        (None, _) => String::new(),
    }
}

pub fn scatter(trend: &Trend) -> String {
    format!("{:.0}%", 100.0 * trend.scatter)
}

/// A cost in the metric's own unit.
pub fn amount(kind: Kind, cost: f64) -> String {
    match (kind, cost.round() as i128) {
        (Kind::Time, time) => text::duration(time),
        (Kind::Bytes, bytes @ 1_000_000..) => text::mebibytes(bytes),
        (Kind::Bytes, bytes) => text::grouped(bytes) + " B",
        (_, count) => text::grouped(count),
    }
}

/// Of fits that are all of procedures, or all of passes.
pub fn ranking(fits: &[Fit], limit: usize) -> Vec<Block> {
    // Mercury's ticks are 0 unless the program counts them itself.
    let hides_zeros = limit != usize::MAX && !fits.iter().all(|fit| fit.is_zero);
    let counting: Vec<_> = fits.iter().filter(|fit| !(hides_zeros && fit.is_zero)).collect();
    let shown = &counting[..counting.len().min(limit)];
    let (subject, last) = match fits[0].kind {
        Kind::Calls => {
            ("procedure", [Column::number("scatter"), Column::number("samples"), Column::text("n")])
        }
        _ => ("pass", ["samples", "total", "above linear"].map(Column::number)),
    };
    let first = [subject, "metric", "class"].map(Column::text);
    let columns = [&first[..], &[Column::number("exponent [95%]")], &last].concat();

    let mut footer = amounts::rows_shown(shown.len(), counting.len()) + ".";
    if shown.iter().any(|fit| fit.growth.class.is_err()) {
        footer += " ? is inconclusive.";
    }
    if let zeros @ 1.. = fits.len() - counting.len() {
        let zeros = counted(zeros, "metric that is", "metrics that are");
        footer += &format!(" Not shown: {zeros} always 0.");
    }
    if fits[0].kind != Kind::Calls {
        footer += &format!(" A sample is a function, and n is its {}.", fits[0].data.size);
    }
    vec![
        Block::Table(columns, shown.iter().map(|fit| row(fit)).collect()),
        Block::Gap,
        Block::Sentences(vec![footer]),
    ]
}

fn row(fit: &Fit) -> Vec<Cell> {
    let class = match fit.growth.class {
        Ok(class) if class >= Class::Quadratic && !fit.burden.is_slight => {
            Cell::Label(class.name().into(), AnsiColor::Red.on_default().bold())
        }
        Ok(class) => Cell::label(class.name()),
        Err(doubt) => Cell::Label(
            format!("? {}", doubt.explanation().replace(" or ", ", ")),
            Style::new().dimmed(),
        ),
    };
    let (size, samples) = (fit.data.size.as_str(), Cell::Integer(fit.samples as i128));
    let size = match fit.drivers() {
        Some(drivers) if fit.data.is_partial => Cell::Text(format!("{size} in {drivers}").into()),
        Some(drivers) if drivers.starts_with(size) => Cell::text(drivers),
        None if fit.growth.class == Ok(Class::Constant) => Cell::Null,
        _ => Cell::text(size),
    };
    let cost = |cost| Cell::label(amount(fit.kind, cost));
    let last = match fit.kind {
        Kind::Calls => {
            [Cell::label(fit.growth.spread().map(scatter).unwrap_or_default()), samples, size]
        }
        _ => [samples, cost(fit.burden.total), cost(fit.burden.excess)],
    };
    let first = [
        fit.subject.as_str().into(),
        fit.metric.as_str().into(),
        class,
        Cell::label(interval(fit)),
    ];
    first.into_iter().chain(last).collect()
}
