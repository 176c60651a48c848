//! What lies behind a change in a measure's total: the few headers, templates, functions and units
//! that account for most of it.

use super::build::{Builds, Plan, Ticket};
use super::includes::arrivals;
use super::summary::topics::{COUNTERS, FUNCTIONS, HEADERS, TEMPLATES, Topic, UNITS};
use crate::names::key::Key;
use crate::names::label::Label;
use crate::query::amounts::Amounts;
use crate::query::compare::{Change, Comparison};
use crate::query::totals::Sum;
use crate::read::includes::graph::Line;
use crate::read::measures::{COUNT, CPU, IMAGE, WORK};

const MOST: usize = 4;
const MOST_OF_A_KIND: usize = 2;
/// Besides the largest, a cause has at least one part in this many of the change.
const LEAST_PART: Sum = 5;

pub struct Causes(Vec<(Topic, Ticket)>);

#[derive(Clone, Default)]
pub struct Cause {
    pub labels: Vec<Label>,
    /// For a header or a template, with all that lies inside it. So causes may overlap.
    pub delta: Sum,
    /// Whether much of that has only moved into it, as a shared header does into a new includer.
    pub has_taken_over: bool,
    /// In place of labels: the `#include` lines that came or went.
    pub lines: Vec<Line>,
}

impl Causes {
    pub fn new(measure: &'static str, plan: &mut Plan) -> Self {
        let topics = match measure {
            COUNT => &[COUNTERS][..],
            IMAGE => &[FUNCTIONS],
            _ => &[HEADERS, TEMPLATES, FUNCTIONS, UNITS],
        };
        plan.wants_includes |= [CPU, WORK].contains(&measure);
        Self(
            topics
                .iter()
                .map(|it| it.of(measure))
                .map(|it| (it, plan.compare(it.query())))
                .collect(),
        )
    }

    /// The largest first. `whole` is the change in the total.
    pub fn find(&self, builds: &Builds, whole: Sum) -> Vec<Cause> {
        let (mut causes, mut units) = (Vec::new(), Vec::new());
        for &(topic, ticket) in &self.0 {
            let list = if topic.id == UNITS.id { &mut units } else { &mut causes };
            list.extend(largest(topic, ticket, builds, whole));
        }
        causes.sort_by_key(|cause| -cause.delta.abs());
        let is_notable = |cause: &Cause| LEAST_PART * cause.delta.abs() >= whole.abs();
        causes.truncate(causes.iter().take_while(|it| is_notable(it)).count().clamp(1, MOST));
        let measure = self.0[0].0.measure;
        let cuts = [CPU, WORK].contains(&measure).then(|| arrivals::behind(builds, measure, whole));
        let cuts = Vec::from_iter(cuts.into_iter().flatten().take(MOST_OF_A_KIND));
        let is_explained = 2 * cuts.iter().map(|it| it.saving.abs()).sum::<Sum>() > whole.abs();
        causes.truncate(if is_explained { 1 } else { MOST });
        causes.splice(
            ..0,
            cuts.into_iter().map(|it| Cause {
                delta: it.saving,
                lines: it.lines,
                ..Cause::default()
            }),
        );
        // A unit only says where. It is named if it has most of the change, or nothing else has any.
        causes.extend(
            units
                .into_iter()
                .next()
                .filter(|it| 2 * it.delta.abs() > whole.abs() || causes.is_empty()),
        );
        causes
    }
}

fn largest(topic: Topic, ticket: Ticket, builds: &Builds, whole: Sum) -> Vec<Cause> {
    let (answers, paired) = (builds.answers(ticket), builds.paired(ticket));
    let keys = topic.keys(answers.new);
    if !keys.iter().all(|&key| answers.all(|it| it.knows(key)))
        || keys == [Key::UNIT] && builds.units().len() < 2
    {
        return Vec::new();
    }
    let (amounts, tables) = (Amounts::new(topic.measure, answers), paired.by(&keys));
    let (rows, units) = (Comparison::of(&tables), builds.units());
    let shift = |change: Change| if amounts.is_inclusive { change.total() } else { change.own() };
    let among = rows.all().count();
    let is_behind = |change: &Change| {
        let shift = shift(*change);
        shift.delta().signum() == whole.signum()
            && shift.is_real(among)
            && topic.is_worth_naming(change.row(), &units)
    };
    let mut changes =
        Vec::from_iter(rows.largest(|it| is_behind(&it)).into_iter().map(|it| rows.change(it)));
    // A maximum is the doing of the rows that hold it.
    let rank = |it| {
        if amounts.is_maximum {
            shift(it).sums().old.max(shift(it).sums().new)
        } else {
            shift(it).delta().abs()
        }
    };
    changes.sort_by_key(|&change| -rank(change));
    let cause = |it: &Change| {
        let delta = shift(*it).delta();
        let has_taken_over = amounts.is_inclusive && 10 * delta.abs() > 11 * whole.abs();
        Cause { labels: it.labels().into(), delta, has_taken_over, ..Cause::default() }
    };
    changes.iter().take(if amounts.is_maximum { 1 } else { MOST_OF_A_KIND }).map(cause).collect()
}
