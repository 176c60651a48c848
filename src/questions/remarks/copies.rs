//! Compares the copies of one loop or call: in each function, inlined call, clone and unit.

use std::collections::BTreeMap;
use std::iter;

use super::matching::Matches;
use super::{INLINE, Remark, VECTORIZE};
use crate::names::name::Name;
use crate::pair::{Pair, Side};
use crate::query::totals::Sum;
use crate::read::inventory::optimised_program;

/// In order of interest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Turn {
    /// It was optimised, is still in the source, and no longer is.
    Lost,
    Gained,
    /// It is still optimised, but with other vectors or only in part.
    Altered,
    /// It is optimised, and the old build has no verdict on it.
    Added,
    /// It was optimised, and the new build has no verdict on it.
    Removed,
}

pub type Found<'a> = (Turn, Pair<Option<&'a Remark>>);

/// The copies that one unit has of a remark.
#[derive(Clone, Copy)]
struct Share<'a> {
    remark: &'a Remark,
    unit: Name,
    count: Sum,
}

type Copies<'a> = Pair<Vec<Share<'a>>>;

pub fn compare<'a>(remarks: Pair<&[&'a Remark]>, matches: &Matches) -> Vec<Found<'a>> {
    let copies = remarks.map(|side| {
        let of = |&remark: &&'a Remark| {
            remark.units.iter().map(move |&(unit, count)| Share { remark, unit, count })
        };
        Vec::from_iter(side.iter().flat_map(of))
    });
    let (functions, unshared) = split(&copies, |side, it| {
        let renamed = matches.renamed.get(&it.remark.source).filter(|_| side == Side::Old);
        Some(renamed.copied().unwrap_or(it.remark.source))
    });
    let mut found = in_other_functions(&copies, &unshared);
    for function in functions {
        let (calls, others) = split(&function, |side, it| match (side, it.remark) {
            (Side::Old, &Remark { source, via: via @ 1.., .. }) => {
                *matches.call_lines.get(&(source, via))?
            }
            (_, remark) => Some(remark.via),
        });
        found.extend(calls.into_iter().chain(by_order_of_calls(others)).flat_map(in_one_call));
    }
    found
}

/// The groups whose key both sides have, and all the rest.
fn split<'a, K: Ord>(
    copies: &Copies<'a>,
    key: impl Fn(Side, &Share) -> Option<K>,
) -> (Vec<Copies<'a>>, Copies<'a>) {
    let mut groups = BTreeMap::<_, Copies>::new();
    for (side, copies) in Side::BOTH.zip(copies.as_ref()) {
        copies.iter().for_each(|it| groups.entry(key(side, it)).or_default()[side].push(*it));
    }
    let (mut shared, mut rest) = (Vec::new(), Copies::default());
    for (key, group) in groups {
        if key.is_some() && group.as_ref().all(|side| !side.is_empty()) {
            shared.push(group);
        } else {
            rest.old.extend(group.old);
            rest.new.extend(group.new);
        }
    }
    (shared, rest)
}

/// An edit shifts the lines of calls, but seldom reorders them. If the sides differ in how many
/// they have, they stay whole.
fn by_order_of_calls(copies: Copies) -> impl Iterator<Item = Copies> {
    let Pair { mut old, mut new } = copies.as_ref().map(|side| {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        side.iter().for_each(|&copy| groups.entry(copy.remark.via).or_default().push(copy));
        Vec::from_iter(groups.into_values())
    });
    if old.len() != new.len() {
        Pair { old, new } = copies.map(|side| vec![side]);
    }
    iter::zip(old, new).map(|(old, new)| Pair { old, new })
}

/// A gain in one unit or clone must not make up for a loss in another.
fn in_one_call(copies: Copies) -> Vec<Found> {
    if copies.as_ref().all(|side| side.len() == 1) {
        return Vec::from_iter(compare_counts(&copies));
    }
    let (parts, _) = split(&copies, |_, Share { remark, unit, .. }| {
        // LTO may put a function into another partition, and GCC renumbers clones.
        let unit = unit.as_str().as_bytes();
        let unit = optimised_program(unit).unwrap_or(unit);
        let suffix = remark.function.as_str().strip_prefix(remark.source.as_str());
        Some((unit, suffix.unwrap_or_default().replace(|it: char| it.is_ascii_digit(), "")))
    });
    let mut found = Vec::from_iter(parts.iter().filter_map(compare_counts));
    if found.iter().all(|&(turn, _)| turn != Turn::Lost) {
        let whole = compare_counts(&copies);
        found.extend(whole.filter(|&(turn, _)| turn == Turn::Lost || found.is_empty()));
    }
    found
}

/// The copies in functions that only one side has, as when the code is now inlined elsewhere.
fn in_other_functions<'a>(all: &Copies<'a>, unshared: &Copies<'a>) -> Vec<Found<'a>> {
    let mut found = Vec::new();
    let has_both = all.as_ref().all(|side| !side.is_empty());
    for (side, flipped, lone) in
        [(Side::Old, Turn::Lost, Turn::Removed), (Side::New, Turn::Gained, Turn::Added)]
    {
        let other = side.other();
        let mut add = |turn, own, others| {
            found.push((turn, Side::BOTH.map(|it| if it == side { Some(own) } else { others })));
        };
        let Some(done) = first(&unshared[side], |it| it.is_done) else { continue };
        let topic = done.topic();
        // A call that was inlined early is inlined in every copy of its caller.
        let is_flip = count(&all[other], |it| it.is_done) == 0
            || topic == INLINE && count(&all[side], |it| !it.is_done) == 0;
        if is_flip {
            let missed = one_for_each_function(&unshared[other], false);
            missed.for_each(|missed| add(flipped, done, Some(missed)));
        }
        if !has_both || ![INLINE, VECTORIZE].contains(&topic) && unshared[other].is_empty() {
            let done = one_for_each_function(&unshared[side], true);
            // Calls come and go with the inlined code that holds them.
            done.filter(|it| topic != INLINE || it.via == 0).for_each(|it| add(lone, it, None));
        }
    }
    found
}

/// A copy more or less is no change. Only one that goes from one outcome to the other is.
fn compare_counts<'a>(copies: &Copies<'a>) -> Option<Found<'a>> {
    let Pair { old, new } = copies;
    let flip = |turn, from: fn(&Remark) -> bool, to: fn(&Remark) -> bool| {
        let has_flipped = count(new, from) < count(old, from) && count(new, to) > count(old, to);
        has_flipped.then(|| (turn, Pair { old: first(old, from), new: first(new, to) }))
    };
    let altered = || {
        let (before, after) = (first(old, |it| it.is_done)?, first(new, |it| it.is_done)?);
        let is_new = first(old, |it| it.is_done && it.reason == after.reason).is_none();
        let is_in_part = |it: &Remark| !it.reason.is_empty();
        let differs = match before.topic() {
            INLINE => is_new && is_in_part(before) != is_in_part(after),
            VECTORIZE | "unroll" => is_new && !before.reason.is_empty(),
            _ => false,
        };
        differs.then_some((Turn::Altered, Pair { old: Some(before), new: Some(after) }))
    };
    let is_scalar = |it: &Remark| !it.is_done && !it.has_vectors_in_body();
    flip(Turn::Lost, |it| it.is_done, |it| !it.is_done)
        .or_else(|| flip(Turn::Lost, Remark::has_vectors_in_body, is_scalar))
        .or_else(|| flip(Turn::Gained, |it| !it.is_done, |it| it.is_done))
        .or_else(altered)
}

fn count(copies: &[Share], test: impl Fn(&Remark) -> bool) -> Sum {
    copies.iter().filter(|it| test(it.remark)).map(|it| it.count).sum()
}

fn first<'a>(copies: &[Share<'a>], test: impl Fn(&Remark) -> bool) -> Option<&'a Remark> {
    copies.iter().map(|it| it.remark).find(|it| test(it))
}

/// The copies are in order of function.
fn one_for_each_function<'a>(
    copies: &[Share<'a>],
    is_done: bool,
) -> impl Iterator<Item = &'a Remark> {
    let functions = copies.chunk_by(|a, b| a.remark.source == b.remark.source);
    functions.filter_map(move |same| first(same, |it| it.is_done == is_done))
}
