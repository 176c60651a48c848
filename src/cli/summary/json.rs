//! A summary as one array of flat objects. `topic` says what each one is.

use serde_json::{Map, Number, Value as Json};

use super::model::{Advice, Summary, Value};
use crate::query::totals::Sum;
use crate::read::declaration::{COUNT, NANOSECONDS};

struct Object(Map<String, Json>);

impl Object {
    fn new(topic: &str) -> Self {
        Self(Map::new()).with("topic", topic)
    }

    fn with(mut self, name: impl Into<String>, value: impl Into<Json>) -> Self {
        self.0.insert(name.into(), value.into());
        self
    }

    fn with_some(self, name: impl Into<String>, value: Option<impl Into<Json>>) -> Self {
        match value {
            Some(value) => self.with(name, value),
            None => self,
        }
    }

    /// Under the names that `report` and `diff` use.
    fn with_value(self, value: &Value) -> Self {
        let (unit, total) = (value.unit, if value.is_inclusive { "total_" } else { "" });
        let side = |side: &str| match unit {
            COUNT => side.to_owned(),
            _ => format!("{side}_{total}{unit}"),
        };
        let object = match value.old {
            Some(old) => self.with(side("old"), number(old)).with(side("new"), number(value.new)),
            None => self.with(format!("{total}{unit}"), number(value.new)),
        };
        let object = object
            .with_some(format!("{total}error_{unit}"), value.error.map(number))
            .with_some("units", value.units);
        value.flags.iter().fold(object, |object, flag| object.with(flag.name(), true))
    }
}

fn number(sum: Sum) -> Json {
    Number::from_i128(sum).map_or_else(|| (sum as f64).into(), Json::from)
}

/// One object a line.
pub fn array(summary: &Summary) -> String {
    let sentences = |topic, lines: &[String]| -> Vec<_> {
        lines.iter().map(|text| Object::new(topic).with("text", &**text)).collect()
    };
    let mut objects = sentences("setting", &summary.setting);
    objects.extend(sentences("warning", &summary.warnings));
    objects.extend(summary.headline.iter().map(|figure| {
        let object = Object::new("total").with("measure", figure.measure);
        object.with_value(&figure.value).with("text", &*figure.text)
    }));
    for section in &summary.sections {
        objects.extend(section.rows.iter().map(|row| {
            let start = Object::new(section.id).with("measure", section.measure);
            let labels = section.keys.iter().zip(&row.labels);
            labels
                .fold(start, |object, (key, label)| object.with(key.name(), label.as_str()))
                .with_value(&row.value)
                .with_some("reasons", (!row.reasons.is_empty()).then(|| row.reasons.join("\n")))
                .with("command", &*section.command)
        }));
    }
    objects.extend(summary.advice.iter().map(advice));
    objects.extend(sentences("note", &summary.context));
    objects.extend(sentences("note", &summary.notes));
    let lines: Vec<_> = objects.into_iter().map(|it| format!("\n  {}", Json::from(it.0))).collect();
    format!("[{}\n]\n", lines.join(","))
}

fn advice(advice: &Advice) -> Object {
    let code: Vec<_> = advice.steps.iter().flat_map(|step| &step.lines).map(|it| &**it).collect();
    let units: Vec<_> = advice.units.iter().map(|unit| unit.as_str()).collect();
    let steps = advice.steps.iter().flat_map(|step| [&step.text].into_iter().chain(&step.lines));
    let text: Vec<_> = [&advice.title].into_iter().chain(steps).map(|line| &**line).collect();
    Object::new("advice")
        .with("kind", advice.kind)
        .with(format!("saving_{NANOSECONDS}"), number(advice.saving))
        .with(format!("error_{NANOSECONDS}"), number(advice.error))
        .with("applies_to", units.join("\n"))
        .with("lines", code.join("\n"))
        .with("text", text.join("\n"))
}
