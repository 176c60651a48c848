//! A loop or call in the source, with what is known of its text.

use std::collections::BTreeMap;

use super::super::{INLINE, Remark};
use crate::names::name::Name;

/// A file, and the name of a function in it without scopes or parameters, or that name's hash.
pub type Home = (Name, &'static str);

/// The remarks at one place on one optimisation and, for a call, one callee.
pub struct Site<'a> {
    pub copies: Vec<&'a Remark>,
    pub file: Name,
    pub line: u32,
    pub what: (&'static str, Name),
    /// The function that it is written in.
    pub owner: &'static str,
    /// That function's full name, unless all its copies are inlined.
    pub function: Option<Name>,
    pub text: Option<&'static str>,
    pub next_text: Option<&'static str>,
    /// Of a loop, its head and first statement, wherever their lines break.
    pub start: Option<&'static str>,
}

/// In order of file, line and column. What the other build lacks is not used.
pub fn sites(remarks: &[Remark], has_anchors: bool, has_columns: bool) -> Vec<Site<'_>> {
    let mut sites = Vec::new();
    for line in remarks.chunk_by(|a, b| (a.file, a.line) == (b.file, b.line)) {
        let mut subjects = BTreeMap::<_, Vec<_>>::new();
        for remark in line.iter().filter(|remark| remark.line != 0) {
            let column = has_columns.then_some(remark.column);
            subjects.entry((column, (remark.topic(), remark.target()))).or_default().push(remark);
        }
        sites.extend(subjects.into_iter().map(|((_, what), copies)| {
            // GCC may forget where an inlined copy came from.
            let first = *copies.iter().min_by_key(|it| it.via).expect("a site has a remark");
            let anchor = Some(first.anchor.as_str()).filter(|it| has_anchors && !it.is_empty());
            let mut hashes = anchor.into_iter().flat_map(|anchor| anchor.split('-'));
            Site {
                file: first.file,
                line: first.line,
                what,
                owner: hashes.next().unwrap_or(first.source.as_str()),
                function: (first.via == 0).then_some(first.source),
                text: hashes.next(),
                next_text: hashes.next(),
                start: hashes.next().filter(|&hash| hash != "0000"),
                copies,
            }
        }));
    }
    sites
}

impl Site<'_> {
    pub fn home(&self) -> Home {
        (self.file, self.owner)
    }

    pub fn is_call(&self) -> bool {
        self.what.0 == INLINE
    }

    pub fn outcomes(&self) -> [bool; 2] {
        [false, true].map(|is_done| self.copies.iter().any(|it| it.is_done == is_done))
    }

    /// Its line and the next.
    pub fn lines(&self) -> Option<(&'static str, &'static str)> {
        self.text.zip(self.next_text)
    }

    /// The two ways to tell that another site has the same code. Either is enough.
    pub fn code(&self, way: Code) -> Option<(&'static str, &'static str)> {
        match way {
            Code::Start => self.start.map(|start| (start, "")),
            Code::Lines => self.lines(),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Code {
    Start,
    Lines,
}

impl Code {
    pub const BOTH: [Self; 2] = [Self::Start, Self::Lines];
}
