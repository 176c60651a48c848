//! `fit --html`: an index, then a card for each subject with a plot for each metric.

use std::fmt::{self, Write};
use std::path::Path;

use super::rows::{amount, interval, scatter};
use super::{findings, plot};
use crate::document::page::{Page, escape};
use crate::document::text::counted;
use crate::questions::fit::Fit;
use crate::questions::fit::samples::{Kind, Samples};

/// `frame` has the title, the filter and the warnings.
pub fn write(path: &Path, fits: &[Fit], samples: &Samples, frame: Page) -> anyhow::Result<()> {
    let mut cards: Vec<Vec<&Fit>> = Vec::new();
    for fit in fits {
        match cards.iter_mut().find(|card| card[0].subject == fit.subject) {
            Some(card) => card.push(fit),
            None => cards.push(vec![fit]),
        }
    }
    let mut body = String::from(r#"<section class="card">"#);
    if fits.iter().any(|fit| fit.kind != Kind::Calls) {
        writeln!(body, "<h2>{}</h2><ol>", escape(&findings::headline(fits, samples)))?;
        for fit in findings::select(fits) {
            let [cost, growth] = findings::describe(fit).map(|sentence| escape(&sentence));
            let card = cards.iter().position(|card| card[0].subject == fit.subject).unwrap_or(0);
            writeln!(body, r##"<li><a href="#c{card}">{cost}</a><br>{growth}</li>"##)?;
        }
        let spots = findings::blind_spots(fits, samples);
        writeln!(body, "</ol><p>{}</p>", escape(&spots.join(" ")))?;
    }
    writeln!(body, "<h2>Index, the worst first</h2><nav>")?;
    for (number, card) in cards.iter().enumerate() {
        writeln!(body, r##"<a href="#c{number}">{}</a>"##, escape(card[0].subject.as_str()))?;
    }
    writeln!(body, "</nav></section>{}", include_str!("legend.html"))?;
    for (number, card) in cards.iter().enumerate() {
        let subject = escape(card[0].subject.as_str());
        writeln!(body, r#"<section class="card" id="c{number}"><h2 class="name">{subject}</h2>"#)?;
        writeln!(body, r#"<div class="plots">"#)?;
        card.iter().try_for_each(|fit| write_figure(&mut body, fit))?;
        writeln!(body, "</div></section>")?;
    }
    let summary = &format!("{}.", counted(fits.len(), "fit", "fits"));
    Page { summary, style: include_str!("page.css"), body: &body, ..frame }.write(path)
}

fn write_figure(html: &mut String, fit: &Fit) -> fmt::Result {
    write!(html, "<figure><p><b>{}</b>: ", escape(fit.metric.as_str()))?;
    match fit.growth.class {
        _ if fit.is_zero => return writeln!(html, "always 0</p></figure>"),
        Ok(class) => write!(html, "{}</p>", class.name())?,
        Err(doubt) => write!(html, "inconclusive ({})</p>", doubt.explanation())?,
    }
    plot::write(html, fit)?;
    let mut lines = Vec::new();
    if fit.growth.trend.is_some() {
        let scatter = fit.growth.spread().map(|trend| format!(", scatter {}", scatter(trend)));
        lines.push(format!("Exponent {}{}", interval(fit), scatter.unwrap_or_default()));
    }
    lines.extend(fit.growth.curve().map(|curve| format!("Curve {}", curve.formula())));
    let mut extent = counted(fit.samples, "sample", "samples");
    if !fit.data.size.is_empty() {
        write!(extent, ", n = {}", fit.data.size)?;
    }
    if let Some(drivers) = fit.drivers().filter(|_| fit.data.is_partial) {
        write!(extent, ", with the rest of {drivers} taken out")?;
    }
    if fit.kind != Kind::Calls {
        let [total, excess] = [fit.burden.total, fit.burden.excess].map(|it| amount(fit.kind, it));
        write!(extent, "; {total} in all, {excess} above linear")?;
    }
    write!(html, r#"<figcaption class="muted">"#)?;
    lines.iter().chain([&extent]).try_for_each(|line| write!(html, "<p>{}</p>", escape(line)))?;
    write!(html, "<ol>")?;
    for excess in fit.burden.above.iter().take(plot::MARKED) {
        let [cost, linear] = [excess.sample.total, excess.linear].map(|it| amount(fit.kind, it));
        let runs = counted(excess.sample.runs as usize, "run", "runs");
        let place = escape(&findings::place(&excess.sample));
        write!(html, "<li>{place}: {cost} in {runs}, {linear} if linear</li>")?;
    }
    writeln!(html, "</ol></figcaption></figure>")
}
