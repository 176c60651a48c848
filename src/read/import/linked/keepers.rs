//! The `retained` measure: what keeps each symbol linked, and the bytes that would go with it.

use std::collections::{HashMap, HashSet, VecDeque};

use dropstat::measure::size::{LINKING, PADDING, UNWINDING};
use dropstat::record::{Combine, Field, Key, KeyKind, Measure, MeasureId, Record};
use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};

use super::Link;
use super::program::Program;
use crate::read::import::output::Output;

pub const RETAINED: Measure = Measure {
    name: "retained",
    unit: "bytes",
    about: "the bytes that only one symbol leads to, with its own",
    combine: Combine::Maximum,
    sampling_period: 0,
    default_keys: "function",
    keys: &[
        Key::new("program", KeyKind::Text),
        Key::new("function", KeyKind::Symbol),
        // With `how`, the step before it on the shortest way from a root. A root has none.
        Key::new("kept_by", KeyKind::Symbol),
        Key::new("how", KeyKind::Text),
    ],
};

pub const ENTRY: &str = "entry";
pub const LINK_LINE: &str = "link line";
pub const REFERENCE: &str = "reference";
/// A link keeps or drops an object's section as a whole.
pub const SAME_SECTION: &str = "same section";
/// Nothing refers to it, so a script or an export keeps it, or the link drops nothing.
pub const LINKER: &str = "linker";

/// The pieces of a program are its nodes, with one more for the link itself.
struct Keepers<'a> {
    program: &'a Program<'a>,
    graph: DiGraph<(), ()>,
    kept_by: Vec<Option<(usize, &'static str)>>,
    /// Each comes after its keeper.
    order: Vec<usize>,
}

/// `references` are from an address in the code to any other.
pub fn write(
    link: &Link,
    program: &Program,
    references: impl Iterator<Item = (u64, u64)>,
    measure: MeasureId,
    output: &mut Output<impl FnMut(Record)>,
) {
    let (pieces, root) = (&program.layout.pieces, program.layout.pieces.len());
    // Start-up code goes through the variables as plain bytes, so it keeps only what nothing else does.
    let start_up = program.piece_at(program.entry);
    let edges = Vec::from_iter(references.chain(program.pointers()).filter_map(|(from, to)| {
        let (from, piece) = (program.piece_at(from)?, program.piece_at(to)?);
        let is_doubtful = Some(from) == start_up && !program.is_constant(to);
        Some((from as u32, piece as u32, is_doubtful))
    }));
    let used =
        HashSet::<_>::from_iter(edges.iter().filter(|it| !it.2 && it.0 != it.1).map(|it| it.1));
    let is_sound = |it: &(u32, u32, bool)| !it.2 || !used.contains(&it.1);
    let mut edges = Vec::from_iter(edges.into_iter().filter(is_sound).map(|it| (it.0, it.1)));
    edges.sort_unstable();
    edges.dedup();
    let mut graph = DiGraph::from_edges(edges.into_iter().rev().filter(|it| it.0 != it.1));
    (graph.node_count()..=root).for_each(|_| _ = graph.add_node(()));
    let mut keepers = Keepers { program, graph, kept_by: vec![None; root], order: Vec::new() };
    keepers.find(link);

    let dominators = dominators::simple_fast(&keepers.graph, NodeIndex::new(root));
    let mut retained =
        Vec::from_iter(pieces.iter().map(|it| it.range.end - it.range.start).chain([0]));
    for &piece in keepers.order.iter().rev() {
        let above =
            dominators.immediate_dominator(NodeIndex::new(piece)).map_or(root, NodeIndex::index);
        retained[above] += retained[piece];
    }
    for &piece in keepers.order.iter().filter(|&&it| !pieces[it].aliases.is_empty()) {
        let (keeper, how) = keepers.named_keeper(piece);
        let keeper = pieces.get(keeper).map_or(&[][..], |it| &it.name);
        let texts = [link.program, &pieces[piece].name, keeper, how.as_bytes()];
        let fields = texts.map(|it| Field::Text(output.text(it)));
        output.row(measure, &fields, retained[piece] as i64);
    }
}

impl Keepers<'_> {
    fn find(&mut self, link: &Link) {
        let (pieces, root) = (&self.program.layout.pieces, self.kept_by.len());
        let is_asked_for =
            |&at: &usize| pieces[at].aliases.iter().any(|it| link.asked_for.contains(&it.name));
        let asked = (0..root).filter(is_asked_for).map(|it| (it, root, LINK_LINE));
        let entry = self.program.piece_at(self.program.entry).map(|it| (it, root, ENTRY));
        self.keep(entry.into_iter().chain(asked).collect());

        let is_real = |&at: &usize| {
            ![PADDING, UNWINDING, LINKING].iter().any(|it| pieces[at].name == it.as_bytes())
        };
        let section = |at: usize| pieces[at].input.map(std::ptr::from_ref);
        let is_loose = |graph: &DiGraph<(), ()>, at| {
            graph.neighbors_directed(NodeIndex::new(at), petgraph::Incoming).next().is_none()
        };
        let mut loose =
            Vec::from_iter((0..root).filter(is_real).filter(|&it| is_loose(&self.graph, it)));
        // Tables come first, as the vectors do that lead to every handler.
        loose.sort_by_key(|&it| pieces[it].aliases.iter().any(|it| it.is_code));
        let (mut first_kept, mut seen) = (HashMap::new(), 0);
        for piece in loose.into_iter().chain((0..root).filter(is_real)) {
            for &kept in &self.order[std::mem::replace(&mut seen, self.order.len())..] {
                section(kept).map(|section| first_kept.entry(section).or_insert(kept));
            }
            let neighbour = section(piece).and_then(|it| first_kept.get(&it));
            self.keep(vec![
                neighbour.map_or((piece, root, LINKER), |&it| (piece, it, SAME_SECTION)),
            ]);
        }
    }

    /// Keeps these pieces, each by another, and then all that they lead to.
    fn keep(&mut self, first: Vec<(usize, usize, &'static str)>) {
        let mut waiting = VecDeque::from(first);
        while let Some((piece, keeper, how)) = waiting.pop_front() {
            if self.kept_by[piece].is_none() {
                self.kept_by[piece] = Some((keeper, how));
                self.order.push(piece);
                if how != REFERENCE {
                    self.graph.add_edge(NodeIndex::new(keeper), NodeIndex::new(piece), ());
                }
                waiting.extend(
                    self.graph
                        .neighbors(NodeIndex::new(piece))
                        .map(|it| (it.index(), piece, REFERENCE)),
                );
            }
        }
    }

    /// Passes over the tables that have no symbol.
    fn named_keeper(&self, piece: usize) -> (usize, &'static str) {
        let steps = std::iter::successors(self.kept_by[piece], |it| *self.kept_by.get(it.0)?);
        let is_named =
            |at: usize| self.program.layout.pieces.get(at).is_none_or(|it| !it.aliases.is_empty());
        steps.into_iter().find(|it| is_named(it.0)).expect("every way ends at the root")
    }
}
