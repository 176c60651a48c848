//! The decisions that differ between two builds.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::copies::{self, Turn};
use super::matching::{self, Match};
use super::{INLINE, Remark, VECTORIZE};
use crate::names::name::Name;
use crate::pair::Pair;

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
    let (matches, mut changes) = (matching::pair(sides), Vec::new());
    for &Match { ref copies, doubt } in &matches.sites {
        let found = copies::compare(copies.as_ref().map(Vec::as_slice), &matches).into_iter();
        changes.extend(found.map(|(turn, Pair { old, new })| Change { turn, old, new, doubt }));
    }
    follow_merges(&mut changes, sides.new);
    drop_consequences(&mut changes);
    if sides.new.iter().any(Remark::predates_straight_line_verdicts) {
        changes.retain(|change| !change.old.is_some_and(Remark::has_straight_line_vectors));
    }
    changes.sort_by_key(|change| (change.latest(), change.turn, change.old));
    changes.dedup();
    changes
}

/// A function that GCC has replaced with an identical one has no verdicts of its own. Its loops
/// are scalar if all of its twin's are.
fn follow_merges<'a>(changes: &mut [Change<'a>], new: &'a [Remark]) {
    let merges = new.iter().filter(|it| it.is_done && it.topic() == "merge");
    let twins: HashMap<_, _> = merges.map(|it| (it.source, it.target())).collect();
    let mut best = HashMap::default();
    for remark in new.iter().filter(|it| it.topic() == VECTORIZE) {
        let known = best.entry(remark.source).or_insert(remark);
        *known = if remark.is_done { remark } else { known };
    }
    for change in changes.iter_mut().filter(|it| it.turn == Turn::Removed) {
        let twin =
            twins.get(&change.latest().source).filter(|_| change.latest().topic() == VECTORIZE);
        if let Some(&scalar) = twin.and_then(|twin| best.get(twin)).filter(|it| !it.is_done) {
            let doubt = Some("its function is now identical to this one");
            *change = Change { turn: Turn::Lost, new: Some(scalar), doubt, ..*change };
        }
    }
}

/// An inlined body brings verdicts of its own, and so do the versions of a
/// vectorised loop. They come and go with it.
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
