//! Chooses the instantiations to make `extern`.
//!
//! GCC skips an `extern` function that is not inline, and so all that only it would have needed.
//! It still instantiates an inline one, and when optimising still inlines it.
//!
//! The standard containers often have members that do not compile for their arguments, so they are
//! advised only for built-in types and strings. A member template is not covered by its class, and
//! gets a line of its own.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use dropstat::measure::cpu::Phase;
use foldhash::{HashMap, HashSet};

use super::compile::Compile;
use super::declaration::{self, Owner};
use super::{Bar, Prediction};
use crate::names::name::Name;

/// What the one explicit instantiation takes, as a multiple of the most that any unit spent on it.
/// A class's also makes the members that nothing uses, of which a recording knows nothing.
const FUNCTION_ONCE: f64 = 1.0;
const CLASS_ONCE: f64 = 1.1;
const UNUSED_MEMBERS: f64 = 200e6;

/// Work that moves elsewhere, or different inlining, can undo a saving that is a smaller part than
/// this of its units' time.
const LEAST_SHARE_OF_UNITS: f64 = 0.03;
const MOST_INSTANCES: usize = 3;

pub struct Extern {
    pub name: Name,
    /// What follows `extern template`, for the class or for each overload of the function.
    pub declarations: Vec<String>,
    pub prediction: Prediction,
}

/// What one compile spent on templates.
pub struct Work {
    unit: Name,
    /// That of the whole compile.
    time: f64,
    /// Each time would be spared by making any one of its owners `extern`.
    times: Vec<(Vec<Owner>, f64)>,
    /// The function templates that it compiled, with their signatures.
    signatures: HashSet<(Name, Name)>,
}

impl Work {
    pub fn of(compile: &Compile) -> Self {
        let mut owners = HashMap::default();
        let (mut times, mut signatures) = (HashMap::<_, f64>::default(), HashSet::default());
        let growth = back_end_growth(compile);
        let (optimises, dictionary) = (compile.setting.optimises(), &compile.cursor.dictionary);
        for sample in compile.samples.iter().filter(|sample| sample.template.0 != 0) {
            let is_back_end = sample.header.0 == 0 && compile.is_back_end(sample);
            // Unless it inlines them, GCC makes no code for inline members either.
            let skipped =
                if is_back_end && !optimises { sample.template } else { sample.out_of_line };
            let owner = |name| *owners.entry(name).or_insert_with(|| Owner::of(name));
            let owners: BTreeSet<_> = dictionary.names(skipped).filter_map(owner).collect();
            if is_back_end && let Some(name) = dictionary.names(sample.template).next() {
                let function = sample.function;
                let is_owner = owners.contains(&Owner::Function(name));
                signatures.extend(is_owner.then(|| (name, function.source())));
            }
            let time = sample.time as f64 * if is_back_end { growth } else { 1.0 };
            *times.entry(Vec::from_iter(owners)).or_default() += time;
        }
        times.remove(&Vec::new());
        let time = compile.samples.iter().map(|sample| sample.time as f64).sum();
        Self { unit: compile.unit, time, times: times.into_iter().collect(), signatures }
    }
}

/// The back end's time for each nanosecond that it spends on some function. The rest, such as
/// collection and the passes on the whole unit, shrinks with the number of functions too.
fn back_end_growth(compile: &Compile) -> f64 {
    let (mut all, mut on_functions) = (0.0, 0.0);
    for sample in compile.samples.iter().filter(|sample| sample.header.0 == 0) {
        let (time, is_back_end) = (sample.time as f64, compile.is_back_end(sample));
        all += if is_back_end || compile.is_in(Phase::Collection, sample) { time } else { 0.0 };
        on_functions += if is_back_end && !sample.function.is_empty() { time } else { 0.0 };
    }
    if on_functions > 0.0 { (all / on_functions).min(2.0) } else { 1.0 }
}

/// What a group of compiles spent on templates.
#[derive(Default)]
pub struct Instances {
    compiles: Vec<Work>,
    signatures: HashMap<Name, BTreeSet<Name>>,
}

impl Instances {
    pub fn add(&mut self, mut work: Work) {
        for (name, signature) in std::mem::take(&mut work.signatures) {
            self.signatures.entry(name).or_default().insert(signature);
        }
        self.compiles.push(work);
    }

    /// Takes whichever saves most, and then the best for the work that is left.
    pub(super) fn best(mut self, bar: Bar) -> Vec<Extern> {
        let mut chosen = Vec::new();
        while chosen.len() < MOST_INSTANCES
            && let Some((owner, best)) = self.next(bar)
        {
            for compile in &mut self.compiles {
                compile.times.retain(|(owners, _)| !owners.contains(&owner));
            }
            chosen.push(best);
        }
        chosen
    }

    fn next(&self, bar: Bar) -> Option<(Owner, Extern)> {
        let mut spent = HashMap::<Owner, (Vec<(Name, f64)>, f64)>::default();
        for compile in &self.compiles {
            let mut own = HashMap::<_, f64>::default();
            for (owners, time) in &compile.times {
                owners.iter().for_each(|&owner| *own.entry(owner).or_default() += time);
            }
            for (owner, time) in own {
                let (units, their_time) = spent.entry(owner).or_default();
                units.push((compile.unit, time));
                *their_time += compile.time;
            }
        }
        let judge = |(owner, (spent, their_time)): (Owner, (Vec<(Name, f64)>, f64))| {
            let most = spent.iter().map(|unit| unit.1).fold(0.0, f64::max);
            let (name, cost) = match owner {
                Owner::Function(name) => (name, FUNCTION_ONCE * most),
                Owner::Class(name) => (name, CLASS_ONCE * most + UNUSED_MEMBERS),
            };
            let prediction = Prediction::new(spent, cost, bar);
            let is_worth = prediction.units.len() > 1
                && prediction.pays(bar)
                && prediction.saving as f64 >= their_time * LEAST_SHARE_OF_UNITS;
            let declarations = is_worth.then(|| self.declarations(owner))??;
            Some((owner, Extern { name, declarations, prediction }))
        };
        let all = spent.into_iter().filter_map(judge);
        all.max_by_key(|(owner, it)| (it.prediction.saving, Reverse(*owner)))
    }

    fn declarations(&self, owner: Owner) -> Option<Vec<String>> {
        match owner {
            Owner::Class(name) => Some(vec![declaration::of_class(name.as_str())?]),
            Owner::Function(name) => {
                let signatures = self.signatures.get(&name)?.iter();
                signatures.map(|it| declaration::of_function(name.as_str(), it.as_str())).collect()
            }
        }
    }
}
