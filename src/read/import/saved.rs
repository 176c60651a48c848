//! The output of `dropstat report --format json`, read back.

use std::io::Read;

use dropstat::record::{Combine, Field, Key, KeyKind, Measure, Origin, Record, fact};
use serde_json::Value;

use super::Error;
use super::json::{Stream, prefix};
use super::output::{ONLY_MEASURE, Output};
use crate::names::escape;

/// The origin's host.
pub const HOST: &[u8] = b"report";
/// The origin's route, if the report was not saved by unit.
pub const WITHOUT_UNITS: &[u8] = b"without units";
/// The column that names the measure. Counts and times go without.
pub const MEASURE: &str = "measure";

/// The column of a report whose build failed or has missing compiles.
pub const INCOMPLETE: &str = "incomplete";
/// The column of the calls behind a depth.
pub const PATH: &str = "path";

const VALUE_COLUMNS: [&str; 3] = ["count", "nanoseconds", "bytes"];
/// The keys of counts and times, in the order that a report shows them.
const USUAL_KEYS: [&str; 8] =
    ["folder", "unit", "source", "function", "pass", "instance", "counter", "value"];

/// The measure of a report that does not name one, by its value's column.
pub fn implied_measure(column: &str) -> Option<&'static str> {
    match column {
        "count" => Some("count"),
        "nanoseconds" => Some("time"),
        _ => None,
    }
}

pub fn read(input: impl Read, mut visit: impl FnMut(Record)) -> Result<(), Error> {
    let (mut stream, mut is_incomplete) = (Stream::new(input), false);
    let (mut unused, mut report) = (Some(&mut visit), None);
    stream.list(*b"[]", |stream| {
        let row: Row = stream.value(|text| prefix(text))?;
        is_incomplete |= row.contains_key(INCOMPLETE);
        let added = Layout::of(&row).and_then(|layout| {
            let begin =
                || (layout.clone(), layout.declare(&row, unused.take().expect("it begins once")));
            match report.get_or_insert_with(begin) {
                (first, output) if *first == layout => layout.add(&row, output),
                _ => Err("this row has other keys than the first".into()),
            }
        });
        added.map_err(|fault| stream.fault(&fault))
    })?;
    stream.end()?;
    if report.is_none() {
        Output::new(HOST, visit);
    } else if is_incomplete {
        Output::new(HOST, visit)
            .fact(fact::MISSING, b"the report was saved from a recording that was not whole");
    }
    Ok(())
}

type Row = serde_json::Map<String, Value>;

/// What each row must hold: the same as the first.
#[derive(Clone, PartialEq)]
struct Layout {
    measure: String,
    value_column: &'static str,
    keys: Vec<(String, KeyKind)>,
}

impl Layout {
    fn of(row: &Row) -> Result<Self, String> {
        let named = row.get(MEASURE).and_then(Value::as_str);
        let mut keys = Vec::new();
        for (name, value) in row.iter().filter(|(name, _)| is_key(name)) {
            if named.is_none() && !USUAL_KEYS.contains(&&**name) {
                return Err(format!("unknown field `{name}`"));
            }
            let kind = match value {
                Value::String(_) if name == "function" => KeyKind::Symbol,
                Value::String(_) if name != "value" => KeyKind::Text,
                Value::Bool(_) if named.is_some() => KeyKind::Flag,
                Value::Null | Value::Number(_) if named.is_some() || name == "value" => {
                    KeyKind::Number
                }
                _ => return Err(format!("`{name}` has a value of the wrong type")),
            };
            keys.push((name.clone(), kind));
        }
        if keys.len() > dropstat::record::MAX_KEYS {
            return Err("it has more than the limit of 32 keys".into());
        }
        keys.sort_by_key(|key| USUAL_KEYS.iter().take_while(|usual| **usual != key.0).count());
        let mut values = VALUE_COLUMNS.into_iter().filter(|name| row.contains_key(*name));
        let column = values.next().filter(|_| values.next().is_none());
        let found = column.and_then(|column| Some((named.or(implied_measure(column))?, column)));
        let (measure, value_column) =
            found.ok_or("a row needs `count`, `nanoseconds`, or `bytes` and `measure`")?;
        Ok(Self { measure: measure.into(), value_column, keys })
    }

    fn declare<F: FnMut(Record)>(&self, first: &Row, visit: F) -> Output<F> {
        let has_units = self.keys.iter().any(|key| key.0 == "unit");
        let route = if has_units { b"" } else { WITHOUT_UNITS };
        let mut output = Output::of(Origin { host: HOST, program: b"", route }, visit);
        if first.contains_key(fact::ALL_BYTES) {
            output.fact(fact::ALL_BYTES, b"");
        }
        let shown = self.keys.iter().filter(|key| key.1 != KeyKind::Flag);
        let keys = self.fields().map(|(name, kind)| Key::new(name, *kind));
        output.measure(Measure {
            name: &self.measure,
            unit: self.value_column,
            about: "",
            combine: match &*self.measure {
                "stack" | "memory" | "depth" | "calls" | "retained" => Combine::Maximum,
                "size" => Combine::Once,
                _ => Combine::Sum,
            },
            sampling_period: self.sampling_period(first).unwrap_or(0),
            default_keys: &shown.map(|key| &*key.0).collect::<Vec<_>>().join(","),
            keys: &keys.collect::<Vec<_>>(),
        });
        output
    }

    fn add(&self, row: &Row, output: &mut Output<impl FnMut(Record)>) -> Result<(), String> {
        let whole = |name: &str| {
            row[name].as_i64().ok_or(format!("`{name}` is not a whole number of 64 bits"))
        };
        if let Some(unit) = row.get("unit") {
            output.unit(&escape::decode(unit.as_str().ok_or("`unit` is not text")?));
        }
        let field = |(name, _): &(String, KeyKind)| {
            Ok(match &row[name] {
                Value::String(text) => Field::Text(output.text(&escape::decode(text))),
                Value::Bool(is_set) => Field::Flag(*is_set),
                Value::Null => Field::Number(None),
                _ => Field::Number(Some(whole(name)?)),
            })
        };
        let fields = self.fields().map(field).collect::<Result<Vec<_>, String>>()?;
        output.row(ONLY_MEASURE, &fields, whole(self.value_column)?);
        Ok(())
    }

    /// The keys that a row holds itself.
    fn fields(&self) -> impl Iterator<Item = &(String, KeyKind)> {
        self.keys.iter().filter(|key| key.0 != "unit")
    }

    /// Worked back from a row's error, which is 1.96 times the root of its value and the period.
    fn sampling_period(&self, row: &Row) -> Option<u64> {
        const WITHOUT_EVIDENCE: u64 = 4_000_000;
        let deviation = row.get(&format!("error_{}", self.value_column))?.as_f64()? / 1.96;
        let period = deviation.powi(2) / row[self.value_column].as_f64()?;
        Some(if period.is_normal() { period.ceil() as u64 } else { WITHOUT_EVIDENCE })
    }
}

/// The other columns are the value, or are worked out from the rows.
fn is_key(column: &str) -> bool {
    !(VALUE_COLUMNS.contains(&column)
        || [MEASURE, INCOMPLETE, fact::ALL_BYTES, PATH, "max", "copies", "units"].contains(&column)
        || ["total_", "error_", "repeated_"].iter().any(|start| column.starts_with(start)))
}
