//! The flame graph of a key that is a chain.

use std::cmp::Reverse;
use std::iter::successors;

use crate::names::label::Label;
use crate::pair::{Pair, Side};
use crate::query::flame::Flame;
use crate::query::order;
use crate::query::totals::{Sum, Table};

/// Past this many frames, the narrowest count only towards the totals of those outside them.
const MOST_FRAMES: usize = 100_000;

/// Each side is grouped by whole chains alone.
pub fn widest(sides: &[Table]) -> Flame {
    let sides = || sides.iter().rev().zip([Side::New, Side::Old]);
    let outwards = |chain| {
        successors(Some(chain), |it: &Label| Some(it.split_last()?.0))
            .take_while(|it| !it.is_empty())
    };
    // By the chains' serial numbers.
    let mut totals = Vec::<Pair<Sum>>::new();
    for (table, side) in sides() {
        for row in table.rows() {
            for at in outwards(row.labels()[0]).map(|chain| chain.serial() as usize) {
                totals.resize(totals.len().max(at + 1), Pair::default());
                totals[at][side] += row.sum().max(0);
            }
        }
    }
    let width = |totals: &Pair<Sum>| totals.old.max(totals.new);
    let mut widths = Vec::from_iter(totals.iter().map(width).filter(|&it| it > 0));
    let cut = (widths.len() > MOST_FRAMES)
        .then(|| *widths.select_nth_unstable_by_key(MOST_FRAMES, |&it| Reverse(it)).1);

    let mut flame = Flame::default();
    flame.folded = widths.iter().filter(|&&it| Some(it) <= cut).count();
    let is_kept = |chain: &Label| Some(width(&totals[chain.serial() as usize])) > cut;
    for (table, side) in sides() {
        let kept = table.rewritten(table.keys(), |_, group| {
            group[0] = outwards(group[0]).find(is_kept).unwrap_or_default();
            true
        });
        for place in order::ranked(&kept, |row| row.sum()) {
            flame.add(side, kept.row(place), kept.keys());
        }
    }
    flame
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::names::key::Key;
    use crate::names::name::Name;

    #[test]
    fn the_narrowest_frames_count_only_towards_those_outside_them() {
        let (mut table, count) = (Table::new(vec![Key("header_chain")]), MOST_FRAMES as Sum + 9);
        let outer = Label::default().then(Name::of_text("outer"));
        for sum in 1..=count {
            let place = table.place(&[outer.then(Name::of_text(&sum.to_string()))]);
            table.add(place, sum);
        }
        let flame = widest(&[table]);
        assert_eq!((flame.frames.len() - 1, flame.folded), (MOST_FRAMES, 10));
        assert_eq!(
            (flame.frames[1].totals.new, flame.frames[1].own),
            (count * (count + 1) / 2, 55)
        );
    }
}
