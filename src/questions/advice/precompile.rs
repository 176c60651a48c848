//! Chooses the headers to precompile, and the units that can share them.
//!
//! A unit that loads a precompiled header no longer reads or parses anything in it. It still
//! instantiates the function templates that those headers call, as GCC leaves that to the end of
//! each unit.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::includes::{Header, Headers, Nesting};
use super::macros::{self, Tree};
use super::{Bar, Prediction};
use crate::names::name::Name;
use crate::read::includes::graph::is_own;

/// What building the header and loading it take, as multiples of parsing its contents once.
/// Measured on GCC 12; the fixed part is in nanoseconds, and is for C++ alone.
const BUILDING: f64 = 3.5;
const LOADING: f64 = 0.15;
const LOADING_FIXED: f64 = 25e6;
const LOADING_FIXED_IN_C: f64 = 3e6;

const MOST_HEADERS: usize = 8;
const MOST_CANDIDATES: usize = 64;
/// An edit to a precompiled header rebuilds every unit. So one of the project's own is taken only
/// if this part of its time is in the project's own text, or if the units must start with it.
const LEAST_OWN_SHARE: f64 = 0.25;
/// A header must be read by one in this many of the units that get it. One that few read is foreign
/// to the rest, however much of theirs it brings in.
const READ_BY_ONE_IN: usize = 5;
/// Another header must add this part to the saving.
const LEAST_GAIN: f64 = 0.02;
/// One rule for all units is simpler than a list, and worth this part of the saving.
const WORTH_OF_SIMPLICITY: f64 = 0.05;

pub struct Precompiled {
    /// In the order in which to include them.
    pub headers: Vec<Name>,
    pub is_cplusplus: bool,
    /// The header that these units already precompile, or else a name that is free.
    pub file: Name,
    pub exists: bool,
    /// The macros that differ between the units, and that it must be compiled without.
    pub without: BTreeSet<Name>,
    /// Whether the units go through ccache or sccache.
    pub has_launcher: bool,
    pub prediction: Prediction,
}

/// What compiles that differ at most in their macros have in common.
#[derive(Clone, Copy)]
pub(super) struct Choice<'a> {
    pub nesting: &'a Nesting,
    pub tree: &'a Tree,
    pub is_cplusplus: bool,
    pub existing: Option<Name>,
    pub bar: Bar,
}

/// Some compiles, with the headers that their samples fell in, by number.
struct Group<'a> {
    choice: Choice<'a>,
    headers: HashMap<Name, Header>,
    numbers: HashMap<Name, usize>,
    /// By number, the mean time of a reading.
    means: Vec<f64>,
    sampled: Vec<(Name, Vec<(u32, f32)>)>,
}

impl Choice<'_> {
    /// One for each set of the compiles that agree on the macros that its headers mention.
    pub fn best(self, compiles: &[&Headers]) -> Vec<Precompiled> {
        if let Some(prelude) = usual_prelude(compiles) {
            let (with, without): (Vec<_>, Vec<_>) =
                compiles.iter().partition(|it| it.first() == Some(prelude));
            if !without.is_empty() {
                return [with, without].iter().flat_map(|some| self.best(some)).collect();
            }
        }
        let Some((headers, contents, prediction)) = Group::new(self, compiles).choose(compiles)
        else {
            return Vec::new();
        };
        let mut uses = HashMap::<Name, usize>::default();
        compiles
            .iter()
            .flat_map(|it| &it.macros)
            .for_each(|&option| *uses.entry(option).or_default() += 1);
        let varying = HashSet::from_iter(
            uses.iter().filter(|it| *it.1 < compiles.len()).map(|it| macros::name_in(*it.0)),
        );
        let in_sources: Vec<_> = compiles.par_iter().map(|it| self.tree.set_by(it.unit)).collect();
        let all = HashSet::from_iter(varying.iter().chain(in_sources.iter().flatten()).copied());
        let mentioned = self.tree.mentioned(&all, &contents).unwrap_or(all);
        let mut alike = BTreeMap::<_, Vec<_>>::new();
        // A precompiled header comes before the source, and so before what that defines.
        for (&compile, _) in compiles
            .iter()
            .zip(&in_sources)
            .filter(|it| !it.1.iter().any(|it| mentioned.contains(it)))
        {
            let matters = |option: &Name| mentioned.contains(&macros::name_in(*option));
            alike
                .entry(BTreeSet::from_iter(compile.macros.iter().copied().filter(matters)))
                .or_default()
                .push(compile);
        }
        if alike.values().all(|some| some.len() < compiles.len()) {
            return alike.values().flat_map(|some| self.best(some)).collect();
        }
        vec![Precompiled {
            headers,
            is_cplusplus: self.is_cplusplus,
            file: self.existing.unwrap_or_default(),
            exists: self.existing.is_some(),
            without: varying.into_iter().collect(),
            has_launcher: compiles.iter().any(|it| it.has_launcher),
            prediction,
        }]
    }
}

/// The project's header that most compiles start with, such as config.h. It may set macros and
/// types that the others need.
fn usual_prelude(compiles: &[&Headers]) -> Option<Name> {
    let mut starts = HashMap::<Name, usize>::default();
    compiles.iter().filter_map(|it| it.first()).for_each(|it| *starts.entry(it).or_default() += 1);
    starts
        .into_iter()
        .find(|&(name, uses)| is_own(name) && 2 * uses > compiles.len())
        .map(|it| it.0)
}

impl<'a> Group<'a> {
    fn new(choice: Choice<'a>, compiles: &[&Headers]) -> Self {
        let headers = Header::all_of(compiles);
        let timed = Vec::from_iter(headers.iter().filter(|it| it.1.time > 0.0));
        let numbers = HashMap::from_iter(timed.iter().enumerate().map(|(at, it)| (*it.0, at)));
        let means = timed.iter().map(|it| it.1.time / it.1.compiles as f64).collect();
        let sampled = |compile: &&Headers| {
            let read = compile.read.iter().filter(|it| it.time > 0.0);
            (compile.unit, read.map(|it| (numbers[&it.name] as u32, it.time)).collect())
        };
        Self { choice, sampled: compiles.iter().map(sampled).collect(), headers, numbers, means }
    }

    /// Adds whichever header saves most, for as long as one adds enough. With all inside those.
    fn choose(&self, compiles: &[&Headers]) -> Option<(Vec<Name>, HashSet<Name>, Prediction)> {
        let (candidates, nesting) = (self.candidates(), self.choice.nesting);
        let (mut chosen, mut contents, mut saving) = (Vec::new(), HashSet::default(), 0);
        while chosen.len() < MOST_HEADERS {
            let trials = candidates.par_iter().filter_map(|(name, inside)| {
                let (spared, cost) = self.weigh(contents.iter().chain(inside));
                let is_usual =
                    |it: &Name| self.headers[it].compiles * READ_BY_ONE_IN >= spared.len();
                let kept = chosen.iter().filter(|it| !inside.contains(*it));
                let saving = (spared.iter().map(|it| it.1).sum::<f64>() - cost) as i64;
                kept.chain([name]).all(is_usual).then_some((saving, Reverse(*name), inside))
            });
            let best = trials.max_by_key(|trial| (trial.0, trial.1));
            let Some((best, Reverse(name), inside)) =
                best.filter(|it| it.0 as f64 > saving as f64 * (1.0 + LEAST_GAIN))
            else {
                break;
            };
            chosen.retain(|earlier| !inside.contains(earlier));
            chosen.push(name);
            contents.extend(inside);
            saving = best;
        }
        chosen.sort_by_key(|name| (self.headers[name].order / self.headers[name].compiles, *name));

        let prelude = usual_prelude(compiles);
        if let Some(prelude) = prelude.filter(|&it| self.may_take(it, &nesting.inside(it))) {
            let inside = nesting.inside(prelude);
            chosen.retain(|name| !inside.contains(name));
            chosen.insert(0, prelude);
            contents.extend(inside);
        }
        let (spared, cost) = self.weigh(contents.iter());
        let prediction = Prediction::new(spared, cost, self.choice.bar);
        contents.retain(|name| self.headers.contains_key(name));
        prediction.pays(self.choice.bar).then_some((chosen, contents, prediction))
    }

    fn may_take(&self, name: Name, inside: &HashSet<Name>) -> bool {
        self.headers[&name].could_be_precompiled()
            && self.choice.existing.is_none_or(|it| !inside.contains(&it))
    }

    /// The costliest headers that could be precompiled, each with all that it brings in.
    fn candidates(&self) -> Vec<(Name, HashSet<Name>)> {
        let is_common =
            |header: &Header| header.compiles as f64 > BUILDING && header.could_be_precompiled();
        let common = self.headers.iter().filter(|it| is_common(it.1));
        let mut common = Vec::from_iter(
            common.map(|(&name, header)| (Reverse(header.total as u64), is_own(name), name)),
        );
        common.sort_unstable();
        // The project's own must not crowd out the rest.
        let of_kind =
            |own| common.iter().filter(move |it| it.1 == own).take(MOST_CANDIDATES).map(|it| it.2);
        let weigh = |name| {
            let inside = self.choice.nesting.inside(name);
            let time = |name: &Name| self.headers.get(name).map_or(0.0, |it| it.time);
            let all: f64 = inside.iter().map(time).sum();
            let own: f64 = inside.iter().filter(|&&name| is_own(name)).map(time).sum();
            let is_fit =
                (!is_own(name) || own >= all * LEAST_OWN_SHARE) && self.may_take(name, &inside);
            is_fit.then_some((Reverse(all as u64), name, inside))
        };
        let mut weighed = Vec::from_iter(of_kind(false).chain(of_kind(true)).filter_map(weigh));
        weighed.sort_unstable_by_key(|it| (it.0, it.1));
        weighed.into_iter().take(MOST_CANDIDATES).map(|it| (it.1, it.2)).collect()
    }

    /// The units that should load these contents, with what each is spared, and the cost.
    fn weigh<'n>(&self, contents: impl Iterator<Item = &'n Name>) -> (Vec<(Name, f64)>, f64) {
        let mut is_in = vec![false; self.means.len()];
        contents.filter_map(|name| self.numbers.get(name)).for_each(|&it| is_in[it] = true);
        let parsing: f64 = self.means.iter().zip(&is_in).filter(|it| *it.1).map(|it| it.0).sum();
        let fixed = if self.choice.is_cplusplus { LOADING_FIXED } else { LOADING_FIXED_IN_C };
        let (building, loading) = (BUILDING * parsing, fixed + LOADING * parsing);
        let spared = |(unit, sampled): &(Name, Vec<(u32, f32)>)| {
            (
                *unit,
                sampled
                    .iter()
                    .filter(|it| is_in[it.0 as usize])
                    .map(|it| f64::from(it.1))
                    .sum::<f64>(),
            )
        };
        let mut spared: Vec<_> = self.sampled.iter().map(spared).collect();
        let gained: f64 = spared.iter().map(|unit| (unit.1 - loading).max(0.0)).sum();
        let lost: f64 = spared.iter().map(|unit| (loading - unit.1).max(0.0)).sum();
        if lost > WORTH_OF_SIMPLICITY * (gained - building) {
            spared.retain(|unit| unit.1 > loading);
        }
        let cost = building + loading * spared.len() as f64;
        (spared, cost)
    }
}
