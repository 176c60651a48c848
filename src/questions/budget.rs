//! Judges the rules that one build can break by itself.

use super::breach::Breach;
use super::build::{Build, Plan, Ticket};
use super::caveats::Unmatched;
use super::refusal::Refusal;
use super::unseen;
use super::verdict::{Fault, Trip, Verdict};
use crate::names::key::{self, Key};
use crate::names::name::Name;
use crate::pair::Pair;
use crate::query::amounts::Amounts;
use crate::query::compare::Shift;
use crate::query::order;
use crate::query::rule::{Demand, Rule, Subject};
use crate::query::totals::{Query, Row, Sum, Table, Totals};
use crate::read::filter::Filter;

pub struct Budgets<'a>(Vec<(&'a Rule, &'static str, Ticket)>);

impl<'a> Budgets<'a> {
    /// Takes those among the demands.
    pub fn new(demands: &'a [Demand], plan: &mut Plan) -> Self {
        let ask = |demand: &'a Demand| {
            let Demand::Budget(rule @ Rule { subject: Subject::Measure { name, keys }, .. }) =
                demand
            else {
                return None;
            };
            Some((
                rule,
                *name,
                plan.ask(Query {
                    detail: vec![Key::PROGRAM],
                    choose: |_, by| by.into(),
                    ..Query::new(name, keys)
                }),
            ))
        };
        Self(demands.iter().filter_map(ask).collect())
    }

    pub fn measure(&self) -> Option<&'static str> {
        self.0.first().map(|it| it.1)
    }

    pub fn judge(
        &self,
        build: &Build,
        filter: &Filter,
        verdict: &mut Verdict<'a>,
    ) -> Result<(), Refusal> {
        for &(rule, measure, ticket) in &self.0 {
            judge(rule, measure, build, &build[ticket], filter, verdict)
                .map_err(Refusal::of_rule(&rule.text))?;
            verdict.add_unseen(unseen::in_one(&build.inventory, measure));
        }
        Ok(())
    }
}

/// The least of the budgets that one region or function of a program has.
pub fn tightest(
    demands: &[Demand],
    measure: &str,
    program: Name,
    (key, name): (Key, Name),
) -> Option<Sum> {
    let mut table = Table::new(vec![Key::PROGRAM, key]);
    table.place(&[program.into(), name.into()]);
    let budget = |demand: &Demand| {
        let Demand::Budget(rule @ Rule { subject: Subject::Measure { name, keys }, .. }) = demand
        else {
            return None;
        };
        let is_by_key = keys.contains(&key) && keys.iter().all(|it| table.keys().contains(it));
        rule.budget().filter(|_| *name == measure && is_by_key && rule.selects(table.row(0)))
    };
    demands.iter().filter_map(budget).min()
}

fn judge<'a>(
    rule: &'a Rule,
    measure: &'static str,
    build: &Build,
    totals: &Totals,
    filter: &Filter,
    verdict: &mut Verdict<'a>,
) -> Result<(), Refusal> {
    build.require_for_rule(measure, totals, &totals.by, filter)?;
    let amounts = Amounts::new(measure, [totals]);
    rule.require_fit(&amounts)?;
    // Each program has a memory of its own to fit.
    let keys = key::union(
        &totals.by,
        if totals.table.has_several_programs() { &[Key::PROGRAM] } else { &[] },
    );
    let table = totals.table.rewritten(&keys, |row, _| rule.selects(row));
    if table.is_empty() {
        verdict.faults.push(Fault::NoRows {
            rule: rule.text.clone(),
            measure,
            pattern: Unmatched::in_selection(rule, &[&totals.table]),
        });
    }
    let budget = rule.budget().expect("the rule is a budget");
    let breach = |row: Row| Breach {
        labels: row.labels().into(),
        shift: Shift::exact(Pair { old: budget, new: row.sum() }),
        culprits: Vec::new(),
        file: Default::default(),
        path: row.detail().deepest.1,
    };
    let ranked = order::ranked(&table, |row| row.sum()).into_iter().map(|place| table.row(place));
    let breaches = Vec::from_iter(ranked.filter(|row| row.sum() > budget).map(breach));
    if breaches.is_empty() {
        verdict.faults.extend(Fault::of_lower_bounds(
            rule,
            measure,
            table.rows(),
            &build.inventory,
        ));
    } else {
        verdict.trips.push(Trip { rule, amounts, breaches });
    }
    Ok(())
}
