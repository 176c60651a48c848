//! The `depth` measure: the most stack that a function can use through its calls.
//!
//! No file holds it. It is worked out from `calls` and the user's settings, so that an old recording
//! is judged by the same settings as a new one.

mod assumptions;
mod longest;

use std::collections::BTreeSet;

use dropstat::record::{Combine, Field, Key, KeyKind, Measure, TextId};
use foldhash::HashMap;

pub use self::assumptions::{Assumptions, Entry, Setting};
pub use self::longest::Step;
use self::longest::{Way, Ways};
use super::Sum;
use super::dictionary::Dictionary;
use super::import::linked::calls;
use crate::names::label::Label;
use crate::names::name::Name;

pub const DECLARATION: Measure = Measure {
    name: calls::DEPTH,
    unit: "bytes",
    about: "the bytes of stack that a function can use through its calls",
    combine: Combine::Maximum,
    sampling_period: 0,
    default_keys: "function;program",
    keys: &[
        Key::new("program", KeyKind::Text),
        Key::new("function", KeyKind::Symbol),
        Key::new("lower_bound", KeyKind::Flag),
    ],
};

/// What keeps a depth from being the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    Pointer,
    Recursion,
    DynamicFrame,
    UnreadCode,
    /// The function is not in the program.
    External,
}

#[derive(Default)]
struct Function {
    name: Name,
    frame: Sum,
    /// Each with the bytes of its own that are in use then.
    calls: Vec<(usize, Sum)>,
    /// Likewise, at its deepest call through a pointer.
    at_pointer: Option<Sum>,
    gaps: BTreeSet<Gap>,
    is_external: bool,
    is_addressed: bool,
    /// How many frames of it the settings allow at once.
    most_frames: Option<Sum>,
}

/// A program's call graph, as its rows come.
#[derive(Default)]
pub struct Calls {
    program: Name,
    functions: Vec<Function>,
    places: HashMap<(TextId, Option<i64>, bool), usize>,
}

pub struct Depths {
    pub program: Name,
    functions: Vec<Function>,
    ways: Ways,
    /// The [ids](Setting::id) of the settings that name something in this program.
    pub matched: BTreeSet<(usize, String)>,
}

/// A function of a program, with the start of its deepest calls and its own gaps.
pub struct Deepest<'a> {
    pub name: Name,
    pub way: Way,
    pub gaps: &'a BTreeSet<Gap>,
}

impl Calls {
    pub fn add(&mut self, fields: &[Field], bytes: Sum, dictionary: &Dictionary) {
        use Field::{Number, Text};
        let &[
            Text(program),
            Text(function),
            Number(copy),
            Text(kind),
            Text(callee),
            Number(callee_copy),
        ] = fields
        else {
            return;
        };
        self.program = dictionary.text(program);
        let (kind, bytes) = (dictionary.text(kind).as_str(), bytes.max(0));
        let mut place = |id, copy, is_external| {
            *self.places.entry((id, copy, is_external)).or_insert_with(|| {
                let gaps = is_external.then_some(Gap::External).into_iter().collect();
                self.functions.push(Function {
                    name: dictionary.symbol(id),
                    gaps,
                    is_external,
                    ..Function::default()
                });
                self.functions.len() - 1
            })
        };
        let own = place(function, copy, false);
        let callee = [calls::CALL, calls::EXTERNAL]
            .contains(&kind)
            .then(|| place(callee, callee_copy, kind == calls::EXTERNAL));
        let own = &mut self.functions[own];
        own.frame = own.frame.max(bytes);
        own.calls.extend(callee.map(|callee| (callee, bytes)));
        own.at_pointer = own.at_pointer.max((kind == calls::POINTER).then_some(bytes));
        own.is_addressed |= kind == calls::ADDRESSED;
        own.gaps.extend(match kind {
            calls::FRAME | calls::ADDRESSED | calls::CALL | calls::EXTERNAL => None,
            calls::POINTER => Some(Gap::Pointer),
            calls::DYNAMIC => Some(Gap::DynamicFrame),
            _ => Some(Gap::UnreadCode),
        });
    }

    pub fn solve(self, assumptions: Option<&Assumptions>) -> Depths {
        // The same program gives the same paths, in whichever order its rows came.
        let mut functions = Vec::from_iter(self.functions.into_iter().enumerate());
        let mut copies = vec![None; functions.len()];
        self.places.iter().for_each(|(key, &place)| copies[place] = key.1);
        functions.sort_by(|a, b| {
            (a.1.name.as_str(), copies[a.0], a.1.frame).cmp(&(
                b.1.name.as_str(),
                copies[b.0],
                b.1.frame,
            ))
        });
        let mut places = vec![0; functions.len()];
        functions.iter().enumerate().for_each(|(new, it)| places[it.0] = new);
        let mut functions = Vec::from_iter(functions.into_iter().map(|it| it.1));
        for function in &mut functions {
            function.calls.iter_mut().for_each(|call| call.0 = places[call.0]);
            function.calls.sort_unstable();
        }
        let matched = assumptions.map(|it| it.apply(&mut functions)).unwrap_or_default();
        Depths { program: self.program, ways: Ways::find(&mut functions), functions, matched }
    }
}

impl Depths {
    /// Each has the fields of the declaration, and then its path from the deepest function up.
    pub fn rows(&self) -> impl Iterator<Item = ([Label; 5], Sum)> {
        let paths = self.ways.labels();
        self.functions.iter().enumerate().filter(|it| !it.1.is_external).map(
            move |(place, function)| {
                let way = self.ways.of(place);
                (
                    [
                        Label::default(),
                        self.program.into(),
                        function.name.into(),
                        way.is_short.into(),
                        paths[way.first],
                    ],
                    way.bytes,
                )
            },
        )
    }

    pub fn functions(&self) -> impl Iterator<Item = Deepest<'_>> {
        let all = self.functions.iter().enumerate();
        all.map(|(place, it)| Deepest { name: it.name, way: self.ways.of(place), gaps: &it.gaps })
    }

    /// Those of all ways.
    pub fn steps(&self) -> &[Step] {
        &self.ways.steps
    }

    /// The deepest calls of the deepest function that has this name.
    pub fn path(&self, name: Name) -> Option<Vec<Step>> {
        let way =
            self.named(|it| it == name).map(|it| self.ways.of(it)).max_by_key(|it| it.bytes)?;
        Some(self.ways.steps(way.first).collect())
    }

    /// All that these functions can reach.
    pub fn gaps(&self, is_start: impl Fn(Name) -> bool) -> BTreeSet<(Gap, Name)> {
        let mut waiting = Vec::from_iter(self.named(is_start));
        let (mut is_seen, mut gaps) = (vec![false; self.functions.len()], BTreeSet::new());
        while let Some(place) = waiting.pop() {
            if !std::mem::replace(&mut is_seen[place], true) {
                let function = &self.functions[place];
                gaps.extend(function.gaps.iter().map(|&gap| (gap, function.name)));
                waiting.extend(function.calls.iter().map(|call| call.0));
            }
        }
        gaps
    }

    /// The functions that may be tasks or handlers.
    pub fn roots(&self) -> impl Iterator<Item = Name> {
        self.functions.iter().filter(|it| it.is_addressed).map(|it| it.name)
    }

    pub fn names(&self) -> impl Iterator<Item = Name> {
        self.functions.iter().map(|function| function.name)
    }

    fn named(&self, is_wanted: impl Fn(Name) -> bool) -> impl Iterator<Item = usize> {
        (0..self.functions.len()).filter(move |&it| {
            !self.functions[it].is_external && is_wanted(self.functions[it].name)
        })
    }
}
