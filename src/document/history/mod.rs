//! A history in words, as rows, and as a page.

mod page;

pub use self::page::{Comparison, write as write_page};
use super::amounts::{direction, percent};
use super::blocks::Block;
use super::format::Format;
use super::table::{Cell, Column};
use super::text::{self, counted};
use super::{caveats, verdict};
use crate::pair::Pair;
use crate::questions::history::{Drift, Explanation, History, Point};

/// How much of a commit's id people are shown.
const SHORT_COMMIT: usize = 10;

/// A history with the name of each build.
#[derive(Clone, Copy)]
pub struct Worded<'a> {
    pub history: &'a History,
    pub names: &'a [String],
}

impl Worded<'_> {
    /// A table for people leaves out the builds in which nothing happened, if there are more than `most`.
    pub fn print(self, format: Format, most: usize) -> anyhow::Result<()> {
        if !format.is_for_people() {
            return self.print_for_programs(format, most);
        }
        let (History { amounts, points, .. }, shown) = (self.history, self.shown(most));
        let row = |&at: &usize| {
            let point = &points[at];
            let [change, percent] = self.change(point);
            let commit = Cell::text(&short_commit(point));
            vec![
                Cell::text(&self.names[at]),
                commit,
                Cell::label(amounts.rounded(point.value)),
                Cell::label(change),
                Cell::label(percent),
                mark(point).into(),
            ]
        };
        let columns = [
            Column::text("build"),
            Column::text("commit"),
            Column::number(amounts.measure),
            Column::number("change"),
            Column::number("percent"),
            Column::text(""),
        ];
        let hidden = points.len() - shown.len();
        let hidden = (hidden > 0).then(|| {
            format!(
                "Left out: {} with no step (--top 0 shows all).",
                counted(hidden, "build", "builds")
            )
        });
        format.print(vec![
            Block::Table(columns.into(), shown.iter().map(row).collect()),
            Block::Gap,
            Block::Points(
                [self.headline()]
                    .into_iter()
                    .chain(self.findings().into_iter().map(|it| it.1))
                    .collect(),
            ),
            Block::Verbatim(Vec::from_iter(hidden)),
        ])
    }

    fn print_for_programs(self, format: Format, most: usize) -> anyhow::Result<()> {
        let History { amounts, points, drifts, .. } = self.history;
        let [text, number] = [Column::text, Column::number];
        let columns = [
            text("build"),
            text("commit"),
            number(amounts.unit),
            number("change"),
            number("step"),
            number("drift"),
            text("cause"),
            text("warning"),
        ];
        let optional = |text: String| if text.is_empty() { Cell::Null } else { Cell::text(&text) };
        let row = |(at, point): (usize, &Point)| {
            let drift = drifts.iter().find(|drift| drift.builds.new == at);
            let explanation = point.step.as_ref().or(drift.map(|it| &it.explanation));
            vec![
                Cell::text(&self.names[at]),
                point.commit.map_or(Cell::Null, |it| it.as_str().into()),
                Cell::Integer(point.value),
                point.change.map_or(Cell::Null, |it| Cell::Integer(it.delta())),
                Cell::Flag(point.step.is_some()),
                drift.map_or(Cell::Null, |it| Cell::Integer(it.delta)),
                optional(explanation.map(|it| self.explanation(it)).unwrap_or_default()),
                optional(warning(point).unwrap_or_default()),
            ]
        };
        format.print_rows(&columns, points.iter().enumerate().map(row).take(most))
    }

    fn shown(self, most: usize) -> Vec<usize> {
        let History { points, drifts, .. } = self.history;
        let is_notable = |&at: &usize| {
            let ends = drifts.iter().flat_map(|it| it.builds).chain([0, points.len() - 1]);
            points.len() <= most
                || !mark(&points[at]).is_empty()
                || ends.into_iter().any(|end| end == at)
        };
        (0..points.len()).filter(is_notable).collect()
    }

    /// `up 1.20 G` and `+4.8%`.
    fn change(self, point: &Point) -> [String; 2] {
        let Some(shift) = point.change.filter(|it| it.delta() != 0) else {
            return Default::default();
        };
        [
            format!(
                "{} {}",
                direction(shift.delta()).0,
                self.history.amounts.rounded(shift.delta().abs())
            ),
            percent(shift),
        ]
    }

    fn headline(self) -> String {
        let History { amounts, points, drift, drifts } = self.history;
        let steps = points.iter().filter(|point| point.step.is_some()).count();
        let steps = if steps == 0 { "no step".into() } else { counted(steps, "step", "steps") };
        let first = points.iter().find(|it| it.gaps.is_empty()).map_or(0, |it| it.value);
        let rest = match *drift {
            _ if !amounts.is_exact && drifts.is_empty() => "The rest is within the noise".into(),
            0 => "Nothing else moved".into(),
            drift => format!("The smaller changes add up to {}", self.moved(drift, first)),
        };
        format!(
            "{} in {}: {steps}. {rest}.",
            text::plural(amounts.measure),
            counted(points.len(), "build", "builds")
        )
    }

    /// Each with the place of its build, in order.
    fn findings(self) -> Vec<(usize, String)> {
        let History { points, drifts, .. } = self.history;
        let with = |explanation: &Explanation| {
            Some(self.explanation(explanation))
                .filter(|it| !it.is_empty())
                .map_or(String::new(), |it| format!(" {it}"))
        };
        let of_point = |(at, point): (usize, &Point)| {
            let step = point.step.as_ref().zip(point.change).map(|(explanation, shift)| {
                format!(
                    "Step at {}: {}.{}",
                    self.name(at),
                    self.moved(shift.delta(), shift.sums().old),
                    with(explanation)
                )
            });
            Some((
                at,
                step.or_else(|| {
                    Some(format!("Not compared: {}: {}.", self.name(at), warning(point)?))
                })?,
            ))
        };
        let of_drift = |Drift { builds: Pair { old, new }, delta, explanation }: &Drift| {
            let (from, to, moved) =
                (self.name(*old), self.name(*new), self.moved(*delta, points[*old].value));
            (
                *new,
                format!("Drift from {from} to {to}: {moved}, with no step.{}", with(explanation)),
            )
        };
        let mut findings = Vec::from_iter(
            points.iter().enumerate().filter_map(of_point).chain(drifts.iter().map(of_drift)),
        );
        findings.sort_by_key(|finding| finding.0);
        findings
    }

    fn moved(self, delta: i128, from: i128) -> String {
        let (sign, amount) =
            (if delta < 0 { '-' } else { '+' }, self.history.amounts.rounded(delta.abs()));
        if from == 0 {
            format!("{sign}{amount}")
        } else {
            format!("{sign}{amount} ({sign}{})", text::share(delta.abs(), from.abs()))
        }
    }

    fn explanation(&self, Explanation { setting, causes }: &Explanation) -> String {
        let causes =
            verdict::causes(causes, &self.history.amounts).map(|it| format!("Most in {it}."));
        Vec::from_iter(setting.iter().cloned().chain(causes)).join(" ")
    }

    fn name(self, at: usize) -> String {
        match short_commit(&self.history.points[at]) {
            commit if commit.is_empty() => text::brief(&self.names[at]),
            commit => format!("{} ({commit})", text::brief(&self.names[at])),
        }
    }
}

fn short_commit(point: &Point) -> String {
    let commit = point.commit.unwrap_or_default().as_str();
    let (id, rest) = commit.split_at(commit.find('-').unwrap_or(commit.len()));
    id.chars().take(SHORT_COMMIT).chain(rest.chars()).collect()
}

fn mark(point: &Point) -> &'static str {
    match point {
        Point { step: Some(_), .. } => "step",
        Point { mismatch: Some(_), .. } => "not comparable",
        Point { gaps, .. } if !gaps.is_empty() => "incomplete",
        _ => "",
    }
}

fn warning(point: &Point) -> Option<String> {
    let mismatch = point.mismatch.map(caveats::mismatch);
    let all = Vec::from_iter(caveats::sentences(&point.gaps).into_iter().chain(mismatch));
    (!all.is_empty()).then(|| all.join("; "))
}
