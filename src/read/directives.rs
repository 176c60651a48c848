//! Makes a compile's graph from its directives and from what each chain of headers cost.

use std::sync::Mutex;

use dropstat::measure::directives::{DIRECTIVES, PRECOMPILED, REREAD, SKIPPED};
use dropstat::record::{FrameId, KeyKind};
use foldhash::HashMap;

use super::Sum;
use super::collector::{Accumulator, Collector};
use super::cursor::{Cursor, Measure};
use super::declaration::Fields;
use super::dictionary::frame_of;
use super::includes::graph::{COMMAND_LINE, Edge, Graph, UNIT, UNWRITTEN};
use super::includes::{Gathered, Includes, Pace, Spent};
use super::measures::{CPU, WORK};
use crate::names::key::Key;
use crate::names::label::Label;
use crate::names::name::Name;

const KEYS: [Key; 4] = [Key::FILE, Key::LINE, Key::HEADER, Key("outcome")];

#[derive(Default)]
pub struct Gatherer {
    compiles: Mutex<Vec<(usize, Gathered)>>,
    /// The assemblers' time, by unit.
    assembling: Mutex<HashMap<Name, f64>>,
}

impl Gatherer {
    /// `None` if no compile has directives.
    pub fn finish(self, pace: Option<Pace>) -> Option<Includes> {
        let mut all = self.compiles.into_inner().unwrap();
        all.sort_unstable_by_key(|(number, it)| (it.unit, *number));
        let all = Vec::from_iter(all.into_iter().map(|it| it.1));
        (!all.is_empty()).then(|| Includes::new(all, &self.assembling.into_inner().unwrap(), pace))
    }
}

struct Listener<'a> {
    gatherer: &'a Gatherer,
    /// What each of the process's measures is to us.
    roles: Vec<Option<Role>>,
    directives: Option<Vec<([Label; 4], Sum)>>,
    /// Of `cpu` and of `work`, by frame.
    costs: [Option<Vec<f64>>; 2],
    sampling_period: u64,
}

/// Each with the places of its keys.
#[derive(Clone, Copy)]
enum Role {
    Directives([usize; 4]),
    Cost(usize, usize),
}

impl Collector for Gatherer {
    fn start(&self) -> Box<dyn Accumulator + '_> {
        let (roles, directives, costs, sampling_period) = Default::default();
        Box::new(Listener { gatherer: self, roles, directives, costs, sampling_period })
    }
}

impl Accumulator for Listener<'_> {
    fn declare(&mut self, _: &Cursor, measure: &Measure) -> Option<Fields> {
        let declared = &measure.declaration;
        let chain =
            declared.place_of(Key::HEADER).filter(|&it| declared.fields[it].1 == KeyKind::Chain);
        let places = Vec::from_iter(KEYS.iter().flat_map(|&key| declared.place_of(key)));
        let role = match [CPU, WORK].iter().position(|&name| name == declared.name).zip(chain) {
            Some((which, place)) => Some(Role::Cost(which, place)),
            None if declared.name == DIRECTIVES.name => {
                places.clone().try_into().ok().map(Role::Directives)
            }
            None => None,
        };
        self.roles.push(role);
        match role? {
            Role::Directives(_) => _ = self.directives.get_or_insert_default(),
            Role::Cost(which, _) => _ = self.costs[which].get_or_insert_default(),
        }
        if declared.name == CPU {
            self.sampling_period = measure.noise.grain as u64;
        }
        Some(places.into_iter().collect())
    }

    fn row(&mut self, _: &Cursor, measure: usize, fields: &[Label], value: Sum) {
        match self.roles[measure] {
            Some(Role::Directives(places)) => {
                self.directives.get_or_insert_default().push((places.map(|it| fields[it]), value))
            }
            Some(Role::Cost(which, place)) => {
                let costs = self.costs[which].get_or_insert_default();
                let frame = frame_of(fields[place]).0 as usize;
                costs.resize(costs.len().max(frame + 1), 0.0);
                // A file's row has 64 bits, which convert faster than all 128.
                costs[frame] += value as i64 as f64;
            }
            None => {}
        }
    }

    fn finish(self: Box<Self>, number: usize, cursor: &Cursor) {
        let (process, unit) = (cursor.process(), cursor.process().unit());
        let [cpu, work] = self.costs.each_ref().map(|costs| {
            let costs = costs.as_ref()?;
            Some(Spent { whole: costs.iter().sum(), on_files: costs.iter().skip(1).sum() })
        });
        if let Some(cpu) = cpu.filter(|_| process.is_from(b"as")) {
            *self.gatherer.assembling.lock().unwrap().entry(unit).or_default() += cpu.whole;
        }
        let costs = self.costs.iter().rev().flatten().next();
        let Some((directives, costs)) = self.directives.zip(costs).filter(|_| !unit.is_empty())
        else {
            return;
        };
        let is_precompiled = |it: &&([Label; 4], Sum)| it.0[3].name().as_str() == PRECOMPILED;
        let gathered = Gathered {
            unit,
            graph: Builder::new(unit, &directives).graph(costs, cursor),
            cpu,
            work,
            sampling_period: self.sampling_period,
            precompiles: process.precompiles(),
            precompiled: directives
                .iter()
                .filter(is_precompiled)
                .map(|it| it.0[2].name())
                .collect(),
        };
        self.gatherer.compiles.lock().unwrap().push((number, gathered));
    }
}

#[derive(Default)]
struct Builder {
    places: HashMap<Name, u32>,
    files: Vec<(Name, f32)>,
    is_unguarded: Vec<bool>,
    edges: Vec<Edge>,
    /// The edges between two files, each with how often the header was read there.
    readings: HashMap<[u32; 2], Vec<(usize, f32)>>,
}

impl Builder {
    fn new(unit: Name, directives: &[([Label; 4], Sum)]) -> Self {
        let mut builder = Self::default();
        builder.place(unit);
        let mut known = HashMap::default();
        for &([file, line, header, outcome], times) in directives {
            let (ends, outcome) =
                ([file, header].map(|it| builder.place(it.name())), outcome.name().as_str());
            let number = line.number().and_then(|it| it.try_into().ok()).unwrap_or(COMMAND_LINE);
            let edge =
                *known.entry((ends, number)).or_insert_with(|| builder.connect(ends, number));
            builder.is_unguarded[ends[1] as usize] |= outcome == REREAD;
            if outcome != SKIPPED {
                builder.readings.entry(ends).or_default().push((edge, times.max(1) as f32));
            }
        }
        builder
    }

    fn place(&mut self, name: Name) -> u32 {
        *self.places.entry(name).or_insert_with(|| {
            self.files.push((name, 0.0));
            self.is_unguarded.push(false);
            self.files.len() as u32 - 1
        })
    }

    fn connect(&mut self, [from, to]: [u32; 2], number: u32) -> usize {
        self.edges.push(Edge { from, to, number, cost: 0.0, saving: 0.0 });
        self.edges.len() - 1
    }

    fn graph(mut self, costs: &[f64], cursor: &Cursor) -> Graph {
        for (frame, &cost) in (0..).map(FrameId).zip(costs).skip(1).filter(|it| *it.1 > 0.0) {
            let mut chain = cursor.dictionary.names(frame);
            let Some(mut file) = chain.next().map(|name| self.place(name)) else { continue };
            if !self.is_unguarded[file as usize] {
                self.files[file as usize].1 += cost as f32;
            }
            // A reading goes with its own line, and with that of each unguarded header around it.
            while self.is_unguarded[file as usize]
                && let Some(includer) = chain.next().map(|name| self.place(name))
            {
                let is_outermost = !self.is_unguarded[includer as usize];
                let readings = self.readings.get(&[includer, file]).map_or(&[][..], Vec::as_slice);
                let all: f32 = readings.iter().map(|it| it.1).sum();
                for &(edge, times) in readings {
                    let Edge { cost: own, saving, .. } = &mut self.edges[edge];
                    *if is_outermost { own } else { saving } += cost as f32 * times / all;
                }
                file = includer;
            }
        }
        // `#line` makes files that nothing includes.
        let mut is_included = vec![false; self.files.len()];
        self.edges.iter().for_each(|edge| is_included[edge.to as usize] = true);
        for file in (1..self.files.len()).filter(|&file| !is_included[file]) {
            self.connect([UNIT as u32, file as u32], UNWRITTEN);
        }
        Graph::new(self.files, self.edges)
    }
}
