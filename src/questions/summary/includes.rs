//! The summary's sections on `#include` lines and on what touching a header costs.

use std::cmp::Reverse;

use super::findings::{Aside, Row, Section, Value};
use super::topics::{Answers, LINES, REBUILDS, Topic};
use crate::names::key::Key;
use crate::names::name::Name;
use crate::query::amounts::Amounts;
use crate::query::totals::{Sum, Totals};
use crate::questions::includes::cuts::Cut;
use crate::read::checkout::Churn;
use crate::read::includes::graph::is_own;
use crate::read::measures::{INCLUDE, NANOSECONDS};

/// A line is named if it saves one part in this many of the build.
const LEAST_PART: Sum = 200;

pub fn lines(answers: Answers, cuts: &[Cut], most: usize) -> Option<Section<'static>> {
    let includes = answers.build.inventory.includes.as_ref()?;
    let whole: Sum = includes.compiles.iter().map(|it| it.time as Sum).sum();
    let cuts = cuts.iter().take(most).filter(|cut| cut.saving * LEAST_PART >= whole).cloned();
    let amounts = Amounts { unit: NANOSECONDS, ..Amounts::new(INCLUDE, [&Totals::default()]) };
    let rows = cuts.map(|cut| Row { whole: Some(whole), ..row(cut) });
    Some(section(LINES, amounts, rows.collect()))
}

/// The lines behind a change in a measure.
pub fn arrivals(topic: Topic, amounts: Amounts, cuts: Vec<Cut>) -> Section<'static> {
    section(topic, Amounts { is_inclusive: false, ..amounts }, cuts.into_iter().map(row).collect())
}

fn section(topic: Topic, amounts: Amounts, rows: Vec<Row<'static>>) -> Section<'static> {
    let keys = vec![Key::FILE, Key::LINE, Key::HEADER];
    Section { topic, amounts, by: keys.clone(), keys, has_usual_keys: true, rows }
}

fn row(Cut { lines, saving, compiles }: Cut) -> Row<'static> {
    Row {
        labels: vec![lines[0].file, Name::of_text(&lines[0].number.to_string()), lines[0].header],
        value: Value { sum: saving.abs(), ..Value::default() },
        asides: vec![Aside::Repeated { times: compiles, in_compiles: true }],
        lines,
        ..Row::default()
    }
}

/// In a Git checkout, those that have cost most over its last commits come first.
pub fn rebuilds(answers: Answers, most: usize) -> Option<Section<'static>> {
    let (totals, inventory) = (answers.get(REBUILDS)?, &answers.build.inventory);
    let compiles = Some(&inventory.includes.as_ref()?.compiles).filter(|it| it.len() > 1)?;
    let (whole, churn) =
        (compiles.iter().map(|it| it.time as Sum).sum(), Churn::of_build(inventory));
    let table = totals.table.by(&[Key::HEADER]);
    let changes = |header| churn.as_ref().map_or(0, |it| it.changes(header));
    let own = table.rows().map(|row| (row.name(Key::HEADER), row.sum())).filter(|it| is_own(it.0));
    let mut own = Vec::from_iter(own);
    own.sort_unstable_by_key(|&(header, sum)| {
        (Reverse((sum * changes(header) as Sum, sum)), header)
    });
    let row = |(header, sum)| Row {
        labels: vec![header],
        value: Value { sum, ..Value::default() },
        whole: Some(whole),
        asides: churn
            .iter()
            .map(|it| Aside::Changed { times: changes(header), commits: it.commits })
            .collect(),
        ..Row::default()
    };
    let rows = own.into_iter().take(most).map(row).collect();
    Some(Section::new(REBUILDS, totals, Amounts::new(REBUILDS.measure, [totals]), rows))
}
