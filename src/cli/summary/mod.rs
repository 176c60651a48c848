//! `dropstat summary`.

mod advice;
mod build;
mod changes;
mod commands;
mod context;
mod decisions;
mod glosses;
mod json;
mod markdown;
pub mod model;
mod notes;
pub mod opening;
mod terminal;
mod topics;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::slice;

use anstream::AutoStream;
use anyhow::ensure;

use self::commands::Commands;
use self::model::{Section, Summary};
use self::topics::{Answers, Topic};
use super::ERROR_STATUS;
use super::diff::{caveats, read_sides};
use super::options::FilterOptions;
use super::reading::{self, Reading};
use crate::document::messages;
use crate::document::page::{Build, Explorer, Opening, PageOptions};
use crate::names::key::Key;
use crate::query::totals::{self, Query};
use crate::questions::remarks;
use crate::read::filter::Filter;
use crate::read::input::DEFAULT_FOLDER;

/// A page has room for more rows in each section than a screen has.
const PAGE_ROWS: usize = 8;

/// Show on one screen what a build spent and how to spend less, or what changed between two
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  dropstat summary                                     the build in dropstat.out, with advice
  dropstat summary --unit 'src/*' --top 10             a part of it, at more length
  dropstat summary --html build.html                   a page with every measure, and pictures
  dropstat summary old new --format markdown           a comment for a pull request")]
pub struct Arguments {
    /// Anything that `report` reads; or, with NEW, the build before
    #[arg(value_name = "PATH", default_value = DEFAULT_FOLDER)]
    path: PathBuf,
    /// The build after
    new: Option<PathBuf>,
    /// Print N rows in each section, or all for 0 [default: as many as fit one screen]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// How to print the summary
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    page: PageOptions,
    #[command(flatten)]
    filter: FilterOptions,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Table,
    Json,
    Markdown,
}

/// A summary, with what it was made from.
struct Outcome {
    summary: Summary,
    /// Its sections at the length that suits a page.
    page_sections: Vec<Section>,
    readings: Vec<Reading>,
    filter: Filter,
}

pub fn main(
    Arguments { path, new, top, format, page, filter }: Arguments,
) -> anyhow::Result<ExitCode> {
    let mut paths: Vec<_> = [path].into_iter().chain(new).collect();
    let _copies = page.keep_pipes(&mut paths)?;
    let asked = filter.build();
    let Outcome { summary, page_sections, readings, filter } = match &paths[..] {
        [_, _] => of_changes(&paths, &asked, top)?,
        _ => of_build(&paths, &asked, top)?,
    };
    let text = match format {
        Format::Table => terminal::lines(&summary).join("\n") + "\n",
        Format::Json => json::array(&summary),
        Format::Markdown => markdown::comment(&summary),
    };
    let mut styled = AutoStream::new(Vec::new(), AutoStream::choice(&std::io::stdout()));
    styled.write_all(text.as_bytes())?;
    messages::print(|output| output.write_all(&styled.into_inner()))?;
    let inventories = readings.iter().map(|reading| &reading.inventory);
    if let Some(file) = &page.html {
        let builds = paths.iter().map(slice::from_ref).zip(inventories.clone());
        let sources: Vec<_> = readings.iter().map(|reading| &*reading.source).collect();
        let is_whole = inventories.clone().flat_map(|it| &it.processes).all(|it| it.is_admitted);
        let summary = Summary { sections: page_sections, ..summary };
        Explorer {
            title: format!("dropstat summary: {}", sources.join(" → ")),
            warnings: &summary.warnings,
            // The page names its filter, so it should mention probes only if there were any.
            filter: if is_whole { &asked } else { &filter },
            builds: &builds
                .map(|(paths, inventory)| Build { paths, inventory })
                .collect::<Vec<_>>(),
            opening: Opening::Summary(&summary),
            embeds_source: page.embed_source,
        }
        .write(file)?;
    }
    let is_sound = readings.iter().all(|reading| reading.inventory.is_sound());
    Ok(if is_sound { ExitCode::SUCCESS } else { ERROR_STATUS.into() })
}

fn of_build(paths: &[PathBuf], asked: &Filter, top: Option<usize>) -> anyhow::Result<Outcome> {
    let (reading, filter) = read_build(paths, asked, &build::TOPICS.map(build::query));
    reading::check_input(&reading.inventory)?;
    reading::require_filter_keys(asked, reading.totals.iter())?;
    reading::check_filters(asked, &[&reading.inventory]);
    let shortfalls = notes::shortfalls(&reading);
    shortfalls.iter().for_each(messages::warning);

    let answers = Answers { topics: &build::TOPICS, reading: &reading, filter: &filter };
    let commands = Commands::new(paths, &[answers]);
    let survey = advice::survey(paths, answers);
    let summarise = |top| build::summarise(answers, &survey.nesting, &commands, top);
    let page_sections = summarise(top.or(Some(PAGE_ROWS))).sections;
    let mut summary = summarise(top);
    summary.context = context::sentences(paths, answers);
    advice::add(&mut summary, survey, &reading.inventory, top);
    summary.warnings = [reading::gaps(&reading.inventory), shortfalls].concat();
    Ok(Outcome { summary, page_sections, readings: vec![reading], filter })
}

fn of_changes(paths: &[PathBuf], asked: &Filter, top: Option<usize>) -> anyhow::Result<Outcome> {
    let filter = without_probes(asked);
    let queries = [&changes::TOPICS.map(Topic::query)[..], &[remarks::query()]].concat();
    let readings = read_sides([&paths[0], &paths[1]], &filter, queries)?;
    let inventories = readings.each_ref().map(|side| &side.inventory);
    let [old, new] = inventories.map(|inventory| inventory.measures());
    ensure!(
        !old.is_disjoint(&new),
        "nothing can be compared: {} has {}, and {} has {}",
        readings[0].source,
        Vec::from_iter(old).join(", "),
        readings[1].source,
        Vec::from_iter(new).join(", "),
    );
    reading::require_filter_keys(asked, readings.iter().flat_map(|side| &side.totals))?;
    reading::check_filters(asked, &inventories);

    let sides = readings.each_ref().map(|reading| Answers {
        topics: &changes::TOPICS,
        reading,
        filter: &filter,
    });
    let unlike = notes::MEASURES.iter().filter_map(|measure| {
        caveats::unlike([sides[0].of_measure(measure)?, sides[1].of_measure(measure)?])
    });
    let shortfalls = readings.iter().flat_map(notes::shortfalls);
    let mismatches: Vec<_> =
        caveats::different_units(inventories).into_iter().chain(unlike).chain(shortfalls).collect();
    mismatches.iter().for_each(messages::warning);

    let commands = Commands::new(paths, &sides);
    let remarks = readings.each_ref().map(|side| &side.totals[changes::TOPICS.len()]);
    let summarise = |top| {
        let mut summary = changes::summarise(sides, &commands, top);
        decisions::add(&mut summary, remarks, &commands, top);
        summary
    };
    let page_sections = summarise(top.or(Some(PAGE_ROWS))).sections;
    let mut summary = summarise(top);
    summary.warnings = [mismatches, caveats::gaps(inventories)].concat();
    Ok(Outcome { summary, page_sections, readings: readings.into(), filter })
}

/// Probes are no part of what a build makes, so they are left out unless the user chose the units.
fn without_probes(asked: &Filter) -> Filter {
    Filter { no_probes: asked.no_probes || !asked.selects(Key::UNIT), ..asked.clone() }
}

/// Reads without the probes, unless there is nothing else, and returns the filter that it used.
fn read_build(paths: &[PathBuf], asked: &Filter, queries: &[Query]) -> (Reading, Filter) {
    let read = |filter: Filter| {
        let (totals, inventory) =
            reading::with_progress(paths, &filter, |input| totals::read(input, queries));
        (Reading { source: reading::describe(paths), totals, inventory }, filter)
    };
    let (reading, filter) = read(without_probes(asked));
    let mut compiles = reading.inventory.processes.iter().filter(|process| process.is_compile());
    let is_all_left_out = compiles.clone().next().is_some()
        && compiles.all(|process| !process.is_admitted || process.host.is_empty());
    if is_all_left_out && filter.no_probes != asked.no_probes {
        read(asked.clone())
    } else {
        (reading, filter)
    }
}
