//! Writes what a preprocessor did with each `#include`.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;

use foldhash::HashMap;

use super::sources::header_name;
use crate::measure::directives::{DIRECTIVES, PRECOMPILED, READ, REREAD, SKIPPED};
use crate::record::{Field, FrameId, TextId, Writer};
use crate::unit::Place;

/// A guard comes after no more than a licence.
const BYTES_BEFORE_GUARD: u64 = 8 << 10;

pub struct Directive<'a> {
    /// The file that has it, as recorded, and the line. `None` for the command line.
    pub place: Option<(&'a [u8], u32)>,
    /// As the compiler spells it.
    pub header: &'a [u8],
    pub was_entered: bool,
}

/// Gives each header the name that it has in every unit and build, however it was reached.
#[derive(Default)]
pub struct HeaderNames {
    place: Option<Place>,
    /// Naming asks the file system, so it is done once for a folder.
    folders: HashMap<Vec<u8>, Vec<u8>>,
}

impl HeaderNames {
    /// What is in angles, as `<built-in>`, is no file.
    pub fn of(&mut self, spelling: &[u8]) -> Vec<u8> {
        if spelling.starts_with(b"<") {
            return spelling.into();
        }
        let (folder, file) = split(spelling);
        let name = self.folders.entry(folder.into()).or_insert_with(|| {
            let any_file = [folder, b"_"].concat();
            let name = header_name(self.place.get_or_insert_with(Place::current), &any_file);
            split(&name).0.into()
        });
        [name, file].concat()
    }
}

/// A path's folder with its final slash, and its file.
fn split(path: &[u8]) -> (&[u8], &[u8]) {
    path.split_at(memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1))
}

/// Also links each skipped header to the file that asked for it, whose total then takes it in.
pub fn write<'a>(
    writer: &mut Writer,
    unit: &[u8],
    names: &mut HeaderNames,
    in_order: impl Iterator<Item = Directive<'a>>,
) {
    let (measure, unit) = (writer.measure(DIRECTIVES), writer.text(unit));
    let main = writer.frame(FrameId::default(), unit);
    let mut open = vec![(unit, main)];
    let mut texts = HashMap::<&[u8], TextId>::default();
    // Where each header was first read, and whether it has a guard, once that matters.
    let mut known = HashMap::from_iter([(unit, (main, None))]);
    for Directive { place, header: path, was_entered } in in_order {
        let file = place.map_or(unit, |place| writer.text(place.0));
        let header = *texts.entry(path).or_insert_with(|| writer.text(&names.of(path)));
        match open.iter().rposition(|it| it.0 == file) {
            Some(depth) => open.truncate(depth + 1),
            // `#line` has given the file another name.
            None => open.push((file, writer.frame(main, file))),
        }
        let includer = open[open.len() - 1].1;
        let (first, outcome) = match known.get_mut(&header) {
            None => (None, if was_entered { READ } else { PRECOMPILED }),
            Some((first, is_guarded)) => {
                let is_empty = !was_entered || *is_guarded.get_or_insert_with(|| has_guard(path));
                (is_empty.then_some(*first), if is_empty { SKIPPED } else { REREAD })
            }
        };
        if was_entered && open.iter().all(|it| it.0 != header) {
            let frame = writer.frame(includer, header);
            open.push((header, frame));
            known.entry(header).or_insert((frame, None));
        }
        if let Some(first) = first.filter(|&it| it != includer && it != main) {
            writer.link(first, includer);
        }
        let line = Field::Number(place.map(|place| place.1.into()));
        let outcome = Field::Text(writer.text(outcome.as_bytes()));
        writer.row(measure, &[Field::Text(file), line, Field::Text(header), outcome], 1);
    }
}

/// A compiler enters a guarded file again if it is spelt another way, or has text outside the guard.
fn has_guard(path: &[u8]) -> bool {
    let mut start = Vec::new();
    let file = File::open(OsStr::from_bytes(path));
    let _ = file.and_then(|file| file.take(BYTES_BEFORE_GUARD).read_to_end(&mut start));
    starts_with_guard(&start)
}

fn starts_with_guard(text: &[u8]) -> bool {
    let mut tested = None;
    for line in text.split(|&byte| byte == b'\n') {
        let Some(directive) = line.trim_ascii_start().strip_prefix(b"#") else { continue };
        let mut words =
            directive.split(|byte| b" \t\r()".contains(byte)).filter(|it| !it.is_empty());
        match (words.next(), words.next(), tested) {
            (Some(b"pragma"), Some(b"once"), _) => return true,
            (Some(b"pragma"), ..) => {}
            (Some(b"ifndef"), Some(name), None) => tested = Some(name),
            (Some(b"if"), Some(b"!defined"), None) => tested = words.next(),
            // A list of X-macros may start by giving the macro a default.
            (Some(b"define"), Some(name), Some(guard)) => {
                return name == guard && !directive.contains(&b'(');
            }
            _ => return false,
        }
    }
    false
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_guard_is_told_from_a_default_for_a_macro() {
        for (text, has_guard) in [
            ("/* licence */\n#ifndef A_H\n#define A_H 1\n", true),
            ("# if !defined(A_H)\r\n# define A_H\r\n", true),
            ("#pragma GCC system_header\n#pragma once\n", true),
            ("#ifndef X\n#define X(name)\n#endif\nX(a)\n", false),
            ("#undef assert\n#ifndef A\n#define A\n", false),
            ("X(a)\n", false),
        ] {
            assert_eq!(super::starts_with_guard(text.as_bytes()), has_guard, "{text}");
        }
    }
}
