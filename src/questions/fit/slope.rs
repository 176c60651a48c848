//! Fits `c n^k` to a pass's cost on its largest functions.
//!
//! Functions of one size differ too much for the many curves of [`Growth::fit`], which then
//! follow the noise. One straight line in log-log gives the same answer on every recording.

use super::curve::{Class, Curve, Shape};
use super::exponent::Exponent;
use super::growth::{Growth, RANGE_FOR_CLASS, RANGE_FOR_EXPONENT, SIZES_FOR_CLASS};
use super::growth::{SIZES_FOR_EXPONENT, Trend};
use super::numeric::student_t;
use super::points::{self, Point};
use super::ranking::Doubt;

/// The line is fitted to the sizes within this factor of the largest.
const SPAN: f64 = 8.0;
/// A function that is this many times the size of the next stands alone.
const GAP: f64 = 2.5;
/// How many times more or less than a curve the largest function may cost.
const NEAR: f64 = 2.0;
/// A function may cost this many times more than others of its size for reasons of its own.
const PECULIAR: f64 = 3.0;
/// A class needs the estimate this close to its power, and the interval's ends this close to the estimate.
const CLASS_WITHIN: f64 = 0.2;
const CLASS_MARGIN: f64 = 0.35;

pub fn fit(sizes: &[f64], costs: &[f64], ends_in_one_function: bool) -> Growth {
    let (points, _) = points::reduce(sizes, costs);
    let range = sizes.iter().copied().reduce(f64::min).zip(sizes.iter().copied().reduce(f64::max));
    let fitted = match &points[..] {
        [.., next, last] if ends_in_one_function && last.size >= GAP * next.size => {
            // So far out, one function would pull the line through itself and narrow its interval.
            let others = line(&points[..points.len() - 1], sizes, costs);
            let curve = others.as_ref().ok().and_then(|(_, trend)| trend.curve.as_ref());
            let is_on_curve = curve.is_some_and(|curve| is_near(curve, last));
            let alone = leap(next.size, curve.map_or(next.cost, |it| it.at(next.size)), last);
            match others {
                Ok(_) if is_on_curve => others,
                Ok((_, trend)) if alone.1.exponent.estimate <= trend.exponent.high.max(1.0) => {
                    Ok((Err(Doubt::Misfit), Trend { curve: None, ..trend }))
                }
                _ => Ok(alone),
            }
        }
        _ => line(&points, sizes, costs),
    };
    match fitted {
        Ok((class, trend)) => Growth { class, trend: Some(trend), range },
        Err(doubt) => Growth::unknown(doubt, range),
    }
}

type Verdict = (Result<Class, Doubt>, Trend);

fn is_near(curve: &Curve, point: &Point) -> bool {
    (1.0 / NEAR..=NEAR).contains(&(point.cost / curve.at(point.size)))
}

fn power(exponent: f64, size: f64, cost: f64) -> Curve {
    Curve(vec![(cost / size.powf(exponent), Shape::Power(exponent))])
}

/// The power that leads from the largest of the other functions to the one that stands alone.
fn leap(size: f64, cost: f64, to: &Point) -> Verdict {
    let distance = (to.size / size).ln();
    let exponent = Exponent::around((to.cost / cost).ln() / distance, PECULIAR.ln() / distance);
    let curve = Some(power(exponent.estimate, to.size, to.cost));
    (Err(Doubt::OneFunction), Trend { curve, from: size, exponent, scatter: 0.0, r_squared: 1.0 })
}

fn line(points: &[Point], sizes: &[f64], costs: &[f64]) -> Result<Verdict, Doubt> {
    let last =
        points.last().filter(|_| points.len() >= SIZES_FOR_EXPONENT).ok_or(Doubt::FewSizes)?;
    let start = points.partition_point(|point| point.size * SPAN < last.size);
    let points = &points[start.min(points.len().saturating_sub(SIZES_FOR_CLASS))..];
    let (from, outliers) = (points[0].size, points::suspects(points));
    if last.size < RANGE_FOR_EXPONENT * from {
        return Err(Doubt::NarrowRange);
    }
    let kept = (0..points.len()).filter(|i| !outliers.contains(i) || i + 1 == points.len());
    let logs: Vec<_> = kept.map(|i| (points[i].size.ln(), points[i].cost.ln())).collect();
    let count = logs.len() as f64;
    let mean =
        |of: &dyn Fn(f64, f64) -> f64| logs.iter().map(|p| of(p.0, p.1)).sum::<f64>() / count;
    let (x0, y0) = (mean(&|x, _| x), mean(&|_, y| y));
    let spread = mean(&|x, _| (x - x0).powi(2));
    let slope = mean(&|x, y| (x - x0) * (y - y0)) / spread;
    let misfit = mean(&|x, y| (y - y0 - slope * (x - x0)).powi(2));
    let margin = student_t(count - 2.0) * (misfit / spread / (count - 2.0)).sqrt();
    let exponent = Exponent::around(slope, margin);
    let curve = power(exponent.estimate, x0.exp(), y0.exp());

    let whole = slope.round();
    let class = match if whole == 0.0 { Shape::One } else { Shape::Power(whole) }.class() {
        _ if !is_near(&curve, last) => Err(Doubt::Misfit),
        _ if points.len() < SIZES_FOR_CLASS => Err(Doubt::FewSizes),
        _ if last.size < RANGE_FOR_CLASS * from => Err(Doubt::NarrowRange),
        // Lower terms take a little from the slope of even an exact cost.
        _ if (slope - whole).abs() > margin + 0.03 => Err(Doubt::Between),
        _ if (slope - whole).abs() > CLASS_WITHIN || margin > CLASS_MARGIN => Err(Doubt::Scattered),
        class => class.ok_or(Doubt::Between),
    };
    let samples = sizes.iter().copied().zip(costs.iter().copied());
    let samples = samples.filter(|&(size, _)| points::band(size) >= points::band(from));
    let mut trend = Trend::new(curve, from, exponent, samples);
    trend.curve.take_if(|_| class == Err(Doubt::Misfit));
    Ok((class, trend))
}
