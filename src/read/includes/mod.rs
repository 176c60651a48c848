//! The `include` and `rebuild` measures: what a line costs a build, and what touching a header does.
//!
//! No file holds them. They are worked out from `directives` once all files are read, since work is
//! turned into time at the pace of the whole build. So they keep their order from run to run.

pub mod graph;

use dropstat::record::{Combine, Key, KeyKind, Measure};
use foldhash::{HashMap, HashSet};

use self::graph::{COMMAND_LINE, Graph, UNIT, UNWRITTEN};
use super::Sum;
use crate::names::label::Label;
use crate::names::name::Name;

pub const INCLUDE: Measure = Measure {
    name: "include",
    unit: "nanoseconds",
    about: "the times that the build would save without one line, which is what nothing else brings in",
    combine: Combine::Sum,
    sampling_period: 0,
    default_keys: "file,line,header",
    keys: &[
        Key::new("file", KeyKind::Text),
        Key::new("line", KeyKind::Number),
        Key::new("header", KeyKind::Text),
    ],
};

pub const REBUILD: Measure = Measure {
    name: "rebuild",
    about: "the times of compiling and assembling the units that depend on a header",
    default_keys: "header",
    keys: &[Key::new("header", KeyKind::Text)],
    ..INCLUDE
};

/// For a baseline, which has no times: a machine that runs 2,500 million instructions a second.
const USUAL_PACE: Pace = Pace { whole: 0.4, on_files: 0.4 };
/// With fewer nanoseconds of samples in its files, a build goes mostly by its pace as a whole.
const ENOUGH_SAMPLES: f64 = 100e6;

/// Nanoseconds for each unit of work.
#[derive(Clone, Copy)]
pub struct Pace {
    whole: f64,
    /// In the front end.
    pub on_files: f64,
}

pub struct Includes {
    /// In a fixed order.
    pub compiles: Vec<Compile>,
    pub pace: Pace,
}

pub struct Compile {
    pub unit: Name,
    /// Like all its costs, in nanoseconds. It has the assembler's.
    pub time: f64,
    pub graph: Graph,
    /// 0 if its costs come from work.
    pub sampling_period: u64,
    pub precompiles: bool,
    /// The compiles that made the precompiled headers that it uses.
    providers: Vec<usize>,
}

/// A compile as its file has it.
pub(super) struct Gathered {
    pub unit: Name,
    /// In work, if the compile has that, and otherwise in nanoseconds.
    pub graph: Graph,
    pub cpu: Option<Spent>,
    pub work: Option<Spent>,
    pub sampling_period: u64,
    /// Whether what it made is a precompiled header.
    pub precompiles: bool,
    /// The headers that it took from one.
    pub precompiled: Vec<Name>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Spent {
    pub whole: f64,
    pub on_files: f64,
}

impl Includes {
    /// `assembling` is the assemblers' time, by unit. Two builds that are compared take one pace, so
    /// that a busier machine is no change.
    pub(super) fn new(
        all: Vec<Gathered>,
        assembling: &HashMap<Name, f64>,
        pace: Option<Pace>,
    ) -> Self {
        let pace = pace.unwrap_or_else(|| Pace::of(&all));
        let (mut repeats, mut providers) =
            (HashMap::<_, f64>::default(), HashMap::<_, Vec<_>>::default());
        for (at, Gathered { unit, graph, precompiles, .. }) in all.iter().enumerate() {
            *repeats.entry(*unit).or_default() += 1.0;
            // CMake compiles an empty source, and names the header on the command line.
            let forced = graph.edges_of(UNIT).iter().filter(|it| it.number == COMMAND_LINE);
            for header in
                forced.map(|it| graph.line(it).header).chain([*unit]).filter(|_| *precompiles)
            {
                providers.entry(header).or_default().push(at);
            }
        }
        let compile =
            |Gathered { unit, mut graph, cpu, work, sampling_period, precompiles, precompiled }| {
                work.inspect(|_| graph.scale(pace.on_files));
                let compiling = cpu.map(|it| it.whole).or(work.map(|it| it.whole * pace.whole));
                Compile {
                    unit,
                    time: compiling.unwrap_or(0.0)
                        + assembling.get(&unit).map_or(0.0, |it| it / repeats[&unit]),
                    graph,
                    sampling_period: if work.is_some() { 0 } else { sampling_period },
                    precompiles,
                    providers: precompiled
                        .iter()
                        .flat_map(|it| providers.get(it))
                        .flatten()
                        .copied()
                        .collect(),
                }
            };
        Self { compiles: all.into_iter().map(compile).collect(), pace }
    }
}

impl Pace {
    fn of(compiles: &[Gathered]) -> Self {
        let both = || compiles.iter().filter_map(|it| it.cpu.zip(it.work));
        let sums = |part: fn(Spent) -> f64| {
            both().fold((0.0, 0.0), |sums, (cpu, work)| (sums.0 + part(cpu), sums.1 + part(work)))
        };
        let ((cpu, work), (cpu_on_files, work_on_files)) =
            (sums(|it| it.whole), sums(|it| it.on_files));
        if cpu <= 0.0 || work <= 0.0 {
            return USUAL_PACE;
        }
        let whole = cpu / work;
        Self {
            whole,
            on_files: (cpu_on_files + ENOUGH_SAMPLES) / (work_on_files + ENOUGH_SAMPLES / whole),
        }
    }
}

impl Includes {
    pub fn retain(&mut self, stays: impl Fn(&Compile) -> bool) {
        let mut places = 0..;
        let moved =
            Vec::from_iter(self.compiles.iter().map(|it| stays(it).then(|| places.next())?));
        self.compiles.retain(stays);
        for Compile { providers, .. } in &mut self.compiles {
            *providers = providers.iter().filter_map(|&it| moved[it]).collect();
        }
    }

    pub fn graphs(&self) -> Vec<&Graph> {
        self.compiles.iter().map(|compile| &compile.graph).collect()
    }

    /// Those whose change makes it run again.
    pub fn headers_of(&self, compile: &Compile) -> Vec<Name> {
        let names =
            |graph: &Graph, from| Vec::from_iter(graph.files[from..].iter().map(|it| it.name));
        let mut headers = names(&compile.graph, UNIT + 1);
        if !compile.providers.is_empty() {
            let mut seen = HashSet::from_iter(headers.iter().copied());
            let provided =
                compile.providers.iter().flat_map(|&it| names(&self.compiles[it].graph, UNIT + 1));
            headers.extend(provided.filter(|&it| seen.insert(it)));
        } else if compile.precompiles {
            headers.push(compile.unit);
        }
        headers
    }

    /// Each has the unit, and then the fields of the measure.
    pub(super) fn rows(
        &self,
        measure: &str,
        compile: &Compile,
        mut take: impl FnMut(&[Label], Sum),
    ) {
        let Compile { unit, time, ref graph, .. } = *compile;
        if measure == REBUILD.name {
            let headers = self.headers_of(compile).into_iter();
            return headers.for_each(|header| take(&[unit.into(), header.into()], time as Sum));
        }
        for edge in graph.edges.iter().filter(|edge| edge.number != UNWRITTEN) {
            let line = graph.line(edge);
            let number = (line.number != COMMAND_LINE).then(|| i64::from(line.number).into());
            let fields =
                [unit.into(), line.file.into(), number.unwrap_or_default(), line.header.into()];
            take(&fields, (edge.saving as i64).into());
        }
    }
}
