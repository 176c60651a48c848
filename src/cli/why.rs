//! `dropstat why`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::slice;

use anyhow::{anyhow, bail};

use super::input;
use super::options::formats_but;
use super::settings::SettingsOption;
use crate::document::blocks::Block;
use crate::document::format::Format;
use crate::document::sarif::{self, Finding};
use crate::document::why::listing::Listing;
use crate::document::why::sources::Sources;
use crate::document::why::{linked, rows, words};
use crate::document::{self, includes, messages, text};
use crate::pair::Pair;
use crate::query::slices::Slicer;
use crate::questions::build::{Build, Builds, Plan};
use crate::questions::caveats;
use crate::questions::includes::header::{self, Header};
use crate::questions::keepers::Keepers;
use crate::questions::remarks::{self, Remark, Subject};
use crate::questions::why::{self, Tickets};
use crate::read::checkout::Churn;
use crate::read::filter::{Filter, Pattern};
use crate::read::input::DEFAULT_FOLDER;
use crate::read::inventory::Inventory;
use crate::read::measures::{INCLUDE, REMARKS, RETAINED};

/// Explain a function or a header: the optimiser's decisions, what keeps it in the build, and its cost
#[derive(clap::Args)]
#[command(after_help = "\
For a function, record the build with `dropstat run --remarks --image -- COMMAND`, or with either option.

Examples:
  dropstat why luaV_execute          each loop and call in a function, with its verdict
  dropstat why lvm.c:1210            those on one line
  dropstat why luaY_parser old new   the decisions that changed, and the change in bytes
  dropstat why malloc firmware.elf   what keeps it linked, and the stack that it can use
  dropstat why iostream              the lines that bring a header in, and what each one costs")]
pub struct Arguments {
    /// A symbol, a header, a file or FILE:LINE. Scopes, parameters and folders are optional; * and ? are wildcards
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
    #[command(flatten)]
    settings: SettingsOption,
}

pub fn main(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { ref subject, ref path, ref new, format, system_headers, .. } = arguments;
    let (filter, mut plan) = (
        Filter { system_headers, ..Filter::default() },
        Plan::new(&arguments.settings.read()?.calls),
    );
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
        let (keepers, depths) = (Keepers::new(&mut plan), Keepers::ask_depths(&mut plan));
        plan.wants_includes = true;
        let build = input::read(&plan, slice::from_ref(path), &filter, None::<&Slicer>)?;
        let (remarks, pattern) =
            (remarks::read(&build[tickets.remarks]), Pattern::from(&**subject));
        let (linked, found) = (keepers.find(&pattern, &build, depths), find(&[(&build, &remarks)]));
        if format == Format::Table {
            format.print(linked.iter().flat_map(linked::blocks).collect())?;
        }
        let headers =
            build.inventory.includes.as_ref().filter(|_| linked.is_empty()).map(|includes| {
                let is_function = matches!(&found, Ok(it) if !matches!(it, Subject::Files { .. }));
                let names = header::named(subject, includes).into_iter().filter(|_| !is_function);
                Vec::from_iter(
                    names.take(format.row_limit(None)).map(|name| Header::new(name, includes)),
                )
            });
        let headers = headers.unwrap_or_default();
        if !headers.is_empty() && (format == Format::Table || found.is_err()) {
            show_headers(&headers, &build, format)?;
        }
        match found {
            Err(_) if !headers.is_empty() => {}
            Err(_)
                if linked.is_empty()
                    && !build.inventory.has(REMARKS)
                    && header::is_spelt_as_one(subject) =>
            {
                build.require_measure(INCLUDE)?;
                bail!("no header matches '{subject}'")
            }
            // What only a library has was not compiled here, so the compiler has nothing to say of it.
            Ok(subject) if linked.is_empty() || tickets.is_compiled(&subject, &build, &remarks) => {
                show_verdicts(&subject, &build, &remarks, tickets, format)?
            }
            Err(_)
                if linked.is_empty()
                    && build.inventory.has(RETAINED)
                    && !build.inventory.has(REMARKS) =>
            {
                let nearest = pattern
                    .nearest(keepers.symbols(&build))
                    .map(|name| format!("; did you mean '{name}'?"));
                bail!(
                    "no linked symbol matches '{subject}'{}",
                    nearest.unwrap_or("; it may have been inlined, or left out of the link".into())
                );
            }
            Err(error) if linked.is_empty() => return Err(error),
            _ if format == Format::Markdown => {
                format.print(linked.iter().flat_map(linked::blocks).collect())?
            }
            _ if format != Format::Table => linked::print_rows(format, &linked)?,
            _ => {}
        }
        return Ok(input::status(build.inventory.is_sound(), false));
    };
    let builds = input::read_both(plan, Pair { old: path, new }, &filter, None)?;
    let sides = Vec::from_iter(builds.sides.as_ref().zip(builds.remarks(tickets.remarks)));
    show_changes(&find(&sides)?, &builds, tickets, format)?;
    Ok(input::status(builds.inventories().all(Inventory::is_sound), false))
}

fn show_headers(headers: &[Header], build: &Build, format: Format) -> anyhow::Result<()> {
    document::caveats::warn(&build.shortfalls(INCLUDE));
    if !format.is_for_people() {
        return includes::print_rows(format, headers);
    }
    let churn = Churn::of_build(&build.inventory);
    format.print(headers.iter().flat_map(|it| includes::header(it, churn.as_ref())).collect())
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
    let figures = |function| {
        let mut figures = tickets.figures(build, function);
        // What is only ever called has its code in a library.
        figures.bytes.take_if(|bytes| {
            *bytes == 0 && !remarks.iter().any(|it| it.is_done && it.target() == function)
        });
        words::figures(figures)
    };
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
