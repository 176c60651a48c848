//! A baseline: the exact part of a recording as one JSON document. `docs/format.md` specifies it.

mod skim;

use std::cell::{Cell, RefCell};
use std::io::Read;

use bstr::ByteSlice;
use dropstat::record::{
    Combine, Field, FrameId, Key, KeyKind, MAX_COLUMNS, MAX_KEYS, Measure, MeasureId, Origin,
    Record,
};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::json::{Stream, prefix};
use super::output::Output;
use super::{Error, Interest};
use crate::names::escape::decode;

/// The document's first member, whose value is the version.
pub const SIGNATURE: &str = "dropstat_baseline";
pub const VERSION: u32 = 1;
pub const ENTRIES: &str = "entries";
/// The route of every process in it.
pub const ROUTE: &str = "baseline";

pub const COMBINES: [(Combine, &str); 3] =
    [(Combine::Sum, "sum"), (Combine::Maximum, "maximum"), (Combine::Once, "once")];
pub const KINDS: [(KeyKind, &str); 6] = [
    (KeyKind::Text, "text"),
    (KeyKind::Symbol, "symbol"),
    (KeyKind::Number, "number"),
    (KeyKind::Chain, "chain"),
    (KeyKind::Flag, "flag"),
    (KeyKind::Identity, "identity"),
];

/// Any entry but a row, which is an array.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Measure(Declared),
    Process {
        host: String,
        program: String,
    },
    Fact(String, String),
    Absent(String, String),
    Unit(String),
    /// Names the measure of the rows that follow.
    Rows(String),
    Link(Vec<Part>, Vec<Part>),
    Function(String),
    Columns(Vec<String>, Vec<String>),
    Sample(Vec<i64>, Vec<i64>),
    /// Lets every other entry end in a comma, so that adding one changes one line.
    End,
}

/// Of a chain.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Part {
    /// So many names from the start of the chain above it.
    Shared(usize),
    Name(String),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Declared {
    pub name: String,
    pub unit: String,
    pub about: String,
    pub combine: String,
    pub default_keys: String,
    /// Each with its kind.
    pub keys: Vec<(String, String)>,
}

pub fn starts_baseline(text: &[u8]) -> bool {
    text.starts_with(b"{") && text.contains_str(format!("\"{SIGNATURE}\""))
}

pub fn read(
    input: impl Read,
    interest: &Cell<Interest>,
    mut visit: impl FnMut(Record),
) -> Result<(), Error> {
    let mut has_processes = false;
    Stream::new(input).document(|stream, key| match key {
        SIGNATURE => check_version(stream.value(|text| prefix(text))?),
        ENTRIES => read_entries(stream, interest, |record| {
            has_processes = true;
            visit(record)
        }),
        _ => Err(stream.fault(&format!("unknown member `{key}`"))),
    })?;
    if has_processes { Ok(()) } else { Err(Error::Invalid("the baseline has no entries".into())) }
}

fn check_version(version: u32) -> Result<(), Error> {
    if version <= VERSION {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "baseline version {version} is newer than this dropstat reads ({VERSION}); upgrade dropstat"
    )))
}

fn read_entries(
    stream: &mut Stream<impl Read>,
    interest: &Cell<Interest>,
    visit: impl FnMut(Record),
) -> Result<(), Error> {
    let (visit, mut declared, mut process) =
        (RefCell::new(visit), HashMap::default(), None::<Process<_>>);
    stream.list(*b"[]", |stream| {
        let line = stream.value(|text| match text {
            _ if let Some(skimmed) = process.as_ref().and_then(|it| it.skim(text)) => Ok(skimmed),
            [b'[', ..] => prefix(text).map(|(row, length)| (Line::Row(row), length)),
            _ => prefix(text).map(|(entry, length)| (Line::Entry(entry), length)),
        })?;
        let fault = |fault| stream.fault(fault);
        match (line, &mut process) {
            (Line::Entry(Entry::Measure(it)), _) => _ = declared.insert(it.name.clone(), it),
            (Line::Entry(Entry::End), _) => process = None,
            (Line::Entry(Entry::Process { host, program }), _) => {
                let (host, program) = (&decode(&host), &decode(&program));
                let origin = Origin { host, program, route: ROUTE.as_bytes() };
                process =
                    Some(Process::new(Output::of(origin, |it: Record| visit.borrow_mut()(it))));
            }
            (_, None) => return Err(fault("this entry belongs to no process")),
            (Line::Entry(entry), Some(process)) => {
                process.add(entry, &declared, interest).map_err(fault)?
            }
            (Line::Skimmed(value), Some(process)) => process.add_value(value),
            (Line::Row(row), Some(process)) => process.add_row(row).map_err(fault)?,
        }
        Ok(())
    })
}

enum Line {
    Entry(Entry),
    Row(Vec<Value>),
    /// With its value, if that is wanted.
    Skimmed(Option<i64>),
}

struct Process<F> {
    output: Output<F>,
    measures: HashMap<String, (MeasureId, Interest)>,
    /// The measure of the rows that follow, with the kinds of its keys.
    current: Option<(MeasureId, Vec<KeyKind>)>,
    /// Those of the row before.
    fields: Vec<Field>,
    /// Its chains by their places, or those of the link before. Each has all its frames.
    chains: Vec<Vec<FrameId>>,
    /// In those rows, and the most in any.
    interest: Interest,
    most_interest: Interest,
    combine: Combine,
    columns: Option<[usize; 2]>,
}

type Added = Result<(), &'static str>;

impl<F: FnMut(Record)> Process<F> {
    fn new(output: Output<F>) -> Self {
        Self {
            output,
            measures: HashMap::default(),
            current: None,
            fields: Vec::new(),
            chains: vec![Vec::new(); MAX_KEYS + 2],
            interest: Interest::Fields,
            most_interest: Interest::Nothing,
            combine: Combine::Sum,
            columns: None,
        }
    }

    /// Takes a run of rows or links whose names nobody wants, if they are laid out as we write them.
    fn skim(&self, text: &[u8]) -> Option<(Line, usize)> {
        if !self.wants_links() && text.starts_with(b"{\"link\"") {
            return Some((Line::Skimmed(None), skim::links(text)?));
        }
        let (_, kinds) = self.current.as_ref().filter(|_| self.interest < Interest::Fields)?;
        let lists = 1 + kinds.iter().filter(|&&kind| kind == KeyKind::Chain).count();
        Some(match self.interest {
            Interest::Nothing => (Line::Skimmed(None), skim::rows(text, lists)?),
            _ => skim::values(text, lists, self.combine)
                .map(|it| (Line::Skimmed(Some(it.0)), it.1))?,
        })
    }

    fn wants_links(&self) -> bool {
        self.most_interest >= Interest::Fields
    }

    fn add_value(&mut self, value: Option<i64>) {
        if let Some((value, (id, _))) = value.zip(self.current.as_ref()) {
            self.output.row(*id, &self.fields, value);
        }
    }

    fn add(
        &mut self,
        entry: Entry,
        declared: &HashMap<String, Declared>,
        interest: &Cell<Interest>,
    ) -> Added {
        match entry {
            Entry::Fact(name, value) => self.output.fact(&name, &decode(&value)),
            Entry::Absent(measure, why) => {
                self.output.add(Record::Absent { measure: &measure, why: &why })
            }
            Entry::Unit(name) => self.output.unit(&decode(&name)),
            Entry::Rows(name) => self.begin_rows(
                declared.get(&name).ok_or("no measure of that name is declared")?,
                interest,
            )?,
            // The link before may have been skimmed.
            Entry::Link(..) if !self.wants_links() => {}
            Entry::Link(frame, parent) => {
                let (frame, parent) =
                    (self.chain(MAX_KEYS, frame)?, self.chain(MAX_KEYS + 1, parent)?);
                self.output.add(Record::Link { frame, parent });
            }
            Entry::Function(name) => self.output.add(Record::Function(&decode(&name))),
            Entry::Columns(metrics, sizes) if metrics.len().max(sizes.len()) <= MAX_COLUMNS => {
                let names =
                    [metrics, sizes].map(|names| Vec::from_iter(names.iter().map(|it| decode(it))));
                let [metrics, sizes] =
                    names.each_ref().map(|it| Vec::from_iter(it.iter().map(Vec::as_slice)));
                self.columns = Some([metrics.len(), sizes.len()]);
                self.output.add(Record::SampleColumns { metrics: &metrics, sizes: &sizes });
            }
            Entry::Sample(metrics, sizes) if self.columns == Some([metrics.len(), sizes.len()]) => {
                self.output.add(Record::Sample { metrics: &metrics, sizes: &sizes });
            }
            _ => return Err("a sample does not match its columns, or has over 1024"),
        }
        Ok(())
    }

    fn begin_rows(&mut self, declared: &Declared, interest: &Cell<Interest>) -> Added {
        fn named<T: Copy>(all: &[(T, &str)], name: &str) -> Result<T, &'static str> {
            all.iter()
                .find(|it| it.1 == name)
                .map(|it| it.0)
                .ok_or("the measure's declaration is not sound")
        }
        let Declared { name, unit, about, default_keys, .. } = declared;
        let keys =
            declared.keys.iter().map(|(name, kind)| Ok(Key::new(name, named(&KINDS, kind)?)));
        let keys = &keys.collect::<Result<Vec<_>, _>>()?;
        if keys.len() > MAX_KEYS {
            return Err("a measure has more than the limit of 32 keys");
        }
        let combine = named(&COMBINES, &declared.combine)?;
        let measure =
            Measure { name, unit, about, combine, sampling_period: 0, default_keys, keys };
        // A file is free to declare a name twice, and then each declaration has its own rows.
        let whole = serde_json::to_string(declared).expect("it has only strings");
        let (id, interest) = *self
            .measures
            .entry(whole)
            .or_insert_with(|| (self.output.measure(measure), interest.get()));
        (self.interest, self.combine) = (interest, combine);
        if interest > self.most_interest {
            self.most_interest = interest;
        }
        self.current = Some((id, keys.iter().map(|key| key.kind).collect()));
        self.fields.clear();
        if interest < Interest::Fields {
            self.fields.extend(keys.iter().map(|_| Field::Number(None)));
        }
        Ok(())
    }

    /// A row with one field too few has the first of the row before.
    fn add_row(&mut self, row: Vec<Value>) -> Added {
        const MISFIT: &str = "the row does not fit its measure's keys";
        if self.interest < Interest::Fields {
            let value = row.last().and_then(Value::as_i64).ok_or(MISFIT)?;
            self.add_value((self.interest == Interest::Values).then_some(value));
            return Ok(());
        }
        let (id, kinds) = self.current.take().ok_or("a row comes before its measure is named")?;
        let (value, own) = row.split_last().ok_or(MISFIT)?;
        let kept =
            kinds.len().checked_sub(own.len()).filter(|&kept| kept <= self.fields.len().min(1));
        self.fields.truncate(kept.ok_or(MISFIT)?);
        for (value, kind) in own.iter().zip(&kinds[self.fields.len()..]) {
            let field = match (value, kind) {
                (Value::String(text), KeyKind::Text | KeyKind::Symbol | KeyKind::Identity) => {
                    Field::Text(self.output.text(&decode(text)))
                }
                (Value::Null, KeyKind::Number) => Field::Number(None),
                (_, KeyKind::Number) => Field::Number(Some(value.as_i64().ok_or(MISFIT)?)),
                (Value::Bool(is_set), KeyKind::Flag) => Field::Flag(*is_set),
                (_, KeyKind::Chain) => {
                    let parts = Vec::deserialize(value).map_err(|_| MISFIT)?;
                    Field::Chain(self.chain(self.fields.len(), parts)?)
                }
                _ => return Err(MISFIT),
            };
            self.fields.push(field);
        }
        let value = value.as_i64().ok_or("the row's value is not a whole number of 64 bits")?;
        self.output.row(id, &self.fields, value);
        self.current = Some((id, kinds));
        Ok(())
    }

    fn chain(&mut self, place: usize, parts: Vec<Part>) -> Result<FrameId, &'static str> {
        let frames = &mut self.chains[place];
        let (shared, names) = match &parts[..] {
            [Part::Shared(count), names @ ..] => (*count, names),
            names => (0, names),
        };
        frames.truncate(shared);
        for part in names {
            let Part::Name(name) = part else {
                return Err("only the start of a chain can be a number");
            };
            let name = self.output.text(&decode(name));
            frames.push(self.output.frame(frames.last().copied().unwrap_or_default(), name));
        }
        let is_whole = frames.len() == shared + names.len();
        is_whole
            .then(|| frames.last().copied().unwrap_or_default())
            .ok_or("the chain above is not that long")
    }
}
