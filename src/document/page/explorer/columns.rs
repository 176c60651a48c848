//! One side of a slice, as columns that pack well.

use foldhash::HashMap;
use serde::Serialize;

use super::names::Names;
use super::packed::Exact;
use crate::names::key::Key;
use crate::names::name::Name;
use crate::query::order;
use crate::query::slices::Kind;
use crate::query::totals::{Detail, Sum, Table};

/// A column that ends at its last value other than zero, since most measures use few of them.
#[derive(Default, Serialize)]
struct Sparse<T>(Vec<T>);

impl<T: Copy + Default + PartialEq> Sparse<T> {
    fn set(&mut self, row: usize, value: T) {
        if value != T::default() {
            self.0.resize(row + 1, T::default());
            self.0[row] = value;
        }
    }
}

/// A column that is mostly one multiple of another, and then takes no room.
#[derive(Default, Serialize)]
struct Multiple {
    factor: f64,
    rest: Sparse<f64>,
}

impl Multiple {
    /// Less than this part of a value is an error of rounding.
    const EPSILON: f64 = 1e-12;

    fn set(&mut self, row: usize, base: Sum, value: f64) {
        let base = base.abs() as f64;
        if self.factor == 0.0 && self.rest.0.is_empty() && base > 0.0 {
            self.factor = value / base;
        }
        let rest = value - self.factor * base;
        // An entry of 0 still keeps a later row from choosing another factor.
        self.rest.0.resize(self.rest.0.len().max(usize::from(base > 0.0)), 0.0);
        if rest.abs() > Self::EPSILON * value {
            self.rest.set(row, rest);
        }
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Columns {
    names: Vec<Vec<u32>>,
    sum: Vec<Exact>,
    /// What a total has beyond the sum.
    inside: Sparse<Exact>,
    units: Sparse<u32>,
    variance: Multiple,
    total_variance: Multiple,
    drift: Multiple,
    repeated: Sparse<Exact>,
    flags: Sparse<u32>,
    identity: Sparse<usize>,
    once: Sparse<Exact>,
    files: Sparse<u32>,
}

impl Columns {
    /// A group takes a further row for each of its values that count once, after the first.
    pub fn new(table: &Table, kind: Kind, flags: &[Key], names: &Names) -> Self {
        let mut once = HashMap::<_, Vec<(Name, Sum, u32)>>::default();
        for (place, identity, value, files) in table.counted_once() {
            once.entry(place).or_default().push((identity, value, files));
        }
        let mut identities = HashMap::default();
        let mut columns = Self { names: vec![Vec::new(); table.keys().len()], ..Self::default() };
        for row in order::ranked(table, |_| 0).into_iter().map(|place| table.row(place)) {
            let mut shared = once.remove(&row.place).unwrap_or_default();
            shared.sort_unstable();
            let further = shared.iter().skip(1).map(|it| it.1);
            let first = columns.sum.len();
            for sum in [row.sum() - further.clone().sum::<Sum>()].into_iter().chain(further) {
                columns.sum.push(Exact(sum));
                for (column, &label) in columns.names.iter_mut().zip(row.labels()) {
                    column.push(names.place(label));
                }
            }
            let rows = (first..columns.sum.len())
                .zip([row.detail()].into_iter().chain(std::iter::repeat(Detail::default())));
            rows.for_each(|(at, detail)| columns.set_detail(at, &detail, kind, flags));
            for (at, (identity, value, files)) in (first..).zip(shared) {
                let next = identities.len() + 1;
                columns.identity.set(at, *identities.entry(identity).or_insert(next));
                columns.once.set(at, Exact(value));
                columns.files.set(at, files);
            }
        }
        columns
    }

    fn set_detail(&mut self, row: usize, detail: &Detail, kind: Kind, flags: &[Key]) {
        let sum = self.sum[row].0;
        if matches!(kind, Kind::Frames | Kind::Inclusive) {
            self.inside.set(row, Exact(detail.total - sum));
            self.total_variance.set(row, detail.total, detail.total_variance);
        }
        self.units.set(row, if kind == Kind::Frames { detail.units } else { 0 });
        self.variance.set(row, sum, detail.variance);
        self.drift.set(row, sum, detail.drift);
        self.repeated.set(row, Exact(detail.repeated));
        let bit = |bits, &flag: &Key| bits << 1 | u32::from(detail.flags.has(flag));
        self.flags.set(row, flags.iter().rev().fold(0, bit));
    }
}
