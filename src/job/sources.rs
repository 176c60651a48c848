//! The source files that a compile's remarks and headers name.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path};

use foldhash::HashMap;

use crate::measure::anchor::Source;
use crate::unit::Place;

/// Each file is named and read once. Its key is the compiler's spelling of its path.
#[derive(Default)]
pub struct Sources {
    names: HashMap<Vec<u8>, Vec<u8>>,
    texts: HashMap<Vec<u8>, Source>,
}

impl Sources {
    /// As units are named. What is in angles, as `<built-in>`, is no file.
    pub fn name(&mut self, file: &[u8]) -> &[u8] {
        self.names.entry(file.into()).or_insert_with(|| match file {
            [] | [b'<', ..] => file.into(),
            _ => Place::current().name(path(file)),
        })
    }

    /// The anchor of a line in a function. That of a loop also covers its text from `start`, which
    /// is a file, a line and a column, if the compiler says where that is.
    pub fn anchor(
        &mut self,
        function: &[u8],
        file: &[u8],
        line: u32,
        kind: &[u8],
        start: Option<(&[u8], u32, u32)>,
    ) -> String {
        let anchor = self.text(file).anchor(function, line);
        if kind != b"vectorize" || !anchor.contains('-') {
            return anchor;
        }
        let start = start.and_then(|(file, line, column)| self.text(file).loop_start(line, column));
        format!("{anchor}-{:04x}", start.unwrap_or(0))
    }

    fn text(&mut self, file: &[u8]) -> &Source {
        let read = || Source::bytes(path(file)).map(|it| Source::new(&it)).unwrap_or_default();
        self.texts.entry(file.into()).or_insert_with(read)
    }
}

/// The name that a header has in every unit and build, however it was reached.
pub fn header_name(place: &Place, file: &[u8]) -> Vec<u8> {
    place.name(&path::absolute(path(file)).unwrap_or(path(file).into()))
}

fn path(file: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(file))
}
