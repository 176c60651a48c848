//! Which files of an earlier recording a later build has made again, or made obsolete.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::label::{Label, TEMPORARY};

/// The earlier files that the new ones replace.
pub fn replaced<'a>(earlier: &'a [Label], new: &[&Label]) -> Vec<&'a Label> {
    let mut by_unit = HashMap::<_, Vec<&Label>>::new();
    new.iter().for_each(|&label| by_unit.entry(&label.unit).or_default().push(label));
    let relinked: HashSet<_> =
        new.iter().filter(|it| !it.is_missing()).filter_map(|it| linked_program(it)).collect();
    // A mark does not say which compile of its source is missing, so each new one clears one mark.
    let mut cleared = HashMap::<_, usize>::new();
    let is_replaced = |old: &&'a Label| {
        let namesakes = by_unit.get(&old.unit).map_or(&[][..], Vec::as_slice);
        if linked_program(old).is_some_and(|program| relinked.contains(program)) {
            true
        } else if old.is_missing() {
            let cleared = cleared.entry(&old.unit).or_default();
            *cleared += 1;
            *cleared <= namesakes.iter().filter(|new| new.is_compile()).count()
        } else {
            namesakes.iter().any(|new| is_remake(old, new))
        }
    };
    earlier.iter().filter(is_replaced).collect()
}

/// Whether `new` holds what `old` does, made again. They have one unit.
pub fn is_remake(old: &Label, new: &Label) -> bool {
    let is_same_host = old.host == new.host || old.is_from("as") && new.is_from("gcc");
    let is_same_job = match (old.output(), new.output()) {
        // A probe's output has a new name each time.
        _ if old.is_probe() => true,
        (Some(old), Some(new)) => old == new,
        _ => old.is_from("gcc") || old.program == new.program,
    };
    is_same_host && is_same_job && !new.is_missing()
}

/// `prog`, for the files of its link: the linker's, `prog.wpa`, `prog.ltrans0` and `prog.lto`.
fn linked_program(label: &Label) -> Option<&[u8]> {
    if label.is_from("ld") {
        return Some(label.output().unwrap_or(&label.unit));
    }
    let dot = memchr::memrchr(b'.', &label.unit)?;
    let stage = &label.unit[dot + 1..];
    let is_partition =
        stage.strip_prefix(b"ltrans").is_some_and(|number| number.iter().all(u8::is_ascii_digit));
    (is_partition || matches!(stage, b"wpa" | b"lto"))
        .then(|| label.output().unwrap_or(&label.unit[..dot]))
}

/// Whether the unit is named after a source that is not there, in a tree that is.
pub fn lacks_source(label: &Label) -> bool {
    let path = |bytes| Path::new(OsStr::from_bytes(bytes));
    let is_source = (label.is_from("gcc") || label.is_from("as"))
        && !label.unit.starts_with(b"<")
        && linked_program(label).is_none();
    is_source
        && label
            .root()
            .map(path)
            .is_some_and(|root| root.exists() && !root.join(path(&label.unit)).exists())
}

/// The earlier files whose sources have been deleted since their build, which itself deleted others.
pub fn orphaned(earlier: &[Label]) -> Vec<&Label> {
    let temporary: HashSet<_> = earlier.iter().flat_map(|label| label.facts(TEMPORARY)).collect();
    earlier
        .iter()
        .filter(|label| !temporary.contains(&label.unit[..]) && lacks_source(label))
        .collect()
}
