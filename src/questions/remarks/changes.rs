//! The decisions that differ between two builds.

use std::collections::{BTreeMap, BTreeSet};
use std::iter;

use foldhash::{HashMap, HashSet};

use super::matching::{self, Match};
use super::{INLINE, Remark, VECTORIZE};
use crate::names::name::Name;
use crate::pair::{Pair, Side};
use crate::query::totals::Sum;

/// In order of interest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Turn {
    /// It was optimized, is still in the source, and no longer is.
    Lost,
    Gained,
    /// It is still optimized, but with other vectors or only in part.
    Altered,
    /// It is optimized, and the old build has no verdict on it.
    Added,
    /// It was optimized, and the new build has no verdict on it.
    Removed,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Change<'a> {
    pub turn: Turn,
    pub old: Option<&'a Remark>,
    pub new: Option<&'a Remark>,
    /// Why the two might not be the same loop or call.
    pub doubt: Option<&'static str>,
}

impl<'a> Change<'a> {
    /// The new remark, or else the old.
    pub fn latest(&self) -> &'a Remark {
        self.new.or(self.old).expect("a change has a side")
    }

    /// The new remark comes first.
    pub fn remarks(&self) -> impl Iterator<Item = &'a Remark> + Clone + use<'a> {
        self.new.into_iter().chain(self.old)
    }

    /// Puts first the changes that say most about a change in size.
    pub fn rank(&self) -> impl Ord + use<> {
        let is_minor = ![INLINE, VECTORIZE, "unroll"].contains(&self.latest().topic());
        (is_minor, self.turn.max(Turn::Gained), self.remarks().all(|it| it.via != 0))
    }
}

/// Every change, in order of file and line.
pub fn compare(sides: Pair<&[Remark]>) -> Vec<Change<'_>> {
    let mut changes = Vec::new();
    for Match { copies, doubt } in matching::pair(sides) {
        let mut add = |turn, old, new| changes.push(Change { turn, old, new, doubt });
        by_rank(copies, |remark| remark.column).for_each(|copies| compare_copies(copies, &mut add));
    }
    drop_consequences(&mut changes);
    changes.sort_by_key(|change| (change.latest(), change.turn, change.old));
    changes
}

/// An inlined body brings verdicts of its own, and so do the remainder and the versions of a
/// vectorized loop. They come and go with it.
fn drop_consequences(changes: &mut Vec<Change>) {
    let flips = changes.iter().filter(|it| it.turn <= Turn::Gained).flat_map(Change::remarks);
    let done = |topic| flips.clone().filter(move |it| it.is_done && it.topic() == topic);
    let place = |it: &Remark| (it.source, it.file, it.line);
    let callees: HashSet<_> = done(INLINE).map(Remark::target).collect();
    let loops: HashSet<_> = done(VECTORIZE).map(place).collect();
    let follows = |it: &Remark| {
        it.via != 0 && callees.contains(&it.written_in)
            || ["unroll", "version", "peel"].contains(&it.topic()) && loops.contains(&place(it))
    };
    changes.retain(|change| change.turn < Turn::Added || !follows(change.latest()));
}

/// For each function as written, the changes to its code, in order of file and line.
pub fn behind<'a>(
    functions: &[Name],
    sides: Pair<&[Remark]>,
    changes: &[Change<'a>],
) -> Vec<Vec<Change<'a>>> {
    let mut inlined = HashMap::<_, Vec<_>>::default();
    for remark in sides.into_iter().flatten().filter(|it| it.is_done && it.topic() == INLINE) {
        inlined.entry(remark.source).or_default().push(remark.target());
    }
    let mut held = HashMap::<_, Vec<_>>::default();
    for (index, change) in changes.iter().enumerate() {
        change.remarks().for_each(|it| held.entry(it.source).or_default().push((index, it.pass)));
    }
    let explain = |&function: &Name| {
        let (mut inside, mut unvisited) = (HashSet::from_iter([function]), vec![function]);
        let mut found = BTreeSet::new();
        while let Some(holder) = unvisited.pop() {
            let callees = inlined.get(&holder).into_iter().flatten();
            unvisited.extend(callees.filter(|&&callee| inside.insert(callee)));
            // What the early inliner did to a callee comes along with it.
            let counts = |(_, pass): &&(_, Name)| holder == function || pass.as_str() == "einline";
            found.extend(held.get(&holder).into_iter().flatten().filter(counts).map(|it| it.0));
        }
        found.into_iter().map(|index| changes[index]).collect()
    };
    functions.iter().map(explain).collect()
}

type Copies<'a> = Pair<Vec<&'a Remark>>;

/// Splits both sides by a number that an edit or another compiler may shift, but not reorder.
/// If the sides differ in how many values they have, they stay whole.
fn by_rank<'a>(copies: Copies<'a>, key: fn(&Remark) -> u32) -> impl Iterator<Item = Copies<'a>> {
    let Pair { mut old, mut new } = copies.as_ref().map(|side| {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        side.iter().for_each(|&remark| groups.entry(key(remark)).or_default().push(remark));
        Vec::from_iter(groups.into_values())
    });
    if old.len() != new.len() {
        Pair { old, new } = copies.map(|side| vec![side]);
    }
    iter::zip(old, new).map(|(old, new)| Pair { old, new })
}

/// Compares the copies of one loop or call, function by function.
fn compare_copies<'a>(
    copies: Copies<'a>,
    add: &mut impl FnMut(Turn, Option<&'a Remark>, Option<&'a Remark>),
) {
    let mut functions = BTreeMap::<_, Copies>::new();
    for (side, remarks) in Side::BOTH.zip(copies.as_ref()) {
        remarks.iter().for_each(|&it| functions.entry(it.source).or_default()[side].push(it));
    }
    let mut unshared = Copies::default();
    for Pair { old, new } in functions.into_values() {
        if old.is_empty() || new.is_empty() {
            unshared.old.extend(old);
            unshared.new.extend(new);
        } else {
            for Pair { old, new } in by_rank(Pair { old, new }, |remark| remark.via) {
                if let Some((turn, old, new)) = compare_counts(&old, &new) {
                    add(turn, Some(old), Some(new));
                }
            }
        }
    }

    // These are in other functions than before: one was renamed, or is inlined elsewhere.
    let Some(topic) = copies.as_ref().into_iter().flatten().next().map(|remark| remark.topic())
    else {
        return;
    };
    let has_both = copies.as_ref().all(|side| !side.is_empty());
    for (side, flipped, lone) in
        [(Side::Old, Turn::Lost, Turn::Removed), (Side::New, Turn::Gained, Turn::Added)]
    {
        let other = side.other();
        let mut add = |turn, own, others| match side {
            Side::Old => add(turn, own, others),
            Side::New => add(turn, others, own),
        };
        let Some(done) = first(&unshared[side], true) else { continue };
        // A call that was inlined early is inlined in every copy of its caller.
        let is_flip =
            count(&copies[other], true) == 0 || topic == INLINE && count(&copies[side], false) == 0;
        if is_flip {
            let missed = one_for_each_function(&unshared[other], false);
            missed.for_each(|missed| add(flipped, Some(done), Some(missed)));
        }
        if !has_both || ![INLINE, VECTORIZE].contains(&topic) && unshared[other].is_empty() {
            let done = one_for_each_function(&unshared[side], true);
            // Calls come and go with the inlined code that holds them.
            done.filter(|it| topic != INLINE || it.via == 0)
                .for_each(|it| add(lone, Some(it), None));
        }
    }
}

/// A copy more or less is no change. Only one that goes from one outcome to the other is.
fn compare_counts<'a>(
    old: &[&'a Remark],
    new: &[&'a Remark],
) -> Option<(Turn, &'a Remark, &'a Remark)> {
    let [done, missed] = [true, false].map(|is_done| count(new, is_done) - count(old, is_done));
    let (turn, was_done, is_done) = match (done, missed) {
        (..=-1, 1..) => (Turn::Lost, true, false),
        (1.., ..=-1) => (Turn::Gained, false, true),
        _ => (Turn::Altered, true, true),
    };
    let (before, after) = (first(old, was_done)?, first(new, is_done)?);
    let differs = || {
        let is_new = !old.iter().any(|it| it.is_done && it.reason == after.reason);
        let is_in_part = |it: &Remark| !it.reason.is_empty();
        match before.topic() {
            INLINE => is_new && is_in_part(before) != is_in_part(after),
            VECTORIZE | "unroll" => is_new && !before.reason.is_empty(),
            _ => false,
        }
    };
    (turn != Turn::Altered || differs()).then_some((turn, before, after))
}

fn count(remarks: &[&Remark], is_done: bool) -> Sum {
    remarks.iter().filter(|it| it.is_done == is_done).map(|it| it.count).sum()
}

fn first<'a>(remarks: &[&'a Remark], is_done: bool) -> Option<&'a Remark> {
    remarks.iter().copied().find(|it| it.is_done == is_done)
}

/// The remarks are in order of function.
fn one_for_each_function<'a>(
    remarks: &[&'a Remark],
    is_done: bool,
) -> impl Iterator<Item = &'a Remark> {
    remarks.chunk_by(|a, b| a.source == b.source).filter_map(move |same| first(same, is_done))
}
