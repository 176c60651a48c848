//! The files of a recording, as plain values.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use dropstat::record::{self, Field, Record};

use crate::common::entries;

#[derive(Debug, Default)]
pub struct File {
    pub host: String,
    pub unit: String,
    pub facts: BTreeMap<String, String>,
    /// The rows of each declared measure, in order: its fields as text, and its value.
    pub measures: BTreeMap<String, Vec<(Vec<String>, i64)>>,
    /// Why each measure that could not be taken is absent.
    pub absent: BTreeMap<String, String>,
}

/// The files of one host, by unit. The recording must be whole.
#[track_caller]
pub fn files(recording: &Path, host: &str) -> Vec<File> {
    let paths = entries(recording);
    let has = |path: &Path, extension| path.extension().is_some_and(|found| found == extension);
    assert!(!paths.iter().any(|path| has(path, record::PARTIAL_EXTENSION)), "{paths:?}");
    let complete = paths.iter().filter(|path| has(path, record::extension_of(host.as_bytes())));
    let mut files: Vec<_> = complete.map(|path| read(path)).filter(|it| it.host == host).collect();
    files.sort_by_key(|file| (file.unit.clone(), file.facts.get("output").cloned()));
    files
}

/// The one file of a host.
#[track_caller]
pub fn file(recording: &Path, host: &str) -> File {
    let [file] = files(recording, host).try_into().unwrap();
    file
}

pub fn units(recording: &Path, host: &str) -> Vec<String> {
    files(recording, host).into_iter().map(|file| file.unit).collect()
}

pub fn read(path: &Path) -> File {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let (mut file, mut texts, mut measures) = (File::default(), vec![String::new()], Vec::new());
    record::read(fs::File::open(path).unwrap(), |record| match record {
        Record::Origin(origin) => file.host = text(origin.host),
        Record::Unit(name) => file.unit = text(name),
        Record::Fact { name, value } => drop(file.facts.insert(name.into(), text(value))),
        Record::Absent { measure, why } => drop(file.absent.insert(measure.into(), why.into())),
        Record::Text(bytes) => texts.push(text(bytes)),
        Record::Measure(measure) => {
            measures.push(measure.name.to_owned());
            file.measures.insert(measure.name.into(), Vec::new());
        }
        Record::Row { measure, fields, value } => {
            let fields = fields.iter().map(|field| match field {
                Field::Text(id) => texts[id.0 as usize].clone(),
                Field::Flag(is_set) => is_set.to_string(),
                other => format!("{other:?}"),
            });
            let rows = file.measures.get_mut(&measures[measure.0 as usize]).unwrap();
            rows.push((fields.collect(), value));
        }
        _ => {}
    })
    .unwrap();
    file
}
