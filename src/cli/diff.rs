//! `dropstat diff`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::input;
use super::options::{Options, RuleOptions, formats_but};
use super::settings::Settings;
use crate::document::blocks::Block;
use crate::document::format::Format;
use crate::document::page::{Explorer, Findings, Opening};
use crate::document::sarif::{self, Finding};
use crate::document::summary::Commands;
use crate::document::{self, messages, text, verdict};
use crate::pair::{Pair, Side};
use crate::query::slices;
use crate::query::totals::Query;
use crate::questions::build::{Builds, Plan, Ticket};
use crate::questions::caveats::Caveat;
use crate::questions::diff::{Diff, ForPeople};
use crate::questions::gate::Gate;
use crate::questions::includes::arrivals;
use crate::questions::remarks::{self, Turn};
use crate::questions::verdict::Verdict;
use crate::questions::{caveats, refusal, setting};
use crate::read::filter::Filter;
use crate::read::inventory::Inventory;
use crate::read::measures::{COUNT, CPU, REMARKS, WORK};

/// Show what went up or down between two builds, and gate on it
#[derive(clap::Args)]
#[command(mut_arg("format", |format| format.value_parser(formats_but(&[]))), after_help = "\
Examples:
  dropstat diff O2 O3                                  the counters that changed most
  dropstat diff old new --measure size --by source     the functions that grew or shrank
  dropstat diff old new --measure cpu --by header      the headers that take longer
  dropstat diff old new --fail-on work:up:2%           a gate on the cost of compiling
  dropstat diff old.elf new.elf --measure size --fail-on size:up:2%
  dropstat diff old new --fail-on stack/function:up:256 --fail-on 'fre:Eliminated:down:5%'
  dropstat diff baseline.json new --fail-on vectorize:lost --format sarif

`dropstat export --format baseline` writes a baseline to commit.
Exit status: 0 fine, 1 a rule tripped, 2 an error.")]
pub struct Arguments {
    /// The build before: a recording, a baseline, or anything else that `report` reads
    old: PathBuf,
    /// The build after
    new: PathBuf,
    #[command(flatten)]
    rules: RuleOptions,
    #[command(flatten)]
    options: Options,
}

pub fn main(Arguments { old, new, rules, options }: Arguments) -> anyhow::Result<ExitCode> {
    let (filter, query, format) = (options.filter.build(), options.query()?, options.format);
    let Settings { rules: fail_on, calls } = rules.settings()?;
    let mut plan = Plan::new(&calls);
    let mut shown = (query.measure, plan.compare(query.clone()));
    let gate = Gate::new(&fail_on, query.measure, &mut plan);
    let needs_remarks =
        format == Format::Sarif || query.measure == REMARKS && options.page.html.is_some();
    let remarks = gate.remarks.or_else(|| needs_remarks.then(|| plan.ask(remarks::query())));
    // People who ask for nothing else are shown what the rules are about. So is anyone, if there prove
    // to be no counts.
    let follows_rules = format.is_for_people() && options.is_open() && options.page.html.is_none();
    let spare = gate
        .measure()
        .or(remarks.map(|_| REMARKS))
        .filter(|&it| it != COUNT && query.measure == COUNT);
    let spare = spare.map(|measure| (measure, plan.compare(Query { measure, ..query.clone() })));
    plan.wants_includes |= format.is_for_people() && [CPU, WORK].contains(&query.measure);
    let only = Some(query.measure).filter(|_| spare.is_none());
    let slicers = Side::BOTH.map(|_| options.page.slicer(only, &filter)).both();
    let builds = input::read_both(plan, Pair { old: &old, new: &new }, &filter, slicers.as_ref())?;
    let inventories = builds.inventories();
    shown = spare
        .filter(|it| {
            follows_rules && it.0 != REMARKS && inventories.all(|side| side.has(it.0))
                || !inventories.all(|side| side.has(COUNT))
        })
        .unwrap_or(shown);
    let (measure, ticket) = shown;
    builds
        .sides
        .as_ref()
        .into_iter()
        .try_for_each(|side| side.require(ticket, measure, &filter))?;
    refusal::require_filter_keys(
        &filter,
        builds.sides.as_ref().into_iter().flat_map(|it| &it.answers),
    )?;
    document::caveats::warn(&caveats::unmatched(&filter, inventories));

    let (verdict, answers) = (gate.judge(&builds, &filter)?, builds.answers(ticket));
    let mismatches = [
        builds.different_units(),
        caveats::renumbered_instances(answers),
        builds.unlike(answers),
        builds.mismatch(measure).map(Caveat::Incomparable),
    ];
    let mut mismatches = Vec::from_iter(mismatches.into_iter().flatten());
    mismatches.extend(builds.sides.as_ref().into_iter().flat_map(|side| side.shortfalls(measure)));
    mismatches.extend(verdict.caveats.iter().cloned());
    document::caveats::warn(&mismatches);
    let faults = Vec::from_iter(verdict.faults.iter().map(verdict::fault));
    let mut warnings = document::caveats::sentences(&[mismatches, builds.gaps()].concat());
    warnings.extend(verdict::warnings(&verdict));
    let setting = document::caveats::setting(inventories);
    setting.iter().filter(|_| !format.is_for_people()).for_each(messages::note);

    if let Some(remarks) = remarks.filter(|_| format == Format::Sarif) {
        sarif::print(findings(&builds, remarks, &gate, &verdict)?, &faults, &builds.sides.new)?;
    } else {
        let (compilers_differ, has_chosen_keys) =
            (setting::compilers(inventories).is_some(), !query.by.is_empty());
        let people = format.is_for_people().then_some(ForPeople {
            filter: &filter,
            compilers_differ,
            has_chosen_keys,
        });
        let paired =
            if people.is_some() { builds.paired(ticket) } else { builds.pairing.pair(answers) };
        let (diff, limit) =
            (Diff::new(measure, answers, &paired, people), format.row_limit(options.top));
        if format.is_for_people() {
            let opening =
                [Block::Verbatim(setting.clone()), Block::Gap, Block::Warnings(warnings.clone())];
            let whole = diff.comparison().whole();
            let is_explicable = [CPU, WORK].contains(&measure) && whole.is_real(1);
            let lines = is_explicable.then(|| arrivals::behind(&builds, measure, whole.delta()));
            let lines = Block::Points(document::includes::arrivals(
                &lines.unwrap_or_default(),
                &diff.amounts,
            ));
            format.print(
                opening
                    .into_iter()
                    .chain(document::diff::for_people(&diff, limit))
                    .chain([lines])
                    .collect(),
            )?;
        } else {
            document::diff::print_for_programs(&diff, format, limit)?;
        }
    }
    if let Some((path, slicers)) = options.page.html.zip(slicers) {
        let commands = Commands { paths: &[old, new], filter: filter.clone() };
        let Pair { old, new } = builds.sides.as_ref().map(|side| &side.source);
        let decisions =
            remarks.filter(|_| measure == REMARKS).map(|it| remarks::compare(builds.remarks(it)));
        let mut measures = slices::finish(slicers.into_iter().collect(), &builds.pairing);
        measures.retain(|sliced| sliced.measure == measure);
        Explorer {
            title: format!("dropstat diff: {} in {old} → {new}", text::plural(measure)),
            warnings: &[setting, warnings].concat(),
            commands: &commands,
            builds: &[inventories.old, inventories.new],
            measures,
            opening: Opening::Table { by: &query.by },
            embeds_source: options.page.embed_source,
            findings: Findings {
                rules: &fail_on,
                entries: &calls.entries,
                decisions: decisions.unwrap_or_default(),
                cuts: &[],
            },
        }
        .write(&path)?;
    }
    Ok(input::conclude(&verdict, inventories.all(Inventory::is_sound)))
}

/// What tripped, and each loss or gain of a loop or call.
fn findings(
    builds: &Builds,
    ticket: Ticket,
    gate: &Gate,
    verdict: &Verdict,
) -> anyhow::Result<Vec<Finding>> {
    let mut findings = Vec::new();
    if gate.measure().is_none() || builds.inventories().all(|side| side.has(REMARKS)) {
        builds
            .sides
            .as_ref()
            .into_iter()
            .try_for_each(|it| it.require(ticket, REMARKS, &Filter::default()))?;
        let changes = remarks::compare(builds.remarks(ticket));
        let flips = changes.iter().filter(|change| change.turn <= Turn::Gained);
        findings.extend(
            flips.filter_map(|it| Finding::of_change(it, gate.kept.contains(&it.latest().topic()))),
        );
    }
    findings.extend(verdict.trips.iter().flat_map(Finding::of_trip));
    Ok(findings)
}
