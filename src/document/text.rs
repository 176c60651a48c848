//! Names and numbers as people read them.

use std::borrow::Cow;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use foldhash::HashSet;

use crate::names::name::Name;
use crate::names::{escape, symbol};
use crate::read::inventory::Process;
use crate::read::measures::{BYTES, COUNT, NANOSECONDS, TIME, WORK};

/// The most room that one name takes in a sentence, or in a cell of a Markdown table.
pub const BRIEF_WIDTH: usize = 120;
/// From here on, a number of bytes is easier to read in MiB.
const MANY_BYTES: i128 = 10 << 20;

/// Writes as `\xNN` the characters that would move the cursor, restyle or reorder a line.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_active = |character: char| {
        character.is_control()
            || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}')
            || matches!(character, '\u{2066}'..='\u{2069}')
    };
    if !text.contains(is_active) {
        return text.into();
    }
    let mut shown = String::new();
    for character in text.chars() {
        if is_active(character) {
            escape::push_escaped(&mut shown, character.encode_utf8(&mut [0; 4]).as_bytes());
        } else {
            shown.push(character);
        }
    }
    shown.into()
}

pub fn path(path: &Path) -> String {
    escape::encode(path.as_os_str().as_bytes())
}

/// `1,234,567`.
pub fn grouped(number: i128) -> String {
    let digits = number.unsigned_abs().to_string();
    let mut text = String::from(if number < 0 { "-" } else { "" });
    for (index, digit) in digits.char_indices() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `1 unit`, `1,200 units`.
pub fn counted(number: usize, one: &str, many: &str) -> String {
    format!("{} {}", grouped(number as i128), if number == 1 { one } else { many })
}

/// `12.3 ms`.
pub fn duration(nanoseconds: i128) -> String {
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    let time = nanoseconds as f64;
    match units.into_iter().find(|&(size, _)| time.abs() >= size) {
        Some((size, unit)) if time.abs() < 10.0 * size => format!("{:.2} {unit}", time / size),
        Some((size, unit)) => format!("{:.1} {unit}", time / size),
        None => format!("{nanoseconds} ns"),
    }
}

/// A value in one of the measures' units.
pub fn amount(value: i128, unit: &str) -> String {
    match unit {
        NANOSECONDS => duration(value),
        BYTES if value.abs() >= MANY_BYTES => mebibytes(value),
        _ => grouped(value),
    }
}

/// The same, for a sentence, where no column's heading gives the unit.
pub fn phrase(value: i128, unit: &str) -> String {
    let scale =
        [(1e12, "T"), (1e9, "G"), (1e6, "M")].into_iter().find(|it| value.abs() as f64 >= it.0);
    if let Some((size, prefix)) = scale.filter(|_| unit == WORK) {
        let number = value as f64 / size;
        return format!("{number:.*} {prefix}", 3 - (number.abs().log10() as usize).min(3));
    }
    let is_bare = unit == BYTES && value.abs() < MANY_BYTES;
    amount(value, unit)
        + match value.abs() {
            _ if !is_bare => "",
            1 => " byte",
            _ => " bytes",
        }
}

/// `12.3 MiB`.
pub fn mebibytes(bytes: i128) -> String {
    format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20))
}

/// `12.3%`.
pub fn share(part: i128, all: i128) -> String {
    format!("{:.1}%", 100.0 * part as f64 / all.max(1) as f64)
}

/// A name that is short enough for a sentence.
pub fn brief(name: &str) -> String {
    symbol::shorten_all(&[&printable(name)], BRIEF_WIDTH).remove(0)
}

/// The first few names in alphabetical order: `a.c, b.c, …`.
pub fn some_of(mut names: Vec<Name>, most: usize) -> String {
    names.sort_unstable();
    names.dedup();
    let named = names.iter().take(most).map(|name| brief(name.as_str()));
    named.chain((names.len() > most).then(|| "…".into())).collect::<Vec<_>>().join(", ")
}

/// The first few, and then `and 3 more`.
pub fn first_few(all: impl ExactSizeIterator<Item = String>, most: usize) -> Vec<String> {
    let more = (all.len() > most).then(|| format!("and {} more", all.len() - most));
    all.take(most).chain(more).collect()
}

/// How many of a list a sentence names.
pub const FEW_NAMED: usize = 3;

/// `5 units (a.cc, b.cc, c.cc, …)`.
pub fn some_units(units: &[Name]) -> String {
    format!("{} ({})", counted(units.len(), "unit", "units"), some_of(units.into(), FEW_NAMED))
}

/// A measure's name, where it stands for many figures.
pub fn plural(measure: &str) -> String {
    format!("{measure}{}", if [COUNT, TIME].contains(&measure) { "s" } else { "" })
}

/// `33 units in 33 files`.
pub fn extent<'a>(processes: impl Iterator<Item = &'a Process>) -> String {
    let compiles = Vec::from_iter(processes.filter(|it| it.is_compile() && !it.is_missing));
    let files = counted(compiles.len(), "file", "files");
    match HashSet::from_iter(compiles.iter().flat_map(|it| &it.units)).len() {
        0 => files,
        units => format!("{} in {files}", counted(units, "unit", "units")),
    }
}
