//! `history --html`: a chart, and under it what happened at each mark. A mark opens its comparison.

use std::fmt::{self, Write};
use std::path::Path;

use super::{Worded, mark, short_commit};
use crate::document::page::{Page, escape, write_with_views};
use crate::pair::Pair;
use crate::query::totals::Sum;
use crate::questions::history::History;

const WIDTH: f64 = 960.0;
const HEIGHT: f64 = 320.0;
const LEFT: f64 = 110.0;
const RIGHT: f64 = WIDTH - 16.0;
const TOP: f64 = 14.0;
const BOTTOM: f64 = HEIGHT - 30.0;
const GRID_LINES: Sum = 4;
/// The scale spans at least one part in this many of the total, so that a trifle looks flat.
const LEAST_SPAN: Sum = 25;

/// The two builds at the ends of a step or a drift.
pub struct Comparison {
    pub builds: Pair<usize>,
    /// What shows it in a terminal.
    pub command: String,
    /// Its data, under the place of the later build, if there is room for that.
    pub element: Option<String>,
}

/// `frame` has the title and the filter.
pub fn write(
    path: &Path,
    worded: Worded,
    comparisons: &[Comparison],
    frame: Page,
) -> anyhow::Result<()> {
    let comparison = |at: usize| comparisons.iter().find(|it| it.builds.new == at);
    let target = |at| match comparison(at) {
        Some(Comparison { element: Some(_), .. }) => format!("#step={at}"),
        _ => format!("#b{at}"),
    };
    let mut body = String::from(r#"<div id="history"><section class="card chart" tabindex="0">"#);
    write_chart(&mut body, worded, &target)?;
    writeln!(body, r#"</section><section class="card"><ul>"#)?;
    for (at, finding) in worded.findings() {
        let further = comparison(at).map(|it| match it.element {
            Some(_) => format!(r#" <a href="{}">Compare</a>"#, target(at)),
            None => format!(" For more: <code>{}</code>", escape(&it.command)),
        });
        writeln!(
            body,
            r#"<li id="b{at}">{}{}</li>"#,
            escape(&finding),
            further.unwrap_or_default()
        )?;
    }
    let History { amounts, points, .. } = worded.history;
    writeln!(
        body,
        r#"</ul><details><summary>Every build</summary><table><thead><tr><th>build<th>commit"#
    )?;
    let measure = escape(amounts.measure);
    writeln!(
        body,
        r#"<th class="number">{measure}<th class="number">change<th class="number">percent<th><tbody>"#
    )?;
    for (point, name) in points.iter().zip(worded.names) {
        let [name, commit, value] =
            [name, &short_commit(point), &amounts.text(point.value)].map(|it| escape(it));
        let [change, percent] = worded.change(point);
        write!(
            body,
            r#"<tr><td class="name">{name}<td class="name">{commit}<td class="number">{value}"#
        )?;
        writeln!(
            body,
            r#"<td class="number">{change}<td class="number">{percent}<td>{}"#,
            mark(point)
        )?;
    }
    writeln!(body, "</table></details></section></div>")?;
    body.extend(comparisons.iter().flat_map(|it| it.element.as_deref()));
    let style = include_str!("page.css");
    write_with_views(Page { summary: &worded.headline(), style, body: &body, ..frame }, path)
}

fn write_chart(svg: &mut String, worded: Worded, target: &dyn Fn(usize) -> String) -> fmt::Result {
    let History { amounts, points, drifts, .. } = worded.history;
    let whole = Vec::from_iter(points.iter().enumerate().filter(|it| it.1.gaps.is_empty()));
    let values = whole.iter().map(|it| it.1.value);
    let (low, high) = (values.clone().min().unwrap_or(0), values.max().unwrap_or(0));
    let padding = ((high.abs() / LEAST_SPAN - (high - low)) / 2).max((high - low) / 20).max(2);
    let (low, high) =
        (if low < 0 { low - padding } else { (low - padding).max(0) }, high + padding);
    let x = |at: usize| LEFT + (RIGHT - LEFT) * at as f64 / (points.len() - 1).max(1) as f64;
    let y = |value: Sum| BOTTOM - (BOTTOM - TOP) * (value - low) as f64 / (high - low) as f64;

    write!(
        svg,
        r#"<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="group" aria-label="{}">"#,
        escape(&worded.headline())
    )?;
    for drift in drifts {
        let (link, [from, to]) =
            (target(drift.builds.new), [drift.builds.old, drift.builds.new].map(x));
        write!(
            svg,
            r##"<a href="{link}"><rect class="drift" x="{from:.1}" y="{TOP}" width="{:.1}" "##,
            to - from
        )?;
        write!(svg, r#"height="{}"><title>Drift</title></rect></a>"#, BOTTOM - TOP)?;
    }
    for value in (0..=GRID_LINES).map(|line| low + (high - low) * line / GRID_LINES) {
        let (at, label, beside) = (y(value), amounts.rounded(value), LEFT - 8.0);
        write!(svg, r#"<path class="grid" d="M{LEFT} {at:.1}H{RIGHT}"/>"#)?;
        write!(svg, r#"<text x="{beside}" y="{at:.1}" dy="4" text-anchor="end">{label}</text>"#)?;
    }
    for (at, anchor) in [(0, "start"), (points.len() - 1, "end")] {
        let (name, below) = (escape(&worded.name(at)), HEIGHT - 8.0);
        write!(svg, r#"<text x="{:.1}" y="{below}" text-anchor="{anchor}">{name}</text>"#, x(at))?;
    }
    svg.push_str(r#"<path class="line" d=""#);
    for &(at, point) in &whole {
        let joint = if point.change.is_some() { 'L' } else { 'M' };
        write!(svg, "{joint}{:.1} {:.1}h0", x(at), y(point.value))?;
    }
    svg.push_str(r#""/>"#);
    for (at, point) in points.iter().enumerate().filter(|it| !mark(it.1).is_empty()) {
        let (class, name) =
            (if point.step.is_some() { "step" } else { "doubt" }, escape(&worded.name(at)));
        let height = if point.gaps.is_empty() { y(point.value) } else { BOTTOM };
        write!(
            svg,
            r##"<a href="{}"><circle class="{class}" cx="{:.1}" cy="{height:.1}" r="6">"##,
            target(at),
            x(at)
        )?;
        write!(
            svg,
            "<title>{name}: {} {}</title></circle></a>",
            mark(point),
            worded.change(point)[1]
        )?;
    }
    svg.write_str("</svg>")
}
