//! What a user asks about: some functions, some files, or one line of those.

use std::collections::BTreeSet;

use super::Remark;
use crate::names::key::Key;
use crate::names::name::Name;
use crate::read::filter::Pattern;

pub enum Subject {
    /// As written, with their clones.
    Functions(BTreeSet<Name>),
    Files {
        names: BTreeSet<Name>,
        line: Option<u32>,
    },
}

impl Subject {
    /// Reads `FUNCTION`, `FILE`, `FILE:LINE` or `FILE:LINE:COLUMN`. `functions` and `files` are
    /// further names that the build has. The error is the name that was most likely meant.
    pub fn find<'a>(
        text: &str,
        remarks: impl Iterator<Item = &'a Remark>,
        mut functions: BTreeSet<Name>,
        mut files: BTreeSet<Name>,
    ) -> Result<Self, Option<Name>> {
        let mut known = foldhash::HashSet::default();
        for remark in remarks {
            let names = [remark.source, remark.written_in, remark.target()];
            functions.extend(names.into_iter().filter(|&name| known.insert((name, true))));
            files.extend(known.insert((remark.file, false)).then_some(remark.file));
        }
        functions.remove(&Name::default());
        files.remove(&Name::default());

        let (path, line) = split_line(text);
        // A clone's name, or a symbol, stands for its function.
        let written = Name::of_function(text.as_bytes()).source();
        let patterns = [text, written.as_str()].map(Pattern::from);
        let is_meant = |&name: &Name| patterns.iter().any(|it| it.matches(Key::FUNCTION, name));
        let meant: BTreeSet<_> = functions.iter().copied().filter(is_meant).collect();
        if line.is_none() && !meant.is_empty() {
            return Ok(Self::Functions(meant));
        }
        let names = matching_files(path, &files);
        if names.is_empty() {
            let all = files.into_iter().chain(functions.into_iter().filter(|_| line.is_none()));
            return Err(Pattern::from(path).nearest(all));
        }
        Ok(Self::Files { names, line })
    }

    pub fn functions(&self) -> Vec<Name> {
        match self {
            Self::Functions(names) => names.iter().copied().collect(),
            Self::Files { .. } => Vec::new(),
        }
    }

    /// The function to show the remark under, if it is on the subject's code or on a call to it.
    pub fn heading(&self, remark: &Remark) -> Option<Name> {
        match self {
            Self::Functions(names) => [remark.source, remark.written_in, remark.target()]
                .into_iter()
                .find(|it| names.contains(it)),
            Self::Files { names, line } => {
                let is_on_line =
                    line.is_none_or(|line| [remark.line, remark.cause].contains(&line));
                (is_on_line && names.contains(&remark.file)).then_some(remark.source)
            }
        }
    }
}

fn split_line(text: &str) -> (&str, Option<u32>) {
    fn split(text: &str) -> Option<(&str, Option<u32>)> {
        let (path, number) = text.rsplit_once(':')?;
        Some((path, Some(number.parse().ok().filter(|&number| number > 0)?)))
    }
    // A place pasted from a diagnostic ends with a column and a colon.
    let Some(last) = split(text.trim_end_matches(':')) else { return (text, None) };
    split(last.0).unwrap_or(last)
}

/// The file of that name, or those that end with it, or the longest that it ends with.
fn matching_files(path: &str, files: &BTreeSet<Name>) -> BTreeSet<Name> {
    let path = path.trim_start_matches("./");
    let matching = |pattern: &str| {
        let pattern = Pattern::from(pattern);
        BTreeSet::from_iter(files.iter().copied().filter(|&file| pattern.matches(Key::FILE, file)))
    };
    let tails = path.match_indices('/').map(|(at, _)| path[at + 1..].to_owned());
    let patterns = [path.into(), format!("*/{path}")].into_iter().chain(tails);
    patterns.map(|pattern| matching(&pattern)).find(|found| !found.is_empty()).unwrap_or_default()
}
