//! Bars and distributions, drawn with block characters.

use anstyle::AnsiColor;

use super::table::Cell;
use crate::query::totals::Sum;

fn picture(blocks: String) -> Cell {
    Cell::Label(blocks, AnsiColor::Cyan.on_default())
}

/// A bar that is whole at `full`.
pub fn bar(sum: Sum, full: Sum) -> Cell {
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    const WIDTH: f64 = 16.0;
    let eighths = (8.0 * WIDTH * sum as f64 / full.max(1) as f64).ceil() as usize;
    picture("█".repeat(eighths / 8) + EIGHTHS[eighths % 8])
}

/// The lowest, mean and highest value, and the events in equal ranges from lowest to highest.
pub fn distribution(histogram: &[(i64, Sum)]) -> [Cell; 4] {
    const LEVELS: [char; 9] = ['·', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    const MAX_RANGES: u128 = 12;
    let (Some(&(min, _)), Some(&(max, _))) = (histogram.first(), histogram.last()) else {
        return [const { Cell::Null }; 4];
    };
    let span = u128::from(max.abs_diff(min)) + 1;
    let step = span.div_ceil(MAX_RANGES);
    let mut ranges = vec![0.0; span.div_ceil(step) as usize];
    let mut weighted = 0.0;
    for &(value, events) in histogram {
        ranges[(u128::from(value.abs_diff(min)) / step) as usize] += events as f64;
        weighted += value as f64 * events as f64;
    }
    let tallest = ranges.iter().copied().fold(1.0, f64::max);
    let levels = ranges.iter().map(|events| LEVELS[(events / tallest * 8.0).ceil() as usize]);
    let mean = Cell::Real(weighted / ranges.iter().sum::<f64>());
    [Some(min).into(), mean, Some(max).into(), picture(levels.collect())]
}
