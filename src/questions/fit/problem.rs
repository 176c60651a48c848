//! Points with a model of their noise: what every curve is fitted to and judged against.

use super::curve::{Curve, Shape};
use super::points::Point;
use super::regression::Regression;

/// The shapes of the classes short of exponential, which are also the lower-order terms.
pub const LADDER: [Shape; 6] = [
    Shape::One,
    Shape::Log,
    Shape::LINEAR,
    Shape::Linearithmic,
    Shape::Power(2.0),
    Shape::Power(3.0),
];

/// How points scatter about the truth.
#[derive(Clone)]
pub struct Noise {
    /// The best curve so far. Noise is taken to be proportional to it.
    guide: Option<Curve>,
    /// One sample's standard deviation over its cost is `level * size^tilt`.
    level: f64,
    tilt: f64,
    /// Between neighbouring residuals. It is high where no curve has quite the right form.
    correlation: f64,
}

impl Noise {
    pub const GUESS: Self = Self { guide: None, level: 0.05, tilt: 0.0, correlation: 0.0 };

    /// The noise that is left about `curve`.
    pub fn about(curve: &Curve, points: &[Point]) -> Self {
        let mut noise = Self { guide: Some(curve.clone()), ..Self::GUESS };
        let residuals: Vec<_> = points.iter().map(|p| p.cost - curve.at(p.size)).collect();
        let squares: Vec<_> = (points.iter().zip(&residuals))
            .map(|(point, residual)| {
                let scale = noise.scale(point);
                let unexplained = (residual.powi(2) - tolerance(point, scale)).max(0.0);
                (point.size.ln(), unexplained / (scale.powi(2) * point.relative_variance))
            })
            .collect();
        (noise.level, noise.tilt) = level_and_tilt(&squares);

        let standard: Vec<_> =
            points.iter().zip(&residuals).map(|(p, r)| r / noise.variance(p).sqrt()).collect();
        let lagged: f64 = standard.windows(2).map(|pair| pair[0] * pair[1]).sum();
        let total: f64 = standard.iter().map(|r| r * r).sum();
        noise.correlation = (lagged / total.max(points.len() as f64 / 2.0)).max(0.0);
        noise
    }

    fn scale(&self, point: &Point) -> f64 {
        let observed = point.cost + 1.0;
        let expected = self.guide.as_ref().map_or(observed, |curve| curve.at(point.size) + 1.0);
        expected.clamp(observed / 3.0, observed * 3.0)
    }

    pub fn variance(&self, point: &Point) -> f64 {
        let scale = self.scale(point);
        let deviation = scale * self.level * point.size.powf(self.tilt);
        deviation.powi(2) * point.relative_variance + tolerance(point, scale)
    }

    pub fn correlation(&self) -> f64 {
        self.correlation
    }
}

/// The variance allowed even to data without noise: costs are whole numbers, and the smallest
/// sizes are often special cases.
fn tolerance(point: &Point, scale: f64) -> f64 {
    let relative = if point.mixed { 1e-3 } else { 1e-5 } + point.size.powi(-3);
    0.2 + (scale * relative).powi(2)
}

/// The most likely noise, given the logarithm of each size and its squared relative residual.
fn level_and_tilt(squares: &[(f64, f64)]) -> (f64, f64) {
    /// What a tilt must gain, as twice the logarithm of a likelihood ratio.
    const PENALTY: f64 = 6.0;
    let count = squares.len() as f64;
    let log_sizes: f64 = squares.iter().map(|square| square.0).sum();
    let options = [0.0, -0.5, -0.25, 0.25, 0.5].map(|tilt| {
        let total: f64 = squares.iter().map(|(x, square)| square * (-2.0 * tilt * x).exp()).sum();
        let penalty = if tilt == 0.0 { 0.0 } else { PENALTY };
        (count * total.ln() + 2.0 * tilt * log_sizes + penalty, (total / count).sqrt(), tilt)
    });
    let best = options.into_iter().reduce(|best, next| if next.0 < best.0 { next } else { best });
    best.map_or((0.0, 0.0), |(_, level, tilt)| (level, tilt))
}

/// A curve, and its weighted sum of squared residuals.
#[derive(Clone)]
pub struct Fitted {
    pub curve: Curve,
    pub misfit: f64,
}

pub struct Problem {
    pub points: Vec<Point>,
    /// The misfit that [`tolerance`] accounts for. Fitting closer than this proves nothing.
    pub floor: f64,
    /// How many independent residuals the points are worth.
    pub freedom: f64,
    log_sizes: Vec<f64>,
    /// Its columns are the [`LADDER`].
    regression: Regression,
}

impl Problem {
    pub fn new(points: Vec<Point>, noise: &Noise) -> Self {
        let rows = points.iter().map(|point| (point.cost, noise.variance(point).sqrt()));
        let mut regression = Regression::new(rows);
        for shape in LADDER {
            regression.push(points.iter().map(|point| shape.at(point.size)));
        }
        let floor = points.iter().map(|p| tolerance(p, noise.scale(p)) / noise.variance(p)).sum();
        let residuals = points.len() as f64 - 2.0;
        let independent = residuals * (1.0 - noise.correlation) / (1.0 + noise.correlation);
        let log_sizes = points.iter().map(|point| point.size.ln()).collect();
        Self { points, floor, freedom: independent.max(residuals.min(6.0)), log_sizes, regression }
    }

    pub fn is_flat(&self) -> bool {
        self.points.iter().all(|point| point.cost == self.points[0].cost)
    }

    /// The size that is `rank` places below the largest.
    pub fn size_from_top(&self, rank: usize) -> f64 {
        self.points[self.points.len().saturating_sub(rank + 1)].size
    }

    /// Minus twice the log-likelihood of a misfit, when the level of the noise is unknown.
    pub fn deviance(&self, misfit: f64) -> f64 {
        self.freedom * (misfit + self.floor / 2.0).ln()
    }

    /// Fits `leading` with each of the sets of lower terms, which are indices into the [`LADDER`].
    /// Curves whose leading coefficient is negative are left out.
    pub fn fit(&mut self, leading: Shape, lower: &[impl AsRef<[usize]>]) -> Vec<Fitted> {
        let column = match leading {
            // Hundreds of powers are tried, and this takes half the time of `powf`.
            Shape::Power(k) => self.regression.push(self.log_sizes.iter().map(|x| (k * x).exp())),
            _ => self.regression.push(self.points.iter().map(|point| leading.at(point.size))),
        };
        let fits = lower.iter().filter_map(|lower| {
            let lower = lower.as_ref();
            let solution = self.regression.solve(&[lower, &[column]].concat())?;
            let shapes = lower.iter().map(|&rung| LADDER[rung]).chain([leading]);
            (solution.coefficients[lower.len()] >= 0.0).then(|| Fitted {
                curve: Curve(solution.coefficients.into_iter().zip(shapes).collect()),
                misfit: solution.misfit,
            })
        });
        let fits = fits.collect();
        self.regression.pop();
        fits
    }
}
