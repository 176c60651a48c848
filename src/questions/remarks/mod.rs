//! The optimiser's decisions on loops and calls, and how they differ between two builds.

mod changes;
mod copies;
pub mod hints;
mod matching;
mod subject;

use dropstat::measure::remarks::{INSIDE_VECTORIZED, UNROLLED_INTO_VECTORS, VECTORS_IN_BODY};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

pub use self::changes::{Change, behind, compare};
pub use self::copies::Turn;
pub use dropstat::measure::remarks::NO_BODY;
use dropstat::measure::remarks::UNTRIED;

pub use self::subject::Subject;
use crate::names::key::Key;
use crate::names::label::Label;
use crate::names::name::Name;
use crate::query::totals::{Query, Row, Sum, Totals};
use crate::read::measures::REMARKS;

pub const VECTORIZE: &str = "vectorize";
pub const INLINE: &str = "inline";

const LINE: Key = Key::LINE;
const COLUMN: Key = Key("column");
const KIND: Key = Key("kind");
const CALLEE: Key = Key("callee");
const OUTCOME: Key = Key("outcome");
const REASON: Key = Key("reason");
const CAUSE: Key = Key("cause");
const WRITTEN_IN: Key = Key("written_in");
const VIA: Key = Key("via");
const ANCHOR: Key = Key("anchor");

/// The verdict on one copy of a loop or call. A number that is not known is 0.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remark {
    pub file: Name,
    pub line: u32,
    pub column: u32,
    /// The function that holds the copy, as written and as compiled.
    pub source: Name,
    pub function: Name,
    /// For an inlined copy: the line of the call that brought it, and the function it came from.
    pub via: u32,
    pub written_in: Name,
    pub kind: Name,
    pub callee: Name,
    pub is_done: bool,
    pub reason: Name,
    /// The line of the statement that the reason is about.
    pub cause: u32,
    pub pass: Name,
    pub anchor: Name,
    pub is_system: bool,
    pub count: Sum,
    /// How many of those copies each unit has.
    pub units: Vec<(Name, Sum)>,
}

/// Asks for what [`read`] needs. A saved report must have its keys, and may lack its detail.
pub fn query() -> Query {
    let by = [Key::FILE, LINE, KIND, OUTCOME];
    let names = [Key::SOURCE, Key::FUNCTION, WRITTEN_IN, CALLEE, Key::PASS];
    let more = [COLUMN, VIA, REASON, CAUSE, ANCHOR, Key::SYSTEM, Key::UNIT];
    Query { detail: [&names[..], &more].concat(), ..Query::new(REMARKS, &by) }
}

/// The answer to [`query`], in order of file and line.
pub fn read(totals: &Totals) -> Vec<Remark> {
    let mut remarks: Vec<_> = totals.table.rows().map(Remark::new).collect();
    remarks.par_sort_unstable();
    remarks.dedup_by(|later, first| first.absorb(later));
    fold_parts(&mut remarks);
    remarks
}

impl Remark {
    fn new(row: Row) -> Self {
        let is_inside_vectorized = row.name(REASON).as_str() == INSIDE_VECTORIZED;
        let number = |key| row.label(key).number().and_then(|it| it.try_into().ok()).unwrap_or(0);
        Self {
            file: row.name(Key::FILE),
            line: number(LINE),
            column: number(COLUMN),
            source: row.name(Key::SOURCE),
            function: row.name(Key::FUNCTION),
            via: number(VIA),
            written_in: row.name(WRITTEN_IN).source(),
            kind: row.name(KIND),
            callee: row.name(CALLEE),
            is_done: row.name(OUTCOME).as_str() == "done" || is_inside_vectorized,
            reason: match is_inside_vectorized {
                true => Name::of_text("as part of the loop around it"),
                false => row.name(REASON),
            },
            cause: number(CAUSE),
            pass: row.name(Key::PASS),
            anchor: row.name(ANCHOR),
            is_system: row.label(Key::SYSTEM) == Label::from(true),
            count: row.sum(),
            units: vec![(row.name(Key::UNIT), row.sum())],
        }
    }

    /// Takes over the copies of a remark that differs only in its unit, and says whether it did.
    fn absorb(&mut self, other: &Self) -> bool {
        let verdict = |it: &Self| Self { count: 0, units: Vec::new(), ..*it };
        let is_same = verdict(self) == verdict(other);
        if is_same {
            self.count += other.count;
            self.units.extend(&other.units);
        }
        is_same
    }

    /// The optimisation that was done or missed.
    pub fn topic(&self) -> &'static str {
        match self.kind.as_str() {
            UNTRIED => VECTORIZE,
            kind => kind,
        }
    }

    pub fn outcome(&self) -> &'static str {
        if self.is_done { "done" } else { "missed" }
    }

    /// The callee as written, without the suffix of a clone.
    pub fn target(&self) -> Name {
        self.callee.source()
    }

    /// Whether a loop that is not vectorised has statements that are.
    fn has_vectors_in_body(&self) -> bool {
        self.reason.as_str().ends_with(VECTORS_IN_BODY)
    }

    fn has_straight_line_vectors(&self) -> bool {
        self.has_vectors_in_body() || self.reason.as_str() == UNROLLED_INTO_VECTORS
    }

    /// Version 0.1 took such loops for scalar. It also gave a loop's anchor one hash less.
    fn predates_straight_line_verdicts(&self) -> bool {
        self.topic() == VECTORIZE && self.anchor.as_str().split('-').count() == 3
    }

    fn calls_part(&self) -> bool {
        self.callee.as_str()[self.target().as_str().len()..].contains(".part.")
    }
}

/// GCC may split a function, inline its start and call the rest. To its user that is one call, so
/// the verdict on the rest becomes the reason of the verdict on the start.
fn fold_parts(remarks: &mut Vec<Remark>) {
    let call = |it: &Remark| (it.file, it.line, it.target(), it.source);
    let parts: Vec<_> =
        remarks.extract_if(.., |it| it.topic() == INLINE && it.calls_part()).collect();
    let called: HashMap<_, _> =
        parts.iter().filter(|it| !it.is_done).map(|it| (call(it), it.reason)).collect();
    let lines: HashSet<_> = called.keys().map(|&(file, line, ..)| (file, line)).collect();
    for remark in remarks.iter_mut().filter(|it| it.is_done && lines.contains(&(it.file, it.line)))
    {
        if let Some(reason) = called.get(&call(remark)) {
            remark.reason = Name::of_text(&format!("only in part; for the rest, {reason}"));
        }
    }
}
