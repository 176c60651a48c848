//! libtool compiles each source twice, for the static library and for the shared one. A program gets one.

use std::collections::HashSet;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;

use bstr::ByteSlice;
use dropstat::record::{Appendix, fact};

use super::entry::Entry;

/// Has the sizes of the objects in `.libs` left out, as a search of the build's folder leaves them out.
pub fn mark_twins(entries: &[Entry]) {
    let objects =
        HashSet::<_>::from_iter(entries.iter().filter_map(|it| Some((&it.unit, it.output()?))));
    for entry in entries.iter().filter(|it| it.facts(fact::ALL_BYTES).next().is_some()) {
        let parts = entry.output().and_then(|it| it.rsplit_once_str(".libs/"));
        if parts.is_some_and(|(folder, name)| {
            objects.contains(&(&entry.unit, &[folder, name].concat()))
        }) {
            mark(entry);
        }
    }
}

/// If that fails, the sizes count twice, or the file is reported as damaged.
fn mark(entry: &Entry) -> Option<()> {
    let mut appendix = Appendix::new(&fs::read(&entry.file).ok()?)?;
    appendix.fact(fact::TWIN, b"")?;
    let file = File::options().write(true).open(&entry.file).ok()?;
    appendix.seal(|bytes, at| file.write_all_at(bytes, at)).ok()
}
