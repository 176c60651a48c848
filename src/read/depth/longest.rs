//! The deepest way down from each function of a call graph.
//!
//! In a circle of calls, some functions are *counted*: enough of them that every round passes one.
//! Each of their frames, but the last on the stack, is followed by the deepest way to the next.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::{Function, Gap};
use crate::names::label::Label;
use crate::names::name::Name;
use crate::read::Sum;

/// One function on a path.
#[derive(Clone, Copy)]
pub struct Step {
    pub function: Name,
    /// What one frame of it holds while the path goes on.
    pub bytes: Sum,
    pub times: Sum,
    /// Its place among all steps.
    pub next: Option<usize>,
}

#[derive(Clone, Copy, Default)]
pub struct Way {
    pub bytes: Sum,
    /// Its first step.
    pub first: usize,
    /// Whether the function can reach a gap.
    pub is_short: bool,
}

pub struct Ways {
    /// Each comes after its next.
    pub(super) steps: Vec<Step>,
    ways: Vec<Way>,
}

/// The deepest way from a function of a circle to a counted one, as its bytes and its first call.
type Arcs = HashMap<usize, (Sum, (usize, Sum))>;

impl Ways {
    /// Marks the recursion that has no limit.
    pub(super) fn find(functions: &mut [Function]) -> Self {
        let mut graph = DiGraph::<(), ()>::new();
        let nodes = Vec::from_iter(functions.iter().map(|_| graph.add_node(())));
        for (caller, function) in nodes.iter().zip(&*functions) {
            function.calls.iter().for_each(|call| _ = graph.add_edge(*caller, nodes[call.0], ()));
        }
        let mut ways = Self { steps: Vec::new(), ways: vec![Way::default(); functions.len()] };
        // Callees come first.
        for group in kosaraju_scc(&graph) {
            let mut members = Vec::from_iter(group.iter().map(|it| it.index()));
            members.sort_unstable();
            ways.add(&members, functions);
        }
        ways
    }

    fn add(&mut self, members: &[usize], functions: &mut [Function]) {
        let (order, counted) = break_circles(members, functions);
        let is_member = |place: usize| members.binary_search(&place).is_ok();
        let mut arcs = Arcs::default();
        for &place in &order {
            let Function { name, frame, calls, .. } = &functions[place];
            let further = calls
                .iter()
                .filter(|call| !counted.contains(&call.0))
                .map(|&(callee, bytes)| (bytes + self.ways[callee].bytes, bytes, callee));
            self.ways[place] = match further.max().filter(|it| it.0 > *frame) {
                Some((_, bytes, callee)) => self.before(Some(self.ways[callee]), *name, bytes, 1),
                None => self.before(None, *name, *frame, 1),
            };
            let arc = |&call: &(usize, Sum)| {
                Some((
                    call.1 + if counted.contains(&call.0) { 0 } else { arcs.get(&call.0)?.0 },
                    call,
                ))
            };
            let deepest = calls.iter().filter_map(arc).max();
            arcs.extend(deepest.map(|it| (place, it)));
        }
        // A circle of jumps uses no more stack for each round.
        if members
            .iter()
            .flat_map(|&it| &functions[it].calls)
            .any(|call| call.1 > 0 && is_member(call.0))
        {
            for &place in &counted {
                let function = &mut functions[place];
                function.gaps.extend(function.most_frames.is_none().then_some(Gap::Recursion));
            }
        }
        if let Some(circle) = self.round_the_circle(&counted, &arcs, functions) {
            for &place in order
                .iter()
                .filter(|it| !counted.contains(it))
                .chain(order.iter().filter(|it| counted.contains(it)))
            {
                let (name, (_, (callee, bytes))) = (functions[place].name, arcs[&place]);
                let way = match counted.contains(&place) {
                    true if self.steps[circle.first].function == name => circle,
                    true => self.before(Some(circle), name, 0, 1),
                    false => self.before(
                        Some(if counted.contains(&callee) { circle } else { self.ways[callee] }),
                        name,
                        bytes,
                        1,
                    ),
                };
                self.ways[place] =
                    if way.bytes > self.ways[place].bytes { way } else { self.ways[place] };
            }
        }
        let is_short = members.iter().map(|&it| &functions[it]).any(|it| {
            !it.gaps.is_empty() || it.calls.iter().any(|call| self.ways[call.0].is_short)
        });
        members.iter().for_each(|&it| self.ways[it].is_short = is_short);
    }

    /// The deepest way from any counted function. One that has no limit is taken not to recur.
    fn round_the_circle(
        &mut self,
        counted: &HashSet<usize>,
        arcs: &Arcs,
        functions: &[Function],
    ) -> Option<Way> {
        let mut places = Vec::from_iter(counted.iter().copied());
        places.sort_unstable();
        let frames = |place: usize| functions[place].most_frames.unwrap_or(0);
        let last = *places
            .iter()
            .max_by_key(|&&it| self.ways[it].bytes - frames(it).min(1) * arcs[&it].0)?;
        let mut way = self.ways[last];
        for place in places {
            let times = frames(place) - Sum::from(place == last);
            let next = |it: &usize| Some(arcs[it].1.0).filter(|callee| !counted.contains(callee));
            let arc =
                Vec::from_iter(std::iter::successors(Some(place).filter(|_| times > 0), next));
            way = arc.iter().rev().fold(way, |way, it| {
                self.before(Some(way), functions[*it].name, arcs[it].1.1, times)
            });
        }
        Some(way)
    }

    fn before(&mut self, rest: Option<Way>, function: Name, bytes: Sum, times: Sum) -> Way {
        self.steps.push(Step { function, bytes, times, next: rest.map(|it| it.first) });
        Way {
            bytes: bytes * times + rest.map_or(0, |it| it.bytes),
            first: self.steps.len() - 1,
            is_short: false,
        }
    }

    pub fn of(&self, function: usize) -> Way {
        self.ways[function]
    }

    pub fn steps(&self, first: usize) -> impl Iterator<Item = Step> {
        std::iter::successors(Some(self.steps[first]), |step| Some(self.steps[step.next?]))
    }

    /// For each step, the path up to it from the deepest function.
    pub fn labels(&self) -> Vec<Label> {
        let mut labels = Vec::<Label>::new();
        for Step { function, times, next, .. } in &self.steps {
            let name = if *times > 1 {
                Name::of_text(&format!("{function} ×{times}"))
            } else {
                *function
            };
            labels.push(next.map(|it| labels[it]).unwrap_or_default().then(name));
        }
        labels
    }
}

/// The counted functions, after an order in which each member follows its other callees.
fn break_circles(members: &[usize], functions: &[Function]) -> (Vec<usize>, HashSet<usize>) {
    let is_member = |place: usize| members.binary_search(&place).is_ok();
    let is_circle =
        members.len() > 1 || functions[members[0]].calls.iter().any(|call| call.0 == members[0]);
    let mut counted = HashSet::from_iter(
        members.iter().copied().filter(|&it| is_circle && functions[it].most_frames.is_some()),
    );
    // Where the search starts is likely to be counted, so it is the function that most calls lead to.
    let mut callers = HashMap::<_, usize>::default();
    members
        .iter()
        .flat_map(|&it| &functions[it].calls)
        .for_each(|call| *callers.entry(call.0).or_default() += 1);
    let mut starts = members.to_vec();
    starts.sort_by_key(|it| std::cmp::Reverse(callers.get(it)));
    let (mut order, mut is_open, mut trail) = (Vec::new(), HashMap::default(), Vec::new());
    for start in starts {
        if let Entry::Vacant(unseen) = is_open.entry(start) {
            unseen.insert(true);
            trail.push((start, functions[start].calls.iter()));
        }
        while let Some((place, calls)) = trail.last_mut() {
            let next = calls.map(|call| call.0).find(|&it| is_member(it) && !counted.contains(&it));
            match next.map(|callee| (callee, is_open.get(&callee))) {
                Some((callee, Some(true))) => _ = counted.insert(callee),
                Some((_, Some(false))) => {}
                Some((callee, None)) => {
                    is_open.insert(callee, true);
                    trail.push((callee, functions[callee].calls.iter()));
                }
                None => {
                    is_open.insert(*place, false);
                    order.push(*place);
                    trail.pop();
                }
            }
        }
    }
    (order, counted)
}
