//! Judges the rules of `--fail-on`, and finds what tripped them.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::breach::Rows;
use super::budget::Budgets;
use super::build::{Builds, Plan, Ticket};
use super::causes::Causes;
use super::caveats::{Caveat, Unmatched};
use super::refusal::Refusal;
use super::remarks::{self, Turn};
use super::report::is_external;
use super::unseen;
use super::verdict::{Fault, Trip, Verdict};
use crate::names::key::Key;
use crate::names::name::Name;
use crate::pair::Pair;
use crate::query::amounts::Amounts;
use crate::query::counters;
use crate::query::matching::function_of;
use crate::query::pairing::Paired;
use crate::query::rule::{Demand, Rule, Subject};
use crate::query::totals::{Query, Row, Table, Totals};
use crate::read::filter::Filter;
use crate::read::measures::{
    self, COUNT, CPU, DEPTH, IMAGE, NANOSECONDS, REMARKS, SIZE, TIME, WORK,
};

pub struct Gate<'a> {
    /// Each with what it may be about: the first measure that has rows for it counts.
    limits: Vec<(&'a Rule, Vec<(&'static str, Ticket)>)>,
    budgets: Budgets<'a>,
    /// The optimisations that must not be lost.
    pub kept: Vec<&'static str>,
    pub remarks: Option<Ticket>,
    /// For the measures whose usual keys do not tell what moved a total.
    causes: Vec<(&'static str, Causes)>,
}

impl<'a> Gate<'a> {
    /// Adds to the plan what the rules need. `shown` is the measure of the table beside them.
    pub fn new(demands: &'a [Demand], shown: &str, plan: &mut Plan) -> Self {
        let mut gate = Self {
            limits: Vec::new(),
            budgets: Budgets::new(demands, plan),
            kept: Vec::new(),
            remarks: None,
            causes: Vec::new(),
        };
        for demand in demands {
            match demand {
                Demand::Limit(rule) => {
                    if let Subject::Measure { name: name @ (CPU | WORK), keys } = &rule.subject
                        && keys.is_empty()
                    {
                        gate.causes.push((name, Causes::new(name, plan)));
                    }
                    let queries = queries(rule, shown).into_iter();
                    gate.limits
                        .push((rule, queries.map(|it| (it.measure, plan.compare(it))).collect()));
                }
                Demand::Keep(kind) => gate.kept.push(kind),
                Demand::Budget(_) => {}
            }
        }
        gate.remarks = (!gate.kept.is_empty()).then(|| plan.ask(remarks::query()));
        gate
    }

    /// A measure that some rule is about.
    pub fn measure(&self) -> Option<&'static str> {
        self.limits
            .first()
            .map(|(_, measures)| measures[0].0)
            .or(self.remarks.map(|_| REMARKS))
            .or(self.budgets.measure())
    }

    pub fn judge(&self, builds: &'a Builds, filter: &Filter) -> Result<Verdict<'a>, Refusal> {
        let (mut verdict, mut measures) = (Verdict::default(), Vec::new());
        if let Some(ticket) = self.remarks {
            let rule = format!("{}:lost", self.kept[0]);
            require(builds, ticket, REMARKS, &builds.answers(ticket).new.by, filter)
                .map_err(Refusal::of_rule(&rule))?;
            if !filter.patterns.is_empty() && builds.answers(ticket).all(|it| it.table.is_empty()) {
                verdict.faults.push(Fault::NoRows { rule, measure: REMARKS, pattern: None });
            }
            let changes = remarks::compare(builds.remarks(ticket));
            for &kind in &self.kept {
                let is_loss =
                    |it: &&remarks::Change| it.turn == Turn::Lost && it.latest().topic() == kind;
                verdict.losses.push((kind, changes.iter().filter(is_loss).copied().collect()));
            }
            measures.push(REMARKS);
        }
        for (rule, candidates) in &self.limits {
            let mut judged = candidates
                .iter()
                .map(|&(measure, ticket)| Judged::new(rule, builds, measure, ticket, filter));
            let first = judged.next().expect("a rule has a query");
            let judged = if first.has_rows() { first } else { judged.next().unwrap_or(first) };
            judged.add_to(&mut verdict, builds, filter).map_err(Refusal::of_rule(&rule.text))?;
            // Figures that cannot be compared have not tripped anything.
            if builds.mismatch(judged.measure).is_some() {
                verdict.trips.retain(|trip| trip.rule != *rule);
            }
            measures.push(judged.measure);
        }
        for Trip { amounts, breaches, .. } in &mut verdict.trips {
            let causes = self.causes.iter().find(|it| it.0 == amounts.measure);
            if let (Some((_, causes)), [total]) = (causes, &mut breaches[..])
                && total.labels.is_empty()
            {
                let found = causes.find(builds, total.shift.delta());
                total.culprits =
                    if found.is_empty() { std::mem::take(&mut total.culprits) } else { found };
            }
        }
        for &measure in &measures {
            verdict
                .caveats
                .extend(builds.sides.as_ref().into_iter().flat_map(|it| it.shortfalls(measure)));
        }
        if !measures.is_empty() {
            verdict.add_unseen(unseen::in_comparison(builds, &measures));
        }
        self.budgets.judge(&builds.sides.new, filter, &mut verdict)?;
        Ok(verdict)
    }
}

fn queries(rule: &Rule, shown: &str) -> Vec<Query> {
    let counter = match &rule.subject {
        Subject::Measure { name, keys } => {
            let finer = (*name == IMAGE).then_some(Key::SOURCE);
            return vec![Query {
                detail: [Key::UNIT, Key::PROGRAM].into_iter().chain(finer).collect(),
                ..Query::new(name, keys)
            }];
        }
        Subject::Counters { counter, .. } => counter,
    };
    let detail = vec![Key::INSTANCE, Key::SOURCE];
    let query = |measure, by| Query { detail: detail.clone(), ..Query::new(measure, by) };
    let (counts, times) = (query(COUNT, &counters::KEYS), query(TIME, &[Key::PASS]));
    match rule.unit() {
        Some(NANOSECONDS) => vec![times],
        _ if shown == TIME && counter.matches(Key::COUNTER, Name::of_text(TIME)) => vec![times],
        _ if counter.text == TIME => vec![counts, times],
        _ => vec![counts],
    }
}

/// Fails if a side cannot answer at all.
fn require(
    builds: &Builds,
    ticket: Ticket,
    measure: &'static str,
    by: &[Key],
    filter: &Filter,
) -> Result<(), Refusal> {
    let (answers, mut filter) = (builds.answers(ticket), filter.clone());
    filter
        .patterns
        .retain(|(key, _)| answers.all(Totals::is_saved) || answers.any(|it| it.has_key(*key)));
    builds
        .sides
        .as_ref()
        .into_iter()
        .try_for_each(|side| side.require_for_rule(measure, &side[ticket], by, &filter))
}

/// One rule, with the rows that it is about.
struct Judged<'a> {
    rule: &'a Rule,
    measure: &'static str,
    ticket: Ticket,
    paired: Paired<'a>,
}

impl<'a> Judged<'a> {
    fn new(
        rule: &'a Rule,
        builds: &'a Builds,
        measure: &'static str,
        ticket: Ticket,
        filter: &Filter,
    ) -> Self {
        let mut paired = builds.paired(ticket);
        // Nobody edits a system header, so its lines and its cost to touch are no part of a change.
        let amounts = Amounts::new(measure, builds.answers(ticket));
        let is_external =
            |row: Row| rule.selection.is_empty() && is_external(row, &amounts, filter);
        // These grow a little with every function, so together they would pass for one that grew much.
        let is_by_function = matches!(&rule.subject, Subject::Measure { keys, .. } if keys.iter().any(|it| [Key::FUNCTION, Key::SOURCE].contains(it)));
        let is_overhead = |row: Row| {
            is_by_function && rule.selection.is_empty() && measures::is_overhead(function_of(row))
        };
        if rule.measure().is_none()
            || !rule.selection.is_empty()
            || amounts.has_overlaps
            || is_by_function && [SIZE, IMAGE].contains(&measure)
        {
            let covered = |table: &Table| {
                table.rewritten(table.keys(), |row, _| {
                    rule.covers(row, &paired.renamed_counters)
                        && !is_overhead(row)
                        && !is_external(row)
                })
            };
            paired.tables = paired.tables.as_ref().map(|table| Cow::Owned(covered(table)));
        }
        Self { rule, measure, ticket, paired }
    }

    fn has_rows(&self) -> bool {
        self.paired.tables.as_ref().any(|table| !table.is_empty())
    }

    /// Most large programs have some. They stop the rule only if it names them, or they are new.
    fn note_lower_bounds(&self, keys: &[Key], verdict: &mut Verdict, builds: &Builds) {
        let (&Self { rule, measure, .. }, tables) = (self, self.paired.by(keys));
        let is_short = |row: &Row| row.detail().flags.has(Key::LOWER_BOUND);
        let is_grave = |row: &Row| {
            !rule.selection.is_empty()
                || measure == DEPTH
                    && !tables.old.find(row.labels()).is_some_and(|old| is_short(&old))
        };
        let (grave, known): (Vec<_>, Vec<_>) =
            tables.new.rows().filter(is_short).partition(is_grave);
        verdict.faults.extend(Fault::of_lower_bounds(
            rule,
            measure,
            grave.into_iter(),
            builds.inventories().new,
        ));
        verdict.caveats.extend(
            (!known.is_empty())
                .then(|| Caveat::LowerBounds { rule: rule.text.clone(), rows: known.len() }),
        );
    }

    fn add_to(
        &self,
        verdict: &mut Verdict<'a>,
        builds: &Builds,
        filter: &Filter,
    ) -> Result<(), Refusal> {
        let Self { rule, measure, ticket, .. } = *self;
        let answers = builds.answers(ticket);
        let (keys, finer) = match &rule.subject {
            Subject::Counters { .. } => (&answers.new.by[..], &[Key::SOURCE][..]),
            Subject::Measure { name: IMAGE, keys }
                if !keys.iter().any(|it| [Key::FUNCTION, Key::SOURCE].contains(it)) =>
            {
                (&keys[..], &[Key::SOURCE][..])
            }
            Subject::Measure { keys, .. } if keys.is_empty() => (&keys[..], &answers.new.by[..]),
            Subject::Measure { keys, .. } => (&keys[..], &[][..]),
        };
        require(builds, ticket, measure, keys, filter)?;
        let amounts = Amounts::new(measure, answers);
        rule.require_fit(&amounts)?;
        if let Some(unlike) = builds.unlike(answers) {
            verdict.faults.extend(
                (unlike != Caveat::OnlySymbols).then(|| Fault::Unlike { rule: rule.text.clone() }),
            );
            verdict.caveats.push(unlike);
        }
        if !self.has_rows() {
            let pattern = unmatched(rule, answers.map(|totals| &totals.table));
            verdict.faults.push(Fault::NoRows { rule: rule.text.clone(), measure, pattern });
        }
        verdict.caveats.extend(merged_namesakes(answers, keys).filter(|_| amounts.is_maximum));

        let rows = Rows { paired: &self.paired, keys, is_maximum: amounts.is_maximum };
        let (mut breaches, doubts) = rows.breaches(rule);
        if breaches.is_empty() {
            verdict.caveats.extend(doubts.iter().max().map(|&noise| Caveat::WithinNoise {
                rule: rule.text.clone(),
                rows: doubts.len(),
                noise,
                unit: amounts.unit,
            }));
            self.note_lower_bounds(keys, verdict, builds);
        } else {
            let file =
                [Key::FILE, Key::UNIT].into_iter().find(|&key| answers.all(|it| it.knows(key)));
            rows.explain(&mut breaches, finer, file);
            verdict.trips.push(Trip { rule, amounts, breaches });
        }
        Ok(())
    }
}

/// The names whose largest value may hide a smaller one's change, as one side lacks their units.
fn merged_namesakes(answers: Pair<&Totals>, keys: &[Key]) -> Option<Caveat> {
    let function = [Key::FUNCTION, Key::SOURCE].into_iter().find(|key| keys.contains(key))?;
    let table = &answers.into_iter().find(|side| side.knows(Key::UNIT))?.table;
    let largest =
        Some(table.regrouped(&[function])).filter(|_| !answers.all(|it| it.knows(Key::UNIT)))?;
    let each = table.regrouped(&[function, Key::UNIT]);
    let hidden = each
        .rows()
        .filter(|row| largest.find(&row.labels()[..1]).is_some_and(|it| it.sum() > row.sum()));
    let names: BTreeSet<_> = hidden.map(|row| row.name(function)).collect();
    (!names.is_empty()).then(|| Caveat::MergedNamesakes(names.into_iter().collect()))
}

fn unmatched(rule: &Rule, sides: Pair<&Table>) -> Option<Unmatched> {
    let Subject::Counters { pass, counter } = &rule.subject else {
        return Unmatched::in_selection(rule, &[sides.old, sides.new]);
    };
    let keys = [Key::PASS, Key::INSTANCE, Key::COUNTER];
    let sides = sides.map(|table| table.regrouped(&keys));
    let rows = sides.as_ref().into_iter().flat_map(Table::rows);
    let passes = rows.clone().flat_map(|row| [Key::PASS, Key::INSTANCE].map(|key| row.name(key)));
    let counters = rows.filter(|&row| rule.covers_pass(row)).map(Rule::counter_of);
    Unmatched::find(pass, Key::PASS, passes)
        .or_else(|| Unmatched::find(counter, Key::COUNTER, counters))
}
