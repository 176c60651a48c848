//! Why a symbol is in a program, and what a change has brought in.

use foldhash::{HashMap, HashSet};

use super::build::{Build, Builds, Plan, Ticket};
use super::unknowns::{self, Unknowns};
use crate::names::key::Key;
use crate::names::name::Name;
use crate::query::totals::{Query, Row, Sum, Table};
use crate::read::depth::Step;
use crate::read::filter::Pattern;
use crate::read::measures::{DEPTH, IMAGE, REMARKS, RETAINED};

const KEPT_BY: Key = Key("kept_by");
const HOW: Key = Key("how");

#[derive(Clone, Copy)]
pub struct Keepers {
    bytes: Ticket,
    retained: Ticket,
}

/// One step on the way from a symbol to the link itself.
#[derive(Clone, Copy)]
pub struct Hold {
    /// Empty for the link.
    pub keeper: Name,
    pub how: Name,
}

/// One symbol of one program.
pub struct Linked {
    pub program: Name,
    pub symbol: Name,
    /// Its library and object.
    pub origin: [Name; 2],
    /// By region.
    pub bytes: Vec<(Name, Sum)>,
    /// With all that only it leads to.
    pub retained: Option<Sum>,
    pub holds: Vec<Hold>,
    pub path: Vec<Step>,
    pub unknowns: Unknowns,
}

/// A new symbol, with the other new ones that it keeps.
pub struct Arrival {
    pub program: Name,
    pub symbol: Name,
    pub hold: Hold,
    /// In the region where they take most.
    pub bytes: (Name, Sum),
    pub others: usize,
}

#[derive(Default)]
struct Brought {
    regions: HashMap<Name, Sum>,
    symbols: HashSet<Name>,
}

/// By program and symbol.
type Holds = HashMap<[Name; 2], (Hold, Sum)>;

fn symbol_of(row: Row) -> [Name; 2] {
    [Key::PROGRAM, Key::FUNCTION].map(|key| row.name(key))
}

impl Keepers {
    pub fn new(plan: &mut Plan) -> Self {
        let bytes = Query::flat(
            IMAGE,
            &[Key::PROGRAM, Key::FUNCTION, Key::REGION, Key::LIBRARY, Key::OBJECT],
        );
        let retained = Query::flat(RETAINED, &[Key::PROGRAM, Key::FUNCTION, KEPT_BY, HOW]);
        Self { bytes: plan.compare(bytes), retained: plan.compare(retained) }
    }

    /// For [`find`](Self::find).
    pub fn ask_depths(plan: &mut Plan) -> Ticket {
        plan.ask(Query::new(DEPTH, &[Key::PROGRAM, Key::FUNCTION]))
    }

    pub fn symbols(self, build: &Build) -> impl Iterator<Item = Name> {
        build[self.bytes].table.rows().map(|row| row.name(Key::FUNCTION))
    }

    pub fn find(self, pattern: &Pattern, build: &Build, depths: Ticket) -> Vec<Linked> {
        let (holds, depths) = (holds(&build[self.retained].table), &build[depths].table);
        let mut found = HashMap::<_, Vec<Row>>::default();
        let is_wanted = |name: Name| {
            pattern.matches(Key::FUNCTION, name)
                && !name.as_str().trim_end_matches(']').ends_with(".strings")
        };
        let is_followed = build.inventory.has(RETAINED)
            || !build.inventory.has(REMARKS)
                && build
                    .inventory
                    .lacking(RETAINED)
                    .iter()
                    .any(|it| it.why_absent(RETAINED).is_some());
        for table in [&build[self.bytes].table, depths].into_iter().filter(|_| is_followed) {
            let rows = table.rows().filter(|row| is_wanted(row.name(Key::FUNCTION)));
            rows.for_each(|row| {
                found
                    .entry(symbol_of(row))
                    .or_default()
                    .extend((!std::ptr::eq(table, depths)).then_some(row))
            });
        }
        let describe = |([program, symbol], mut rows): ([Name; 2], Vec<Row>)| {
            rows.sort_by_key(|row| [Key::REGION, Key::OBJECT].map(|key| row.name(key)));
            let regions = rows.chunk_by(|a, b| a.name(Key::REGION) == b.name(Key::REGION));
            let mut seen = HashSet::default();
            let hold = |symbol| holds.get(&[program, symbol]).map(|it| it.0);
            let graph = build.inventory.depths().find(|it| it.program == program);
            Linked {
                program,
                symbol,
                origin: rows
                    .first()
                    .map(|row| [Key::LIBRARY, Key::OBJECT].map(|key| row.name(key)))
                    .unwrap_or_default(),
                bytes: regions
                    .map(|rows| (rows[0].name(Key::REGION), rows.iter().map(|row| row.sum()).sum()))
                    .collect(),
                retained: holds.get(&[program, symbol]).map(|it| it.1),
                holds: std::iter::successors(hold(symbol), |it| hold(it.keeper))
                    .take_while(|it| seen.insert(it.keeper))
                    .collect(),
                path: graph.and_then(|it| it.path(symbol)).unwrap_or_default(),
                unknowns: unknowns::behind(
                    depths.find(&[program.into(), symbol.into()]),
                    &build.inventory,
                ),
            }
        };
        let mut found = Vec::from_iter(found.into_iter().map(describe));
        found.sort_by_key(|it| (it.program, it.symbol));
        found
    }

    /// The largest first.
    pub fn arrivals(self, builds: &Builds) -> Vec<Arrival> {
        if builds.answers(self.retained).new.table.is_empty()
            || builds.answers(self.bytes).old.table.is_empty()
        {
            return Vec::new();
        }
        let (holds, bytes) =
            (holds(&builds.answers(self.retained).new.table), builds.paired(self.bytes).tables);
        let source = |[program, name]: [Name; 2]| (program, name.source());
        let old = HashSet::from_iter(bytes.old.rows().map(|row| source(symbol_of(row))));
        let old_programs = HashSet::from_iter(old.iter().map(|it| it.0));
        let is_new = |symbol: &[Name; 2]| {
            old_programs.contains(&symbol[0])
                && !old.contains(&source(*symbol))
                && holds.contains_key(symbol)
        };
        let first = |symbol: [Name; 2]| {
            let keeper = |it: &[Name; 2]| Some([it[0], holds[it].0.keeper]).filter(is_new);
            std::iter::successors(Some(symbol).filter(is_new), keeper).take(holds.len()).last()
        };
        // The strings and tables of a new object come with its symbols.
        let object = |row: Row| [Key::PROGRAM, Key::LIBRARY, Key::OBJECT].map(|key| row.name(key));
        let has_old_symbol = |row: &Row| {
            !row.name(Key::FUNCTION).is_nameless() && old.contains(&source(symbol_of(*row)))
        };
        let old_objects = HashSet::from_iter(
            bytes.old.rows().chain(bytes.new.rows().filter(has_old_symbol)).map(object),
        );
        let mut named = Vec::from_iter(
            bytes
                .new
                .rows()
                .filter_map(|row| Some((row.sum(), object(row), first(symbol_of(row))?))),
        );
        named.sort_unstable();
        let by_object: HashMap<_, _> = named
            .into_iter()
            .map(|it| (it.1, it.2))
            .filter(|it| !old_objects.contains(&it.0))
            .collect();
        let mut brought = HashMap::<_, Brought>::default();
        for row in bytes.new.rows() {
            let [program, name] = symbol_of(row);
            let owner = first([program, name]).or_else(|| first([program, name.source()]));
            let Some(owner) = owner
                .or_else(|| by_object.get(&object(row)).copied().filter(|_| name.is_nameless()))
            else {
                continue;
            };
            let Brought { regions, symbols } = brought.entry(owner).or_default();
            *regions.entry(row.name(Key::REGION)).or_default() += row.sum();
            symbols.extend(
                (!name.is_nameless() && holds.contains_key(&[program, name])).then_some(name),
            );
        }
        let describe =
            |([program, symbol], Brought { regions, symbols }): ([Name; 2], Brought)| Arrival {
                program,
                symbol,
                hold: holds[&[program, symbol]].0,
                bytes: regions.into_iter().min_by_key(|it| (-it.1, it.0)).unwrap_or_default(),
                others: symbols.len().saturating_sub(1),
            };
        let mut arrivals = Vec::from_iter(brought.into_iter().map(describe));
        arrivals.sort_by_key(|it| (-it.bytes.1, it.program, it.symbol));
        arrivals
    }
}

/// Of namesakes, the one that retains most stands for all.
fn holds(retained: &Table) -> Holds {
    let mut rows = Vec::from_iter(retained.rows());
    rows.sort_by_key(|row| (row.sum(), row.name(KEPT_BY), row.name(HOW)));
    rows.into_iter()
        .map(|row| {
            (symbol_of(row), (Hold { keeper: row.name(KEPT_BY), how: row.name(HOW) }, row.sum()))
        })
        .collect()
}
