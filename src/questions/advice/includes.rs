//! Which headers the compiles read, through which others, and what reading each one took.

use dropstat::record::FrameId;
use foldhash::{HashMap, HashSet};

use super::compile::Compile;
use crate::names::name::Name;
use crate::read::includes::graph::is_own;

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

    pub fn add(&mut self, headers: &mut Headers) {
        for [includer, header] in std::mem::take(&mut headers.nested) {
            self.0.entry(includer).or_default().insert(header);
        }
    }
}

/// What one compile included.
pub struct Headers {
    pub unit: Name,
    /// Its `-D` and `-U` options.
    pub macros: Vec<Name>,
    pub precompiles: bool,
    pub has_launcher: bool,
    /// In the order in which they were first read.
    pub read: Vec<Inclusion>,
    /// Each includer with a header, until the [`Nesting`] takes them.
    nested: Vec<[Name; 2]>,
}

pub struct Inclusion {
    pub name: Name,
    /// What precompiling it would spare this compile, without the headers inside it.
    pub time: f32,
    /// With those that were first read inside it.
    total: f32,
    /// Whether the project names it where it must stand on its own.
    stands_alone: bool,
    /// A header that is read again has no guard, and means something else each time.
    is_reread: bool,
}

impl Headers {
    pub fn of(compile: &Compile) -> Self {
        let (dictionary, unit) = (&compile.cursor.dictionary, compile.unit);
        let mut times = vec![None::<[f32; 2]>; dictionary.frames() + 1];
        for sample in compile.samples.iter().filter(|sample| sample.header.0 != 0) {
            let outermost = dictionary.names(sample.template).last();
            let is_deferred = outermost.is_some_and(|name| name.as_str().ends_with("()"));
            let times = times[sample.header.0 as usize].get_or_insert_default();
            times
                .iter_mut()
                .for_each(|it| *it += if is_deferred { 0.0 } else { sample.time as f32 });
        }
        for frame in (1..times.len()).rev() {
            let parent = dictionary.parents(FrameId(frame as u32)).next().filter(|it| it.0 != 0);
            if let Some(([_, total], parent)) = times[frame].zip(parent) {
                times[parent.0 as usize].get_or_insert_default()[1] += total;
            }
        }

        let (mut read, mut places, mut nested) =
            (Vec::<Inclusion>::new(), HashMap::default(), Vec::new());
        for (frame, [time, total]) in
            (0..).map(FrameId).zip(times).filter_map(|it| Some((it.0, it.1?)))
        {
            let name = dictionary.frame_name(frame);
            if name == unit {
                continue;
            }
            let place = *places.entry(name).or_insert(read.len());
            match read.get_mut(place) {
                Some(first) => first.is_reread = true,
                None => read.push(Inclusion {
                    name,
                    time: 0.0,
                    total,
                    stands_alone: false,
                    is_reread: false,
                }),
            }
            read[place].time += time;
            for includer in
                dictionary.parents(frame).filter(|it| it.0 != 0).map(|it| dictionary.frame_name(it))
            {
                read[place].stands_alone |= includer == unit || is_own(includer) && !is_own(name);
                nested.extend((includer != unit).then_some([includer, name]));
            }
        }
        read.shrink_to_fit();
        let process = compile.cursor.process();
        let (precompiles, has_launcher) = (process.precompiles(), process.has_launcher());
        Self { unit, macros: compile.macros(), precompiles, has_launcher, read, nested }
    }

    /// GCC includes one unasked.
    pub fn first(&self) -> Option<Name> {
        self.read.iter().map(|it| it.name).find(|it| !it.as_str().ends_with("/stdc-predef.h"))
    }
}

/// What a group of compiles did with one header.
#[derive(Default)]
pub struct Header {
    pub time: f64,
    pub total: f64,
    pub compiles: usize,
    /// The sum of its places in the order of reading.
    pub order: usize,
    stands_alone: bool,
    is_reread: bool,
}

impl Header {
    pub fn all_of(compiles: &[&Headers]) -> HashMap<Name, Self> {
        let mut headers = HashMap::<_, Self>::default();
        for (order, inclusion) in compiles.iter().flat_map(|it| it.read.iter().enumerate()) {
            let header = headers.entry(inclusion.name).or_default();
            header.time += f64::from(inclusion.time);
            header.total += f64::from(inclusion.total);
            header.compiles += 1;
            header.order += order;
            header.is_reread |= inclusion.is_reread;
            header.stands_alone |= inclusion.stands_alone;
        }
        headers
    }

    pub fn could_be_precompiled(&self) -> bool {
        self.stands_alone && !self.is_reread
    }
}
