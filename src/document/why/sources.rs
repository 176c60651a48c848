//! Source lines, for showing under a verdict.

use std::path::PathBuf;

use bstr::ByteSlice;
use dropstat::measure::anchor::Source;
use foldhash::HashMap;
use unicode_width::UnicodeWidthStr;

use crate::document::text;
use crate::names::escape;
use crate::names::name::Name;
use crate::questions::remarks::Remark;
use crate::read::inventory::Inventory;

/// A longer line is cut.
const WIDEST: usize = 200;
const TAB: &str = "    ";

pub struct Sources {
    /// The folders that a file's name may start from.
    roots: Vec<PathBuf>,
    files: HashMap<Name, Vec<File>>,
    /// The files that were found, but not as they were compiled.
    pub edited: Vec<Name>,
}

struct File {
    lines: Vec<Vec<u8>>,
    hashes: Source,
}

/// A line that is safe to print, and how far into it a remark points.
pub struct Snippet {
    pub text: String,
    pub caret: Option<usize>,
}

impl Sources {
    pub fn new(inventory: &Inventory) -> Self {
        let roots = inventory.roots().into_iter().chain([".".into()]).collect();
        Self { roots, files: HashMap::default(), edited: Vec::new() }
    }

    /// The remark's line, if its file is at hand and still has it.
    pub fn snippet(&mut self, remark: &Remark) -> Option<Snippet> {
        let read = || {
            let found = self.roots.iter().map(|root| root.join(escape::path(remark.file.as_str())));
            let bytes = found.filter_map(|path| Source::bytes(&path));
            let file = |bytes: Vec<u8>| File {
                lines: Source::lines(&bytes).map(|line| line.trim_ascii_end().into()).collect(),
                hashes: Source::new(&bytes),
            };
            bytes.map(file).collect()
        };
        let index = remark.line.checked_sub(1)? as usize;
        let files = self.files.entry(remark.file).or_insert_with(read);
        let Some(file) =
            files.iter().find(|it| it.hashes.fits(remark.anchor.as_str(), remark.line))
        else {
            if !files.is_empty() && !self.edited.contains(&remark.file) {
                self.edited.push(remark.file);
            }
            return None;
        };
        let line = file.lines.get(index)?;
        let show =
            |bytes: &[u8]| text::printable(&bytes.to_str_lossy().replace('\t', TAB)).into_owned();
        let before = (remark.column as usize).checked_sub(1).and_then(|bytes| line.get(..bytes));
        let caret = before.map(|before| show(before).width()).filter(|&caret| caret < WIDEST);
        let cut = if line.len() > WIDEST { "…" } else { "" };
        Some(Snippet { text: show(&line[..line.len().min(WIDEST)]) + cut, caret })
    }
}
