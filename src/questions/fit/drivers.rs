//! Finds which of several size arguments drive a cost, and reduces them to one size.

use std::borrow::Cow;

use super::curve::scaled;
use super::numeric::{log_ratio, robust_deviation};
use super::points::bands;
use super::regression::{Regression, dot};
use super::terms::{self, Term, Variable};

/// Of more arguments than this, those least correlated with the cost are not tried.
const MAX_ARGUMENTS: usize = 6;
/// About how many samples the search uses.
const SEARCH_SAMPLES: usize = 300;
/// Penalties, on the scale of a deviance. A term's is high because hundreds are tried.
const TERM_PENALTY: f64 = 14.0;
const ARGUMENT_PENALTY: f64 = 8.0;
const UNUSUAL_TERM_PENALTY: f64 = 2.0;
/// Two arguments that score within this of each other cannot be told apart.
const MARGIN: f64 = 4.0;
/// A sample shows the growth of a term that makes up this much of its cost.
const VISIBLE_SHARE: f64 = 0.35;

/// Costs against one size.
#[derive(Default)]
pub struct Projection<'a> {
    /// What the size is: an argument, or a formula of several. Empty if there is none.
    pub size: String,
    /// The terms that drive the cost, if any was found.
    pub drivers: Option<String>,
    /// Whether the other arguments' part has been taken out of the costs.
    pub is_partial: bool,
    pub sizes: Cow<'a, [f64]>,
    pub costs: Cow<'a, [f64]>,
}

/// `sizes` holds a column for each of `names`, of which there is at least one.
pub fn project<'a>(names: &[&str], sizes: &'a [Vec<f64>], costs: &'a [f64]) -> Projection<'a> {
    let onto = |variable: &Variable, drivers| Projection {
        size: variable.name(names),
        drivers,
        is_partial: false,
        sizes: match variable.arguments[..] {
            [argument] => sizes[argument][..].into(),
            _ => (0..costs.len()).map(|sample| variable.at(sizes, sample)).collect(),
        },
        costs: costs.into(),
    };
    let varies = |&argument: &usize| sizes[argument].windows(2).any(|pair| pair[0] != pair[1]);
    let arguments: Vec<_> = (0..sizes.len()).filter(varies).collect();
    if arguments.len() < 2 {
        return onto(&Variable::single(arguments.first().copied().unwrap_or(0)), None);
    }

    let search = Search::new(arguments, sizes, costs);
    let model = search.run();
    let steepness = |(_, term): &&(f64, Term)| term.factor.shape.steepness();
    let Some((_, lead)) = model.terms.iter().max_by(|a, b| steepness(a).total_cmp(&steepness(b)))
    else {
        return onto(&Variable::single(search.widest_argument()), None);
    };
    let variable = &lead.factor.variable;
    if model
        .terms
        .iter()
        .all(|(_, term)| term.factor.variable == *variable && term.cofactor.is_none())
    {
        let alike = model.alike.iter().map(|&argument| format!(" or {}", names[argument]));
        return onto(variable, Some(variable.name(names) + &alike.collect::<String>()));
    }
    let listed = model.terms.iter().map(|(_, term)| term.name(names));
    let drivers = Some(listed.collect::<Vec<_>>().join(" + "));
    if model.terms.iter().all(|(_, term)| term.is_linear()) {
        let unit = model.terms.iter().map(|term| term.0).fold(f64::MAX, f64::min);
        let weighted =
            model.terms.iter().map(|(weight, term)| scaled(weight / unit, &term.name(names)));
        let size = |sample| (model.at(sizes, sample) - model.intercept) / unit;
        return Projection {
            size: weighted.collect::<Vec<_>>().join(" + "),
            drivers,
            is_partial: false,
            sizes: (0..costs.len()).map(size).collect(),
            costs: costs.into(),
        };
    }
    let (partial_sizes, partial_costs) = model.isolate(lead, sizes, costs);
    Projection {
        size: variable.name(names),
        drivers,
        is_partial: true,
        sizes: partial_sizes.into(),
        costs: partial_costs.into(),
    }
}

struct Model {
    intercept: f64,
    terms: Vec<(f64, Term)>,
    /// If the terms have one argument, the others that would serve as well.
    alike: Vec<usize>,
}

impl Model {
    fn at(&self, sizes: &[Vec<f64>], sample: usize) -> f64 {
        let terms = self.terms.iter().map(|(weight, term)| weight * term.at(sizes, sample));
        self.intercept + terms.sum::<f64>()
    }

    /// The cost as a function of `lead`'s variable alone: the terms in other variables are
    /// subtracted, and its cofactor is held at its largest value. Only the samples in which those
    /// terms do not drown it are kept, so the model's own shape is never fed back as data.
    fn isolate(&self, lead: &Term, sizes: &[Vec<f64>], costs: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let is_other = |(_, term): &&(f64, Term)| {
            term.factor.variable != lead.factor.variable || term.cofactor != lead.cofactor
        };
        let others: Vec<_> = self.terms.iter().filter(is_other).collect();
        let cofactor = |sample| lead.cofactor.as_ref().map_or(1.0, |f| f.at(sizes, sample));
        let held = (0..costs.len()).map(cofactor).fold(0.0, f64::max);
        let intercept = if lead.cofactor.is_some() { self.intercept } else { 0.0 };
        let isolated = costs.iter().enumerate().filter_map(|(sample, cost)| {
            let terms = others.iter().map(|(weight, term)| weight * term.at(sizes, sample));
            let (rest, cofactor) = (intercept + terms.sum::<f64>(), cofactor(sample));
            let is_visible = rest.abs() <= (1.0 - VISIBLE_SHARE) * self.at(sizes, sample);
            (is_visible && cofactor > 0.0).then(|| {
                (lead.factor.variable.at(sizes, sample), (cost - rest).max(0.0) * held / cofactor)
            })
        });
        isolated.unzip()
    }
}

/// A search for the best model of up to three terms, on a spread of the samples.
struct Search<'a> {
    arguments: Vec<usize>,
    sizes: &'a [Vec<f64>],
    costs: &'a [f64],
    samples: Vec<usize>,
}

impl<'a> Search<'a> {
    fn new(mut arguments: Vec<usize>, sizes: &'a [Vec<f64>], costs: &'a [f64]) -> Self {
        // The same number from each band of total size, so that the rare large inputs take part.
        let mut totals = vec![1.0; costs.len()];
        for &argument in &arguments {
            totals.iter_mut().zip(&sizes[argument]).for_each(|(total, size)| *total += size);
        }
        let mut bands = bands(&totals, SEARCH_SAMPLES);
        bands.sort_by_key(Vec::len);
        let mut samples = Vec::new();
        for (done, band) in bands.iter().enumerate() {
            let room = SEARCH_SAMPLES.saturating_sub(samples.len()) / (bands.len() - done);
            let taken = room.clamp(1, band.len());
            samples.extend((0..taken).map(|index| band[index * band.len() / taken]));
        }
        if arguments.len() > MAX_ARGUMENTS {
            let rank = |&argument: &usize| correlation(&sizes[argument], costs, &samples);
            arguments.sort_by_cached_key(|argument| (-1e9 * rank(argument)) as i64);
            arguments.truncate(MAX_ARGUMENTS);
            arguments.sort_unstable();
        }
        Self { arguments, sizes, costs, samples }
    }

    fn largest(&self, argument: usize) -> f64 {
        self.samples.iter().map(|&sample| self.sizes[argument][sample]).fold(0.0, f64::max)
    }

    fn widest_argument(&self) -> usize {
        let spread = |&argument: &usize| {
            let sizes = self.samples.iter().map(|&sample| self.sizes[argument][sample]);
            self.largest(argument) / sizes.fold(f64::MAX, f64::min).max(1.0)
        };
        let widest = self.arguments.iter().rev().max_by(|a, b| spread(a).total_cmp(&spread(b)));
        widest.copied().unwrap_or(0)
    }

    /// Each round weighs the samples by the last round's model, and drops that one's outliers.
    fn run(&self) -> Model {
        let candidates = terms::candidates(&self.arguments, |argument| self.largest(argument));
        let first = self.samples.iter().map(|&sample| 0.05 * self.costs[sample] + 0.5);
        let mut model = self.select(&candidates, first.collect());
        for _ in 0..2 {
            let expected = self.samples.iter().map(|&sample| model.at(self.sizes, sample).max(0.0));
            let errors: Vec<_> = (self.samples.iter().zip(expected.clone()))
                .map(|(&sample, expected)| log_ratio(self.costs[sample], expected))
                .collect();
            let level = robust_deviation(errors.iter().copied()).max(1e-3);
            let deviations = expected.zip(&errors).map(|(expected, error)| {
                let is_outlier = error.abs() > (3.5 * level).max(0.25);
                if is_outlier { f64::INFINITY } else { (level * expected).hypot(0.5) }
            });
            model = self.select(&candidates, deviations.collect());
        }
        model
    }

    fn select(&self, candidates: &[Term], deviations: Vec<f64>) -> Model {
        let costs = self.samples.iter().map(|&sample| self.costs[sample]);
        let mut regression = Regression::new(costs.zip(deviations));
        for term in candidates {
            regression.push(self.samples.iter().map(|&sample| term.at(self.sizes, sample)));
        }
        let intercept = regression.push(self.samples.iter().map(|_| 1.0));
        let mask_of = |argument| 1 << self.arguments.partition_point(|&other| other < argument);
        let masks: Vec<usize> =
            candidates.iter().map(|term| term.arguments().map(mask_of).sum()).collect();

        // The best choice of terms for each set of arguments.
        let mut best = vec![(f64::MAX, Vec::new()); 1 << self.arguments.len()];
        let count = self.samples.len() as f64;
        let variable = |term: usize| &candidates[term].factor.variable;
        let consider = |best: &mut [(f64, Vec<usize>)], columns: &[usize]| {
            let chosen = &columns[1..];
            // Beside other terms, `a + b` would only be another way to weigh `a` and `b`.
            if chosen.iter().any(|&term| candidates[term].is_sum())
                && chosen.iter().any(|&term| variable(term) != variable(chosen[0]))
            {
                return;
            }
            let Some(solution) = regression.solve(columns) else { return };
            if solution.coefficients[1..columns.len()].iter().any(|&weight| weight <= 0.0) {
                return;
            }
            let mask = chosen.iter().fold(0, |mask, &term| mask | masks[term]);
            let unusual = chosen.iter().filter(|&&term| !candidates[term].is_linear()).count();
            let score = (count - 3.0).clamp(0.0, 100.0) * (solution.misfit + count / 10.0).ln()
                + TERM_PENALTY * chosen.len() as f64
                + UNUSUAL_TERM_PENALTY * unusual as f64
                + ARGUMENT_PENALTY * f64::from(mask.count_ones().saturating_sub(1));
            if score < best[mask].0 {
                best[mask] = (score, columns.to_vec());
            }
        };
        consider(&mut best, &[intercept]);
        for first in 0..candidates.len() {
            consider(&mut best, &[intercept, first]);
            (0..first).for_each(|second| consider(&mut best, &[intercept, second, first]));
        }
        // All triples are too many. Add a term to the best pairs, then try replacing each term.
        for _ in 0..3 {
            for (_, columns) in best.clone() {
                let pairs = (1..columns.len()).flat_map(|i| (1..i).map(move |j| (j, i)));
                for (j, i) in pairs {
                    for third in 0..candidates.len() {
                        consider(&mut best, &[intercept, columns[j], columns[i], third]);
                    }
                }
            }
        }

        let winner = (0..best.len()).min_by(|&a, &b| best[a].0.total_cmp(&best[b].0)).unwrap_or(0);
        let (score, columns) = &mut best[winner].clone();
        columns.sort_unstable();
        let weights = regression.solve(columns).map(|solution| solution.coefficients);
        let mut model = Model { intercept: 0.0, terms: Vec::new(), alike: Vec::new() };
        for (weight, &column) in weights.into_iter().flatten().zip(&*columns) {
            match candidates.get(column) {
                Some(term) => model.terms.push((weight, term.clone())),
                None => model.intercept = weight,
            }
        }
        if winner.count_ones() == 1 {
            let is_alike = |mask: usize| mask != winner && best[mask].0 < *score + MARGIN;
            model.alike =
                self.arguments.iter().copied().filter(|&a| is_alike(mask_of(a))).collect();
        }
        model
    }
}

/// Pearson's correlation between the logarithms of two columns.
fn correlation(sizes: &[f64], costs: &[f64], samples: &[usize]) -> f64 {
    let centred = |column: &[f64]| {
        let logs = samples.iter().map(|&sample| column[sample].ln_1p());
        let mean = logs.clone().sum::<f64>() / samples.len() as f64;
        logs.map(|log| log - mean).collect::<Vec<_>>()
    };
    let (sizes, costs) = (centred(sizes), centred(costs));
    dot(&sizes, &costs) / (dot(&sizes, &sizes) * dot(&costs, &costs)).sqrt()
}
