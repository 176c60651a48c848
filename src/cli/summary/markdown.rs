//! A summary as a pull-request comment.

use std::fmt::Write;

use super::model::{Advice, Row, Section, Summary};
use crate::document::table::{code_span, escaped};
use crate::document::text::{self, printable};

/// GitHub takes 65,536 characters. Counting bytes is safe, and leaves room for a job's own words.
const MOST_BYTES: usize = 64_000;
const MOST_WARNINGS: usize = 10;
const CUT: &str = "The rest does not fit in a comment.\n";

pub fn comment(summary: &Summary) -> String {
    let fits =
        |blocks: &[String]| blocks.iter().map(|it| it.len() + 1).sum::<usize>() <= MOST_BYTES;
    let mut most = summary.sections.iter().map(|section| section.rows.len()).max().unwrap_or(0);
    let mut all = blocks(summary, most);
    while !fits(&all) && most > 1 {
        most = most * 3 / 4;
        all = blocks(summary, most);
    }
    if !fits(&all) {
        all.retain(|block| block.len() < MOST_BYTES / 2);
        while !fits(&all) {
            all.pop();
        }
        all.push(CUT.into());
    }
    all.join("\n")
}

/// Each block ends its last line, and stands alone. A section has at most `most` rows.
fn blocks(summary: &Summary, most: usize) -> Vec<String> {
    let mut warnings: Vec<_> = summary.warnings.iter().take(MOST_WARNINGS).cloned().collect();
    let more = summary.warnings.len() - warnings.len();
    warnings.extend((more > 0).then(|| format!("and {more} more")));
    let figures = summary.headline.iter().map(|figure| &figure.text).chain(&summary.context);
    let mut blocks = vec![
        format!("### dropstat: {}\n", code_span(&printable(&summary.title))),
        fenced("text", &summary.setting),
        fenced("text", &warnings),
        figures.map(|text| format!("- {}\n", sentence(text))).collect(),
    ];
    blocks.extend(summary.sections.iter().map(|it| section(it, most)));
    blocks.extend(summary.advice.iter().map(advice));
    blocks.push(fenced("text", &summary.notes));
    blocks.retain(|block| !block.is_empty());
    blocks
}

fn section(section: &Section, most: usize) -> String {
    let rows = &section.rows[..section.rows.len().min(most)];
    let is_change = rows.iter().any(|row| row.value.old.is_some());
    let keys = section.keys.iter().map(|key| key.name()).collect::<Vec<_>>().join(", ");
    let headings = if is_change { "change | percent" } else { "value | share" };
    let mut block = format!("#### {}\n\n| {keys} | {headings} | |\n", section.title);
    block += "| :-- | --: | --: | :-- |\n";
    let names: Vec<_> = rows.iter().map(|row| printable(&row.name()).into_owned()).collect();
    let names: Vec<_> = names.iter().map(|name| &**name).collect();
    let names = crate::names::symbol::shorten_all(&names, text::BRIEF_WIDTH);
    for (Row { amount, share, note, reasons, .. }, name) in rows.iter().zip(names) {
        let reasons = reasons.iter().map(|reason| code_span(&printable(reason)));
        let remarks = Some(sentence(note)).filter(|it| !it.is_empty()).into_iter().chain(reasons);
        let remarks = remarks.collect::<Vec<_>>().join("<br>");
        let _ = writeln!(block, "| {} | {amount} | {share} | {remarks} |", code_span(&name));
    }
    if rows.len() < section.rows.len() {
        let _ = writeln!(block, "\n{} more would not fit.", section.rows.len() - rows.len());
    }
    block + "\n" + &fenced("sh", std::slice::from_ref(&section.command))
}

fn advice(advice: &Advice) -> String {
    let steps = advice.steps.iter().map(|step| {
        let code = fenced("cpp", &step.lines);
        format!("\n{}\n{}{code}", sentence(&step.text), if code.is_empty() { "" } else { "\n" })
    });
    format!("#### {}\n{}", sentence(&advice.title), steps.collect::<String>())
}

fn sentence(text: &str) -> String {
    escaped(&printable(text))
}

/// In a block of code nothing is markup, a link or a mention. No line can close this one.
fn fenced(language: &str, lines: &[String]) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let text = lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n");
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}\n")
}
