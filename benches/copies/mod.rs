//! Makes a large build out of copies of a small one's recording.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use dropstat::record::{self, Field, KeyKind, Record, Writer, fact};

/// From the start of one copy to that of the next.
const NANOSECONDS_APART: u64 = 10_000_000_000;

/// Each copy has units and functions of its own, and shares the headers.
pub fn multiply(from: &Path, to: &Path, copies: usize) {
    fs::create_dir(to).unwrap();
    for file in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let name = file.file_name().into_string().unwrap();
        // That one is about the whole command.
        if name.starts_with("run-") || name.starts_with('.') {
            continue;
        }
        let bytes = fs::read(file.path()).unwrap();
        let own = own_names(&bytes);
        for copy in 0..copies {
            fs::write(to.join(format!("{copy}-{name}")), renamed(&bytes, &own, copy)).unwrap();
        }
    }
}

/// The units and the symbols.
fn own_names(file: &[u8]) -> HashSet<Vec<u8>> {
    let (mut own, mut texts, mut measures) = (HashSet::new(), vec![Vec::new()], Vec::new());
    let visit = |record: Record| match record {
        Record::Unit(name) | Record::Function(name) => _ = own.insert(name.to_vec()),
        Record::Text(text) => texts.push(text.to_vec()),
        Record::Measure(it) => measures.push(Vec::from_iter(it.keys.iter().map(|key| key.kind))),
        Record::Row { measure, fields, .. } => {
            for (kind, field) in measures[measure.0 as usize].iter().zip(fields) {
                if let (KeyKind::Symbol, Field::Text(id)) = (kind, field) {
                    own.insert(texts[id.0 as usize].clone());
                }
            }
        }
        _ => {}
    };
    record::read(file, visit).unwrap();
    own.retain(|name| !name.is_empty() && !name.starts_with(b"["));
    own
}

fn renamed(file: &[u8], own: &HashSet<Vec<u8>>, copy: usize) -> Vec<u8> {
    let prefix = format!("copy{copy}_");
    let rename =
        |name: &[u8]| [if own.contains(name) { prefix.as_bytes() } else { b"" }, name].concat();
    let mut random = fastrand::Rng::with_seed(copy as u64);
    let mut writer = None;
    let visit = |record: Record| match (record, &mut writer) {
        (Record::Origin(origin), _) => writer = Some(Writer::new(origin)),
        (_, None) => unreachable!("a file starts with its origin"),
        (record, Some(writer)) => match record {
            Record::Unit(name) => writer.unit(&rename(name)),
            Record::Function(name) => writer.function(&rename(name)),
            Record::Text(text) => _ = writer.text(&rename(text)),
            Record::Pass { name, instance } => _ = writer.pass(name, instance),
            Record::Counter { pass, name } => _ = writer.counter(pass, name),
            Record::Count { counter, value, count } => writer.count(counter, value, count),
            Record::Timing(pass, mut timing) => {
                // Equal times would compress better than real ones.
                timing.nanoseconds += random.u64(..=timing.nanoseconds);
                writer.timing(pass, timing);
            }
            Record::Fact { name: name @ (fact::START | fact::END), value } => {
                let time: u64 = str::from_utf8(value).unwrap().parse().unwrap();
                writer.fact(name, (time + copy as u64 * NANOSECONDS_APART).to_string().as_bytes());
            }
            Record::Fact { name: name @ fact::OUTPUT, value } => {
                writer.fact(name, &[prefix.as_bytes(), value].concat());
            }
            Record::Fact { name, value } => writer.fact(name, value),
            Record::Measure(measure) => _ = writer.measure(measure),
            Record::Frame { parent, name } => _ = writer.frame(parent, name),
            Record::Link { frame, parent } => writer.link(frame, parent),
            Record::Row { measure, fields, value } => writer.row(measure, fields, value),
            _ => {}
        },
    };
    record::read(file, visit).unwrap();
    writer.unwrap().finish()
}
