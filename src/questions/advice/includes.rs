//! Which headers the compiles read, through which others, and what reading each one took.

use dropstat::record::FrameId;
use foldhash::{HashMap, HashSet};

use super::compile::Compile;
use crate::names::name::Name;

/// The headers that each header includes.
#[derive(Default)]
pub struct Nesting(HashMap<Name, HashSet<Name>>);

impl Nesting {
    /// The header, and all that it includes at any depth.
    pub fn inside(&self, header: Name) -> HashSet<Name> {
        let (mut found, mut unvisited) = (HashSet::from_iter([header]), vec![header]);
        while let Some(name) = unvisited.pop() {
            unvisited
                .extend(self.0.get(&name).into_iter().flatten().filter(|&&it| found.insert(it)));
        }
        found
    }

    pub fn merge(&mut self, other: Self) {
        for (header, included) in other.0 {
            self.0.entry(header).or_default().extend(included);
        }
    }
}

/// What one compile included.
pub struct Headers {
    unit: Name,
    precompiles: bool,
    /// In the order in which they were first read.
    read: Vec<Inclusion>,
}

struct Inclusion {
    name: Name,
    /// What precompiling it would spare this compile, without the headers inside it.
    time: u64,
    includers: Vec<Name>,
    /// A header that is read again has no guard, and means something else each time.
    is_reread: bool,
}

impl Headers {
    pub fn of(compile: &Compile) -> Self {
        let dictionary = &compile.cursor.dictionary;
        let mut times = HashMap::<FrameId, u64>::default();
        for sample in compile.samples.iter().filter(|sample| sample.header.0 != 0) {
            let outermost = compile.names(sample.template).last();
            let is_deferred = outermost.is_some_and(|name| name.as_str().ends_with("()"));
            let time = times.entry(sample.header).or_default();
            *time = time.saturating_add(if is_deferred { 0 } else { sample.time });
        }
        let mut times = Vec::from_iter(times);
        times.sort_unstable_by_key(|(frame, _)| frame.0);

        let (mut read, mut places) = (Vec::<Inclusion>::new(), HashMap::default());
        for (frame, time) in times {
            let name = dictionary.frame_name(frame);
            let includers = dictionary.parents(frame).filter(|parent| parent.0 != 0);
            let includers = includers.map(|parent| dictionary.frame_name(parent));
            match places.get(&name).map(|&place: &usize| &mut read[place]) {
                _ if name == compile.unit => {}
                Some(first) => {
                    first.time = first.time.saturating_add(time);
                    first.includers.extend(includers);
                    first.is_reread = true;
                }
                None => {
                    places.insert(name, read.len());
                    let includers = includers.collect();
                    read.push(Inclusion { name, time, includers, is_reread: false });
                }
            }
        }
        Self { unit: compile.unit, precompiles: compile.precompiles, read }
    }
}

/// What a group of compiles included.
#[derive(Default)]
pub struct Includes {
    pub headers: HashMap<Name, Header>,
    /// Each compile's unit, with the headers that its samples fell in.
    pub compiles: Vec<(Name, Vec<(Name, u64)>)>,
    /// How many compiles start with each header.
    pub firsts: HashMap<Name, usize>,
    /// The header that they precompile, if there is one.
    pub existing: Option<Name>,
    pub nesting: Nesting,
}

#[derive(Default)]
pub struct Header {
    pub time: u128,
    pub compiles: usize,
    /// The sum of its places in the order of reading.
    pub order: usize,
    /// Whether the project names it where it must stand on its own.
    pub stands_alone: bool,
    pub is_reread: bool,
}

/// The project's files are named from its root.
pub fn is_own(file: Name) -> bool {
    !file.as_str().starts_with('/')
}

impl Includes {
    pub fn add(&mut self, Headers { unit, precompiles, read }: Headers) {
        if precompiles {
            self.existing = self.existing.max(Some(unit));
            return;
        }
        // GCC includes that one unasked.
        let first = read.iter().find(|it| !it.name.as_str().ends_with("/stdc-predef.h"));
        *self.firsts.entry(first.map(|it| it.name).unwrap_or_default()).or_default() += 1;
        for (order, inclusion) in read.iter().enumerate() {
            let Inclusion { name, time, ref includers, is_reread } = *inclusion;
            let header = self.headers.entry(name).or_default();
            header.time += u128::from(time);
            header.compiles += 1;
            header.order += order;
            header.is_reread |= is_reread;
            header.stands_alone |=
                includers.iter().any(|&it| it == unit || is_own(it) && !is_own(name));
            for &includer in includers.iter().filter(|&&includer| includer != unit) {
                self.nesting.0.entry(includer).or_default().insert(name);
            }
        }
        let sampled = read.iter().filter(|it| it.time > 0).map(|it| (it.name, it.time));
        self.compiles.push((unit, sampled.collect()));
    }
}
