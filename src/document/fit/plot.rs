//! One fit's samples and curve on log-log axes, as SVG.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use crate::questions::fit::samples::Kind;
use crate::questions::fit::{Fit, Trend};

const WIDTH: f64 = 400.0;
const HEIGHT: f64 = 260.0;
const LEFT: f64 = 54.0;
const RIGHT: f64 = WIDTH - 14.0;
const TOP: f64 = 8.0;
const BOTTOM: f64 = HEIGHT - 22.0;
const MAX_TICKS: usize = 7;
const CURVE_STEPS: u32 = 48;
/// How many functions above linear growth are ringed and numbered.
pub const MARKED: usize = 3;

/// A logarithmic scale from a range of values to a range of pixels.
struct Axis {
    /// Logarithms to base 10.
    low: f64,
    high: f64,
    start: f64,
    end: f64,
}

impl Axis {
    /// Spans at least a factor of ten, so that a flat cost looks flat.
    fn new(values: impl Iterator<Item = f64>, start: f64, end: f64) -> Self {
        let (low, high) = values.fold((f64::MAX, 0.0), |(low, high), v| (v.min(low), v.max(high)));
        let (low, high) = (low.log10(), f64::log10(high));
        let padding = ((1.0 - (high - low)) / 2.0).max(0.04 * (high - low));
        Self { low: low - padding, high: high + padding, start, end }
    }

    fn pixel(&self, value: f64) -> f64 {
        self.start + (self.end - self.start) * (value.log10() - self.low) / (self.high - self.low)
    }

    fn holds(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&value.log10())
    }

    fn ticks(&self) -> Vec<f64> {
        let multiples: &[f64] = if self.high - self.low < 2.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let decades = (0..=self.high as i32).map(|power| 10_f64.powi(power));
        let ticks = decades.flat_map(|decade| multiples.iter().map(move |times| times * decade));
        let ticks: Vec<_> = ticks.filter(|&tick| self.holds(tick)).collect();
        ticks.iter().copied().step_by(ticks.len().div_ceil(MAX_TICKS).max(1)).collect()
    }
}

/// A round number, briefly.
fn label(value: f64, kind: Kind) -> String {
    let units = match kind {
        Kind::Time => [" ns", " µs", " ms", " s"],
        Kind::Bytes => [" B", " kB", " MB", " GB"],
        Kind::Calls | Kind::Counter => ["", "k", "M", "G"],
    };
    let thousands = ((value.log10() + 0.01) / 3.0) as usize;
    match units.get(thousands) {
        Some(unit) => format!("{}{unit}", (value / 1e3_f64.powi(thousands as i32)).round()),
        None => format!("{:.0e}", value),
    }
}

/// Writes nothing if no sample has a place on logarithmic axes.
pub fn write(svg: &mut String, fit: &Fit) -> fmt::Result {
    let marked = fit.burden.above.iter().take(MARKED).map(|it| (it.sample.size, it.sample.cost()));
    let samples = fit.data.sizes.iter().copied().zip(fit.data.costs.iter().copied());
    let samples = samples.chain(marked.clone()).filter(|&(size, cost)| size >= 1.0 && cost > 0.0);
    if samples.clone().next().is_none() {
        return Ok(());
    }
    let x = Axis::new(samples.clone().map(|sample| sample.0), LEFT, RIGHT);
    let y = Axis::new(samples.clone().map(|sample| sample.1), BOTTOM, TOP);
    let title = "Cost against size, both on logarithmic scales";
    write!(svg, r#"<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{title}">"#)?;
    for tick in x.ticks() {
        let (at, label, below) = (x.pixel(tick), label(tick, Kind::Counter), HEIGHT - 7.0);
        write!(svg, r#"<path class="grid" d="M{at:.0} {TOP}V{BOTTOM}"/>"#)?;
        write!(svg, r#"<text x="{at:.0}" y="{below}" text-anchor="middle">{label}</text>"#)?;
    }
    for tick in y.ticks() {
        let (at, label, beside) = (y.pixel(tick), label(tick, fit.kind), LEFT - 6.0);
        write!(svg, r#"<path class="grid" d="M{LEFT} {at:.0}H{RIGHT}"/>"#)?;
        write!(svg, r#"<text x="{beside}" y="{at:.0}" dy="4" text-anchor="end">{label}</text>"#)?;
    }

    // One dot for each two-pixel square bounds the page, and hides no outlier.
    let snap = |pixel: f64| 2 * (pixel / 2.0).round() as u16;
    let dots: foldhash::HashSet<_> =
        samples.map(|(size, cost)| (snap(x.pixel(size)), snap(y.pixel(cost)))).collect();
    svg.push_str(r#"<path class="dots" d=""#);
    for (x, y) in BTreeSet::from_iter(dots) {
        write!(svg, "M{x} {y}h0")?;
    }
    svg.push_str(r#""/>"#);

    if let Some(Trend { curve: Some(curve), from, .. }) = &fit.growth.trend
        && let Some((_, largest)) = fit.growth.range
    {
        let dashed = if fit.growth.class.is_err() { " unsure" } else { "" };
        write!(svg, r#"<polyline class="curve{dashed}" points=""#)?;
        for step in 0..=CURVE_STEPS {
            let size = from * (largest / from).powf(f64::from(step) / f64::from(CURVE_STEPS));
            let cost = curve.at(size);
            if x.holds(size) && y.holds(cost) {
                write!(svg, "{:.1},{:.1} ", x.pixel(size), y.pixel(cost))?;
            }
        }
        svg.push_str(r#""/>"#);
    }
    for (number, (size, cost)) in (1..).zip(marked) {
        let (x, y) = (x.pixel(size), y.pixel(cost));
        write!(svg, r#"<circle cx="{x:.0}" cy="{y:.0}" r="5"/>"#)?;
        write!(svg, r#"<text class="mark" x="{x:.0}" y="{y:.0}" dx="-14" dy="4">{number}</text>"#)?;
    }
    svg.write_str("</svg>")
}
