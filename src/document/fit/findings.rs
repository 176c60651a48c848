//! The few passes that matter, in words.

use super::rows::{amount, interval};
use crate::document::blocks::Block;
use crate::document::table::{Cell, Column};
use crate::document::text::{self, counted};
use crate::questions::fit::samples::{Kind, Samples};
use crate::questions::fit::{Doubt, Fit, Sample};

const FINDINGS: usize = 5;
const FUNCTIONS_EACH: usize = 3;

/// A count is no cost, so counters are findings only where nothing else was asked for.
pub fn select<'a, 'b>(fits: &'a [Fit<'b>]) -> Vec<&'a Fit<'b>> {
    let has_costs = fits.iter().any(|fit| matches!(fit.kind, Kind::Time | Kind::Bytes));
    let is_shown = |fit: &&Fit| fit.burden.is_finding && !(has_costs && fit.kind == Kind::Counter);
    fits.iter().filter(is_shown).collect()
}

pub fn blocks(fits: &[Fit], samples: &Samples, limit: usize) -> Vec<Block> {
    let found = select(fits);
    let shown = &found[..found.len().min(limit).min(FINDINGS)];
    let mut lines = vec![headline(fits, samples)];
    for (number, fit) in (1..).zip(shown) {
        let [cost, growth] = describe(fit);
        lines.extend([String::new(), format!("{number}. {cost}"), format!("   {growth}")]);
    }
    lines.extend(blind_spots(fits, samples).into_iter().flat_map(|line| [String::new(), line]));
    if shown.is_empty() {
        return vec![Block::Sentences(lines)];
    }
    lines.extend(["", "The functions that are farthest above linear growth:"].map(String::from));
    let names = ["pass", "function", "unit"].map(Column::text);
    let size =
        Column::number(if shown[0].data.size == "statements" { "statements" } else { "size" });
    let columns = [names, [size, Column::number("cost"), Column::number("if linear")]];
    let rows = shown.iter().flat_map(|fit| {
        // Beside a function that takes seconds, one that takes a millisecond is no news.
        let above = fit.burden.above.iter().take(FUNCTIONS_EACH);
        above.filter(|it| it.amount() * 20.0 >= fit.burden.above[0].amount()).map(|excess| {
            let Sample { place, size, total, .. } = excess.sample;
            let names = [fit.subject, place.function, place.unit].map(|name| name.as_str().into());
            let costs = [total, excess.linear].map(|cost| Cell::label(amount(fit.kind, cost)));
            names.into_iter().chain([Cell::Integer(size as i128)]).chain(costs).collect()
        })
    });
    vec![Block::Sentences(lines), Block::Gap, Block::Table(columns.concat(), rows.collect())]
}

pub fn headline(fits: &[Fit], samples: &Samples) -> String {
    let found = match select(fits).len() {
        0 => "No cost that matters was seen to grow".into(),
        found => counted(found, "cost that matters grows", "costs that matter grow"),
    };
    let all = amount(Kind::Time, samples.nanoseconds);
    format!("{found} faster than the functions' size. All passes took {all}.")
}

/// What a pass costs, and how that grows.
pub fn describe(fit: &Fit) -> [String; 2] {
    let (pass, burden) = (fit.subject, &fit.burden);
    let [total, excess] = [burden.total, burden.excess].map(|cost| amount(fit.kind, cost));
    let share = text::share(burden.total as i128, burden.whole as i128);
    let spends = match fit.kind {
        Kind::Time => format!("takes {total}, {share} of all passes' time"),
        Kind::Bytes => format!("allocates {total}, {share} of all passes' bytes"),
        Kind::Counter | Kind::Calls => format!("counts {total} of {}", fit.metric),
    };
    let growth = match (&fit.growth.trend, fit.culprit()) {
        (Some(trend), Some(culprit)) if fit.growth.class == Err(Doubt::OneFunction) => format!(
            "One function carries the evidence: {}, {:.0} times the size of the next. Its cost suggests n^{:.1}.",
            place(&culprit.sample),
            fit.growth.range.map_or(1.0, |range| range.1 / trend.from),
            trend.exponent.estimate
        ),
        (_, Some(culprit)) => format!(
            "One function carries the evidence: {}, at {:.0} times the smaller ones' cost for its size.",
            place(&culprit.sample),
            culprit.sample.total / culprit.linear
        ),
        (Some(trend), None) if fit.is_superlinear() && fit.growth.spread().is_some() => format!(
            "Twice the size costs {:.1} times as much: the exponent is {}.",
            trend.exponent.estimate.exp2(),
            interval(fit)
        ),
        (Some(_), None) => format!(
            "Some functions cost far more than their size explains. The trend is unclear: {}.",
            interval(fit)
        ),
        (None, None) => "Some functions cost far more than their size explains.".into(),
    };
    [format!("{pass} {spends}; {excess} of that is above linear growth."), growth]
}

/// Time that matters and whose growth cannot be seen.
pub fn blind_spots(fits: &[Fit], samples: &Samples) -> Vec<String> {
    let mut unfitted: Vec<_> = fits.iter().filter(|fit| fit.kind == Kind::Time).collect();
    unfitted
        .retain(|it| it.growth.trend.is_none() && !it.burden.is_slight && !it.burden.is_finding);
    let costliest = unfitted.iter().max_by(|a, b| a.burden.total.total_cmp(&b.burden.total));
    let share = |time: f64| text::share(time as i128, samples.nanoseconds as i128);
    let few = costliest.and_then(|fit| {
        let (pass, share, place) = (fit.subject, share(fit.burden.total), place(&fit.burden.costliest?));
        let others = match unfitted.len() - 1 {
            0 => String::new(),
            others => format!(" The same goes for {}.", counted(others, "cheaper pass", "cheaper passes")),
        };
        Some(format!("{pass} has too few sizes to judge. It takes {share} of the time, and peaks on {place}.{others}"))
    });
    let units = (samples.unit_nanoseconds > samples.nanoseconds / 10.0).then(|| {
        let share = share(samples.unit_nanoseconds);
        format!("Passes over whole units take {share} of the time and are not fitted: see `dropstat report --time`.")
    });
    few.into_iter().chain(units).collect()
}

/// `f in a.c`.
pub fn place(sample: &Sample) -> String {
    format!("{} in {}", text::brief(sample.place.function.as_str()), sample.place.unit)
}
