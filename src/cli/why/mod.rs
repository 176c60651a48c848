//! `dropstat why`.

mod figures;
pub mod for_diff;
mod listing;
mod rows;
pub mod sarif;
mod sources;
mod words;

use std::iter;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::anyhow;
use foldhash::HashMap;

use self::figures::Figures;
use self::listing::{Listing, Section};
use self::sarif::Finding;
use self::sources::Sources;
use super::ERROR_STATUS;
use super::diff::{self, caveats};
use super::reading::{self, Reading};
use crate::document::table::{self, Format};
use crate::document::{messages, text};
use crate::names::name::Name;
use crate::pair::Pair;
use crate::questions::remarks::{self, MEASURE, Remark, Subject};
use crate::read::filter::Filter;
use crate::read::input::DEFAULT_FOLDER;

/// Explain what the optimizer decided about a function's loops and calls, or what changed
#[derive(clap::Args)]
#[command(after_help = "\
Record the build with `dropstat run --remarks -- COMMAND`.

Examples:
  dropstat why luaV_execute          each loop and call in a function, with its verdict
  dropstat why lvm.c:1210            those on one line
  dropstat why luaY_parser old new   the decisions that changed, and the change in bytes")]
pub struct Arguments {
    /// A function, a file or FILE:LINE. Scopes, parameters and folders are optional; * and ? are wildcards
    #[arg(value_name = "FUNCTION|FILE[:LINE]")]
    subject: String,
    /// The recording, or the build before
    #[arg(value_name = "PATH|OLD", default_value = DEFAULT_FOLDER)]
    path: PathBuf,
    /// The build after
    new: Option<PathBuf>,
    /// How to print the decisions
    #[arg(long, value_parser = Format::with_sarif(), default_value = "table")]
    format: Format,
    /// Keep the remarks on code in system headers
    #[arg(long)]
    system_headers: bool,
}

/// What one build says.
struct Side {
    reading: Reading,
    remarks: Vec<Remark>,
}

pub fn main(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { subject, path, new, format, system_headers } = arguments;
    let filter = Filter { system_headers, ..Filter::default() };
    let queries = [&[remarks::query()], &figures::queries()[..]].concat();
    let readings = match &new {
        Some(new) => diff::read_sides([&path, new], &filter, queries)?.into(),
        None => vec![Reading::new(&[path], &filter, &queries)?],
    };
    let mut sides = Vec::new();
    for reading in readings {
        reading.require(0, MEASURE, &filter)?;
        reading.shortfalls(MEASURE).into_iter().for_each(messages::warning);
        sides.push(Side { remarks: remarks::read(&reading.totals[0]), reading });
    }
    let subject = find(&subject, &sides, system_headers)?;
    match &sides[..] {
        [old, new] => show_changes(&subject, [old, new], format)?,
        _ => show_verdicts(&subject, &sides[0], format)?,
    }
    let is_sound = sides.iter().all(|side| side.reading.inventory.is_sound());
    Ok(if is_sound { ExitCode::SUCCESS } else { ERROR_STATUS.into() })
}

impl Side {
    fn figures(&self) -> Figures<'_> {
        Figures(&self.reading.totals[1..])
    }
}

fn find(typed: &str, sides: &[Side], system_headers: bool) -> anyhow::Result<Subject> {
    let functions = sides.iter().flat_map(|side| side.figures().functions()).collect();
    let units = sides.iter().flat_map(|side| side.reading.inventory.units()).collect();
    let remarks = sides.iter().flat_map(|side| &side.remarks);
    Subject::find(typed, remarks, functions, units).map_err(|nearest| {
        let advice = match nearest {
            Some(name) => format!("; did you mean '{name}'?"),
            None if system_headers => String::new(),
            None => "; --system-headers also looks in those".into(),
        };
        anyhow!("no function or file matches '{typed}'{advice}")
    })
}

fn show_verdicts(subject: &Subject, side: &Side, format: Format) -> anyhow::Result<()> {
    let chosen: Vec<_> =
        side.remarks.iter().filter(|remark| subject.heading(remark).is_some()).collect();
    if chosen.is_empty() {
        note_silence(subject, &side.remarks);
    }
    match format {
        Format::Table => {}
        Format::Sarif => {
            let findings: Vec<_> = chosen.iter().map(|it| Finding::of_verdict(it)).collect();
            return sarif::print(&findings, &reading::gaps(&side.reading.inventory));
        }
        _ => return rows::print_verdicts(format, &chosen, side.figures()),
    }
    let entries = chosen.into_iter().filter_map(|remark| Some((subject.heading(remark)?, remark)));
    let sections = sections(subject, entries, |function| side.figures().describe(function));
    let mut sources = Sources::new(&side.reading.inventory);
    let is_brief = !matches!(subject, Subject::Files { line: Some(_), .. });
    messages::print(|output| Listing::new(output).verdicts(&sections, &mut sources, is_brief))?;
    if !sources.edited.is_empty() {
        let files = text::some_of(sources.edited, 3);
        messages::note(format_args!(
            "lines that have changed since the build are not shown: {files}"
        ));
    }
    Ok(())
}

fn show_changes(subject: &Subject, sides: [&Side; 2], format: Format) -> anyhow::Result<()> {
    let remarks = Pair { old: sides[0], new: sides[1] }.map(|side| &side.remarks[..]);
    let inventories = sides.map(|side| &side.reading.inventory);
    let all = remarks::compare(remarks);
    let functions = subject.functions();
    let inside = iter::zip(&functions, remarks::behind(&functions, remarks, &all));
    let mut entries: Vec<_> =
        inside.flat_map(|(&name, found)| iter::repeat(name).zip(found)).collect();
    for &change in &all {
        // A line's number is that in the new source.
        let mut sides = change.remarks().take(if functions.is_empty() { 1 } else { 2 });
        entries.extend(sides.find_map(|it| subject.heading(it)).map(|name| (name, change)));
    }
    entries.sort_by_key(|&(name, change)| (change.latest(), change.turn, change.old, name));
    entries.dedup();
    let mut chosen: Vec<_> = entries.iter().map(|&(_, change)| change).collect();
    chosen.dedup();
    let figures = sides.map(Side::figures);
    match format {
        Format::Table => caveats::setting(inventories).into_iter().for_each(messages::note),
        Format::Sarif => {
            let findings: Vec<_> =
                chosen.iter().filter_map(|it| Finding::of_change(it, false)).collect();
            return sarif::print(&findings, &caveats::gaps(inventories));
        }
        _ => return rows::print_changes(format, &chosen, figures),
    }
    entries.sort_by_key(|(_, change)| change.rank());
    let sections =
        sections(subject, entries, |function| Figures::describe_change(figures, function));
    if sections.is_empty() {
        return table::print_lines(
            Format::Table,
            &["No decision on a loop or call changed.".into()],
        );
    }
    messages::print(|output| Listing::new(output).changes(&sections))
}

/// Gathers entries under their functions, in the order of each one's first.
fn sections<T>(
    subject: &Subject,
    entries: impl IntoIterator<Item = (Name, T)>,
    figures: impl Fn(Name) -> String,
) -> Vec<Section<T>> {
    let start = |function| Section { function, figures: figures(function), entries: Vec::new() };
    let (mut sections, mut places) = (Vec::new(), HashMap::default());
    for (function, entry) in entries {
        let place = *places.entry(function).or_insert_with(|| {
            sections.push(start(function));
            sections.len() - 1
        });
        sections[place].entries.push(entry);
    }
    if sections.is_empty() {
        subject.functions().into_iter().map(start).collect()
    } else {
        sections
    }
}

/// Says that a file or line has no verdict, and which lines near it do.
fn note_silence(subject: &Subject, remarks: &[Remark]) {
    let Subject::Files { names, line } = subject else { return };
    let lines =
        remarks.iter().filter(|it| names.contains(&it.file) && it.line != 0).map(|it| it.line);
    let nearest = line.and_then(|line| lines.min_by_key(|other| other.abs_diff(line)));
    let advice = nearest.map(|line| format!("; the nearest is on line {line}")).unwrap_or_default();
    messages::note(format_args!("GCC made no decision on a loop or call there{advice}"));
}
