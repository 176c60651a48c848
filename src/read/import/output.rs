//! Gives the records of a file that holds one declared measure, and numbers its texts and frames.

use bstr::ByteSlice;
use dropstat::record::{Field, FrameId, Measure, MeasureId, Origin, Record, TextId, fact};
use foldhash::HashMap;

pub struct Output<F> {
    visit: F,
    texts: HashMap<Box<[u8]>, TextId>,
    frames: HashMap<(FrameId, TextId), FrameId>,
}

impl<F: FnMut(Record)> Output<F> {
    pub fn new(host: &[u8], measure: Measure, mut visit: F) -> Self {
        visit(Record::Origin(Origin { host, program: b"", route: b"import" }));
        visit(Record::Fact { name: fact::MEASURES, value: measure.name.as_bytes() });
        visit(Record::Measure(measure));
        Self { visit, texts: HashMap::default(), frames: HashMap::default() }
    }

    pub fn unit(&mut self, name: &[u8]) {
        (self.visit)(Record::Unit(name));
    }

    pub fn fact(&mut self, name: &str, value: &[u8]) {
        (self.visit)(Record::Fact { name, value });
    }

    pub fn text(&mut self, text: &[u8]) -> TextId {
        if text.is_empty() {
            return TextId::default();
        }
        self.texts.get(text).copied().unwrap_or_else(|| {
            (self.visit)(Record::Text(text));
            let id = TextId(self.texts.len() as u32 + 1);
            self.texts.insert(text.into(), id);
            id
        })
    }

    pub fn frame(&mut self, parent: FrameId, name: TextId) -> FrameId {
        let next = FrameId(self.frames.len() as u32 + 1);
        *self.frames.entry((parent, name)).or_insert_with(|| {
            (self.visit)(Record::Frame { parent, name });
            next
        })
    }

    pub fn row(&mut self, fields: &[Field], value: i64) {
        (self.visit)(Record::Row { measure: MeasureId(0), fields, value });
    }
}

/// The unit of a file that the compiler wrote beside its object: `lib/a.c` for
/// `lib/CMakeFiles/target.dir/a.c.su`, as in a recording.
pub fn source_of(path: &[u8], extension: &str) -> Vec<u8> {
    let path = path.strip_suffix(extension.as_bytes()).unwrap_or(path);
    let in_cmake = path
        .split_once_str("CMakeFiles/")
        .and_then(|(folder, rest)| Some([folder, rest.split_once_str(".dir/")?.1].concat()));
    in_cmake.unwrap_or_else(|| path.into())
}
