//! `dropstat why`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::slice;

use anyhow::anyhow;

use super::input;
use super::options::formats_but;
use crate::document::blocks::Block;
use crate::document::format::Format;
use crate::document::sarif::{self, Finding};
use crate::document::why::listing::Listing;
use crate::document::why::sources::Sources;
use crate::document::why::{rows, words};
use crate::document::{self, messages, text};
use crate::pair::Pair;
use crate::query::slices::Slicer;
use crate::questions::build::{Build, Builds, Plan};
use crate::questions::caveats;
use crate::questions::remarks::{self, Remark, Subject};
use crate::questions::why::{self, Tickets};
use crate::read::filter::Filter;
use crate::read::input::DEFAULT_FOLDER;
use crate::read::inventory::Inventory;
use crate::read::measures::REMARKS;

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
    #[arg(long, value_parser = formats_but(&[]), default_value = "table")]
    format: Format,
    /// Keep the remarks on code in system headers
    #[arg(long)]
    system_headers: bool,
}

pub fn main(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { ref subject, ref path, ref new, format, system_headers } = arguments;
    let (filter, mut plan) = (Filter { system_headers, ..Filter::default() }, Plan::default());
    let tickets = Tickets::new(&mut plan);
    let find = |sides: &[(&Build, &[Remark])]| {
        for (build, _) in sides {
            build.require(tickets.remarks, REMARKS, &filter)?;
            document::caveats::warn(&build.shortfalls(REMARKS));
        }
        tickets.subject(subject, sides).map_err(|nearest| {
            let advice = match nearest {
                Some(name) => format!("; did you mean '{name}'?"),
                None if system_headers => String::new(),
                None => "; --system-headers also looks in those".into(),
            };
            anyhow!("no function or file matches '{subject}'{advice}")
        })
    };
    let Some(new) = new else {
        let build = input::read(&plan, slice::from_ref(path), &filter, None::<&Slicer>)?;
        let remarks = remarks::read(&build[tickets.remarks]);
        show_verdicts(&find(&[(&build, &remarks)])?, &build, &remarks, tickets, format)?;
        return Ok(input::status(build.inventory.is_sound(), false));
    };
    let builds = input::read_both(plan, Pair { old: path, new }, &filter, None)?;
    let sides = Vec::from_iter(builds.sides.as_ref().zip(builds.remarks(tickets.remarks)));
    show_changes(&find(&sides)?, &builds, tickets, format)?;
    Ok(input::status(builds.inventories().all(Inventory::is_sound), false))
}

fn show_verdicts(
    subject: &Subject,
    build: &Build,
    remarks: &[Remark],
    tickets: Tickets,
    format: Format,
) -> anyhow::Result<()> {
    let entries = why::verdicts(subject, remarks);
    let chosen: Vec<_> = entries.iter().map(|entry| entry.1).collect();
    if chosen.is_empty() && matches!(subject, Subject::Files { .. }) {
        let advice = why::nearest_line(subject, remarks)
            .map(|line| format!("; the nearest is on line {line}"));
        messages::note(format_args!(
            "the compiler made no decision on a loop or call there{}",
            advice.unwrap_or_default()
        ));
    }
    match format {
        Format::Table => {}
        Format::Sarif => {
            let faults = document::caveats::sentences(&caveats::gaps(&build.inventory));
            return sarif::print(
                chosen.into_iter().map(Finding::of_verdict).collect(),
                &faults,
                build,
            );
        }
        _ => return rows::print_verdicts(format, &chosen, |it| tickets.figures(build, it).bytes),
    }
    let (sections, mut sources) = (why::sections(subject, entries), Sources::new(&build.inventory));
    let is_brief = !matches!(subject, Subject::Files { line: Some(_), .. });
    let figures = |function| words::figures(tickets.figures(build, function));
    messages::print(|output| {
        Listing::new(output, &figures).verdicts(&sections, &mut sources, is_brief)
    })?;
    if !sources.edited.is_empty() {
        let files = text::some_of(sources.edited, 3);
        messages::note(format_args!(
            "lines that have changed since the build are not shown: {files}"
        ));
    }
    Ok(())
}

fn show_changes(
    subject: &Subject,
    builds: &Builds,
    tickets: Tickets,
    format: Format,
) -> anyhow::Result<()> {
    let mut entries = why::changes(subject, builds.remarks(tickets.remarks));
    let mut chosen: Vec<_> = entries.iter().map(|&(_, change)| change).collect();
    chosen.dedup();
    let figures = |function| builds.sides.as_ref().map(|side| tickets.figures(side, function));
    match format {
        Format::Table => {
            document::caveats::setting(builds.inventories()).iter().for_each(messages::note)
        }
        Format::Sarif => {
            let findings = chosen.iter().filter_map(|it| Finding::of_change(it, false)).collect();
            return sarif::print(
                findings,
                &document::caveats::sentences(&builds.gaps()),
                &builds.sides.new,
            );
        }
        _ => return rows::print_changes(format, &chosen, |it| figures(it).map(|side| side.bytes)),
    }
    entries.sort_by_key(|(_, change)| change.rank());
    let sections = why::sections(subject, entries);
    if sections.is_empty() {
        return format
            .print(vec![Block::Sentences(vec!["No decision on a loop or call changed.".into()])]);
    }
    let figures = |function| words::changed_figures(figures(function));
    messages::print(|output| Listing::new(output, &figures).changes(&sections))
}
