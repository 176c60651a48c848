//! Turns one file's rows of one measure into groups, as a query and the filter ask.

use dropstat::record::{Combine, FrameId, KeyKind};
use foldhash::{HashMap, HashSet};

use super::Query;
use super::table::{Flags, Sum, Table};
use crate::names::key::{self, Key};
use crate::names::label::Label;
use crate::names::name::Name;
use crate::read::cursor::Cursor;
use crate::read::declaration::{Declaration, Source};

pub struct Grouping {
    pub declaration: Declaration,
    /// The keys asked for, or those that suit the file.
    pub by: Vec<Key>,
    sampling_period: f64,
    /// One for each of the table's keys, unless the measure lacks it.
    sources: Vec<Option<Source>>,
    /// The filtered keys that the cursor has not already judged.
    conditions: Vec<(Key, Source)>,
    /// Which fields anything here reads.
    pub needed: Vec<bool>,
    flags: Vec<(usize, Flags)>,
    /// The flag whose rows are left out.
    hidden: Option<usize>,
    identity: Option<usize>,
    chains: Vec<usize>,
    /// The chain that inclusive totals go along.
    inclusive: Option<usize>,
    /// Rows with chains wait here until the file has given all its links.
    waiting: Table,
    derived: HashMap<(Key, Label), Label>,
    group: Vec<Label>,
    table: Table,
}

impl Grouping {
    /// `judged` are the keys whose filters the cursor applies to these rows itself.
    pub fn new(
        declaration: Declaration,
        sampling_period: u64,
        query: &Query,
        cursor: &Cursor,
        judged: &[Key],
    ) -> Self {
        let mut by = query.by.clone();
        if by.is_empty() {
            by.clone_from(&declaration.default_keys);
            by.truncate(if query.is_for_people { declaration.brief_keys } else { usize::MAX });
        }
        let keys = key::union(&by, &query.detail);
        let sources: Vec<_> = keys.iter().map(|&key| declaration.source(key)).collect();
        let filter = cursor.filter;
        let condition = |key| {
            // A report saved by source can still be narrowed to one function.
            let stand_in = || declaration.source(Key::SOURCE).filter(|_| key == Key::FUNCTION);
            Some((key, declaration.source(key).or_else(stand_in)?))
        };
        let conditions: Vec<_> = filter
            .keys()
            .into_iter()
            .filter(|key| !judged.contains(key))
            .filter_map(condition)
            .collect();
        let flag = |place: usize| (place, Flags::of(declaration.fields[place].0));
        let flags: Vec<_> = declaration.places_of(KeyKind::Flag).map(flag).collect();
        let identity = declaration.places_of(KeyKind::Identity).next();

        let mut needed = vec![false; declaration.fields.len()];
        let read = sources.iter().flatten().chain(conditions.iter().map(|(_, source)| source));
        let places = read.flat_map(Source::places).copied();
        let instance = declaration.place_of(Key::INSTANCE).filter(|_| filter.has(Key::PASS));
        for place in places.chain(flags.iter().map(|flag| flag.0)).chain(identity).chain(instance) {
            needed[place] = true;
        }
        Self {
            sampling_period: sampling_period as f64,
            sources,
            conditions,
            flags,
            hidden: declaration.place_of(Key::SYSTEM).filter(|_| !filter.system_headers),
            identity,
            chains: declaration.places_of(KeyKind::Chain).filter(|&place| needed[place]).collect(),
            needed,
            inclusive: declaration.inclusive_place(&keys),
            waiting: Table::new(declaration.fields.iter().map(|field| field.0).collect()),
            derived: HashMap::default(),
            group: Vec::new(),
            table: Table::new(keys),
            by,
            declaration,
        }
    }

    /// Call it before the first row.
    pub fn reserve(&mut self, groups: usize) {
        self.table = Table::with_room(self.table.keys().into(), groups);
    }

    /// Takes a row, in which a chain is the number of its frame. Rows with the same `identity`
    /// count once, as do those that the declaration says so of.
    #[inline]
    pub fn add(&mut self, cursor: &Cursor, fields: &[Label], identity: Name, amount: Sum) {
        if self.chains.is_empty() {
            self.add_own(cursor, fields, &[], identity, amount);
        } else {
            let place = self.waiting.place(fields);
            match self.declaration.combine {
                Combine::Maximum => self.waiting.add_once(place, Name::default(), amount),
                _ => self.waiting.add(place, amount),
            }
        }
    }

    pub fn finish(mut self, cursor: &Cursor) -> Table {
        let waiting = std::mem::take(&mut self.waiting);
        for row in waiting.rows() {
            let mut fields = row.labels().to_vec();
            let mut frames = vec![FrameId::default(); fields.len()];
            for &place in &self.chains {
                frames[place] = FrameId(fields[place].number().unwrap_or(0) as u32);
                fields[place] = cursor.dictionary.frame_name(frames[place]).into();
            }
            self.add_own(cursor, &fields, &frames, Name::default(), row.sum());
            if let Some(place) = self.inclusive.filter(|_| row.sum() != 0) {
                self.add_to_enclosing(cursor, fields, &frames, place, row.sum());
            }
        }
        if self.inclusive.is_some() {
            (0..self.table.len() as u32).for_each(|place| self.table.detail_mut(place).units = 1);
        }
        self.table
    }

    #[inline]
    fn add_own(
        &mut self,
        cursor: &Cursor,
        fields: &[Label],
        frames: &[FrameId],
        identity: Name,
        amount: Sum,
    ) {
        let Some(place) = self.place(cursor, fields, frames) else { return };
        let identity = self.identity.map_or(identity, |field| fields[field].name());
        match self.declaration.combine {
            Combine::Maximum => self.table.add_once(place, Name::default(), amount),
            _ if identity.is_empty() => self.table.add(place, amount),
            _ => self.table.add_once(place, identity, amount),
        }
        if self.sampling_period > 0.0 {
            // The number of samples varies as a Poisson count does.
            self.table.detail_mut(place).variance += amount.abs() as f64 * self.sampling_period;
        }
        for &(field, flag) in &self.flags {
            if fields[field] == true.into() {
                self.table.detail_mut(place).flags.add(flag);
            }
        }
    }

    /// Adds to the total of each group that the row lies in, once, however often it recurs.
    fn add_to_enclosing(
        &mut self,
        cursor: &Cursor,
        mut fields: Vec<Label>,
        frames: &[FrameId],
        chain: usize,
        amount: Sum,
    ) {
        let mut places = HashSet::default();
        for frame in cursor.dictionary.enclosing(frames[chain]) {
            fields[chain] = cursor.dictionary.frame_name(frame).into();
            places.extend(self.place(cursor, &fields, frames));
        }
        for place in places {
            let detail = self.table.detail_mut(place);
            detail.total += amount;
            detail.total_variance += amount.abs() as f64 * self.sampling_period;
        }
    }

    /// The place of the row's group, if the row passes the filter.
    #[inline]
    fn place(&mut self, cursor: &Cursor, fields: &[Label], frames: &[FrameId]) -> Option<u32> {
        let is_hidden = self.hidden.is_some_and(|flag| fields[flag] == true.into());
        if is_hidden || !self.conditions.is_empty() && !self.passes(cursor, fields, frames) {
            return None;
        }
        self.group.clear();
        for (source, &key) in self.sources.iter().zip(self.table.keys()) {
            self.group.push(match source {
                None => Label::default(),
                Some(Source::Field(place)) => fields[*place],
                Some(Source::WholeChain(place)) => cursor.dictionary.chain(frames[*place]),
                Some(derived) => label(&mut self.derived, key, derived, fields),
            });
        }
        Some(self.table.place(&self.group))
    }

    fn passes(&mut self, cursor: &Cursor, fields: &[Label], frames: &[FrameId]) -> bool {
        self.conditions.iter().all(|(key, source)| {
            let mut name = |fields: &[Label]| label(&mut self.derived, *key, source, fields).name();
            // A chain that is not shown passes by any of its frames.
            let is_shown =
                |place| self.sources.iter().flatten().any(|it| it.places().contains(place));
            let unshown = source
                .places()
                .iter()
                .find(|&place| self.chains.contains(place) && !is_shown(place));
            let mut names = vec![name(fields)];
            if let Some(&chain) = unshown {
                let mut fields = fields.to_vec();
                for frame in cursor.dictionary.enclosing(frames[chain]) {
                    fields[chain] = cursor.dictionary.frame_name(frame).into();
                    names.push(name(&fields));
                }
            }
            let instance = self.declaration.place_of(Key::INSTANCE).filter(|_| *key == Key::PASS);
            names.extend(instance.map(|place| fields[place].name()));
            cursor.admits(*key, &names)
        })
    }
}

/// A key's label in a row. Of a chain, that of its innermost frame.
fn label(
    derived: &mut HashMap<(Key, Label), Label>,
    key: Key,
    source: &Source,
    fields: &[Label],
) -> Label {
    let base = source.base(fields);
    match source {
        Source::Derived(_, derive) if !base.is_empty() => {
            *derived.entry((key, base)).or_insert_with(|| derive(base.name().as_str()).into())
        }
        _ => base,
    }
}
