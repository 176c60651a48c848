//! Judges the rules of `--fail-on`, and says what tripped them.

use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;
use std::slice;

use anstyle::AnsiColor;
use anyhow::anyhow;
use foldhash::HashSet;

use super::rows::{direction, percent};
use crate::cli::ERROR_STATUS;
use crate::cli::amounts::Amounts;
use crate::cli::reading::{self, Reading};
use crate::cli::why::for_diff;
use crate::cli::why::sarif::{self, Finding};
use crate::document::{messages, text};
use crate::names::key::Key;
use crate::query::diff::rule::{Demand, Rule, Subject};
use crate::query::diff::{Change, Comparison, pairing};
use crate::query::totals::{self, Query, Table};
use crate::questions::remarks;
use crate::read::declaration::TIME;
use crate::read::filter::Filter;
use crate::read::input::Input;

/// How many of a rule's breaches are spelt out, and how many rows behind each.
const BREACHES_SHOWN: usize = 10;
const CULPRITS_SHOWN: usize = 5;

pub struct Gate<'a> {
    /// Each with the places of its queries.
    rules: Vec<(&'a Rule, Range<usize>)>,
    /// The optimizations that must not be lost.
    kept: Vec<&'static str>,
    /// The place of the query for remarks, if there is one.
    remarks: Option<usize>,
    queries: Vec<Query>,
    paths: [&'a PathBuf; 2],
    filter: &'a Filter,
}

/// What the rules found.
#[derive(Default)]
pub struct Verdict {
    /// Each rule on a figure that tripped, and what tripped it.
    breaches: Vec<(String, String)>,
    /// The same for the rules on loops and calls.
    losses: Vec<(String, String)>,
    /// Why the rules cannot be trusted.
    faults: Vec<String>,
}

impl<'a> Gate<'a> {
    /// Adds to `queries` what the rules need to know of each side.
    pub fn new(
        demands: &'a [Demand],
        wants_remarks: bool,
        paths: [&'a PathBuf; 2],
        filter: &'a Filter,
        queries: &mut Vec<Query>,
    ) -> Self {
        let (mut rules, mut kept) = (Vec::new(), Vec::new());
        for demand in demands {
            match demand {
                Demand::Limit(rule) => {
                    let first = queries.len();
                    queries.extend(rule.queries(queries[0].measure));
                    rules.push((rule, first..queries.len()));
                }
                Demand::Keep(kind) => kept.push(*kind),
            }
        }
        let remarks = (wants_remarks || !kept.is_empty()).then_some(queries.len());
        queries.extend(remarks.map(|_| remarks::query()));
        Self { rules, kept, remarks, queries: queries.clone(), paths, filter }
    }

    /// A measure that some rule is about.
    pub fn measure(&self) -> Option<&'static str> {
        let first = self.rules.first().map(|(_, places)| places.start);
        first.or(self.remarks).map(|place| self.queries[place].measure)
    }

    /// Writes what tripped, and each loss or gain of a loop or call, as SARIF.
    pub fn print_sarif(&self, sides: [&Reading; 2], verdict: &Verdict) -> anyhow::Result<()> {
        let place = self.remarks.expect("SARIF wants remarks");
        let mut findings = Vec::new();
        if self.rules.is_empty() || sides.iter().all(|side| side.inventory.has(remarks::MEASURE)) {
            sides
                .iter()
                .try_for_each(|side| side.require(place, remarks::MEASURE, &Filter::default()))?;
            findings = for_diff::findings(&self.kept, sides.map(|side| &side.totals[place]));
        }
        findings.extend(verdict.breaches.iter().map(|(rule, what)| Finding::of_breach(rule, what)));
        sarif::print(&findings, &verdict.faults)
    }

    pub fn judge(&self, sides: [&Reading; 2]) -> anyhow::Result<Verdict> {
        let mut verdict = Verdict::default();
        for (kind, place) in self.kept.iter().flat_map(|kind| Some(kind).zip(self.remarks)) {
            let rule = format!("{kind}:lost");
            self.check(&rule, place, sides, &mut verdict)
                .map_err(|error| anyhow!("rule '{rule}': {error}"))?;
            let answers = sides.map(|side| &side.totals[place]);
            if !self.filter.patterns.is_empty() && answers.iter().all(|it| it.table.is_empty()) {
                verdict
                    .faults
                    .push(format!("rule '{rule}' is about nothing: no remark passes the filters"));
            }
            let losses = for_diff::losses(kind, answers);
            verdict.losses.extend(first_few(&rule, losses.len(), losses.into_iter()));
        }
        for (rule, places) in &self.rules {
            let rows_at = |place: usize| rule.rows(sides.map(|side| &side.totals[place].table));
            let has_rows =
                |(_, rows): &(usize, [Table; 2])| rows.iter().any(|table| !table.is_empty());
            let found = places.clone().map(|place| (place, rows_at(place))).find(has_rows);
            let place = found.as_ref().map_or(places.end - 1, |found| found.0);
            let amounts = self
                .check(&rule.text, place, sides, &mut verdict)
                .and_then(|it| rule.check_unit(it.unit).map(|()| it).map_err(anyhow::Error::msg))
                .map_err(|error| anyhow!("rule '{}': {error}", rule.text))?;
            let Some((_, rows)) = found else {
                verdict
                    .faults
                    .push(explain_unmatched(rule, sides.map(|side| &side.totals[place].table)));
                continue;
            };
            let breaches = rule.breaches(Comparison(rows.each_ref()));
            let finer =
                (!breaches.is_empty()).then(|| self.finer_rows(rule, place, sides)).flatten();
            let explain = |&change: &Change| {
                let culprits = finer.as_ref().map(|finer| culprits(change, finer, &amounts));
                describe(rule, change, &amounts) + &culprits.unwrap_or_default()
            };
            verdict.breaches.extend(first_few(
                &rule.text,
                breaches.len(),
                breaches.iter().map(explain),
            ));
        }
        let has_rules = !self.rules.is_empty() || !self.kept.is_empty();
        if has_rules && sides.iter().any(|side| side.inventory.missing().next().is_some()) {
            verdict.faults.push("rules cannot be judged while compiles are missing".into());
        }
        Ok(verdict)
    }

    /// Fails if a side cannot answer the rule at all, and notes a fault if the two cannot be compared.
    fn check(
        &self,
        rule: &str,
        place: usize,
        sides: [&Reading; 2],
        verdict: &mut Verdict,
    ) -> anyhow::Result<Amounts> {
        let Query { measure, by, .. } = &self.queries[place];
        let answers = sides.map(|side| &side.totals[place]);
        // A filter on a key that the measure lacks is there for another measure.
        let is_recorded = answers.iter().any(|totals| totals.saved.is_empty());
        let mut filter = self.filter.clone();
        filter
            .patterns
            .retain(|(key, _)| !is_recorded || answers.iter().any(|totals| totals.has_key(*key)));
        for side in sides {
            side.require(place, measure, &filter)?;
            side.require_no_copies(place, by)?;
        }
        let amounts = Amounts::new(measure, &answers);
        if *measure != self.queries[0].measure {
            sides
                .iter()
                .flat_map(|side| side.shortfalls(measure))
                .chain(super::caveats::unlike(answers))
                .for_each(messages::warning);
        }
        let [old, new] = sides.map(|side| -> HashSet<_> {
            side.inventory
                .lacking(measure)
                .iter()
                .flat_map(|process| &process.units)
                .copied()
                .collect()
        });
        let shared = &sides[0].inventory.units() & &sides[1].inventory.units();
        let lopsided: Vec<_> = (&old ^ &new).intersection(&shared).copied().collect();
        if !lopsided.is_empty() && *measure != TIME {
            let units = text::some_of(lopsided, CULPRITS_SHOWN);
            verdict.faults.push(format!(
                "rule '{}' cannot be judged: only one side has {measure} for {units}",
                rule
            ));
        }
        Ok(amounts)
    }

    /// The rule's rows split further, to show where a total moved.
    fn finer_rows(&self, rule: &Rule, place: usize, sides: [&Reading; 2]) -> Option<[Table; 2]> {
        let answers = sides.map(|side| &side.totals[place]);
        let has_functions =
            answers.iter().all(|it| it.has_key(Key::SOURCE) && it.is_saved_by(Key::SOURCE));
        let (read_again, keys);
        let tables = match &rule.subject {
            Subject::Measure { keys, .. } if !keys.is_empty() => return None,
            Subject::Measure { .. } => {
                keys = answers[0].by.clone();
                answers.map(|totals| &totals.table)
            }
            // Functions are too many to keep for a rule that may never trip. A pipe cannot be read twice.
            Subject::Counters { .. }
                if has_functions
                    && self.paths.iter().all(|path| path.is_dir() || path.is_file()) =>
            {
                let mut query = self.queries[place].clone();
                query.detail.push(Key::SOURCE);
                let read =
                    |input: Input| totals::read(input, slice::from_ref(&query)).0.remove(0).table;
                read_again = self
                    .paths
                    .map(|path| reading::with_progress(slice::from_ref(path), self.filter, read));
                keys = vec![Key::PASS, Key::COUNTER, Key::SOURCE];
                read_again.each_ref()
            }
            Subject::Counters { .. } => return None,
        };
        let (aligned, renames) = pairing::align(tables).unzip();
        let renames = renames.unwrap_or_default();
        let tables = [aligned.as_ref().unwrap_or(tables[0]), tables[1]];
        Some(tables.map(|table| table.rewritten(&keys, |row, _| rule.covers(row, &renames))))
    }
}

/// The first of a rule's `all` breaches, and how many more there are.
fn first_few(
    rule: &str,
    all: usize,
    breaches: impl Iterator<Item = String>,
) -> impl Iterator<Item = (String, String)> {
    let more = (all > BREACHES_SHOWN).then(|| format!("and {} more", all - BREACHES_SHOWN));
    breaches.take(BREACHES_SHOWN).chain(more).map(move |breach| (rule.into(), breach))
}

/// `fre "Eliminated" went down from 1,000 to 977 (-2.3%)`.
fn describe(rule: &Rule, change: Change, amounts: &Amounts) -> String {
    let subject = match &rule.subject {
        Subject::Counters { .. } => {
            format!("{} \"{}\"", change.row().name(Key::PASS), Rule::counter_of(change.row()))
        }
        Subject::Measure { name, keys } if keys.is_empty() && amounts.is_maximum => {
            format!("the largest {name}")
        }
        Subject::Measure { name, keys } if keys.is_empty() => format!("the total {name}"),
        Subject::Measure { name, .. } => format!("the {name} of {}", named(change, 0)),
    };
    let [old, new] = change.sums();
    let (old, new) = (amounts.text(old), amounts.phrase(new));
    format!(
        "{subject} went {} from {old} to {new} ({})",
        direction(change.delta()).0,
        percent(change.sums())
    )
}

/// The labels from the one at `first` on.
fn named(change: Change, first: usize) -> String {
    let labels = change.labels()[first..].iter().filter(|label| !label.is_empty());
    let names: Vec<_> = labels.map(|label| text::brief(&label.to_string())).collect();
    if names.is_empty() { "(none)".into() } else { names.join(", ") }
}

/// `; most in f +80, g +20`: the finer rows that moved the same way as the breach.
fn culprits(breach: Change, finer: &[Table; 2], amounts: &Amounts) -> String {
    let is_behind = |change: Change| {
        // A maximum is the doing of the rows that hold it.
        let side = usize::from(breach.delta() > 0);
        change.labels().starts_with(breach.labels())
            && change.delta().signum() == breach.delta().signum()
            && (!amounts.is_maximum || change.sums()[side] == breach.sums()[side])
    };
    let describe = |change: Change| {
        let sign = if change.delta() > 0 { '+' } else { '-' };
        format!(
            "{} {sign}{}",
            named(change, breach.labels().len()),
            amounts.text(change.delta().abs())
        )
    };
    let largest: Vec<_> = Comparison(finer.each_ref())
        .largest(is_behind)
        .take(CULPRITS_SHOWN)
        .map(describe)
        .collect();
    if largest.is_empty() { String::new() } else { format!("; most in {}", largest.join(", ")) }
}

fn explain_unmatched(rule: &Rule, sides: [&Table; 2]) -> String {
    let rows = sides.into_iter().flat_map(Table::rows);
    let why = match &rule.subject {
        Subject::Counters { pass, counter } => {
            let passes =
                rows.clone().flat_map(|row| [Key::PASS, Key::INSTANCE].map(|key| row.name(key)));
            let counters = rows.filter(|&row| rule.covers_pass(row)).map(Rule::counter_of);
            reading::unmatched(pass, Key::PASS, passes)
                .or_else(|| reading::unmatched(counter, Key::COUNTER, counters))
        }
        Subject::Measure { name, .. } => Some(format!("no row of {name} passes the filters")),
    };
    format!("rule '{}' matches nothing on either side: {}", rule.text, why.unwrap_or_default())
}

impl Verdict {
    /// For output that is read without standard error beside it.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        self.trips().map(|trip| format!("tripped: {trip}")).chain(self.faults.iter().cloned())
    }

    fn trips(&self) -> impl Iterator<Item = String> {
        self.losses.iter().chain(&self.breaches).map(|(rule, what)| format!("'{rule}': {what}"))
    }

    pub fn announce(&self, input_is_sound: bool) -> ExitCode {
        self.trips().for_each(|trip| messages::say("tripped", AnsiColor::Red, trip));
        self.faults.iter().for_each(messages::error);
        match input_is_sound && self.faults.is_empty() {
            true => u8::from(self.trips().next().is_some()).into(),
            false => ERROR_STATUS.into(),
        }
    }
}
