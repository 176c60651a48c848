//! One verdict for each loop and call, and the rows that they become.

use std::mem;

use foldhash::{HashMap, HashSet};

use super::compiler::Place;
use super::wording::OTHER;
use crate::job::sources::Sources;
use crate::measure::remarks::{self, REMARKS, UNTRIED};
use crate::record::{Cell, Interner, Writer};

/// Of two outcomes for one thing, the later in this list stands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// The vectoriser did not look at the loop.
    Untried,
    Missed,
    Done,
}

/// An index into the texts seen so far.
type Text = u32;

/// A [`Place`] that may be kept.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Site {
    function: Text,
    file: Text,
    line: u32,
    column: u32,
    via: u32,
    written_in: Text,
    plain_name: Text,
    is_system: bool,
    copy: u64,
    spelling: (Text, u32, u32),
}

pub struct Remark<'a> {
    pub site: Site,
    pub pass: &'static [u8],
    pub kind: &'static str,
    pub callee: &'a [u8],
    pub outcome: Outcome,
    pub reason: &'a [u8],
    /// The line of the statement that the reason is about, or 0.
    pub cause: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Verdict {
    site: Site,
    pass: &'static [u8],
    kind: &'static str,
    callee: Text,
    outcome: Outcome,
    reason: Text,
    postscript: &'static str,
    cause: u32,
}

#[derive(Default)]
pub struct Verdicts {
    texts: Interner<Vec<u8>>,
    settled: Vec<Verdict>,
    /// By site, kind, callee and, for a message of no known kind, its words.
    proposed: HashMap<(Site, &'static str, Text, Option<Text>), Verdict>,
    foretold: Vec<Verdict>,
    /// Whether two loops at one site may be different inlined copies.
    pub may_be_copies: bool,
}

impl Verdicts {
    pub fn site(&mut self, place: &Place) -> Site {
        Site {
            function: self.text(place.function.symbol),
            file: self.text(place.file),
            line: place.line,
            column: place.column,
            via: place.via,
            written_in: self.text(place.written_in.symbol),
            plain_name: self.text(place.written_in.plain),
            is_system: place.is_system,
            copy: place.copy,
            spelling: (self.text(place.spelling.0), place.spelling.1, place.spelling.2),
        }
    }

    pub fn in_function(&mut self, site: Site, symbol: &[u8]) -> Site {
        Site { function: self.text(symbol), ..site }
    }

    /// Adds a verdict that is final.
    pub fn settle(&mut self, remark: Remark) {
        let verdict = self.verdict(remark);
        self.settled.push(verdict);
    }

    /// Adds a verdict unless its site has one as good. GCC tries each version of a loop, and the
    /// remainder of one that it has vectorised.
    pub fn propose(&mut self, remark: Remark) {
        let new = self.verdict(remark);
        let key = (new.site, new.kind, new.callee, (new.kind == OTHER).then_some(new.reason));
        let known = self.proposed.entry(key).or_insert(new);
        let lesser = if new.outcome > known.outcome { mem::replace(known, new) } else { new };
        let is_split = (lesser.outcome, known.outcome) == (Outcome::Missed, Outcome::Done);
        if is_split && self.may_be_copies && new.kind == "vectorize" {
            self.settled.push(lesser);
        }
    }

    /// Adds words to the reason why a loop was not vectorised.
    pub fn add_to_miss(&mut self, site: Site, words: &'static str) {
        let key = (site, "vectorize", self.text(b""), None);
        if let Some(miss) = self.proposed.get_mut(&key).filter(|it| it.outcome != Outcome::Done) {
            miss.postscript = words;
        }
    }

    /// Adds a decision to inline, which counts only if the call is not seen to be inlined later.
    /// That happens when its code turns out to be dead.
    pub fn foretell(&mut self, remark: Remark) {
        let verdict = self.verdict(remark);
        self.foretold.push(verdict);
    }

    pub fn write(self, writer: &mut Writer) {
        let measure = writer.measure(REMARKS);
        let texts = self.texts.into_keys();
        let text = |index: Text| &texts[index as usize][..];

        let mut all = self.settled;
        let call = |it: &Verdict| {
            let callee = text(it.callee).split(|&byte| byte == b'.').next();
            (it.site.file, it.site.line, it.site.column, callee)
        };
        let inlined: HashSet<_> =
            all.iter().filter(|it| it.outcome == Outcome::Done).map(call).collect();
        all.extend(self.foretold.iter().filter(|it| !inlined.contains(&call(it))));
        all.extend(self.proposed.values());
        for Verdict { site, kind, .. } in &mut all {
            site.copy = 0;
            site.spelling = if *kind == "vectorize" { site.spelling } else { Default::default() };
        }
        all.sort_unstable();

        let mut sources = Sources::default();
        for copies in all.chunk_by(|a, b| a == b) {
            let Verdict { site, pass, kind, callee, outcome, reason, postscript, cause } =
                copies[0];
            let anchor = (site.line != 0 && !site.is_system).then(|| {
                let (file, line, column) = site.spelling;
                let start = Some((text(file), line, column));
                sources.anchor(
                    text(site.plain_name),
                    text(site.file),
                    site.line,
                    kind.as_bytes(),
                    start,
                )
            });
            let remark = remarks::Remark {
                function: text(site.function),
                file: sources.name(text(site.file)),
                line: site.line,
                column: site.column,
                pass,
                kind: if outcome == Outcome::Untried { UNTRIED } else { kind }.as_bytes(),
                callee: text(callee),
                is_done: outcome == Outcome::Done,
                reason: &[text(reason), postscript.as_bytes()].concat(),
                cause,
                written_in: if site.via == 0 { b"" } else { text(site.written_in) },
                via: site.via,
                anchor: &anchor.unwrap_or_default(),
                is_system: site.is_system,
            };
            Cell::write_row(writer, measure, &remark.cells(), copies.len() as i64);
        }
    }

    fn verdict(&mut self, remark: Remark) -> Verdict {
        let Remark { site, pass, kind, callee, outcome, reason, cause } = remark;
        let (callee, reason) = (self.text(callee), self.text(reason));
        Verdict { site, pass, kind, callee, outcome, reason, postscript: "", cause }
    }

    fn text(&mut self, text: &[u8]) -> Text {
        self.texts.intern(text).0
    }
}
