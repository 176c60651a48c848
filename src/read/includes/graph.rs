//! One compile's files and the lines that bring them in, and what it would be spared without some.

use std::ops::Range;
use std::sync::OnceLock;

use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::names::name::Name;

/// The unit's place among its files.
pub const UNIT: usize = 0;
/// In place of a line's number: the command line names the header.
pub const COMMAND_LINE: u32 = 0;
/// Likewise: its cost shows that a file came in here, and no directive does.
pub const UNWRITTEN: u32 = u32::MAX;

/// An `#include`, in whichever units obey it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Line {
    pub file: Name,
    pub number: u32,
    pub header: Name,
}

impl Line {
    /// Whether it stands in one of the project's files.
    pub fn is_own(self) -> bool {
        is_own(self.file) && ![COMMAND_LINE, UNWRITTEN].contains(&self.number)
    }
}

/// The project's files are named from its root.
pub fn is_own(file: Name) -> bool {
    !file.as_str().starts_with('/')
}

pub struct Graph {
    pub files: Vec<File>,
    /// In the order of their files and lines.
    pub edges: Vec<Edge>,
    /// Of all that the unit reads, once a saving has been asked for.
    cost: OnceLock<f64>,
}

pub struct File {
    pub name: Name,
    /// Of reading it, without the headers inside it. If it has no guard, its edges bear that.
    pub cost: f32,
    first_edge: u32,
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub from: u32,
    pub to: u32,
    pub number: u32,
    /// Of reading, here, a header that has no guard.
    pub cost: f32,
    /// What would go with this edge alone.
    pub saving: f32,
}

impl Graph {
    /// Adds to each edge's saving the cost of all that only it leads to.
    pub fn new(files: Vec<(Name, f32)>, mut edges: Vec<Edge>) -> Self {
        edges.sort_unstable_by_key(|edge| (edge.from, edge.number, files[edge.to as usize].0));
        edges.shrink_to_fit();
        let file = |(at, (name, cost))| {
            let first_edge = edges.partition_point(|edge| (edge.from as usize) < at) as u32;
            File { name, cost, first_edge }
        };
        let files = files.into_iter().enumerate().map(file).collect();
        let mut graph = Self { files, edges, cost: OnceLock::new() };
        graph.find_savings();
        graph
    }

    fn find_savings(&mut self) {
        let mut links = DiGraph::<(), ()>::with_capacity(self.files.len(), self.edges.len());
        self.files.iter().for_each(|_| _ = links.add_node(()));
        links.extend_with_edges(self.edges.iter().map(|edge| (edge.from, edge.to)));
        let dominators = dominators::simple_fast(&links, NodeIndex::new(UNIT));
        let above =
            Vec::from_iter(links.node_indices().map(|it| dominators.immediate_dominator(it)));
        let outwards =
            |file: usize| std::iter::successors(Some(file), |&it| above[it].map(NodeIndex::index));
        let mut held = Vec::from_iter((0..self.files.len()).map(|it| self.own_cost(it)));
        // A file is found after the one that dominates it.
        for file in self.reached(UNIT, |_| false).into_iter().rev() {
            above[file].inspect(|it| held[it.index()] += held[file]);
        }
        // An edge from inside a header back to it cannot be the first way in.
        let is_way_in =
            |edge: &Edge| !outwards(edge.from as usize).any(|it| it == edge.to as usize);
        let mut ways_in = vec![0_u32; self.files.len()];
        self.edges.iter().filter(|it| is_way_in(it)).for_each(|it| ways_in[it.to as usize] += 1);
        for edge in &mut self.edges {
            let is_only_way = ways_in[edge.to as usize] == 1 && is_way_in(edge);
            edge.saving +=
                edge.cost + if is_only_way { held[edge.to as usize] as f32 } else { 0.0 };
        }
    }

    /// With those edges gone, and each pair of files as a further one that cannot be removed.
    pub fn edited(&self, is_cut: impl Fn(&Edge) -> bool, added: &[[usize; 2]]) -> Self {
        let mut is_reached = vec![false; self.files.len()];
        self.reached_with(UNIT, &is_cut, added).into_iter().for_each(|it| is_reached[it] = true);
        let kept = self.edges.iter().filter(|it| !is_cut(it)).map(|&it| Edge { saving: 0.0, ..it });
        let edge = |&[from, to]: &[usize; 2]| Edge {
            from: from as u32,
            to: to as u32,
            number: UNWRITTEN,
            cost: 0.0,
            saving: 0.0,
        };
        let edges = kept.chain(added.iter().map(edge)).filter(|it| is_reached[it.from as usize]);
        Self::new(self.files.iter().map(|it| (it.name, it.cost)).collect(), edges.collect())
    }

    pub(super) fn scale(&mut self, factor: f64) {
        let edges = self.edges.iter_mut().flat_map(|edge| [&mut edge.cost, &mut edge.saving]);
        let files = self.files.iter_mut().map(|file| &mut file.cost);
        files.chain(edges).for_each(|cost| *cost *= factor as f32);
        self.cost.take();
    }

    pub fn find(&self, name: Name) -> Option<usize> {
        self.files.iter().position(|file| file.name == name)
    }

    pub fn line(&self, edge: &Edge) -> Line {
        let [file, header] = [edge.from, edge.to].map(|it| self.files[it as usize].name);
        Line { file, number: edge.number, header }
    }

    pub fn edges_of(&self, file: usize) -> &[Edge] {
        &self.edges[self.edge_range(file)]
    }

    fn edge_range(&self, file: usize) -> Range<usize> {
        let end = self.files.get(file + 1).map_or(self.edges.len(), |it| it.first_edge as usize);
        self.files[file].first_edge as usize..end
    }

    /// The file and all that it brings in, the nearest first, if the edges that `is_cut` are gone.
    pub fn reached(&self, file: usize, is_cut: impl Fn(&Edge) -> bool) -> Vec<usize> {
        self.reached_with(file, is_cut, &[])
    }

    /// The same, where each pair of files is a further edge.
    pub fn reached_with(
        &self,
        file: usize,
        is_cut: impl Fn(&Edge) -> bool,
        added: &[[usize; 2]],
    ) -> Vec<usize> {
        let (mut found, mut is_found) = (vec![file], vec![false; self.files.len()]);
        is_found[file] = true;
        let mut next = 0;
        while let Some(&from) = found.get(next) {
            let kept = self.edges_of(from).iter().filter(|it| !is_cut(it)).map(|it| it.to as usize);
            let all = kept.chain(added.iter().filter(|it| it[0] == from).map(|it| it[1]));
            found.extend(all.filter(|&to| !std::mem::replace(&mut is_found[to], true)));
            next += 1;
        }
        found
    }

    /// With the headers that it reads again.
    pub fn own_cost(&self, file: usize) -> f64 {
        let again = self.edges_of(file).iter().map(|edge| f64::from(edge.cost));
        f64::from(self.files[file].cost) + again.sum::<f64>()
    }

    /// What a header would cost if nothing had been included before it.
    pub fn inclusive_cost(&self, file: usize) -> f64 {
        self.reached(file, |_| false).into_iter().map(|it| self.own_cost(it)).sum()
    }

    /// What the compile would be spared, with those edges gone and these added.
    pub fn saving(&self, is_cut: impl Fn(&Edge) -> bool, added: &[[usize; 2]]) -> f64 {
        let cut = |file| self.edges_of(file).iter().filter(|it| is_cut(it)).map(|it| it.cost);
        let kept = self.reached_with(UNIT, &is_cut, added).into_iter();
        let all = self.cost.get_or_init(|| self.inclusive_cost(UNIT));
        all - kept.map(|it| self.own_cost(it) - f64::from(cut(it).sum::<f32>())).sum::<f64>()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_saves_what_taking_it_out_makes_unreachable() {
        let mut random = fastrand::Rng::with_seed(26);
        for _ in 0..300 {
            let count = random.u32(2..12);
            let files =
                (0..count).map(|it| (Name::of_text(&format!("f{it}")), random.u8(..) as f32));
            let files = Vec::from_iter(files);
            let tree = (1..count).map(|to| [random.u32(..to), to]).collect::<Vec<_>>();
            let others = (0..random.u8(..8)).map(|_| [random.u32(..count), random.u32(..count)]);
            let edge = |([from, to], number): ([u32; 2], u32)| Edge {
                from,
                to,
                number,
                cost: (number % 3) as f32,
                saving: 0.0,
            };
            let graph =
                Graph::new(files, tree.into_iter().chain(others).zip(1..).map(edge).collect());
            for edge in &graph.edges {
                assert_eq!(
                    f64::from(edge.saving),
                    graph.saving(|it| it.number == edge.number, &[])
                );
            }
        }
    }
}
