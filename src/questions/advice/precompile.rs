//! Chooses the headers to precompile.
//!
//! A unit that loads a precompiled header no longer reads or parses anything in it. It still
//! instantiates the function templates that those headers call, as GCC leaves that to the end of
//! each unit.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::compile::Setting;
use super::includes::{Header, Includes, is_own};
use super::{Bar, Prediction};
use crate::names::name::Name;

/// What building the header and loading it take, as multiples of parsing its contents once.
/// Measured on GCC 12; the fixed part is in nanoseconds.
const BUILDING: f64 = 3.5;
const LOADING: f64 = 0.15;
const LOADING_FIXED: f64 = 25e6;

const MOST_HEADERS: usize = 8;
const MOST_CANDIDATES: usize = 64;
/// An edit to a precompiled header rebuilds every unit. So one of the project's own is taken only
/// if this part of its time is in the project's own text, and not in what that includes.
const LEAST_OWN_SHARE: f64 = 0.25;
/// Another header must add this part to the saving.
const LEAST_GAIN: f64 = 0.02;
/// One rule for all units is simpler than a list, and worth this part of the saving.
const WORTH_OF_SIMPLICITY: f64 = 0.05;

pub struct Precompiled {
    /// In the order in which to include them.
    pub headers: Vec<Name>,
    pub is_cplusplus: bool,
    /// The header that these units already precompile, if there is one.
    pub existing: Option<Name>,
    pub prediction: Prediction,
}

/// Adds whichever header saves most, for as long as one adds enough.
pub(super) fn best(includes: &Includes, setting: Setting, bar: Bar) -> Option<Precompiled> {
    let candidates = candidates(includes);
    let (mut chosen, mut contents, mut saving) = (Vec::new(), HashSet::default(), 0);
    while chosen.len() < MOST_HEADERS {
        let trials = candidates.iter().map(|(name, inside)| {
            (predict(includes, &(&contents | inside), bar).saving, *name, inside)
        });
        let Some((best, name, inside)) = trials.max_by_key(|trial| (trial.0, Reverse(trial.1)))
        else {
            break;
        };
        if best as f64 <= saving as f64 * (1.0 + LEAST_GAIN) {
            break;
        }
        chosen.retain(|earlier| !inside.contains(earlier));
        chosen.push(name);
        contents.extend(inside);
        saving = best;
    }
    chosen.sort_by_key(|name| {
        (includes.headers[name].order / includes.headers[name].compiles, *name)
    });

    // What every unit starts with, such as config.h, may set macros that the others read.
    let is_prelude = |&(&name, &compiles): &(&Name, &usize)| {
        compiles == includes.compiles.len() && is_own(name) && could_precompile(includes, name)
    };
    if let Some((&prelude, _)) = includes.firsts.iter().find(is_prelude) {
        let inside = includes.nesting.inside(prelude);
        chosen.retain(|name| !inside.contains(name));
        chosen.insert(0, prelude);
        contents.extend(inside);
    }
    let prediction = predict(includes, &contents, bar);
    prediction.pays(bar).then_some(Precompiled {
        headers: chosen,
        is_cplusplus: setting.is_cplusplus(),
        existing: includes.existing,
        prediction,
    })
}

fn could_precompile(includes: &Includes, name: Name) -> bool {
    includes.headers.get(&name).is_some_and(|header| header.stands_alone && !header.is_reread)
}

/// The costliest headers that could be precompiled, each with all that it brings in.
fn candidates(includes: &Includes) -> Vec<(Name, HashSet<Name>)> {
    let weigh = |(&name, header): (&Name, &Header)| {
        if header.compiles as f64 <= BUILDING || !could_precompile(includes, name) {
            return None;
        }
        let inside = includes.nesting.inside(name);
        let time = |name: &Name| includes.headers[name].time;
        let all: u128 = inside.iter().map(time).sum();
        let own: u128 = inside.iter().filter(|&&name| is_own(name)).map(time).sum();
        (!is_own(name) || own as f64 >= all as f64 * LEAST_OWN_SHARE)
            .then_some((Reverse(all), name))
    };
    let mut weighed: Vec<_> = includes.headers.iter().filter_map(weigh).collect();
    weighed.sort_unstable();
    let costliest = weighed.into_iter().take(MOST_CANDIDATES);
    costliest.map(|(_, name)| (name, includes.nesting.inside(name))).collect()
}

fn predict(includes: &Includes, contents: &HashSet<Name>, bar: Bar) -> Prediction {
    let mean = |name| includes.headers[name].time / includes.headers[name].compiles as u128;
    let parsing = contents.iter().map(mean).sum::<u128>() as f64;
    let (building, loading) = (BUILDING * parsing, LOADING_FIXED + LOADING * parsing);
    let spared = |(unit, sampled): &(Name, Vec<(Name, u64)>)| {
        let times = sampled.iter().filter(|it| contents.contains(&it.0)).map(|it| it.1 as f64);
        (*unit, times.sum::<f64>())
    };
    let mut spared: Vec<_> = includes.compiles.iter().map(spared).collect();
    let gained: f64 = spared.iter().map(|unit| (unit.1 - loading).max(0.0)).sum();
    let lost: f64 = spared.iter().map(|unit| (loading - unit.1).max(0.0)).sum();
    if lost > WORTH_OF_SIMPLICITY * (gained - building) {
        spared.retain(|unit| unit.1 > loading);
    }
    let cost = building + loading * spared.len() as f64;
    Prediction::new(spared, cost, bar)
}
