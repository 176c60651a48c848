//! The output of `dropstat report --format json`, read back as a baseline.

use std::fmt;
use std::io::Read;

use dropstat::record::{Combine, Field, Key, KeyKind, Measure, MeasureId, Origin, Record, TextId};
use foldhash::HashMap;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::{Error, json};
use crate::names::escape;

/// The origin's host.
pub const HOST: &[u8] = b"report";
/// The origin's route, if the report was not saved by unit.
pub const WITHOUT_UNITS: &[u8] = b"without units";
/// The column that names the measure. Counts and times go without.
pub const MEASURE: &str = "measure";

const VALUE_COLUMNS: [&str; 3] = ["count", "nanoseconds", "bytes"];
/// The keys of counts and times, in the order that a report shows them.
const USUAL_KEYS: [&str; 8] =
    ["folder", "unit", "source", "function", "pass", "instance", "counter", "value"];

pub fn read(input: impl Read, visit: impl FnMut(Record)) -> Result<(), Error> {
    json::read(input, Report { layout: None, texts: HashMap::default(), visit })
}

type Row = serde_json::Map<String, Value>;

/// What each row must hold: the same as the first.
#[derive(PartialEq)]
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
        let (measure, value_column) = match (named, values.next(), values.next()) {
            (Some(measure), Some(column), None) => (measure, column),
            (None, Some(column @ "count"), None) => ("count", column),
            (None, Some(column @ "nanoseconds"), None) => ("time", column),
            _ => return Err("a row needs `count`, `nanoseconds`, or `bytes` and `measure`".into()),
        };
        Ok(Self { measure: measure.into(), value_column, keys })
    }

    fn declare(&self, first: &Row, visit: &mut impl FnMut(Record)) {
        let has_units = self.keys.iter().any(|key| key.0 == "unit");
        let route = if has_units { b"" } else { WITHOUT_UNITS };
        visit(Record::Origin(Origin { host: HOST, program: b"", route }));
        let shown = self.keys.iter().filter(|key| key.1 != KeyKind::Flag);
        let keys = self.fields().map(|(name, kind)| Key::new(name, *kind));
        visit(Record::Measure(Measure {
            name: &self.measure,
            unit: self.value_column,
            about: "",
            combine: match &*self.measure {
                "stack" | "memory" => Combine::Maximum,
                "size" => Combine::Once,
                _ => Combine::Sum,
            },
            sampling_period: self.sampling_period(first).unwrap_or(0),
            default_keys: &shown.map(|key| &*key.0).collect::<Vec<_>>().join(","),
            keys: &keys.collect::<Vec<_>>(),
        }));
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
        || [MEASURE, "max", "copies", "units"].contains(&column)
        || ["total_", "error_", "repeated_"].iter().any(|start| column.starts_with(start)))
}

struct Report<F> {
    layout: Option<Layout>,
    texts: HashMap<String, TextId>,
    visit: F,
}

impl<F: FnMut(Record)> Report<F> {
    fn add(&mut self, row: &Row) -> Result<(), String> {
        let own = Layout::of(row)?;
        match &self.layout {
            None => own.declare(row, &mut self.visit),
            Some(first) if *first == own => {}
            Some(_) => return Err("this row has other keys than the first".into()),
        }
        let whole = |name: &str| {
            row[name].as_i64().ok_or(format!("`{name}` is not a whole number of 64 bits"))
        };
        if let Some(unit) = row.get("unit") {
            (self.visit)(Record::Unit(&escape::decode(unit.as_str().ok_or("`unit` is not text")?)));
        }
        let field = |(name, _): &(String, KeyKind)| {
            Ok(match &row[name] {
                Value::String(text) => Field::Text(self.text(text)),
                Value::Bool(is_set) => Field::Flag(*is_set),
                Value::Null => Field::Number(None),
                _ => Field::Number(Some(whole(name)?)),
            })
        };
        let fields = &own.fields().map(field).collect::<Result<Vec<_>, String>>()?;
        (self.visit)(Record::Row {
            measure: MeasureId(0),
            fields,
            value: whole(own.value_column)?,
        });
        self.layout = Some(own);
        Ok(())
    }

    fn text(&mut self, text: &str) -> TextId {
        let next = TextId(self.texts.len() as u32 + 1);
        match self.texts.get(text) {
            Some(&known) => known,
            None if text.is_empty() => TextId::default(),
            None => {
                (self.visit)(Record::Text(&escape::decode(text)));
                self.texts.insert(text.into(), next);
                next
            }
        }
    }
}

impl<'de, F: FnMut(Record)> Visitor<'de> for Report<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the output of `dropstat report --format json`")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut rows: A) -> Result<(), A::Error> {
        while rows.next_element_seed(NextRow(&mut self))?.is_some() {}
        if self.layout.is_none() {
            (self.visit)(Record::Origin(Origin { host: HOST, program: b"", route: b"" }));
        }
        Ok(())
    }
}

/// Adds a row while the parser is still on its line, so that an error names that line.
struct NextRow<'a, F>(&'a mut Report<F>);

impl<'de, F: FnMut(Record)> DeserializeSeed<'de> for NextRow<'_, F> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_map(self)
    }
}

impl<'de, F: FnMut(Record)> Visitor<'de> for NextRow<'_, F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a row of `dropstat report --format json`")
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<(), A::Error> {
        let row = Row::deserialize(MapAccessDeserializer::new(fields))?;
        self.0.add(&row).map_err(de::Error::custom)
    }
}
