//! Turns one file's rows of one measure into groups, as a query and the filter ask.

use std::mem;

use dropstat::record::{Combine, FrameId, KeyKind};

use super::inclusive::Inclusive;
use super::pairing::FUNCTION_KEYS;
use super::table::{Flags, Table};
use super::totals::{Query, Sum, Totals};
use crate::names::key::{self, Key};
use crate::names::label::Label;
use crate::names::name::Name;
use crate::read::cursor::{Cursor, Measure};
use crate::read::declaration::{Declaration, Fields, Source};
use crate::read::dictionary::frame_of;
use crate::read::measures::Noise;

pub struct Grouping {
    declaration: Declaration,
    /// The keys asked for, or those that suit the file.
    by: Vec<Key>,
    noise: Noise,
    /// One for each of the table's keys, unless the measure lacks it.
    sources: Vec<Option<Source>>,
    /// The filtered keys that the cursor has not already judged.
    conditions: Vec<(Key, Source)>,
    /// Which fields anything here reads.
    pub needed: Fields,
    flags: Vec<(usize, Flags)>,
    /// The flag whose rows are left out.
    hidden: Option<usize>,
    identity: Option<usize>,
    chains: Vec<usize>,
    /// The chain that inclusive totals go along.
    inclusive: Option<usize>,
    /// Totals and conditions follow links, so their rows wait here until the file has given them all.
    waiting: Table,
    /// The places of the fields that those keep.
    kept: Vec<usize>,
    /// Room for the row at hand, so that no row allocates.
    row: Named,
    group: Vec<Label>,
    table: Table,
}

/// A row's fields with each chain's innermost name, and by the same places the chains' frames.
#[derive(Default)]
struct Named {
    fields: Vec<Label>,
    frames: Vec<FrameId>,
}

impl Grouping {
    pub fn new(measure: &Measure, query: &Query, cursor: &Cursor) -> Self {
        let declaration = measure.declaration.clone();
        let by = (query.choose)(&declaration, &query.by);
        let mut keys = key::union(&by, &query.detail);
        if declaration.is_of_counters() {
            keys = key::union(&keys, &query.counter_detail);
        }
        if query.is_for_pairing {
            if declaration.is_saved {
                keys = key::union(&keys, &declaration.default_keys);
            }
            if keys.iter().any(|key| *key == Key::SOURCE || FUNCTION_KEYS.contains(key)) {
                let is_telling =
                    declaration.is_exact && declaration.inclusive_place(&keys).is_none();
                let telling = if is_telling { declaration.brief_keys() } else { &[] };
                let function = declaration.has(Key::FUNCTION).then_some(Key::FUNCTION);
                keys = key::union(&keys, &[&[Key::UNIT], function.as_slice(), telling].concat());
            }
            // A line that has moved is known by its file and its header.
            let of_lines = [Key::FILE, Key::LINE, Key::HEADER];
            if of_lines.iter().all(|&it| declaration.has(it))
                && of_lines.iter().any(|it| keys.contains(it))
            {
                keys = key::union(&keys, &of_lines);
            }
        }
        let sources: Vec<_> = keys.iter().map(|&key| declaration.source(key)).collect();
        let filter = cursor.filter;
        let condition = |key| {
            // A report saved by source can still be narrowed to one function.
            let stand_in = || declaration.source(Key::SOURCE).filter(|_| key == Key::FUNCTION);
            Some((key, declaration.source(key).or_else(stand_in)?))
        };
        let is_open = |key: &Key| *key != Key::UNIT && !measure.judged.contains(key);
        let conditions: Vec<_> =
            filter.keys().into_iter().filter(is_open).filter_map(condition).collect();
        let flag = |place: usize| (place, Flags::of(declaration.fields[place].0));
        let flags: Vec<_> = declaration.places_of(KeyKind::Flag).map(flag).collect();
        let identity = declaration.places_of(KeyKind::Identity).next();

        let read = sources.iter().flatten().chain(conditions.iter().map(|(_, source)| source));
        let places = read.flat_map(Source::places).copied();
        let instance = declaration.place_of(Key::INSTANCE).filter(|_| filter.has(Key::PASS));
        let needed: Fields =
            places.chain(flags.iter().map(|flag| flag.0)).chain(identity).chain(instance).collect();
        let kept = Vec::from_iter((0..declaration.fields.len()).filter(|&it| needed.has(it)));
        Self {
            noise: measure.noise,
            sources,
            conditions,
            flags,
            hidden: declaration.place_of(Key::SYSTEM).filter(|_| !filter.system_headers),
            identity,
            chains: declaration
                .places_of(KeyKind::Chain)
                .filter(|&place| needed.has(place))
                .collect(),
            needed,
            inclusive: declaration.inclusive_place(&keys).filter(|_| query.is_inclusive),
            waiting: Table::new(kept.iter().map(|&place| declaration.fields[place].0).collect()),
            kept,
            row: Named::default(),
            group: Vec::new(),
            table: Table::new(keys),
            by,
            declaration,
        }
    }

    /// Takes a row, in which a chain is the number of its frame.
    #[inline]
    pub fn add(&mut self, cursor: &Cursor, fields: &[Label], amount: Sum) {
        let drift = self.noise.drift_of(amount);
        if self.chains.is_empty() {
            return self.add_own(cursor, fields, &[], amount, drift);
        }
        if self.inclusive.is_none() && self.conditions.is_empty() {
            let mut row = mem::take(&mut self.row);
            fields.clone_into(&mut row.fields);
            self.name_chains(cursor, &mut row);
            self.add_own(cursor, &row.fields, &row.frames, amount, drift);
            self.row = row;
            return;
        }
        self.group.clear();
        self.group.extend(self.kept.iter().map(|&place| fields[place]));
        let place = self.waiting.place(&self.group);
        match self.declaration.combine {
            Combine::Maximum => self.waiting.add_once(place, Name::default(), amount),
            _ => self.waiting.add(place, amount),
        }
        if drift > 0.0 {
            self.waiting.detail_mut(place).add_drift(drift);
        }
    }

    pub fn finish(mut self, cursor: &Cursor) -> Totals {
        let (waiting, mut row) = (mem::take(&mut self.waiting), mem::take(&mut self.row));
        for waited in waiting.rows() {
            self.restore(cursor, waited.labels(), &mut row);
            self.add_own(cursor, &row.fields, &row.frames, waited.sum(), waited.detail().drift);
        }
        if let Some(chain) = self.inclusive {
            self.add_totals(cursor, &waiting, chain, row);
        }
        Totals::new(self.by, self.table, self.declaration)
    }

    fn add_totals(&mut self, cursor: &Cursor, waiting: &Table, chain: usize, mut row: Named) {
        let column = self.kept.partition_point(|&place| place < chain);
        // Rows of one kind differ only in that chain.
        let (mut kinds, mut alike) = (Table::new(waiting.keys().into()), Vec::new());
        for waited in waiting.rows().filter(|it| it.sum() != 0) {
            waited.labels().clone_into(&mut self.group);
            let frame = frame_of(mem::take(&mut self.group[column]));
            alike.push((kinds.place(&self.group), frame.0, waited.sum()));
        }
        alike.sort_unstable();
        let mut inclusive = Inclusive::default();
        for rows in alike.chunk_by(|a, b| a.0 == b.0) {
            self.restore(cursor, kinds.row(rows[0].0).labels(), &mut row);
            let rows = rows.iter().map(|&(_, frame, sum)| (FrameId(frame), sum));
            let place_of = |frame| {
                row.fields[chain] = cursor.dictionary.frame_name(frame).into();
                row.frames[chain] = frame;
                self.place(cursor, &row.fields, &row.frames)
            };
            for &(place, total, size) in inclusive.totals(cursor, rows, place_of) {
                let detail = self.table.detail_mut(place);
                detail.total += total;
                detail.total_variance += self.noise.variance(size);
            }
        }
        // An assembler works on the unit of its compiler.
        if !cursor.process().is_from(b"as") {
            (0..self.table.len() as u32).for_each(|place| self.table.detail_mut(place).units = 1);
        }
    }

    #[inline]
    fn add_own(
        &mut self,
        cursor: &Cursor,
        fields: &[Label],
        frames: &[FrameId],
        amount: Sum,
        drift: f64,
    ) {
        let Some(place) = self.place(cursor, fields, frames) else { return };
        let identity = self.identity.map(|field| fields[field].name()).unwrap_or_default();
        match self.declaration.combine {
            Combine::Maximum => self.table.add_once(place, Name::default(), amount),
            _ if identity.is_empty() => self.table.add(place, amount),
            Combine::Once if amount == 0 => self.table.override_once(place, identity),
            _ => self.table.add_once(place, identity, amount),
        }
        if let Some(&path) = fields.get(self.declaration.fields.len()) {
            self.table.detail_mut(place).add_path((amount as u64, path));
        }
        if !self.declaration.is_exact {
            let detail = self.table.detail_mut(place);
            detail.variance += self.noise.variance(amount);
            detail.add_drift(drift);
        }
        for &(field, flag) in &self.flags {
            if fields[field] == true.into() {
                self.table.detail_mut(place).flags.add(flag);
            }
        }
    }

    /// Makes a row of one that has waited.
    fn restore(&self, cursor: &Cursor, kept: &[Label], row: &mut Named) {
        row.fields.resize(self.declaration.fields.len(), Label::default());
        self.kept.iter().zip(kept).for_each(|(&place, &label)| row.fields[place] = label);
        self.name_chains(cursor, row);
    }

    #[inline]
    fn name_chains(&self, cursor: &Cursor, Named { fields, frames }: &mut Named) {
        frames.resize(fields.len(), FrameId::default());
        for &place in &self.chains {
            frames[place] = frame_of(fields[place]);
            fields[place] = cursor.dictionary.frame_name(frames[place]).into();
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
        for source in &self.sources {
            self.group.push(match source {
                None => Label::default(),
                Some(Source::Field(place)) => fields[*place],
                Some(Source::WholeChain(place)) => cursor.dictionary.chain(frames[*place]),
                Some(derived) => derived.label(fields),
            });
        }
        Some(self.table.place(&self.group))
    }

    fn passes(&self, cursor: &Cursor, fields: &[Label], frames: &[FrameId]) -> bool {
        self.conditions.iter().all(|(key, source)| {
            let name = |fields: &[Label]| source.label(fields).name();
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
