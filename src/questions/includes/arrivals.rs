//! The lines that a change has added or taken out, and what they cost.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::cuts::Cut;
use crate::names::header;
use crate::names::name::Name;
use crate::pair::{Pair, Side};
use crate::query::totals::Sum;
use crate::questions::build::Builds;
use crate::read::includes::Includes;
use crate::read::includes::graph::Line;
use crate::read::measures::WORK;

/// So many headers are weighed exactly.
const MOST: usize = 8;
/// A line explains a change only if it has one part in this many of it.
const LEAST_PART: Sum = 10;

/// Those that moved a measure's total by `delta`, the costliest first. New lines that name one header
/// count as one cut, whose saving is in the measure's unit, and is negative for lines that are gone.
pub fn behind(builds: &Builds, measure: &str, delta: Sum) -> Vec<Cut> {
    let side = if delta > 0 { Side::New } else { Side::Old };
    let Some(sides) =
        builds.inventories().map(|it| it.includes.as_ref()).both().filter(|_| delta != 0)
    else {
        return Vec::new();
    };
    let mut cuts = only_in(side, sides);
    let pace = if measure == WORK { sides[side].pace.on_files } else { 1.0 };
    cuts.iter_mut().for_each(|cut| cut.saving = delta.signum() * (cut.saving as f64 / pace) as Sum);
    cuts.retain(|cut| LEAST_PART * cut.saving.abs() >= delta.abs());
    cuts
}

fn only_in(side: Side, sides: Pair<&Includes>) -> Vec<Cut> {
    let (mut known, mut files) = (HashSet::default(), HashSet::default());
    for graph in sides[side.other()].graphs() {
        files.extend(graph.files.iter().map(|file| file.name));
        let own = graph.edges.iter().map(|edge| graph.line(edge)).filter(|line| line.is_own());
        known.extend(own.map(|line| (line.file, header::portable(line.header))));
    }
    // What a new file includes comes with the line that brings that file in.
    let is_new = |line: Line| {
        line.is_own()
            && files.contains(&line.file)
            && !known.contains(&(line.file, header::portable(line.header)))
    };
    let (graphs, mut verdicts) = (sides[side].graphs(), HashMap::default());
    let mut by_header = BTreeMap::<Name, (HashSet<Line>, f64)>::new();
    for graph in &graphs {
        let mut weighed = HashSet::default();
        for edge in &graph.edges {
            let line = graph.line(edge);
            if *verdicts.entry(line).or_insert_with(|| is_new(line)) {
                let (lines, most) = by_header.entry(line.header).or_default();
                lines.insert(line);
                *most += f64::from(edge.saving);
                // Two such lines in one unit save nothing apart.
                if !weighed.insert(edge.to) {
                    *most += graph.inclusive_cost(edge.to as usize);
                }
            }
        }
    }
    let mut likely = Vec::from_iter(by_header.into_values());
    likely.sort_by(|a, b| b.1.total_cmp(&a.1));
    let cut = |(lines, _): (HashSet<Line>, f64)| {
        let mut lines = Vec::from_iter(lines);
        lines.sort_unstable();
        Cut::of(lines, &graphs)
    };
    let mut cuts = Vec::from_iter(likely.into_iter().take(MOST).map(cut));
    cuts.sort_by_key(|cut| Reverse(cut.saving));
    cuts
}
