//! Finds the few lines that each bring in the same costly headers, and so save only together.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::read::includes::graph::{Graph, Line, UNIT, is_own};

const MOST_LINES_IN_A_UNIT: usize = 4;
const MOST_LINES: usize = 6;
const MOST_GROUPS: usize = 12;
/// Only so many of a unit's sets are kept, the costliest first.
const MOST_SETS_OF_A_UNIT: usize = 24;
/// Each further line must add this part to a group's worth, beyond what it saves without the group.
const LEAST_GAIN: f64 = 0.1;

/// Each set of lines, with the cost of the headers that just those lines lead to.
struct Sets {
    /// The costliest first.
    all: Vec<(Vec<Line>, u64)>,
    /// By each set's first line, and by any.
    led_by: HashMap<Line, Vec<usize>>,
    holding: HashMap<Line, Vec<usize>>,
}

pub fn find(graphs: &[&Graph], may_go: &(impl Fn(Line) -> bool + Sync)) -> Vec<Vec<Line>> {
    let mut costs = HashMap::<_, u64>::default();
    let of_units: Vec<_> = graphs.par_iter().map(|graph| of_unit(graph, may_go)).collect();
    of_units
        .into_iter()
        .flatten()
        .for_each(|(lines, cost)| *costs.entry(lines).or_default() += cost);
    let mut sets = Sets {
        all: Vec::from_iter(costs),
        led_by: HashMap::default(),
        holding: HashMap::default(),
    };
    sets.all.sort_unstable_by(|a, b| (Reverse(a.1), &a.0).cmp(&(Reverse(b.1), &b.0)));
    for (at, (lines, _)) in sets.all.iter().enumerate() {
        sets.led_by.entry(lines[0]).or_default().push(at);
        lines.iter().for_each(|&line| sets.holding.entry(line).or_default().push(at));
    }
    let mut groups = Vec::<Vec<Line>>::new();
    for (seed, _) in sets.all.iter().filter(|set| set.0.len() > 1) {
        if groups.len() == MOST_GROUPS {
            break;
        }
        if !groups.iter().any(|group| seed.iter().all(|line| group.contains(line))) {
            groups.push(sets.grown(seed.clone()));
        }
    }
    let mut seen = HashSet::default();
    groups.retain(|group| seen.insert(group.clone()));
    groups
}

impl Sets {
    fn worth(&self, group: &[Line]) -> f64 {
        let sets =
            group.iter().flat_map(|line| self.led_by.get(line)).flatten().map(|&it| &self.all[it]);
        sets.filter(|set| set.0.iter().all(|line| group.contains(line)))
            .map(|set| set.1 as f64)
            .sum()
    }

    /// Other units reach the same headers by further lines.
    fn grown(&self, mut group: Vec<Line>) -> Vec<Line> {
        const MOST_NEIGHBOURS: usize = 8;
        loop {
            let worth = self.worth(&group);
            let neighbours =
                group.iter().flat_map(|line| self.holding[line].iter().take(MOST_NEIGHBOURS));
            let weigh = |&set: &usize| {
                let more = Vec::from_iter(
                    self.all[set].0.iter().copied().filter(|it| !group.contains(it)),
                );
                let gain = self.worth(&[&group[..], &more].concat()) - worth - self.worth(&more);
                let fits = !more.is_empty() && group.len() + more.len() <= MOST_LINES;
                fits.then(|| (gain / more.len() as f64, more))
                    .filter(|it| it.0 > worth * LEAST_GAIN)
            };
            let Some((_, more)) = neighbours.filter_map(weigh).max_by(|a, b| a.0.total_cmp(&b.0))
            else {
                group.sort_unstable();
                return group;
            };
            group.extend(more);
        }
    }
}

fn of_unit(graph: &Graph, may_go: impl Fn(Line) -> bool) -> Vec<(Vec<Line>, u64)> {
    // The last of the project's edges on each way to a file. `None` for too many, or one that must stay.
    let mut ways = vec![Some(Vec::<usize>::new()); graph.files.len()];
    let is_own = Vec::from_iter(graph.files.iter().map(|file| is_own(file.name)));
    ways[UNIT] = None;
    let mut changed = Vec::new();
    let add = |ways: &mut [Option<Vec<usize>>], to: usize, more: Option<&[usize]>| {
        let before = ways[to].as_ref().map(Vec::len);
        ways[to] = ways[to].take().zip(more).and_then(|(mut edges, more)| {
            more.iter().for_each(|it| edges.extend((!edges.contains(it)).then_some(it)));
            (edges.len() <= MOST_LINES_IN_A_UNIT).then_some(edges)
        });
        (ways[to].as_ref().map(Vec::len) != before && !is_own[to]).then_some(to)
    };
    for (at, edge) in graph.edges.iter().enumerate().filter(|it| is_own[it.1.from as usize]) {
        let line = graph.line(edge);
        changed.extend(add(
            &mut ways,
            edge.to as usize,
            (line.is_own() && may_go(line)).then_some(&[at]),
        ));
    }
    while let Some(file) = changed.pop() {
        let own = ways[file].clone();
        changed.extend(
            graph
                .edges_of(file)
                .iter()
                .filter_map(|it| add(&mut ways, it.to as usize, own.as_deref())),
        );
    }
    let mut costs = HashMap::<_, f64>::default();
    for (file, mut edges) in ways.into_iter().enumerate().filter_map(|it| Some((it.0, it.1?))) {
        edges.sort_unstable();
        // All that only one line of a project's header brings in goes with that header.
        let inner =
            graph.edges_of(file).iter().filter(|_| is_own[file]).map(|it| f64::from(it.saving));
        *costs.entry(edges).or_default() += graph.own_cost(file) + inner.sum::<f64>();
    }
    let set = |(edges, cost): (Vec<usize>, f64)| {
        let mut lines = Vec::from_iter(edges.into_iter().map(|it| graph.line(&graph.edges[it])));
        lines.sort_unstable();
        (lines, cost as u64)
    };
    let mut sets = Vec::from_iter(costs.into_iter().filter(|it| !it.0.is_empty()).map(set));
    sets.sort_unstable_by(|a, b| (Reverse(a.1), &a.0).cmp(&(Reverse(b.1), &b.0)));
    sets.truncate(MOST_SETS_OF_A_UNIT);
    sets
}
