//! Gives the old build the new one's names, so that the same thing is the same row on both sides.

use std::borrow::Cow;
use std::collections::BTreeSet;

use dropstat::record::Combine;
use foldhash::{HashMap, HashSet};

use super::compare::{Change, Comparison};
use super::matching::{Evidence, function_of};
use super::totals::{Row, Table, Totals};
use super::{counters, includes};
use crate::names::key::{self, Key};
use crate::names::label::Label;
use crate::names::name::Name;
use crate::pair::Pair;

const FILE_KEYS: [Key; 3] = [Key::UNIT, Key::FILE, Key::HEADER];
pub(super) const FUNCTION_KEYS: [Key; 3] = [Key::FUNCTION, Key("callee"), Key("written_in")];

/// What two builds' symbols say of their names. It holds for every measure.
#[derive(Default)]
pub struct Pairing {
    /// The units that one side alone has, under any name.
    lone_units: Pair<HashSet<Name>>,
    renames: Renames,
    /// Every function that the symbols speak of, also as written.
    known: HashSet<Name>,
    /// Those of which a link keeps one copy.
    shared: HashSet<Name>,
}

#[derive(Default)]
struct Renames {
    units: HashMap<Name, Name>,
    /// By the new name of the unit, or an empty one for all units.
    functions: HashMap<(Name, Name), Name>,
    sources: HashMap<(Name, Name), Name>,
}

/// Two answers to one query, with the same keys and the new side's names.
pub struct Paired<'a> {
    pub tables: Pair<Cow<'a, Table>>,
    /// The units and the functions as written that are taken to have been renamed.
    pub renamed: BTreeSet<Pair<Name>>,
    pub renamed_counters: BTreeSet<Pair<Name>>,
    pairing: &'a Pairing,
    is_exact: bool,
    is_maximum: bool,
}

/// What a measure's own rows may say of names. It is the same whatever they are grouped by, so
/// that any two tables pair alike.
#[derive(Clone)]
pub struct Basis {
    pub is_exact: bool,
    keys: Vec<Key>,
}

impl Basis {
    pub fn of<'a>(sides: impl IntoIterator<Item = &'a Totals>) -> Self {
        let declared = Vec::from_iter(sides.into_iter().flat_map(|side| &side.declarations));
        let keys = declared.iter().flat_map(|it| it.brief_keys()).copied();
        Self {
            is_exact: declared.iter().all(|it| it.is_exact),
            keys: keys.chain([Key::UNIT, Key::FUNCTION, Key::SOURCE]).collect(),
        }
    }

    /// For tables that have names and no values.
    pub fn of_names(&self) -> Self {
        Self { is_exact: false, keys: self.keys.clone() }
    }
}

impl Pairing {
    /// `symbols` are exact answers by unit and function, the most telling first.
    pub fn new(units: Pair<HashSet<Name>>, symbols: &[Pair<&Totals>]) -> Self {
        let mut pairing = Self::default();
        let is_by_unit = units.as_ref().all(|units| !units.is_empty());
        if is_by_unit {
            pairing.lone_units =
                Pair { old: &units.old - &units.new, new: &units.new - &units.old };
        }
        let mut tables: Vec<_> = symbols.iter().map(|&sides| with_common_keys(sides)).collect();
        for table in tables.iter().flat_map(Pair::as_ref) {
            for row in table.regrouped(&[Key::FUNCTION]).rows() {
                let function = row.name(Key::FUNCTION);
                let names = [function, function.source()];
                pairing.known.extend(names);
                pairing.shared.extend(names.into_iter().filter(|_| row.detail().copies > 1));
            }
        }
        pairing.renames = pairing.learn(&mut tables, true, |_| true);
        for (old, new) in &pairing.renames.units {
            pairing.lone_units.old.remove(old);
            pairing.lone_units.new.remove(new);
        }
        pairing
    }

    pub fn lone_units(&self) -> Pair<&HashSet<Name>> {
        self.lone_units.as_ref()
    }

    /// Whether two units' functions of this name are unrelated, and no copies of one.
    pub fn is_private(&self, name: Name, is_exact: bool) -> bool {
        match self.known.is_empty() {
            _ if name.is_nameless() => false,
            true => is_exact && !name.is_empty(),
            false => self.known.contains(&name) && !self.shared.contains(&name),
        }
    }

    pub fn pair<'a>(&'a self, sides: Pair<&'a Totals>) -> Paired<'a> {
        let mut paired = self.pair_tables(with_common_keys(sides), Basis::of(sides));
        paired.is_maximum = sides.any(|side| side.combines(Combine::Maximum));
        // A saved report does not say which of its symbols are names for the same bytes.
        let Pair { old, new } = &mut paired.tables;
        match sides.map(Totals::is_saved) {
            _ if !sides.all(|side| side.combines(Combine::Once)) => {}
            Pair { old: true, new: false } => old.to_mut().take_identities(new),
            Pair { old: false, new: true } => new.to_mut().take_identities(old),
            _ => {}
        }
        paired
    }

    /// The tables have the same keys. What has no symbol, such as a function that is always
    /// inlined, is paired by their own rows.
    pub fn pair_tables<'a>(
        &'a self,
        mut tables: Pair<Cow<'a, Table>>,
        Basis { is_exact, keys }: Basis,
    ) -> Paired<'a> {
        give_same_program(&mut tables);
        let mut renamed = self.renames.apply(&mut tables.old);
        includes::give_same_names(&mut tables);
        let keys = Vec::from_iter(tables.new.keys().iter().copied().filter(|it| keys.contains(it)));
        let evidence = tables.as_ref().map(|table| table.by(&keys));
        let own = self.learn(&mut [evidence], is_exact, |name| !self.known.contains(&name));
        renamed.extend(own.apply(&mut tables.old));
        Paired {
            tables,
            renamed,
            renamed_counters: BTreeSet::new(),
            pairing: self,
            is_exact,
            is_maximum: false,
        }
    }

    /// Leaves the tables changed.
    fn learn(
        &self,
        tables: &mut [Pair<Cow<Table>>],
        is_exact: bool,
        is_open: impl Fn(Name) -> bool,
    ) -> Renames {
        fn borrow<'a>(tables: &'a [Pair<Cow<Table>>]) -> Vec<Pair<&'a Table>> {
            tables.iter().map(|sides| Comparison::of(sides).0).collect()
        }
        let units = Evidence { tables: &borrow(tables), is_exact }.units(self.lone_units());
        let units = units.into_iter().map(|units| (units.old, units.new)).collect();
        let mut renames = Renames { units, ..Renames::default() };
        if !tables.iter().any(|sides| sides.new.has_functions()) {
            return renames;
        }
        for sides in tables.iter_mut() {
            renames.apply(&mut sides.old);
            if self.shared.iter().any(|&name| is_open(name)) {
                *sides = sides.as_ref().map(|table| Cow::Owned(self.with_one_copy(table)));
            }
        }
        let (pairs, unpaired) = Evidence { tables: &borrow(tables), is_exact }.functions(is_open);
        let in_place = pairs.iter().filter(|pair| pair.old.unit == pair.new.unit);
        let taken: HashSet<_> = in_place.map(|pair| (pair.new.unit, pair.new.name)).collect();
        let kept: HashSet<_> = pairs.iter().map(|pair| pair.new.name).collect();
        let source = Name::source;
        let renamed = || pairs.iter().filter(|pair| pair.old.name != pair.new.name);
        // One clone's likeness to another function does not rename a function that is still there.
        let mut gone = HashSet::from_iter(renamed().map(|it| (it.old.unit, source(it.old.name))));
        for row in tables.iter().filter(|_| renamed().next().is_some()).flat_map(|it| it.new.rows())
        {
            gone.remove(&(row.name(Key::UNIT), source(function_of(row))));
        }
        for pair in renamed() {
            let (unit, Pair { old, new }) = (pair.old.unit, pair.map(|it| it.name));
            if unit != pair.new.unit && taken.contains(&(unit, new)) {
                continue;
            }
            // A table without units can still follow a name that is gone from all of them.
            for unit in
                [Some(unit), (!kept.contains(&old)).then(Name::default)].into_iter().flatten()
            {
                renames.functions.insert((unit, old), new);
                if gone.contains(&(pair.old.unit, source(old)))
                    && !taken.contains(&(unit, source(old)))
                {
                    renames.sources.insert((unit, source(old)), source(new));
                }
            }
        }
        // Another clone or static now has its number.
        for item in unpaired.iter().filter(|item| taken.contains(&(item.unit, item.name))) {
            let name = Name::of_text(&format!("{} (old)", item.name));
            renames.functions.insert((item.unit, item.name), name);
        }
        renames
    }

    /// The copies of a shared function become one row, of no unit.
    fn with_one_copy(&self, table: &Table) -> Table {
        let unit = table.column(Key::UNIT);
        table.rewritten(table.keys(), |row, group| {
            if let Some(unit) = unit.filter(|_| self.shared.contains(&function_of(row))) {
                group[unit] = Label::default();
            }
            true
        })
    }
}

/// Two programs under different names are plainly meant to be compared.
fn give_same_program(tables: &mut Pair<Cow<Table>>) {
    let Some(column) = tables.old.column(Key::PROGRAM) else { return };
    let programs = tables.as_ref().map(|table| table.only(Key::PROGRAM)).both();
    if let Some(Pair { new, .. }) = programs.filter(|it| it.old != it.new) {
        let rename = |_: Row, group: &mut [Label]| {
            group[column] = new;
            true
        };
        tables.old = Cow::Owned(tables.old.rewritten(tables.old.keys(), rename));
    }
}

/// A saved report has only the keys that it was saved by.
fn with_common_keys(sides: Pair<&Totals>) -> Pair<Cow<'_, Table>> {
    let mut keys = key::union(sides.new.table.keys(), sides.old.table.keys());
    keys.retain(|&key| sides.all(|side| side.is_saved_by(key)) || sides.new.by.contains(&key));
    sides.map(|side| side.table.by(&keys))
}

impl Renames {
    /// Returns the units and the functions as written that it renamed.
    fn apply(&self, table: &mut Cow<Table>) -> BTreeSet<Pair<Name>> {
        let has_any = |keys: &[Key]| keys.iter().any(|&key| table.column(key).is_some());
        let renames_units = !self.units.is_empty() && has_any(&FILE_KEYS);
        if !renames_units && (self.functions.is_empty() || !table.has_functions()) {
            return BTreeSet::new();
        }
        let mut renamed = HashSet::default();
        // Rows come in runs, so each column remembers its last unit and label, and what became of that.
        let mut latest = vec![None; table.keys().len()];
        let rename = |row: Row, group: &mut [Label]| {
            let unit = row.name(Key::UNIT);
            for ((&key, label), latest) in table.keys().iter().zip(group).zip(&mut latest) {
                latest.take_if(|(asked, _)| *asked != (unit, *label));
                let look_up = || {
                    let new = self.new_name(key, unit, *label);
                    renamed
                        .extend(new.map(|new| Pair { old: label.name(), new }.map(Name::source)));
                    ((unit, *label), new.map_or(*label, Label::from))
                };
                *label = latest.get_or_insert_with(look_up).1;
            }
            true
        };
        *table = Cow::Owned(table.rewritten(table.keys(), rename));
        let is_news = |it: &Pair<Name>| it.old != it.new && !it.new.as_str().ends_with(" (old)");
        renamed.into_iter().filter(is_news).collect()
    }

    /// `unit` is the row's, by its old name.
    fn new_name(&self, key: Key, unit: Name, old: Label) -> Option<Name> {
        let within = |names: &HashMap<_, Name>| {
            let unit = self.units.get(&unit).copied().unwrap_or(unit);
            [unit, Name::default()].iter().find_map(|&it| names.get(&(it, old.name())).copied())
        };
        match key {
            Key::SOURCE => within(&self.sources),
            _ if FUNCTION_KEYS.contains(&key) => within(&self.functions),
            _ if FILE_KEYS.contains(&key) => self.units.get(&old.name()).copied(),
            _ => None,
        }
    }
}

impl Paired<'_> {
    /// Also pairs the counters that a compiler has renamed. Programs select those by name, so their
    /// rows go without this.
    pub fn with_counters(mut self) -> Self {
        self.renamed_counters = counters::rename(&mut self.tables);
        self
    }

    pub fn by(&self, keys: &[Key]) -> Pair<Cow<'_, Table>> {
        let Pair { old, new } = &self.tables;
        let (old, new) = rayon::join(|| old.by(keys), || new.by(keys));
        Pair { old, new }
    }

    /// By `keys` and then the unit. That is empty, except for unrelated functions that share a
    /// name, if `parts` says so of one of them. It gets that one's change, and that of them all.
    /// `None` if no name is parted.
    pub fn namesakes_apart(
        &self,
        keys: &[Key],
        parts: impl Fn(Change, Change) -> bool,
    ) -> Option<Pair<Table>> {
        let is_by_function = [Key::FUNCTION, Key::SOURCE].iter().any(|key| keys.contains(key));
        if !is_by_function
            || keys.contains(&Key::UNIT)
            || self.tables.new.column(Key::UNIT).is_none()
        {
            return None;
        }
        let by_unit = self.by(&key::union(keys, &[Key::UNIT]));
        let by_name = self.by(keys);
        let [each, all] = [&by_unit, &by_name].map(Comparison::of);
        let is_private = |name| self.pairing.is_private(name, self.is_exact);
        let mut groups = HashMap::<_, (usize, bool)>::default();
        for change in each.changes().filter(|change| is_private(function_of(change.row()))) {
            let name = &change.labels()[..keys.len()];
            let (units, is_parted) = groups.entry(name).or_default();
            (*units, *is_parted) = (*units + 1, *is_parted || parts(change, all.find(name)));
        }
        groups.retain(|_, (units, is_parted)| *units > 1 && *is_parted);
        let place = |row: Row, group: &mut [Label]| {
            let name = &row.labels()[..keys.len()];
            let is_parted = groups.contains_key(name);
            // One that only a single side has may have moved, and so meets the others like it.
            let is_on_both = each.find(row.labels()).rows.both().is_some();
            if !is_parted || !is_on_both {
                group[keys.len()] = Label::default();
            }
            // Or it is one more copy of a function from a header, which is no larger for that.
            let is_copy =
                || self.is_maximum && all.find(name).own().sums().all(|it| it == row.sum());
            !is_parted || is_on_both || !is_copy()
        };
        (!groups.is_empty()).then(|| each.0.map(|table| table.rewritten(table.keys(), place)))
    }

    /// For people: namesakes are parted only where their common row would hide a change.
    pub fn telling_rows(&self, keys: &[Key]) -> Pair<Cow<'_, Table>> {
        let is_hidden = |one: Change, all: Change| {
            let (own, common) = (one.own().delta(), all.own().delta());
            self.is_exact
                && own != 0
                && (own.abs() > common.abs() || own.signum() != common.signum())
        };
        let apart = self
            .namesakes_apart(keys, is_hidden)
            .filter(|tables| tables.new.rows().any(|row| !row.label(Key::UNIT).is_empty()));
        apart.map_or_else(|| self.by(keys), |tables| tables.map(Cow::Owned))
    }
}
