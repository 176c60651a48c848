//! `dropstat summary`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;

use super::input;
use super::options::{FilterOptions, PageOptions, RuleOptions, formats_but};
use super::settings::Settings;
use crate::document;
use crate::document::caveats::warn;
use crate::document::format::Format;
use crate::document::page::{Explorer, Findings, Opening, SUMMARY_ROWS};
use crate::document::summary::{Commands, Worded};
use crate::pair::{Pair, Side};
use crate::query::pairing::Pairing;
use crate::query::rule::Demand;
use crate::query::slices::{self, Sliced};
use crate::questions::advice::Survey;
use crate::questions::budget::Budgets;
use crate::questions::build::Plan;
use crate::questions::caveats::{self, Caveat};
use crate::questions::gate::Gate;
use crate::questions::summary::{Changes, Single, Summary};
use crate::questions::verdict::Verdict;
use crate::questions::{refusal, unknowns};
use crate::read::filter::Filter;
use crate::read::input::DEFAULT_FOLDER;
use crate::read::inventory::Inventory;
use crate::read::measures::{COUNT, OF_HEADERS};

/// Show on one screen what a build spent and how to spend less, or what changed between two
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  dropstat summary                                     the build in dropstat.out, with advice
  dropstat summary --unit 'src/*' --top 10             a part of it, at more length
  dropstat summary --html build.html                   a page with every measure, and pictures
  dropstat summary old new --format markdown           a comment for a pull request
  dropstat summary old new --gate                      and the exit status of the project's rules")]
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
    #[arg(long, value_parser = formats_but(&[Format::Csv, Format::Sarif]), default_value = "table")]
    format: Format,
    /// Also judge the rules of dropstat.toml, and say so at the top. One build is judged by the budgets
    #[arg(long)]
    gate: bool,
    #[command(flatten)]
    rules: RuleOptions,
    #[command(flatten)]
    page: PageOptions,
    #[command(flatten)]
    filter: FilterOptions,
}

/// What one build and a comparison of two both come to.
struct Outcome<'a> {
    source: String,
    builds: Vec<&'a Inventory>,
    /// The one that was used. It mentions probes only if there were any.
    filter: &'a Filter,
    /// Takes how many rows a section has.
    summarise: &'a dyn Fn(Option<usize>) -> Summary<'a>,
    setting: Vec<String>,
    caveats: Vec<Caveat>,
    verdict: Option<Verdict<'a>>,
    survey: &'a Survey,
    for_page: Option<(Vec<Sliced>, Findings<'a>)>,
}

pub fn main(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let asked = arguments.filter.build();
    let slicer = || arguments.page.slicer(None, &asked);
    let paths: Vec<_> = [&arguments.path].into_iter().chain(&arguments.new).cloned().collect();
    let Settings { rules: all_rules, calls } = arguments.rules.settings()?;
    let (mut rules, findings) = (
        all_rules.clone(),
        Findings { rules: &all_rules, entries: &calls.entries, ..Findings::default() },
    );
    let is_gated = arguments.gate || arguments.rules.are_given();
    rules.retain(|it| is_gated && (paths.len() == 2 || matches!(it, Demand::Budget(_))));
    if paths.len() == 1 {
        arguments.rules.require_budgets("summary")?;
    }
    let example = if paths.len() == 1 { "image/region=FLASH:max:64KiB" } else { "work:up:2%" };
    ensure!(
        !arguments.gate || !rules.is_empty(),
        "there is no rule to judge: put `rules = [\"{example}\"]` in dropstat.toml"
    );
    let mut plan = Plan::new(&calls);
    let [old, new] = &paths[..] else {
        let budgets = Budgets::new(&rules, &mut plan);
        let mut single =
            input::with_progress(&paths, &asked, |input| Single::read(input, plan, &slicer));
        let measures = single.slicer.take().map(|it| slices::finish(vec![it], &Pairing::default()));
        let Single { build, filter, survey, cuts, .. } = &single;
        input::check(&build.inventory)?;
        refusal::require_filter_keys(&asked, &build.answers)?;
        unknowns::require_matches(&calls, &build.inventory)?;
        let mut verdict = Verdict::default();
        budgets.judge(build, filter, &mut verdict)?;
        warn(&[caveats::unmatched(&asked, [&build.inventory]), single.shortfalls()].concat());
        let outcome = Outcome {
            source: build.source.clone(),
            builds: vec![&build.inventory],
            filter,
            summarise: &|top| single.summarise(top),
            setting: Vec::new(),
            caveats: [caveats::gaps(&build.inventory), single.shortfalls()].concat(),
            verdict: (!rules.is_empty()).then_some(verdict),
            survey,
            for_page: measures.map(|it| (it, Findings { cuts, ..findings })),
        };
        return outcome.show(&arguments, &paths);
    };

    let mut filter = asked.without_probes();
    let changes = Changes::new(&mut plan);
    let gate = Gate::new(&rules, COUNT, &mut plan);
    let slicers = Side::BOTH.map(|_| slicer()).both();
    plan.sought.extend(OF_HEADERS.into_iter().filter(|_| slicers.is_some()));
    let builds = input::read_both(plan, Pair { old, new }, &filter, slicers.as_ref())?;
    let (inventories, sources) =
        (builds.inventories(), builds.sides.as_ref().map(|side| &side.source));
    let measures = inventories.map(Inventory::measures);
    let held = sources
        .zip(measures.clone())
        .map(|(it, held)| format!("{it} has {}", Vec::from_iter(held).join(", ")));
    ensure!(
        !measures.old.is_disjoint(&measures.new),
        "nothing can be compared: {}, and {}",
        held.old,
        held.new
    );
    refusal::require_filter_keys(
        &asked,
        builds.sides.as_ref().into_iter().flat_map(|it| &it.answers),
    )?;
    let verdict = (!rules.is_empty()).then(|| gate.judge(&builds, &filter)).transpose()?;
    let mut mismatches = changes.mismatches(&builds, &filter);
    mismatches.extend(verdict.iter().flat_map(|verdict| verdict.caveats.iter().cloned()));
    warn(&[&caveats::unmatched(&asked, inventories)[..], &mismatches].concat());
    filter.no_probes &=
        asked.no_probes || inventories.any(|it| it.processes.iter().any(|it| !it.is_admitted));
    let outcome = Outcome {
        source: format!("{} → {}", sources.old, sources.new),
        builds: inventories.into_iter().collect(),
        filter: &filter,
        summarise: &|top| changes.summarise(&builds, &filter, top),
        setting: document::caveats::setting(inventories),
        caveats: [mismatches, builds.gaps()].concat(),
        verdict,
        survey: &Survey::default(),
        for_page: slicers.map(|it| {
            let measures = slices::finish(it.into_iter().collect(), &builds.pairing);
            (measures, Findings { decisions: changes.decisions(&builds), ..findings })
        }),
    };
    outcome.show(&arguments, &paths)
}

impl Outcome<'_> {
    fn show(mut self, arguments: &Arguments, paths: &[PathBuf]) -> anyhow::Result<ExitCode> {
        let Arguments { top, format, ref page, .. } = *arguments;
        let commands = Commands { paths, filter: self.filter.clone() };
        let summary = (self.summarise)(top);
        let mut worded = Worded::new(&summary, &self.source, &commands);
        (worded.setting, worded.warnings) =
            (self.setting, document::caveats::sentences(&self.caveats));
        worded.warnings.splice(..0, self.verdict.iter().flat_map(document::verdict::warnings));
        if self.verdict.as_ref().is_some_and(|it| !it.has_tripped() && it.faults.is_empty()) {
            worded.setting.insert(0, "Every rule holds.".into());
        }
        worded.add_advice(self.survey, top.is_some());
        match format {
            Format::Json => document::summary::print_json(&worded)?,
            _ => format.print(worded.blocks())?,
        }
        if let Some((path, (measures, findings))) = page.html.as_ref().zip(self.for_page.take()) {
            let longer = (self.summarise)(top.or(Some(SUMMARY_ROWS)));
            let rankings = Worded::new(&longer, &self.source, &commands).rankings;
            let worded = Worded { summary: &longer, rankings, ..worded };
            Explorer {
                title: format!("dropstat summary: {}", self.source),
                warnings: &worded.warnings,
                commands: &commands,
                builds: &self.builds,
                measures,
                opening: Opening::Summary(&worded),
                embeds_source: page.embed_source,
                findings,
            }
            .write(path)?;
        }
        Ok(input::conclude(
            &self.verdict.unwrap_or_default(),
            self.builds.iter().all(|it| it.is_sound()),
        ))
    }
}
