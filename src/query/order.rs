//! The order of rows: the highest value first, and equal values by their labels.

use std::cmp::Reverse;
use std::iter;

use rayon::prelude::*;

use super::totals::{Row, Sum, Table};
use crate::names::alphabet::Alphabet;
use crate::names::label::Label;

/// The places of the rows, highest `rank` first, and equal ranks in the order of their labels.
pub fn ranked(table: &Table, rank: impl Fn(Row) -> Sum + Sync) -> Vec<u32> {
    let mut places: Vec<_> = (0..table.len() as u32).collect();
    sort_places(table, &mut places, &rank);
    places
}

/// The same, with rows of equal rank in the order of their sums. It sorts little more than is read.
pub fn best_first<F: Fn(Row) -> Sum + Clone>(
    table: &Table,
    rank: F,
) -> impl Iterator<Item = Row<'_>> + Clone + use<'_, F> {
    let (mut rest, mut batch) = (Vec::from_iter(table.rows().map(|it| (rank(it), it.place))), 4);
    let next_batch = move || {
        batch *= 16;
        let at = rest.len().checked_sub(1)?.saturating_sub(batch);
        let least = rest.select_nth_unstable(at).1.0;
        let mut places = Vec::from_iter(rest.extract_if(.., |it| it.0 >= least).map(|it| it.1));
        sort_places(table, &mut places, &|row| row.sum());
        places.sort_by_key(|&place| Reverse(rank(table.row(place))));
        Some(places)
    };
    iter::from_fn(next_batch).flatten().map(|place| table.row(place))
}

fn sort_places(table: &Table, places: &mut [u32], rank: &(dyn Fn(Row) -> Sum + Sync)) {
    sort(places, |place| (rank(table.row(place)), table.row(place).labels()));
}

/// Millions of rows fit no cache, so each item carries the start of its key through the sort.
pub fn sort<'a, T>(items: &mut [T], key: impl Fn(T) -> (Sum, &'a [Label]) + Sync)
where
    T: Copy + Send + Sync,
{
    let alphabet = Alphabet::of(items.iter().flat_map(|&item| key(item).1).copied());
    let start_of_key = |item: T| {
        let (value, labels) = key(item);
        // Values that 32 bits cannot tell apart must reach the full comparison.
        match i32::try_from(value) {
            Ok(value @ 0..) => (!value, labels.first().map_or(0, |&label| alphabet.place(label))),
            _ if value < 0 => (0, 0),
            _ => (i32::MIN, 0),
        }
    };
    let mut keyed: Vec<_> = items.par_iter().map(|&item| (start_of_key(item), item)).collect();
    keyed.par_sort_unstable_by(|a, b| {
        a.0.cmp(&b.0).then_with(|| {
            let (a, b) = (key(a.1), key(b.1));
            b.0.cmp(&a.0).then_with(|| alphabet.compare(a.1, b.1))
        })
    });
    items.iter_mut().zip(keyed).for_each(|(item, (_, sorted))| *item = sorted);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::names::key::Key;
    use crate::names::name::Name;

    #[test]
    fn batches_never_change_the_order() {
        let (mut random, mut table) = (fastrand::Rng::with_seed(1), Table::new(vec![Key::LINE]));
        for line in 0..2000_i64 {
            let place = table.place(&[line.into()]);
            table.add(place, random.i128(0..900));
        }
        let mut expected = Vec::from_iter(0..table.len() as u32);
        expected.sort_by_key(|&it| Reverse((table.row(it).sum() % 70, table.row(it).sum())));
        assert!(best_first(&table, |row| row.sum() % 70).map(|row| row.place).eq(expected));
    }

    #[test]
    fn the_start_of_a_key_never_changes_the_order() {
        let edge = Sum::from(i32::MAX);
        let values = [Sum::MIN, -2, -1, 0, 1, edge - 1, edge, edge + 1, 1 << 40];
        let words = ["", "a", "ab", "b"];
        let mut random = fastrand::Rng::with_seed(1);
        let mut word = || words[random.usize(..words.len())];
        let rows: Vec<_> =
            (0..500).map(|at| (values[at % values.len()], [word(), word()])).collect();
        let label = |word| Label::from(Name::of_text(word));
        let labels: Vec<_> = rows.iter().map(|row| row.1.map(label)).collect();

        let mut places: Vec<_> = (0..rows.len()).collect();
        sort(&mut places, |place| (rows[place].0, &labels[place]));
        let mut expected = rows.clone();
        expected.sort_by_key(|&(value, words)| (Reverse(value), words));
        assert_eq!(Vec::from_iter(places.into_iter().map(|place| rows[place])), expected);
    }
}
