//! The summary, for the page.

use serde_json::{Value, json};

use crate::document::blocks::{Entry, Ranking};
use crate::document::summary::Worded;
use crate::document::text::printable;
use crate::names::key::Key;
use crate::questions::summary::{Figure, Row, Section};
use crate::read::measures::INCLUDE;

pub fn describe(worded: &Worded) -> Value {
    let figure = |(Figure { amounts, value, .. }, text): (&Figure, &String)| json!({ "measure": amounts.measure, "text": printable(text), "unit": amounts.unit, "sum": value.sum as f64 });
    let advice = worded.advice.iter().map(|advice| {
        let steps = advice
            .steps
            .iter()
            .map(|it| json!({ "text": printable(&it.text), "lines": texts(&it.lines) }));
        json!({ "title": printable(&advice.title), "steps": Value::from_iter(steps) })
    });
    json!({
        "title": printable(&worded.title),
        "setting": texts(&worded.setting),
        "programs": texts(&worded.programs),
        "context": texts(&worded.context),
        "figures": Value::from_iter(worded.summary.figures.iter().zip(&worded.figures).map(figure)),
        "sections": Value::from_iter(worded.summary.sections.iter().zip(&worded.rankings).map(section)),
        "advice": Value::from_iter(advice),
        "notes": texts(&worded.notes),
    })
}

fn section((section, ranking): (&Section, &Ranking)) -> Value {
    let row = |(row, entry): (&Row, &Entry)| {
        json!({
            "names": Value::from_iter(row.labels.iter().map(|name| printable(name.as_str()))),
            "text": printable(&entry.name),
            "amount": entry.amount,
            "share": entry.share,
            "note": printable(&entry.note),
            "reasons": texts(&entry.reasons),
            "value": row.value.shift.map_or(row.value.sum, |(shift, _)| shift.delta()) as f64,
        })
    };
    json!({
        "title": ranking.title,
        "command": printable(&ranking.command),
        "measure": if section.keys.contains(&Key::LINE) { INCLUDE } else { section.topic.measure },
        "keys": Value::from_iter(section.keys.iter().map(|key| key.name())),
        "isInclusive": section.amounts.is_inclusive,
        "rows": Value::from_iter(section.rows.iter().zip(&ranking.entries).map(row)),
    })
}

fn texts(lines: &[String]) -> Value {
    lines.iter().map(|line| printable(line)).collect()
}
