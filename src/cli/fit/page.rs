//! `fit --html`: a card for each subject, in the order of the ranking, with a plot for each metric.

use std::fmt::{self, Write};
use std::path::Path;

use foldhash::HashMap;

use super::plot;
use super::rows::{amount, interval, ratio, scatter};
use crate::analysis::fit::Fit;
use crate::cli::page::{Page, escape};
use crate::cli::text::counted;

pub fn write(path: &Path, fits: &[Fit], source: &str) -> anyhow::Result<()> {
    let mut cards: Vec<Vec<&Fit>> = Vec::new();
    let mut numbers = HashMap::default();
    for fit in fits {
        let number = *numbers.entry(fit.subject).or_insert_with(|| {
            cards.push(Vec::new());
            cards.len() - 1
        });
        cards[number].push(fit);
    }
    let mut body = String::new();
    for card in &cards {
        let subject = escape(card[0].subject.as_str());
        writeln!(body, r#"<section class="card"><h2 class="name">{subject}</h2>"#)?;
        writeln!(body, r#"<div class="plots">"#)?;
        card.iter().try_for_each(|fit| write_figure(&mut body, fit))?;
        writeln!(body, "</div></section>")?;
    }
    let summary = format!(
        "{}, the steepest growth first. Cost is plotted against size, both on logarithmic scales, \
         which have no place for zeros. A dashed curve is inconclusive.",
        counted(fits.len(), "fit", "fits")
    );
    let (title, style) = (&format!("How cost grows in {source}"), include_str!("page.css"));
    Page { title, summary: &summary, style, body: &body, ..Page::default() }.write(path)
}

fn write_figure(html: &mut String, fit: &Fit) -> fmt::Result {
    let class = match fit.growth.class {
        _ if fit.is_zero => "always 0".into(),
        Ok(class) => class.name().into(),
        Err(doubt) => format!("inconclusive ({})", doubt.explanation()),
    };
    write!(html, "<figure><p><b>{}</b>: {class}</p>", escape(fit.metric.as_str()))?;
    if fit.is_zero {
        return writeln!(html, "</figure>");
    }
    plot::write(html, fit)?;
    write!(html, r#"<figcaption class="muted">"#)?;
    if let Some(trend) = &fit.growth.trend {
        write!(html, "<p>Exponent {}, scatter {}</p>", interval(trend), scatter(trend))?;
        write!(html, "<p>Curve {}</p>", trend.curve.formula())?;
    }
    write!(html, "<p>{}", counted(fit.samples, "sample", "samples"))?;
    if let Some(size) = &fit.size {
        write!(html, ", n = {}", escape(size))?;
    }
    if let Some(drivers) = fit.drivers.as_ref().filter(|_| fit.is_partial) {
        write!(html, ", with the rest of {} taken out", escape(drivers))?;
    }
    write!(html, "</p><ol>")?;
    for excess in fit.above.iter().take(plot::MARKED) {
        let [function, unit] =
            [excess.place.function, excess.place.unit].map(|n| escape(n.as_str()));
        let (cost, ratio) = (amount(fit.kind, excess.cost), ratio(excess));
        write!(
            html,
            r#"<li><span class="name">{function}</span> in {unit}: {cost}, {ratio}</li>"#
        )?;
    }
    writeln!(html, "</ol></figcaption></figure>")
}
