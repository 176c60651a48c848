//! The summary, for the page.

use serde_json::{Value, json};

use crate::cli::summary::model::{Advice, Figure, Row, Section, Step, Summary};
use crate::document::text::printable;

pub fn describe(summary: &Summary) -> Value {
    json!({
        "setting": texts(&summary.setting),
        "figures": summary.headline.iter().map(figure).collect::<Vec<_>>(),
        "sections": summary.sections.iter().map(section).collect::<Vec<_>>(),
        "advice": summary.advice.iter().map(advice).collect::<Vec<_>>(),
        "notes": texts(&[&summary.context[..], &summary.notes].concat()),
    })
}

fn figure(Figure { measure, text, value }: &Figure) -> Value {
    let sum = value.new as f64;
    json!({ "measure": measure, "text": printable(text), "unit": value.unit, "sum": sum })
}

fn section(section: &Section) -> Value {
    let row = |row: &Row| {
        json!({
            "names": row.labels.iter().map(|name| printable(name.as_str())).collect::<Vec<_>>(),
            "amount": row.amount,
            "share": row.share,
            "note": printable(&row.note),
            "reasons": texts(&row.reasons),
            "value": row.value.delta() as f64,
        })
    };
    json!({
        "title": printable(&section.title),
        "measure": section.measure,
        "keys": section.keys.iter().map(|key| key.name()).collect::<Vec<_>>(),
        "isInclusive": section.rows.iter().any(|row| row.value.is_inclusive),
        "rows": section.rows.iter().map(row).collect::<Vec<_>>(),
    })
}

fn advice(advice: &Advice) -> Value {
    let step = |step: &Step| json!({ "text": printable(&step.text), "lines": texts(&step.lines) });
    let steps: Value = advice.steps.iter().map(step).collect();
    json!({ "title": printable(&advice.title), "steps": steps })
}

fn texts(lines: &[String]) -> Value {
    lines.iter().map(|line| printable(line)).collect()
}
