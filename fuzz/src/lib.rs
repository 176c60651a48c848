//! What must hold of every reader, whatever it is given.

#[path = "../../src/names/escape.rs"]
pub mod escape;
#[path = "../../src/read/import/mod.rs"]
pub mod import;
#[path = "../../src/names/symbol/mod.rs"]
pub mod symbol;
/// The readers find these under the path that they have in the command.
mod names {
    pub use crate::escape;
}
mod read {
    pub use crate::import;
}

use std::io::{self, Read};

use dropstat::record::{Effort, Field, FrameId, Record, TextId, Writer};
use import::{Error, Format};

/// Writes the records that a reader gives as a recording, and panics at one that breaks a promise
/// which the analysis relies on.
#[derive(Default)]
struct Transcript {
    writer: Option<Writer>,
    passes: u32,
    counters: u32,
    effort: Option<Effort>,
    /// The writer's id for each of the reader's. They differ where a file defines one thing twice.
    texts: Vec<TextId>,
    frames: Vec<FrameId>,
}

impl Transcript {
    fn add(&mut self, record: Record) {
        let Some(writer) = &mut self.writer else {
            let Record::Origin(origin) = record else { panic!("{record:?} before the origin") };
            self.writer = Some(Writer::new(origin));
            self.texts.push(TextId::default());
            self.frames.push(FrameId::default());
            return;
        };
        let text = |TextId(id)| self.texts[id as usize];
        let frame = |FrameId(id)| self.frames[id as usize];
        let effort = self.effort.take();
        assert!(
            effort.is_none() || matches!(record, Record::Timing(..)),
            "an effort with no timing"
        );
        match record {
            Record::Unit(name) => writer.unit(name),
            Record::Function(name) => writer.function(name),
            Record::Pass { name, instance } => self.passes = writer.pass(name, instance).0 + 1,
            Record::Counter { pass, name } if pass.0 < self.passes => {
                self.counters = writer.counter(pass, name).0 + 1;
            }
            Record::Count { counter, value, count } if counter.0 < self.counters => {
                writer.count(counter, value, count);
            }
            Record::Timing(pass, timing) if pass.0 < self.passes => match effort {
                Some(effort) => writer.timing_with(pass, timing, effort),
                None => writer.timing(pass, timing),
            },
            Record::Effort(effort) => self.effort = Some(effort),
            Record::SampleColumns { metrics, sizes } => writer.sample_columns(metrics, sizes),
            Record::Sample { metrics, sizes } => writer.sample(metrics, sizes),
            Record::Fact { name, value } => writer.fact(name, value),
            Record::Measure(measure) => _ = writer.measure(measure),
            Record::Absent { measure, why } => writer.absent(measure, why),
            Record::Text(text) => self.texts.push(writer.text(text)),
            Record::Frame { parent, name } => {
                self.frames.push(writer.frame(frame(parent), text(name)));
            }
            Record::Link { frame: child, parent } => writer.link(frame(child), frame(parent)),
            Record::Row { measure, fields, value } => {
                let renumbered = |&field| match field {
                    Field::Text(id) => Field::Text(text(id)),
                    Field::Chain(id) => Field::Chain(frame(id)),
                    other => other,
                };
                writer.row(measure, &fields.iter().map(renumbered).collect::<Vec<_>>(), value);
            }
            _ => panic!("{record:?} is out of place"),
        }
    }
}

/// One file for each process.
type Recording = Vec<Vec<u8>>;

/// The recording of all that `read` gives, or `None` if it refuses its input.
pub fn transcribe(
    read: impl FnOnce(&mut dyn FnMut(Record)) -> Result<(), Error>,
) -> Option<Recording> {
    let mut files = Vec::<Transcript>::new();
    read(&mut |record| {
        files.extend(matches!(record, Record::Origin(_)).then(Transcript::default));
        files.last_mut().expect("an origin comes first").add(record);
    })
    .ok()?;
    assert!(!files.is_empty(), "every file has an origin");
    Some(files.into_iter().filter_map(|file| file.writer).map(Writer::finish).collect())
}

fn convert(format: Format, input: impl Read) -> Option<Recording> {
    transcribe(|visit| format.read(input, b"unit", visit))
}

/// What was read must survive a recording, and must not depend on how the bytes arrive.
pub fn check(format: Format, bytes: &[u8]) -> Option<Recording> {
    let recording = convert(format, bytes);
    assert_eq!(convert(format, Trickle(bytes)), recording);
    for file in recording.iter().flatten() {
        assert_eq!(convert(Format::Recording, &file[..]), Some(vec![file.clone()]));
    }
    recording
}

/// As [`check`]. Nor may a Windows editor change what is read.
pub fn check_text(format: Format, bytes: &[u8]) {
    let recording = check(format, bytes);
    // Anything else may already start with a byte-order mark.
    if recording.is_some() && bytes.first().is_some_and(u8::is_ascii) {
        let lines: Vec<_> = bytes.split(|&byte| byte == b'\n').collect();
        let saved = [&b"\xef\xbb\xbf"[..], &lines.join(&b"\r\n\r\n"[..])].concat();
        assert_eq!(convert(format, &saved[..]), recording);
    }
}

/// Gives a few bytes at a time, as a pipe may.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.by_ref().take(7).read(buffer)
    }
}
