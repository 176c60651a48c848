//! A file in the text of GCC's `-fdump-statistics`, which every thread appends to.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::names::Name;
use crate::sys::files::{open, without_signals};
use crate::sys::log::warning;
use crate::tally::{Dumps, Pass, write_row};

const BUFFER_BYTES: usize = 32 << 10;
/// What GCC prints outside any function.
const NO_FUNCTION: &[u8] = b"(nofn)";

/// What a dump holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DumpStyle {
    /// The counts of each run of a pass on a function, like `-fdump-statistics`.
    Functions,
    /// Each pass's totals, when the dump is finished, like `-fdump-statistics-stats`.
    Totals,
    /// Each event, like `-fdump-statistics-details`.
    Events,
}

pub struct DumpFile {
    file: File,
    path: PathBuf,
    pub style: DumpStyle,
    failed: AtomicBool,
}

impl DumpFile {
    pub fn create(path: &Path, style: DumpStyle) -> io::Result<Self> {
        let file =
            open(File::options().create(true).append(true).custom_flags(libc::O_TRUNC), path)?;
        Ok(Self { file, path: path.into(), style, failed: AtomicBool::new(false) })
    }

    pub fn append(&self, lines: &[u8]) {
        if let Err(error) = without_signals(|| (&self.file).write_all(lines))
            && !self.failed.swap(true, Ordering::Relaxed)
        {
            warning!("cannot write \"{}\": {error}", self.path.display());
        }
    }
}

/// One thread's part of a dump.
pub struct DumpPart {
    file: Arc<DumpFile>,
    counts: Dumps,
    lines: Vec<u8>,
}

impl DumpPart {
    pub fn new(file: &Arc<DumpFile>) -> Self {
        Self { file: file.clone(), counts: Dumps::default(), lines: Vec::new() }
    }

    pub fn lists_each_event(&self) -> bool {
        self.file.style == DumpStyle::Events
    }

    pub fn count(
        &mut self,
        pass: &Name,
        function: &[u8],
        id: &[u8],
        bucket: Option<i32>,
        amount: i64,
    ) {
        if self.lists_each_event() {
            write_row(&mut self.lines, printed(pass), id, bucket, Some(shown(function)), amount);
            self.write_if_full();
        } else {
            let entry = self.counts.look_up_either(pass.number, id, bucket);
            self.counts.add(entry, amount);
        }
    }

    pub fn end_stretch(&mut self, pass: &Name, function: &[u8]) {
        if self.file.style == DumpStyle::Functions {
            self.counts.write_function_rows(&mut self.lines, printed(pass), || shown(function));
            self.counts.settle(printed(pass));
            self.write_if_full();
        }
    }

    pub fn write(&mut self) {
        if !self.lines.is_empty() {
            self.file.append(&self.lines);
            self.lines.clear();
        }
    }

    pub fn finish(mut self) -> Dumps {
        self.write();
        self.counts
    }

    fn write_if_full(&mut self) {
        if self.lines.len() >= BUFFER_BYTES {
            self.write();
        }
    }
}

fn printed(pass: &Name) -> Pass<'_> {
    Pass { number: pass.number.cast_signed(), name: &pass.text }
}

fn shown(function: &[u8]) -> &[u8] {
    if function.is_empty() { NO_FUNCTION } else { function }
}
