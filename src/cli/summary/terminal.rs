//! A summary as lines for a terminal.

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::model::{Row, Section, Summary};
use crate::document::table::line_width;
use crate::document::text::printable;
use crate::names::symbol;

const BOLD: Style = Style::new().bold();
const FAINT: Style = Style::new().dimmed();
/// No name is shortened to less than this, even if the line then wraps.
const NARROWEST: usize = 24;

/// The lines hold styles, which the stream that they are written to must know how to drop.
pub fn lines(summary: &Summary) -> Vec<String> {
    let mut opening = vec![format!("{BOLD}{}{BOLD:#}", plain(&summary.title))];
    opening.extend(summary.setting.iter().map(|line| plain(line)));
    opening.extend(summary.headline.iter().map(|figure| plain(&figure.text)));
    opening.extend(summary.context.iter().map(|line| plain(line)));

    let mut advice = Vec::new();
    for item in &summary.advice {
        advice.push(format!("{BOLD}{}{BOLD:#}", plain(&item.title)));
        for step in &item.steps {
            advice.push(format!("  {}", plain(&step.text)));
            advice.extend(step.lines.iter().map(|line| format!("    {}", plain(line))));
        }
    }
    let notes = summary.notes.iter().map(|line| plain(line)).collect();
    let mut blocks = vec![opening, sections(&summary.sections), advice, notes];
    blocks.retain(|block| !block.is_empty());
    blocks.join(&String::new())
}

pub fn plain(text: &str) -> String {
    printable(text).into()
}

/// Each title with its command, and then its rows. The figures of all sections line up.
pub fn sections(sections: &[Section]) -> Vec<String> {
    let rows = || sections.iter().flat_map(|section| &section.rows);
    let widest = |text: fn(&Row) -> &str| rows().map(|row| text(row).width()).max().unwrap_or(0);
    let (amounts, shares) = (widest(|row| &row.amount), widest(|row| &row.share));
    let titles = sections.iter().map(|section| section.title.len()).max().unwrap_or(0);
    let mut lines = Vec::new();
    for Section { title, command, rows, .. } in sections {
        lines
            .push(format!("{BOLD}{title:titles$}{BOLD:#}  {FAINT}{}{FAINT:#}", printable(command)));
        let figures = |row: &Row| match shares {
            0 => format!("  {:>amounts$}  ", row.amount),
            _ => format!("  {:>amounts$}  {:>shares$}  ", row.amount, row.share),
        };
        let note = |row: &Row| match &*row.note {
            "" => String::new(),
            note => format!("  ({note})"),
        };
        let taken = rows.iter().map(|row| figures(row).width() + note(row).width()).max();
        let room = line_width().saturating_sub(taken.unwrap_or(0)).max(NARROWEST);
        let names: Vec<_> = rows.iter().map(|row| plain(&row.name())).collect();
        let names = symbol::shorten_all(&names.iter().map(|it| &**it).collect::<Vec<_>>(), room);
        for (row, name) in rows.iter().zip(names) {
            lines.push(format!("{}{name}{}", figures(row), note(row)));
            lines.extend(row.reasons.iter().map(|reason| format!("      {}", printable(reason))));
        }
    }
    lines
}
