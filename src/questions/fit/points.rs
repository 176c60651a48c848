//! Reduces any number of samples to a few hundred points at most.

use super::numeric::{log_ratio, median, robust_deviation};

/// More samples than this add little to a point, whose weight has a cap.
const SAMPLES_PER_POINT: usize = 64;
/// No point weighs more than this many samples. Otherwise a build's thousands of tiny functions
/// would outvote the few large ones that show the growth.
const WEIGHT_CAP: f64 = 16.0;
/// A point of this many samples is protected by its own trimming, and is never an outlier.
const TRUSTED_SAMPLES: usize = 8;

/// The typical cost of the samples of about one size.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub size: f64,
    pub cost: f64,
    pub samples: usize,
    /// Whether the samples differ in size, so that even exact costs miss the curve slightly.
    pub mixed: bool,
    /// The variance of the point over that of a typical sample, both relative to their cost.
    pub relative_variance: f64,
}

/// The number of a size's band. There are 16 bands to a doubling.
#[inline]
pub fn band(size: f64) -> usize {
    // The exponent and the first four bits of the mantissa are a logarithm for free.
    ((size.to_bits() >> 48) as usize).wrapping_sub(1023 << 4)
}

/// The indices of the samples in each band of sizes, smallest first.
///
/// A band with more than `limit` samples gives an even spread of about that many. Sizes under 1
/// have no place on a logarithmic scale and are left out.
pub fn bands(sizes: &[f64], limit: usize) -> Vec<Vec<usize>> {
    let mut counts = [0_u64; 16 * 192];
    for &size in sizes {
        if let Some(count) = counts.get_mut(band(size)) {
            *count += 1;
        }
    }
    let used = counts.iter().rposition(|&count| count > 0).map_or(0, |last| last + 1);
    let mut bands = vec![Vec::new(); used];
    let mut seen = vec![0_u32; used];
    for (index, &size) in sizes.iter().enumerate() {
        let band = band(size);
        if let Some(seen) = seen.get_mut(band) {
            // Steps of the golden ratio fall in with no period that the samples may have.
            if (u64::from(*seen) * counts[band]) >> 32 < limit as u64 {
                bands[band].push(index);
            }
            *seen = seen.wrapping_add(0x9e37_79b9);
        }
    }
    bands.retain(|band| !band.is_empty());
    bands
}

/// One point for each band of sizes, and the indices of the samples that went into them.
pub fn reduce(sizes: &[f64], costs: &[f64]) -> (Vec<Point>, Vec<usize>) {
    let bands = bands(sizes, SAMPLES_PER_POINT);
    let (mut points, variances): (Vec<_>, Vec<_>) =
        bands.iter().map(|band| summarise(band, sizes, costs)).unzip();

    // A point whose samples disagree more than most weighs less. Few samples say little about
    // their variance, so it is pulled towards the typical one, as if by four more.
    let repeated = points.iter().zip(&variances).filter(|(point, _)| point.samples > 1);
    let typical = median(repeated.map(|(_, &variance)| variance)).max(0.02 * 0.02);
    for (point, variance) in points.iter_mut().zip(variances) {
        let freedom = (point.samples - 1) as f64;
        let noisiness = (freedom * variance / typical + 4.0) / (freedom + 4.0);
        point.relative_variance *= noisiness.max(0.5);
    }
    (points, bands.concat())
}

/// The geometric mean of the samples whose cost is near the median, and their relative variance.
fn summarise(band: &[usize], sizes: &[f64], costs: &[f64]) -> (Point, f64) {
    let (size, cost) = (sizes[band[0]], median(band.iter().map(|&index| costs[index])));
    let offsets: Vec<_> = band.iter().map(|&index| log_ratio(costs[index], cost)).collect();
    let limit = (3.0 * robust_deviation(offsets.iter().copied())).max(0.25);
    let near = || band.iter().zip(&offsets).filter(|(_, offset)| offset.abs() <= limit);
    let samples = near().count();
    let mean = |total: f64| total / samples as f64;
    let shift = mean(near().map(|(_, offset)| offset).sum());
    let squares: f64 = near().map(|(_, offset)| (offset - shift).powi(2)).sum();
    let point = Point {
        size: size * mean(near().map(|(&index, _)| (sizes[index] / size).ln()).sum()).exp(),
        cost: cost + (cost + 1.0) * shift.exp_m1(),
        samples,
        mixed: band.iter().any(|&index| sizes[index] != size),
        relative_variance: 1.0 / samples as f64 + 1.0 / WEIGHT_CAP,
    };
    (point, squares / (samples.max(2) - 1) as f64)
}

/// The indices of the points that are far from the trend of their neighbours, the worst first.
///
/// This assumes no class: a trend is the repeated-median line through seven points in log-log.
pub fn suspects(points: &[Point]) -> Vec<usize> {
    const WINDOW: usize = 7;
    let logs: Vec<_> = points.iter().map(|point| (point.size.ln(), point.cost.ln_1p())).collect();
    let offsets: Vec<_> = (0..logs.len())
        .map(|index| {
            let start = index.saturating_sub(WINDOW / 2).min(logs.len().saturating_sub(WINDOW));
            let window = &logs[start..logs.len().min(start + WINDOW)];
            let slope = median(window.iter().map(|from| {
                let others = window.iter().filter(|to| to.0 != from.0);
                median(others.map(|to| (to.1 - from.1) / (to.0 - from.0)))
            }));
            let (x, y) = logs[index];
            (y - median(window.iter().map(|other| other.1 + slope * (x - other.0)))).abs()
        })
        .collect();
    let limit = (4.0 * robust_deviation(offsets.iter().copied())).clamp(0.25, 1.0);
    let mut suspects: Vec<_> = (0..points.len())
        .filter(|&index| offsets[index] > limit && points[index].samples < TRUSTED_SAMPLES)
        .collect();
    suspects.sort_by(|&a, &b| offsets[b].total_cmp(&offsets[a]));
    suspects.truncate((points.len() / 3).min(points.len().saturating_sub(5)));
    suspects
}
