//! The project's lines whose removal would save most, alone or in small groups.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::groups;
use crate::names::key::Key;
use crate::query::totals::Sum;
use crate::read::filter::Filter;
use crate::read::includes::Includes;
use crate::read::includes::graph::{Edge, Graph, Line};
use crate::read::inventory::Inventory;

/// A group must save this many times what its lines, and the smaller groups in it, do apart.
const LEAST_SYNERGY: f64 = 1.5;

#[derive(Clone)]
pub struct Cut {
    pub lines: Vec<Line>,
    /// In nanoseconds.
    pub saving: Sum,
    /// How many compiles save anything.
    pub compiles: usize,
}

impl Cut {
    pub fn of(lines: Vec<Line>, graphs: &[&Graph]) -> Self {
        let saving = |graph: &&Graph| {
            let is_cut = |edge: &Edge| {
                lines.iter().any(|it| it.number == edge.number && *it == graph.line(edge))
            };
            if graph.edges.iter().any(is_cut) { graph.saving(is_cut, &[]) as i64 } else { 0 }
        };
        let savings = graphs.par_iter().map(saving).filter(|&saving| saving > 0);
        let (saving, compiles) =
            savings.map(|it| (Sum::from(it), 1)).reduce(|| (0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
        Self { lines, saving, compiles }
    }
}

/// Without those that share a line with a better one, and so tell much the same story. A filter on
/// anything but units leaves none.
pub fn distinct(inventory: &Inventory, filter: &Filter) -> Vec<Cut> {
    let includes = inventory.includes.as_ref().filter(|_| filter.is_only_by(&[Key::UNIT]));
    let graphs = includes.map(Includes::graphs).unwrap_or_default();
    let (cuts, mut told) = (best(&graphs, usize::MAX, |_| true), HashSet::default());
    let is_news = |cut: &Cut| {
        let is_news = !cut.lines.iter().any(|line| told.contains(line));
        told.extend(cut.lines.iter().copied().filter(|_| is_news));
        is_news
    };
    cuts.into_iter().filter(is_news).collect()
}

/// The best first. Only lines that `may_go` are taken, and cuts may share some.
pub fn best(graphs: &[&Graph], most: usize, may_go: impl Fn(Line) -> bool + Sync) -> Vec<Cut> {
    let mut singles = HashMap::<Line, (Sum, usize)>::default();
    for graph in graphs {
        for edge in graph.edges.iter().filter(|edge| edge.saving >= 1.0) {
            let single = singles.entry(graph.line(edge)).or_default();
            *single = (single.0 + Sum::from(edge.saving as i64), single.1 + 1);
        }
    }
    singles.retain(|&line, _| line.is_own() && may_go(line));
    let mut groups = BTreeSet::new();
    for group in groups::find(graphs, &may_go) {
        let naming =
            |header| Vec::from_iter(group.iter().copied().filter(|it| it.header == header));
        let parts = group.iter().map(|line| naming(line.header)).chain([group.clone()]);
        groups.extend(parts.filter(|lines| lines.len() > 1).map(|lines| (lines.len(), lines)));
    }
    let mut cuts = Vec::<Cut>::new();
    for (_, lines) in groups {
        let (mut rest, mut apart) = (lines.clone(), 0);
        for part in cuts.iter().rev() {
            if part.lines.iter().all(|line| rest.contains(line)) {
                rest.retain(|line| !part.lines.contains(line));
                apart += part.saving;
            }
        }
        apart += rest.iter().filter_map(|line| singles.get(line)).map(|it| it.0).sum::<Sum>();
        cuts.extend(
            Some(Cut::of(lines, graphs))
                .filter(|it| it.saving as f64 > apart as f64 * LEAST_SYNERGY),
        );
    }
    cuts.extend(singles.iter().map(|(&line, &(saving, compiles))| Cut {
        lines: vec![line],
        saving,
        compiles,
    }));
    cuts.sort_unstable_by(|a, b| (Reverse(a.saving), &a.lines).cmp(&(Reverse(b.saving), &b.lines)));
    cuts.truncate(most);
    cuts
}
