//! What `report` and `diff` share: their options, and reading input as those ask.

use std::path::PathBuf;

use anyhow::{bail, ensure};

use super::messages;
use super::table::{Cell, Column, Format};
use super::text::{self, counted};
use crate::analysis::filter::{Filter, Pattern};
use crate::analysis::group::{self, Group, Key};
use crate::analysis::import::{llvm, saved};
use crate::analysis::name::Name;
use crate::analysis::totals::{Measure, Query, Sum, Totals};

#[derive(clap::Args)]
pub struct Options {
    /// Group by these keys [default: pass,counter]
    #[arg(long, value_name = "KEY,...", value_delimiter = ',')]
    pub by: Vec<Key>,
    /// Print the first N rows, or all for 0 [default: 30 in a table or Markdown, otherwise all]
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
    /// How to print the rows
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Also write a self-contained page with charts and tables
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Show the times that `dropstat run --time` recorded, instead of counts
    #[arg(long, conflicts_with = "counter")]
    pub time: bool,
    #[command(flatten)]
    pub filter: Filter,
}

impl Options {
    pub fn query(&self) -> anyhow::Result<Query> {
        let by = group::union(&self.by, &[]);
        ensure!(
            !(self.time && by.iter().any(|key| matches!(key, Key::Counter | Key::Value))),
            "times have no counter or value; group them by pass, instance, function or unit"
        );
        let measure = if self.time { Measure::Nanoseconds } else { Measure::Count };
        Ok(Query { by, filter: self.filter.clone(), measure, ..Query::default() })
    }

    /// A count or a time, for people.
    pub fn amount(&self, sum: Sum) -> String {
        if self.time { text::duration(sum) } else { text::grouped(sum) }
    }

    /// Says which filters match no name at all, and what may have been meant.
    pub fn check_filters(&self, sides: &[&Totals]) {
        for key in Key::ALL {
            let candidates = sides.iter().flat_map(|side| &side.census.candidates);
            let names = candidates.filter(|&&(of, _)| of == key).map(|&(_, name)| name);
            for pattern in self.filter.patterns(key) {
                if let Some(complaint) = unmatched(pattern, key, names.clone()) {
                    messages::warning(complaint);
                }
            }
        }
    }
}

/// What to tell the user if `pattern` matches none of `names`.
pub fn unmatched(
    pattern: &Pattern,
    key: Key,
    names: impl Iterator<Item = Name> + Clone,
) -> Option<String> {
    if names.clone().any(|name| pattern.matches(key, name)) {
        return None;
    }
    let suggestion = pattern.nearest(names).map(|name| format!("; did you mean '{name}'?"));
    Some(format!("no {} matches '{}'{}", key.name(), pattern.text, suggestion.unwrap_or_default()))
}

/// Answers `queries`, of which the first must be present, and says what is amiss with the input.
/// Also returns whether every file was sound.
pub fn read<const N: usize>(
    paths: &[PathBuf],
    queries: &[Option<Query>; N],
) -> anyhow::Result<([Totals; N], bool)> {
    let answers = Totals::read_each(paths, queries.each_ref().map(Option::as_ref));
    let sound = messages::check_input(&answers[0].outcome)?;
    let query = queries[0].as_ref().expect("the first query is present");
    check_content(&answers[0], query, &describe(paths))?;
    Ok((answers, sound))
}

/// Says why the input cannot answer `query`, or can only in part.
fn check_content(totals: &Totals, query: &Query, source: &str) -> anyhow::Result<()> {
    let census = &totals.census;
    require_keys(totals, &group::union(&totals.by, &query.filter.keys()), source)?;
    let has_host = |host| census.origins.iter().any(|origin| origin.0 == Name::new(host));
    match query.measure {
        Measure::Nanoseconds if !census.has_times => {
            let reason = if census.origins.iter().any(|(_, route)| route.as_str() == "dump") {
                "the route through GCC's own dump cannot time passes; see `dropstat doctor`"
            } else if has_host(llvm::HOST) {
                "clang saves its timers only with -ftime-report"
            } else {
                "record a GCC build with `dropstat run --time -- COMMAND`"
            };
            bail!("no times in {source}: {reason}");
        }
        Measure::Nanoseconds if census.untimed_files > 0 => messages::warning(format_args!(
            "{source} has no times for {}",
            counted(census.untimed_files, "compile", "compiles")
        )),
        Measure::Count if has_host(saved::HOST) && census.has_times && !census.has_counts => {
            bail!("{source} holds times and no counts; add --time");
        }
        Measure::Count if has_host(llvm::HOST) && !census.has_llvm_passes => {
            messages::warning(format_args!(
                "no LLVM pass counters in {source}: a release build of clang keeps none. Use one \
                 built with assertions or with -DLLVM_FORCE_ENABLE_STATS=ON"
            ));
        }
        _ => {}
    }
    Ok(())
}

/// Fails if the input includes a saved report that was not saved by all of `keys`.
pub fn require_keys(totals: &Totals, keys: &[Key], source: &str) -> anyhow::Result<()> {
    let absent = &totals.census.absent_keys;
    if let Some(key) = keys.iter().find(|key| absent.contains(key)) {
        let saved: Vec<_> = Key::ALL.into_iter().filter(|key| !absent.contains(key)).collect();
        bail!(
            "{source} was saved by {} and has no {}; save it with `--by {}`",
            group::list(&saved),
            key.name(),
            group::list(&group::union(&saved, keys))
        );
    }
    Ok(())
}

pub fn describe(paths: &[PathBuf]) -> String {
    match paths {
        [path] => text::path(path),
        _ => counted(paths.len(), "path", "paths"),
    }
}

/// `33 units in 33 files`.
pub fn extent(totals: &Totals) -> String {
    let files = counted(totals.outcome.files, "file", "files");
    match totals.census.units.len() {
        0 => files,
        units => format!("{} in {files}", counted(units, "unit", "units")),
    }
}

/// What the totals lack, for output that is read without standard error beside it.
pub fn gaps(totals: &Totals) -> impl Iterator<Item = String> {
    let gaps = [
        (totals.outcome.missing, "compile is missing", "compiles are missing"),
        (totals.outcome.failures.len(), "file could not be read", "files could not be read"),
    ];
    gaps.into_iter().filter(|gap| gap.0 > 0).map(|(number, one, many)| counted(number, one, many))
}

pub fn key_columns(keys: &[Key]) -> Vec<Column> {
    let column =
        |&key: &Key| if key == Key::Value { Column::number } else { Column::text }(key.name());
    keys.iter().map(column).collect()
}

pub fn key_cells(group: &Group, keys: &[Key]) -> Vec<Cell<'static>> {
    let cell = |&key| group.name(key).map_or(group.value.into(), |name| name.as_str().into());
    keys.iter().map(cell).collect()
}

/// `30 of 212 rows (--top 0 shows all)`.
pub fn rows_shown(shown: usize, all: usize) -> String {
    let rows = counted(all, "row", "rows");
    if shown < all { format!("{shown} of {rows} (--top 0 shows all)") } else { rows }
}
