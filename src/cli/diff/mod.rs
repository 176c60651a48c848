//! `dropstat diff`.

pub mod caveats;
mod rows;
pub mod verdict;

use std::path::PathBuf;
use std::process::ExitCode;
use std::{mem, slice};

pub use self::rows::{direction, percent};
use self::verdict::Gate;
use super::options::Options;
use super::reading::{self, Reading};
use crate::document::messages;
use crate::document::page::{Build, Explorer, Opening};
use crate::document::table::{self, Format};
use crate::query::diff::rule::Demand;
use crate::query::totals::{Query, Totals};
use crate::questions::setting;
use crate::read::declaration::COUNT;
use crate::read::filter::Filter;

/// Show what went up or down between two builds, and gate on it
#[derive(clap::Args)]
#[command(mut_arg("format", |format| format.value_parser(Format::with_sarif())), after_help = "\
Examples:
  dropstat diff O2 O3                                  the counters that changed most
  dropstat diff old new --measure size --by source     the functions that grew or shrank
  dropstat diff old new --measure cpu --by header      the headers that take longer
  dropstat diff old.elf new.elf --measure size --fail-on size:up:2%
  dropstat diff old new --fail-on stack/function:up:256 --fail-on 'fre:Eliminated:down:5%'
  dropstat diff baseline.json new --fail-on vectorize:lost --format sarif

Exit status: 0 fine, 1 a rule tripped, 2 an error.")]
pub struct Arguments {
    /// The build before: anything that `report` reads, or a report saved as JSON
    old: PathBuf,
    /// The build after
    new: PathBuf,
    /// Exit with 1 if something moves by more than a threshold. Rules of any measures may be mixed
    ///
    /// MEASURE:DIRECTION:THRESHOLD judges a measure's total, as in size:up:2%.
    /// MEASURE/KEY:DIRECTION:THRESHOLD judges each row by that key, as in stack/function:up:256.
    /// PASS:COUNTER:DIRECTION:THRESHOLD judges each counter that matches, with wildcards; a pass's
    /// time goes as the counter `time`.
    /// The direction is up, down or any, and the threshold is like 10, 2.5%, 50ms or 4KiB.
    /// vectorize:lost and inline:lost trip on each loop or call that is no longer optimized.
    #[arg(long, value_name = "RULE")]
    fail_on: Vec<Demand>,
    #[command(flatten)]
    options: Options,
}

pub fn main(
    Arguments { mut old, mut new, fail_on, options }: Arguments,
) -> anyhow::Result<ExitCode> {
    let _copies = options.page.keep_pipes([&mut old, &mut new])?;
    let (filter, query) = (options.filter.build(), options.query()?);
    let (mut measure, format) = (query.measure, options.format);
    let mut queries = vec![query.clone()];
    let gate = Gate::new(&fail_on, format == Format::Sarif, [&old, &new], &filter, &mut queries);
    // A baseline holds one measure. If that is not counts, the table shows what the rules are about.
    let spare = gate.measure().filter(|&it| it != COUNT && measure == COUNT);
    queries.extend(spare.map(|measure| Query { measure, ..query.clone() }));
    let mut sides = read_sides([&old, &new], &filter, queries)?;
    if let Some(spare) = spare.filter(|_| sides.iter().any(|side| !side.inventory.has(COUNT))) {
        sides.iter_mut().for_each(|side| _ = side.totals.swap_remove(0));
        measure = spare;
    }
    for side in &sides {
        side.require(0, measure, &filter)?;
        side.require_no_copies(0, &side.totals[0].by)?;
    }
    reading::require_filter_keys(&filter, sides.iter().flat_map(|side| &side.totals))?;
    let inventories = sides.each_ref().map(|side| &side.inventory);
    reading::check_filters(&filter, &inventories);
    let verdict = gate.judge(sides.each_ref())?;

    let setting = caveats::setting(inventories);
    let mut caveats = caveats::mismatches(sides.each_ref(), measure);
    table::print_preface(format, &setting)?;
    caveats.iter().for_each(messages::warning);
    caveats.extend(caveats::gaps(inventories).into_iter().chain(verdict.notices()));
    table::print_notices(format, &caveats)?;

    if format == Format::Sarif {
        gate.print_sarif(sides.each_ref(), &verdict)?;
    } else {
        let compilers_differ = setting::compilers(inventories).is_some();
        let mut shown = sides.each_mut().map(|side| mem::take(&mut side.totals[0]));
        if query.by.is_empty() && format.is_for_people() {
            leave_out_machine_keys(&mut shown);
        }
        rows::print(shown, measure, &filter, &options, compilers_differ)?;
    }
    let paths = [&old, &new].map(slice::from_ref);
    let [old, new] = &sides;
    if let Some(path) = &options.page.html {
        let subject = reading::plural(measure);
        Explorer {
            title: format!("dropstat diff: {subject} in {} → {}", old.source, new.source),
            warnings: &[setting, caveats].concat(),
            filter: &filter,
            builds: &[0, 1].map(|at| Build { paths: paths[at], inventory: &sides[at].inventory }),
            opening: Opening::Table { measure, by: &query.by },
            embeds_source: options.page.embed_source,
        }
        .write(path)?;
    }
    Ok(verdict.announce(old.inventory.is_sound() && new.inventory.is_sound()))
}

/// A baseline has the keys that a measure keeps for JSON, such as the line of a remark. By those,
/// one added line would show as a change in every row below it.
fn leave_out_machine_keys(sides: &mut [Totals; 2]) {
    let declared = sides.iter().flat_map(|side| &side.declarations);
    let hidden: Vec<_> =
        declared.flat_map(|it| it.default_keys.iter().skip(it.brief_keys)).copied().collect();
    let mut by = sides[0].by.clone();
    by.retain(|key| !hidden.contains(key));
    if !by.is_empty() && by.len() < sides[0].by.len() {
        for side in sides {
            (side.table, side.by) = (side.table.regrouped(&by), by.clone());
        }
    }
}

/// Answers the same queries of both sides, with the same keys.
pub fn read_sides(
    paths: [&PathBuf; 2],
    filter: &Filter,
    mut queries: Vec<Query>,
) -> anyhow::Result<[Reading; 2]> {
    let mut read = |path: &PathBuf| -> anyhow::Result<_> {
        let reading = Reading::new(slice::from_ref(path), filter, &queries)?;
        queries
            .iter_mut()
            .zip(&reading.totals)
            .for_each(|(query, totals)| query.by.clone_from(&totals.by));
        Ok(reading)
    };
    // Unless the user gave keys, the side read first settles them, and a saved report has fewest.
    let is_saved = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "json");
    Ok(match paths {
        [old, new] if is_saved(new) && !is_saved(old) => {
            let new = read(new)?;
            [read(old)?, new]
        }
        [old, new] => [read(old)?, read(new)?],
    })
}
