//! How one header gets into a build, and what that costs.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::cuts::Cut;
use crate::names::key::Key;
use crate::names::name::Name;
use crate::query::totals::Sum;
use crate::read::filter::Pattern;
use crate::read::includes::graph::{Graph, Line, UNIT, UNWRITTEN, is_own};
use crate::read::includes::{Compile, Includes};

/// All times are in nanoseconds.
pub struct Header {
    pub name: Name,
    /// How many compiles depend on it, and their time.
    pub compiles: usize,
    pub rebuild: Sum,
    /// With all that it includes.
    pub inclusive: Sum,
    /// The costliest first.
    pub ways: Vec<Way>,
    /// What removing the project's lines among those would save.
    pub together: Sum,
}

/// The last line that the project has on a way to the header.
#[derive(Clone, Copy)]
pub struct Way {
    pub line: Line,
    pub compiles: usize,
    /// What the line would cost if nothing came before it.
    pub inclusive: Sum,
    pub saving: Sum,
}

/// The headers that a name stands for. Folders are optional, and so are `<>` and quotes.
pub fn named(text: &str, includes: &Includes) -> BTreeSet<Name> {
    let bare = text.trim_matches(['<', '>', '"']).trim_start_matches("./");
    let patterns = [Pattern::from(bare), Pattern::from(&*format!("*/{bare}"))];
    let all = HashSet::from_iter(includes.compiles.iter().flat_map(|it| includes.headers_of(it)));
    let matching = |it: &Pattern| {
        BTreeSet::from_iter(all.iter().copied().filter(|&name| it.matches(Key::HEADER, name)))
    };
    patterns.iter().map(matching).find(|names| !names.is_empty()).unwrap_or_default()
}

pub fn is_spelt_as_one(text: &str) -> bool {
    text.starts_with('<') || [".h", ".hh", ".hpp", ".hxx"].iter().any(|end| text.ends_with(end))
}

impl Header {
    pub fn new(name: Name, includes: &Includes) -> Self {
        let depends = |it: &&Compile| includes.headers_of(it).contains(&name);
        let users: Vec<_> = includes.compiles.par_iter().filter(depends).collect();
        let of_compiles: Vec<_> =
            users.par_iter().filter_map(|it| in_compile(name, &it.graph)).collect();
        let mut ways = HashMap::<Line, Way>::default();
        for &more in of_compiles.iter().flat_map(|it| &it.1) {
            let way = ways.entry(more.line).or_insert(Way {
                compiles: 0,
                inclusive: 0,
                saving: 0,
                ..more
            });
            way.compiles += 1;
            way.inclusive += more.inclusive;
            way.saving += more.saving;
        }
        let mut ways = Vec::from_iter(ways.into_values());
        ways.sort_unstable_by_key(|it| {
            (it.line.header != name, Reverse((it.inclusive, it.saving)), it.line)
        });
        let own =
            ways.iter().map(|way| way.line).filter(|line| line.is_own() && line.header == name);
        Self {
            name,
            compiles: users.len(),
            rebuild: users.iter().map(|it| it.time as Sum).sum(),
            inclusive: of_compiles.iter().map(|it| it.0 as Sum).sum(),
            together: Cut::of(own.collect(), &includes.graphs()).saving,
            ways,
        }
    }
}

fn in_compile(name: Name, graph: &Graph) -> Option<(f64, Vec<Way>)> {
    let header = graph.find(name).filter(|&it| it != UNIT)?;
    let is_written_here = |file: usize| file == UNIT || is_own(graph.files[file].name);
    let mut includers = vec![Vec::new(); graph.files.len()];
    graph
        .edges
        .iter()
        .filter(|it| it.number != UNWRITTEN)
        .for_each(|it| includers[it.to as usize].push(it));
    let (mut waiting, mut seen, mut ways) =
        (vec![header], HashSet::from_iter([header]), Vec::new());
    let mut costs = HashMap::default();
    while let Some(file) = waiting.pop() {
        for &edge in &includers[file] {
            if is_written_here(edge.from as usize) {
                let inside = *costs.entry(file).or_insert_with(|| graph.inclusive_cost(file));
                let (inclusive, saving) =
                    ((inside + f64::from(edge.cost)) as Sum, edge.saving as Sum);
                ways.push(Way { line: graph.line(edge), compiles: 1, inclusive, saving });
            } else if seen.insert(edge.from as usize) {
                waiting.push(edge.from as usize);
            }
        }
    }
    let readings: f32 = includers[header].iter().map(|edge| edge.cost).sum();
    Some((graph.inclusive_cost(header) + f64::from(readings), ways))
}
