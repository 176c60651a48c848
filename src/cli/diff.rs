//! `dropstat diff`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::slice;

use anstyle::AnsiColor;
use anyhow::ensure;
use foldhash::HashSet;

use super::explorer::Explorer;
use super::options::{self, Options, key_cells, key_columns};
use super::table::{self, Cell, Column};
use super::text::{self, counted};
use super::{ERROR_STATUS, messages};
use crate::analysis::diff::{self, Change, Rule, Threshold};
use crate::analysis::group::Key;
use crate::analysis::name::Name;
use crate::analysis::totals::{Query, Totals};

/// How many of a rule's breaches are spelt out.
const BREACHES_SHOWN: usize = 10;

/// Show which counters went up or down between two builds
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  dropstat diff O2 O3                                  the largest changes
  dropstat diff O2 O3 --by function --pass vect        which functions gained or lost vector loops
  dropstat diff old new --time --by pass               which passes took longer
  dropstat diff baseline.json dropstat.out --format markdown --fail-on 'fre:Eliminated:down:5%'

Exit status: 0 fine, 1 a rule tripped, 2 an error.")]
pub struct Arguments {
    /// The build before: a recording, dumps, or a report saved as JSON
    old: PathBuf,
    /// The build after
    new: PathBuf,
    /// Exit with 1 if a counter's total moves by more than a threshold
    ///
    /// A rule is PASS:COUNTER:DIRECTION:THRESHOLD. The pass and counter may have wildcards, the
    /// direction is up, down or any, and the threshold is like 10 or 2.5%. With --time, the
    /// counter is `time` and the threshold is like 50ms or 10%.
    #[arg(long, value_name = "RULE")]
    fail_on: Vec<Rule>,
    #[command(flatten)]
    options: Options,
}

pub fn main(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { old: old_path, new: new_path, fail_on: rules, options } = arguments;
    check_units_of_measure(&rules, options.time)?;
    let ([old, new], sound) = read_sides([&old_path, &new_path], &rules, &options)?;
    let [sides, rule_sides, page_sides, histogram_sides] = [0, 1, 2, 3].map(|i| [&old[i], &new[i]]);
    options.check_filters(&sides);
    let keys = &old[0].by;
    let mut caveats = mismatches(sides, keys);
    caveats.iter().for_each(messages::warning);
    caveats.extend(options::gaps(sides[0]).map(|gap| format!("old: {gap}")));
    caveats.extend(options::gaps(sides[1]).map(|gap| format!("new: {gap}")));
    let mut verdict = Verdict::reach(&rules, rule_sides, &options);
    if !rules.is_empty() && sides.iter().any(|side| side.outcome.missing > 0) {
        verdict.faults.push("rules cannot be judged while compiles are missing".into());
    }
    caveats.extend(verdict.breaches.iter().map(|breach| format!("tripped: {breach}")));
    caveats.extend(verdict.faults.iter().cloned());

    table::print_notices(options.format, &caveats)?;
    print_diff(&options, keys, sides)?;
    if let Some(path) = &options.html {
        Explorer {
            title: format!("dropstat diff: {} → {}", text::path(&old_path), text::path(&new_path)),
            summary: format!(
                "Old: {}. New: {}.",
                options::extent(sides[0]),
                options::extent(sides[1])
            ),
            warnings: &caveats,
            sides: &page_sides,
            histograms: &histogram_sides,
            options: &options,
        }
        .write(path)?;
    }
    Ok(verdict.announce(sound))
}

/// Each side's totals for the table, the rules, the page and its histograms, and whether all the
/// input was sound.
fn read_sides(
    paths: [&PathBuf; 2],
    rules: &[Rule],
    options: &Options,
) -> anyhow::Result<([[Totals; 4]; 2], bool)> {
    let query = options.query()?;
    let for_rules = (!rules.is_empty()).then(|| Query { by: Rule::KEYS.into(), ..query.clone() });
    let [for_page, for_histograms] = Explorer::queries(options, &query);
    let mut queries = [Some(query), for_rules, for_page, for_histograms];
    let mut all_sound = true;
    let mut read = |path: &PathBuf| -> anyhow::Result<_> {
        let (totals, sound) = options::read(slice::from_ref(path), &queries)?;
        if !rules.is_empty() {
            let needed: &[_] = if options.time { &[Key::Pass] } else { &Rule::JUDGED_BY };
            options::require_keys(&totals[0], needed, &text::path(path))?;
        }
        queries[0].as_mut().expect("the table is always asked for").by.clone_from(&totals[0].by);
        all_sound &= sound;
        Ok(totals)
    };
    // Unless the user gave keys, the side read first settles them, and a saved report has fewest.
    let is_saved = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "json");
    let sides = match paths {
        [old, new] if is_saved(new) && !is_saved(old) => {
            let new = read(new)?;
            [read(old)?, new]
        }
        [old, new] => [read(old)?, read(new)?],
    };
    Ok((sides, all_sound))
}

fn check_units_of_measure(rules: &[Rule], time: bool) -> anyhow::Result<()> {
    for Rule { text, threshold, .. } in rules {
        match threshold {
            Threshold::Count(1..) => {
                ensure!(!time, "rule '{text}': give the time a unit, as in 50ms")
            }
            Threshold::Nanoseconds(_) => {
                ensure!(time, "rule '{text}' is about time, so it needs --time")
            }
            _ => {}
        }
    }
    Ok(())
}

/// Ways in which the two sides are not alike, and that would pass for changes.
fn mismatches([old, new]: [&Totals; 2], keys: &[Key]) -> Vec<String> {
    let mut mismatches = Vec::new();
    let (old_units, new_units) = (&old.census.units, &new.census.units);
    let knows_units = |side: &Totals| !side.census.absent_keys.contains(&Key::Unit);
    if old_units != new_units && knows_units(old) && knows_units(new) {
        let lists = [only_in("old", old_units, new_units), only_in("new", new_units, old_units)];
        let lists: Vec<_> = lists.into_iter().flatten().collect();
        mismatches.push(format!("the two sides hold different units: {}", lists.join("; ")));
    }
    if keys.contains(&Key::Instance) && is_renumbered([old, new]) {
        let advice = "instances from GCC's dumps go by number, and numbers change between GCC \
                      versions; compare different versions by pass";
        mismatches.push(advice.into());
    }
    mismatches
}

/// Whether instances go by number, and most are on one side only.
fn is_renumbered(sides: [&Totals; 2]) -> bool {
    let is_numbered = |name: &Name| {
        name.as_str().rsplit_once('.').is_some_and(|(_, number)| number.parse::<u32>().is_ok())
    };
    let [old, new] = sides.map(|side| -> HashSet<_> {
        side.sums.keys().map(|group| group.instance).filter(is_numbered).collect()
    });
    old != new && 2 * old.intersection(&new).count() <= old.len().min(new.len())
}

fn only_in(side: &str, units: &HashSet<Name>, others: &HashSet<Name>) -> Option<String> {
    const NAMED: usize = 3;
    let mut only: Vec<_> = units.difference(others).map(|unit| unit.as_str()).collect();
    only.sort_unstable();
    let more = if only.len() > NAMED { ", …" } else { "" };
    let named = only[..only.len().min(NAMED)].join(", ");
    (!only.is_empty()).then(|| format!("{} only in {side} ({named}{more})", only.len()))
}

/// What the rules found.
#[derive(Default)]
struct Verdict {
    breaches: Vec<String>,
    /// Why the rules cannot be trusted.
    faults: Vec<String>,
}

impl Verdict {
    fn reach(rules: &[Rule], sides: [&Totals; 2], options: &Options) -> Self {
        let mut verdict = Self::default();
        for rule in rules {
            let Some(changes) = rule.breaches(sides) else {
                verdict.faults.push(explain_unmatched(rule, sides));
                continue;
            };
            for change @ Change { group, old, new } in changes.iter().take(BREACHES_SHOWN) {
                verdict.breaches.push(format!(
                    "'{}': {} \"{}\" went {} from {} to {} ({})",
                    rule.text,
                    group.pass,
                    group.counter,
                    direction(change).0,
                    options.amount(*old),
                    options.amount(*new),
                    percent(change),
                ));
            }
            if let Some(more @ 1..) = changes.len().checked_sub(BREACHES_SHOWN) {
                verdict.breaches.push(format!("'{}': and {more} more", rule.text));
            }
        }
        verdict
    }

    fn announce(&self, input_is_sound: bool) -> ExitCode {
        for breach in &self.breaches {
            messages::say("tripped", AnsiColor::Red, breach);
        }
        self.faults.iter().for_each(messages::error);
        match input_is_sound && self.faults.is_empty() {
            true => u8::from(!self.breaches.is_empty()).into(),
            false => ERROR_STATUS.into(),
        }
    }
}

fn explain_unmatched(rule: &Rule, sides: [&Totals; 2]) -> String {
    let groups = sides.into_iter().flat_map(|side| side.sums.keys());
    let passes = groups.clone().flat_map(|group| [group.pass, group.instance]);
    let counters = groups.filter(|group| rule.covers_pass(group)).map(|group| group.counter);
    let why = options::unmatched(&rule.pass, Key::Pass, passes)
        .or_else(|| options::unmatched(&rule.counter, Key::Counter, counters));
    format!("rule '{}' matches nothing on either side: {}", rule.text, why.unwrap_or_default())
}

/// Neither colour says good or bad: more of a counter can be either.
fn direction(change: &Change) -> (&'static str, AnsiColor) {
    if change.delta() > 0 { ("up", AnsiColor::Cyan) } else { ("down", AnsiColor::Magenta) }
}

fn percent(change: &Change) -> String {
    match change.percent() {
        None => "new".into(),
        Some(_) if change.new == 0 => "gone".into(),
        Some(percent) => format!("{percent:+.1}%"),
    }
}

fn print_diff(options: &Options, keys: &[Key], sides: [&Totals; 2]) -> anyhow::Result<()> {
    let mut changes = diff::join(sides, keys, |_| true);
    let all = changes.len();
    changes.retain(|change| change.old != change.new);
    if changes.is_empty() && options.format.is_for_people() {
        let rows = counted(all, "row", "rows");
        return messages::print(|output| writeln!(output, "No differences in {rows}."));
    }
    diff::sort(&mut changes, keys);
    let shown = &changes[..changes.len().min(options.format.row_limit(options.top))];
    print_changes(options, keys, shown)?;

    let up = changes.iter().filter(|change| change.delta() > 0).count();
    let [up, down, same] =
        [up, changes.len() - up, all - changes.len()].map(|rows| text::grouped(rows as i128));
    let rows = options::rows_shown(shown.len(), changes.len());
    table::print_footer(options.format, &format!("{up} up, {down} down, {same} unchanged. {rows}."))
}

fn print_changes(options: &Options, keys: &[Key], changes: &[Change]) -> anyhow::Result<()> {
    let for_people = options.format.is_for_people();
    let numbers: &[_] = match for_people {
        true => &["old", "new", "change", "percent"],
        false if options.time => &["old_nanoseconds", "new_nanoseconds"],
        false => &["old", "new"],
    };
    let mut columns = key_columns(keys);
    columns.extend(numbers.iter().copied().map(Column::number));
    let cells = |change: &Change| {
        let mut cells = key_cells(&change.group, keys);
        let sums = [change.old, change.new];
        if for_people {
            let (word, colour) = direction(change);
            let moved = format!("{word} {}", options.amount(change.delta().abs()));
            cells.extend(sums.map(|sum| Cell::label(options.amount(sum))));
            cells.extend(
                [moved, percent(change)].map(|text| Cell::Label(text, colour.on_default())),
            );
        } else {
            cells.extend(sums.map(Cell::Integer));
        }
        cells
    };
    table::print(options.format, &columns, changes.iter().map(cells))
}
