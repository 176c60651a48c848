//! The output of `dropstat report --format json`, read back as a baseline.

use std::fmt;
use std::io::Read;

use dropstat::record::{Origin, Record, Timing};
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::definitions::Definitions;
use super::{Error, escape, json};

/// The origin's host. Its route lists the keys that the report was saved by, with commas between.
pub const HOST: &[u8] = b"report";

pub fn read(input: impl Read, visit: impl FnMut(Record)) -> Result<(), Error> {
    json::read(input, Report { definitions: Definitions::default(), keys: None, visit })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a row of `dropstat report --format json`")]
struct Row {
    unit: Option<String>,
    function: Option<String>,
    pass: Option<String>,
    instance: Option<String>,
    counter: Option<String>,
    #[serde(default, deserialize_with = "present")]
    value: Option<Option<i64>>,
    count: Option<i64>,
    nanoseconds: Option<u64>,
    #[serde(rename = "max")]
    _max: Option<i64>,
}

/// Tells a null from an absent field.
fn present<'de, D: Deserializer<'de>>(field: D) -> Result<Option<Option<i64>>, D::Error> {
    Option::deserialize(field).map(Some)
}

impl Row {
    fn keys(&self) -> String {
        let keys = [
            self.unit.as_ref().map(|_| "unit"),
            self.function.as_ref().map(|_| "function"),
            self.pass.as_ref().map(|_| "pass"),
            self.instance.as_ref().map(|_| "instance"),
            self.counter.as_ref().map(|_| "counter"),
            self.value.map(|_| "value"),
        ];
        keys.into_iter().flatten().collect::<Vec<_>>().join(",")
    }
}

struct Report<F> {
    definitions: Definitions,
    /// Those of the first row.
    keys: Option<String>,
    visit: F,
}

impl<F: FnMut(Record)> Report<F> {
    fn begin(&mut self, keys: &str) {
        (self.visit)(Record::Origin(Origin { host: HOST, program: b"", route: keys.as_bytes() }));
        self.keys = Some(keys.into());
    }

    fn add(&mut self, row: Row) -> Result<(), &'static str> {
        let keys = row.keys();
        match &self.keys {
            None => self.begin(&keys),
            Some(first) if *first == keys => {}
            Some(_) => return Err("this row has other keys than the first"),
        }
        let name = |text: &Option<String>| escape::decode(text.as_deref().unwrap_or_default());
        let visit = &mut self.visit;
        visit(Record::Unit(&name(&row.unit)));
        visit(Record::Function(&name(&row.function)));
        let pass = self.definitions.pass(&name(&row.pass), &name(&row.instance), visit);
        match (row.count, row.nanoseconds) {
            (Some(count), None) => {
                let counter = self.definitions.counter(pass, &name(&row.counter), visit);
                visit(Record::Count { counter, value: row.value.flatten(), count });
            }
            (None, Some(nanoseconds)) => {
                visit(Record::Timing(pass, Timing { nanoseconds, blocks: 0, edges: 0 }));
            }
            _ => return Err("a row needs either `count` or `nanoseconds`"),
        }
        Ok(())
    }
}

impl<'de, F: FnMut(Record)> Visitor<'de> for Report<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the output of `dropstat report --format json`")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut rows: A) -> Result<(), A::Error> {
        while let Some(row) = rows.next_element()? {
            self.add(row).map_err(de::Error::custom)?;
        }
        if self.keys.is_none() {
            self.begin("");
        }
        Ok(())
    }
}
