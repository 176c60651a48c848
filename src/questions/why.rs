//! The decisions on one function, file or line, with the figures that stand beside them.

use std::iter;

use foldhash::HashMap;

use super::build::{Build, Plan, Ticket};
use super::remarks::{self, Change, INLINE, Remark, Subject, Turn};
use crate::names::key::Key;
use crate::names::name::Name;
use crate::pair::Pair;
use crate::query::amounts::Amounts;
use crate::query::totals::{Query, Row, Sum};
use crate::read::measures::{CPU, SIZE, STACK};

#[derive(Clone, Copy)]
pub struct Tickets {
    pub remarks: Ticket,
    size: Ticket,
    stack: Ticket,
    cpu: Ticket,
}

/// A function's figures in one build. Each is `None` if the build does not say.
#[derive(Default)]
pub struct Figures {
    /// 0 for a function without code of its own.
    pub bytes: Option<Sum>,
    /// With the flags that qualify it.
    pub stack: Option<(Sum, Vec<Key>)>,
    pub time: Option<Sum>,
}

/// A function, and what is said under its name.
pub struct Section<T> {
    pub function: Name,
    pub entries: Vec<T>,
}

impl Tickets {
    pub fn new(plan: &mut Plan) -> Self {
        let [size, stack, cpu] =
            [SIZE, STACK, CPU].map(|it| plan.ask(Query::new(it, &[Key::SOURCE])));
        Self { remarks: plan.ask(remarks::query()), size, stack, cpu }
    }

    pub fn figures(self, build: &Build, function: Name) -> Figures {
        let row = |ticket: Ticket| build[ticket].table.find(&[function.into()]);
        let flags = |row: Row| Amounts::new(STACK, [&build[self.stack]]).flags_of(&row.detail());
        Figures {
            bytes: build[self.size].declaration().map(|_| row(self.size).map_or(0, Row::sum)),
            stack: row(self.stack).map(|row| (row.sum(), flags(row))),
            time: row(self.cpu).map(Row::sum),
        }
    }

    /// Whether the build compiled any of it.
    pub fn is_compiled(self, subject: &Subject, build: &Build, remarks: &[Remark]) -> bool {
        let has_code = |function| self.figures(build, function).bytes.is_some_and(|it| it > 0);
        subject.functions().into_iter().any(has_code) || !verdicts(subject, remarks).is_empty()
    }

    /// What the user typed stands for. The error is the name that was most likely meant.
    pub fn subject(
        self,
        typed: &str,
        sides: &[(&Build, &[Remark])],
    ) -> Result<Subject, Option<Name>> {
        let tables = sides
            .iter()
            .flat_map(|side| [self.size, self.stack, self.cpu].map(|it| &side.0[it].table));
        let functions = tables.flat_map(|table| table.rows()).map(|row| row.name(Key::SOURCE));
        let units = sides.iter().flat_map(|side| side.0.inventory.units()).collect();
        Subject::find(typed, sides.iter().flat_map(|side| side.1), functions.collect(), units)
    }
}

/// Each with the function that it is shown under.
pub fn verdicts<'a>(subject: &Subject, all: &'a [Remark]) -> Vec<(Name, &'a Remark)> {
    all.iter().filter_map(|remark| Some((subject.heading(remark)?, remark))).collect()
}

/// The line with a verdict that is nearest to one that has none.
pub fn nearest_line(subject: &Subject, all: &[Remark]) -> Option<u32> {
    let Subject::Files { names, line: Some(line) } = subject else { return None };
    let lines = all.iter().filter(|it| names.contains(&it.file) && it.line != 0).map(|it| it.line);
    lines.min_by_key(|other| other.abs_diff(*line))
}

/// Each with the function that it is shown under, in order of file and line.
pub fn changes<'a>(subject: &Subject, sides: Pair<&'a [Remark]>) -> Vec<(Name, Change<'a>)> {
    let (all, functions) = (remarks::compare(sides), subject.functions());
    let inside = iter::zip(&functions, remarks::behind(&functions, sides, &all));
    let mut entries: Vec<_> =
        inside.flat_map(|(&name, found)| iter::repeat(name).zip(found)).collect();
    for &change in &all {
        // A line's number is that in the new source.
        let mut sides = change.remarks().take(if functions.is_empty() { 1 } else { 2 });
        entries.extend(sides.find_map(|it| subject.heading(it)).map(|name| (name, change)));
    }
    entries.sort_by_key(|&(name, change)| (change.latest(), change.turn, change.old, name));
    entries.dedup();
    entries
}

/// For each function as written, the decisions that changed in it or on a call to it, the most
/// telling first.
pub fn decisions_behind<'a>(functions: &[Name], sides: Pair<&'a [Remark]>) -> Vec<Vec<Change<'a>>> {
    let changes = remarks::compare(sides);
    let mut all = remarks::behind(functions, sides, &changes);
    for (&function, found) in functions.iter().zip(&mut all) {
        found.sort_by_key(Change::rank);
        // Whether a function has a body of its own is decided where it is called.
        found.extend(changes.iter().filter(|change| {
            let call = change.latest();
            let is_call = call.topic() == INLINE && call.target() == function;
            is_call && call.source != function && change.turn <= Turn::Gained
        }));
    }
    all
}

/// Gathers entries under their functions, in the order of each one's first.
pub fn sections<T>(subject: &Subject, entries: Vec<(Name, T)>) -> Vec<Section<T>> {
    let start = |function| Section { function, entries: Vec::new() };
    if entries.is_empty() {
        return subject.functions().into_iter().map(start).collect();
    }
    let (mut sections, mut places) = (Vec::new(), HashMap::default());
    for (function, entry) in entries {
        let place = *places.entry(function).or_insert_with(|| {
            sections.push(start(function));
            sections.len() - 1
        });
        sections[place].entries.push(entry);
    }
    sections
}
