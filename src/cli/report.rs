//! `dropstat report`.

use std::cell::LazyCell;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use dropstat::record::fact;

use super::input;
use super::options::{Options, RuleOptions};
use super::settings::Settings;
use crate::document::blocks::Block;
use crate::document::page::{Explorer, Findings, Opening};
use crate::document::summary::Commands;
use crate::document::{self, messages, text};
use crate::names::key::Key;
use crate::pair::Side;
use crate::query::amounts::Amounts;
use crate::query::pairing::Pairing;
use crate::query::rule::Demand;
use crate::query::slices;
use crate::questions::budget::Budgets;
use crate::questions::build::Plan;
use crate::questions::includes::cuts;
use crate::questions::report::{self, Report};
use crate::questions::verdict::Verdict;
use crate::questions::{caveats, refusal, unknowns, unseen};
use crate::read::checkout::Churn;
use crate::read::import::saved;
use crate::read::input::DEFAULT_FOLDER;
use crate::read::measures::{DEPTH, INCLUDE, REBUILD, SIZE, TIME};

const GROUPS_SHOWN: usize = 5;

/// Add up one measure across a build
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  dropstat report                                      the top counters in dropstat.out
  dropstat report --by function --pass vect            where the vectoriser was at work
  dropstat report --measure cpu --by header            the headers that take longest to read
  dropstat report --measure include                    what removing each #include line would save
  dropstat report --measure rebuild                    what touching each header costs
  dropstat report --measure size --by source           the largest functions, with their clones
  dropstat report --measure stack                      the largest stack frames
  dropstat report --measure image --by region,library  what fills each memory of a linked program
  dropstat report --measure depth firmware.elf         the most stack that each function can use
  dropstat report --fail-on image/region=FLASH:max:64KiB")]
pub struct Arguments {
    /// Recordings, or the compilers' own dumps, traces and objects, as files or folders
    #[arg(value_name = "PATH", default_value = DEFAULT_FOLDER)]
    paths: Vec<PathBuf>,
    /// The order of the rows
    #[arg(long, value_enum, default_value_t, value_name = "ORDER")]
    sort: Order,
    #[command(flatten)]
    rules: RuleOptions,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Order {
    /// The largest value first
    #[default]
    Count,
    /// The largest inclusive time first, by header, template or family
    Total,
    /// For rebuild in a Git checkout: the time for each of the header's changes, the largest first
    Weighted,
    /// The highest histogram value first
    Max,
    /// By the keys, in the order of --by
    Key,
}

pub fn main(Arguments { paths, sort, rules, options }: Arguments) -> anyhow::Result<ExitCode> {
    let (filter, mut query, format) = (options.filter.build(), options.query()?, options.format);
    rules.require_budgets("diff")?;
    let Settings { rules: all_demands, calls } = rules.settings()?;
    let mut demands = all_demands.clone();
    let mut measures = demands
        .iter()
        .filter_map(|it| if let Demand::Budget(rule) = it { rule.measure() } else { None });
    if let Some(measure) = measures.next().filter(|_| options.is_open() && rules.are_given()) {
        query.measure = measure;
    }
    let (measure, by) = (query.measure, query.by.clone());
    // Unless rules are asked for, the project's budgets are judged where their whole measure is shown.
    demands.retain(|it| {
        rules.are_given()
            || filter.patterns.is_empty()
                && matches!(it, Demand::Budget(rule) if rule.measure() == Some(measure))
    });
    // Values of unrelated histograms make no distribution.
    let counters_apart =
        by.is_empty() || by.contains(&Key::COUNTER) || filter.selects(Key::COUNTER);
    if sort == Order::Max || format.is_for_people() && counters_apart {
        query.counter_detail.push(Key::VALUE);
    }
    let mut plan = Plan::new(&calls);
    let (ticket, budgets) = (plan.ask(query), Budgets::new(&demands, &mut plan));
    let slicer = options.page.slicer(Some(measure), &filter);
    let mut build = input::read(&plan, &paths, &filter, slicer.as_ref())?;
    let amounts = Amounts::new(measure, [&build[ticket]]);
    ensure!(
        amounts.is_of_counters || sort != Order::Max,
        "--sort max ranks histograms, not {measure}"
    );
    build.require(ticket, measure, &filter)?;
    refusal::require_filter_keys(&filter, [&build[ticket]])?;
    let mut verdict = Verdict::default();
    budgets.judge(&build, &filter, &mut verdict)?;
    let shortfalls = build.shortfalls(measure);
    document::caveats::warn(
        &[&shortfalls[..], &caveats::unmatched(&filter, [&build.inventory])].concat(),
    );
    ensure!(
        amounts.is_inclusive || sort != Order::Total,
        "--sort total needs a key that has inclusive totals, such as header"
    );

    let is_by_header = measure == REBUILD && build[ticket].by.contains(&Key::HEADER);
    let churn = is_by_header.then(|| Churn::of_build(&build.inventory)).flatten();
    ensure!(
        churn.is_some() || sort != Order::Weighted,
        "--sort weighted ranks rebuild by header, and needs a Git checkout with some history"
    );

    let order = match sort {
        Order::Count => report::Order::Value,
        Order::Total => report::Order::Total,
        Order::Weighted => report::Order::Weighted,
        Order::Max => report::Order::HighestInHistogram,
        Order::Key => report::Order::Key,
    };
    let mut report = Report::new(
        build.answers.remove(0),
        amounts,
        order,
        churn,
        &filter,
        format.is_for_people(),
    );
    if filter.is_only_by(&[Key::PROGRAM, Key::REGION]) {
        report.find_capacities(&build.inventory);
    }
    let (inventory, limit) = (&build.inventory, format.row_limit(options.top));
    let warnings = document::caveats::sentences(&[caveats::gaps(inventory), shortfalls].concat());
    let shown = report
        .rows
        .iter()
        .take(limit)
        .filter(|_| measure == DEPTH)
        .map(|it| report.table.row(it.0));
    let unknowns = unknowns::behind(shown, inventory);
    let cuts = LazyCell::new(|| {
        if measure == INCLUDE { cuts::distinct(inventory, &filter) } else { Vec::new() }
    });
    if format.is_for_people() {
        let extent = text::extent(inventory.bearing_on(measure));
        let rows = document::report::for_people(&report, limit, &extent);
        let groups = by.is_empty().then(|| cuts.iter().take(limit)).into_iter().flatten();
        let groups =
            Vec::from_iter(groups.filter(|cut| cut.lines.len() > 1).take(GROUPS_SHOWN).cloned());
        let opening = Block::Warnings(
            warnings.iter().cloned().chain(document::verdict::warnings(&verdict)).collect(),
        );
        format.print(
            [opening]
                .into_iter()
                .chain(rows)
                .chain(document::includes::groups(&groups))
                .chain(document::depth::unknowns(&unknowns, limit))
                .collect(),
        )?;
    } else {
        let marks = [
            (!unseen::in_build(inventory, Side::Old).is_empty(), saved::INCOMPLETE),
            (measure == SIZE && inventory.counts_all_bytes(), fact::ALL_BYTES),
        ];
        let marks = Vec::from_iter(marks.into_iter().filter(|it| it.0).map(|it| it.1));
        document::report::print_for_programs(&report, format, limit, &marks)?;
        input::name_unknowns(&unknowns, limit);
    }
    if let Some((path, slicer)) = options.page.html.zip(slicer) {
        Explorer {
            title: format!("dropstat report: {} in {}", text::plural(measure), build.source),
            warnings: &warnings,
            commands: &Commands { paths: &paths, filter: filter.clone() },
            builds: &[inventory],
            measures: slices::finish(vec![slicer], &Pairing::default()),
            opening: Opening::Table { by: &by },
            embeds_source: options.page.embed_source,
            findings: Findings {
                rules: &all_demands,
                entries: &calls.entries,
                cuts: &cuts,
                ..Findings::default()
            },
        }
        .write(&path)?;
    }
    if format.is_for_people() && report.amounts.is_of_counters {
        if inventory.has(TIME) {
            messages::note("there are times too: add --time to see where the time went");
        }
        if inventory.has_samples() {
            messages::note(
                "there are complexity samples: `dropstat fit` shows how their cost grows",
            );
        }
    }
    Ok(input::conclude(&verdict, inventory.is_sound()))
}
