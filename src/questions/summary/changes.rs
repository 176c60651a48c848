//! The summary of what changed between two builds.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::findings::{Figure, Note, Row, Section, Summary, Value};
use super::links::{self, Sides};
use super::topics::{self, *};
use super::{context, includes, single};
use crate::names::key::Key;
use crate::names::name::Name;
use crate::pair::Pair;
use crate::query::amounts::Amounts;
use crate::query::compare::{Change, Comparison, Shift};
use crate::query::counters::{self, counter_of};
use crate::query::pairing::Paired;
use crate::query::totals::{Sum, Totals};
use crate::questions::build::{Builds, Plan, Ticket};
use crate::questions::caveats::Caveat;
use crate::questions::includes::arrivals;
use crate::questions::keepers::Keepers;
use crate::questions::{remarks, setting, why};
use crate::read::depth::Entry;
use crate::read::filter::Filter;
use crate::read::measures::{CPU, MEMORY, SIZE, STACK, TIME, WORK};

/// The exact measures come first: they are the same on any machine.
const TOPICS: [Topic; 11] = [
    SYMBOLS,
    FRAMES,
    PHASES,
    UNITS,
    HEADERS,
    TEMPLATES,
    FUNCTIONS,
    PASSES,
    PASS_FUNCTIONS,
    PEAKS,
    COUNTERS,
];
/// Less work than this comes and goes with a folder's name, or with a row's earning a name.
const LEAST_WORK: Sum = 1_000_000;
/// Work does not see the assembler and the linker. Their time is shown if it has moved by this
/// factor more than that of the whole build.
const BEYOND_THE_MACHINE: f64 = 1.5;
const FIGURES: [&str; 6] = [WORK, SIZE, STACK, CPU, TIME, MEMORY];
/// How many changes in size are explained, unless the user asks for more rows.
const EXPLAINED: usize = 3;

pub struct Changes {
    tickets: Vec<(Topic, Ticket)>,
    remarks: Ticket,
    keepers: Keepers,
    entries: Vec<Entry>,
}

impl Changes {
    pub fn new(plan: &mut Plan) -> Self {
        plan.wants_includes = true;
        let tickets = [REGIONS, DEPTHS, SHIPPED]
            .into_iter()
            .chain(OF_WORK)
            .chain(TOPICS)
            .map(|it| (it, plan.compare(it.query())))
            .collect();
        Self {
            tickets,
            remarks: plan.ask(remarks::query()),
            keepers: Keepers::new(plan),
            entries: plan.calls.entries.clone(),
        }
    }

    fn sides<'a>(&'a self, builds: &'a Builds, filter: &'a Filter) -> Pair<Answers<'a>> {
        builds.sides.as_ref().map(|build| Answers { tickets: &self.tickets, build, filter })
    }

    /// Ways in which the two sides are not alike, and that would pass for changes.
    pub fn mismatches(&self, builds: &Builds, filter: &Filter) -> Vec<Caveat> {
        let sides = self.sides(builds, filter);
        let unlike = |measure| builds.unlike(sides.map(|side| side.of_measure(measure)).both()?);
        let unlike = context::MEASURES.into_iter().filter_map(unlike);
        let shortfalls = builds.sides.as_ref().into_iter().flat_map(context::shortfalls);
        builds.different_units().into_iter().chain(unlike).chain(shortfalls).collect()
    }

    /// Those of the optimiser that changed.
    pub fn decisions<'a>(&self, builds: &'a Builds) -> Vec<remarks::Change<'a>> {
        let has_remarks = builds.answers(self.remarks).all(|it| it.declaration().is_some());
        if has_remarks { remarks::compare(builds.remarks(self.remarks)) } else { Vec::new() }
    }

    /// `top` is how many rows each section has.
    pub fn summarise<'a>(
        &self,
        builds: &'a Builds,
        filter: &Filter,
        top: Option<usize>,
    ) -> Summary<'a> {
        let sides = self.sides(builds, filter);
        let has_cpu = sides.all(|side| side.of_measure(CPU).is_some());
        let has_work =
            sides.all(|it| it.of_measure(WORK).is_some() && !it.build.inventory.is_short_of(WORK));
        let mismatch = builds.mismatch(WORK).filter(|_| has_work);
        // Work then says what time would, without the machine's part in it.
        let goes_by_work = has_work && mismatch.is_none();
        let is_wanted = |measure| match measure {
            TIME => !has_cpu && !goes_by_work,
            WORK => goes_by_work,
            _ => true,
        };
        let is_said = |topic: Topic| {
            goes_by_work && topic.measure == CPU && topic != PHASES
                || [REGIONS, DEPTHS].contains(&topic)
        };
        let units = builds.units();

        let most = topics::rows_each(top, 1);
        let topics = self.tickets.iter().filter(|(it, _)| {
            is_wanted(it.measure) && !is_said(*it) && sides.all(|side| side.get(*it).is_some())
        });
        let mut renamed = BTreeSet::new();
        let changed = topics.map(|&(topic, ticket)| {
            let paired = builds.paired(ticket);
            renamed.extend(&paired.renamed);
            section(topic, builds, builds.answers(ticket), &paired, &units, most, goes_by_work)
        });
        let paired = |topic| {
            let (_, ticket) = self.tickets.iter().find(|it| it.0 == topic)?;
            sides.map(|side| side.get(topic)).both().map(|_| builds.paired(*ticket).tables)
        };
        let (regions, depths) = (paired(REGIONS), paired(DEPTHS));
        let linked = [(&regions, REGIONS), (&depths, DEPTHS)].map(|(tables, topic)| match tables {
            Some(Pair { old, new }) => Some(Sides { answers: sides.new, old: Some(old), new }),
            None => {
                Some(Sides { answers: sides.new, old: None, new: &sides.new.get(topic)?.table })
            }
        });
        let programs = linked[0].map(links::programs).unwrap_or_default();
        let stacks = linked[1]
            .filter(|it| it.old.is_some() || !self.entries.is_empty())
            .and_then(|it| links::stacks(it, &self.entries, most));
        let arrivals = links::arrivals(sides.new, self.keepers.arrivals(builds), most);
        let sections = single::unfinished(sides.new, most)
            .into_iter()
            .chain(arrivals)
            .chain(stacks)
            .chain(changed);
        let mut sections: Vec<_> = sections.filter(|section| !section.rows.is_empty()).collect();
        let most = topics::rows_each(top, sections.len());
        sections
            .iter_mut()
            .filter(|it| it.topic != ENTRIES)
            .for_each(|section| section.rows.truncate(most));

        let figure = |measure| {
            let totals = sides.map(|side| side.of_measure(measure)).both()?;
            let (_, ticket) = self.tickets.iter().find(|(topic, _)| topic.measure == measure)?;
            let shift = Comparison::of(&builds.paired(*ticket).tables).whole();
            let amounts = Amounts::new(measure, totals);
            shift.values.any(|it| it.is_some()).then(|| Figure {
                value: Value {
                    shift: Some((
                        shift,
                        is_real(shift, 1, measure) && !(goes_by_work && measure == CPU),
                    )),
                    ..value(shift, 1, &amounts)
                },
                amounts,
                is_outranked: goes_by_work && measure == CPU,
                cached: if measure == CPU {
                    sides.into_iter().map(|it| it.build.inventory.cached()).sum()
                } else {
                    0
                },
            })
        };
        let figures: Vec<_> =
            FIGURES.into_iter().filter(|it| is_wanted(it)).filter_map(figure).collect();
        let cost =
            figures.iter().find(|it| it.amounts.measure == if goes_by_work { WORK } else { CPU });
        if let Some(Figure { amounts, value: Value { shift: Some((shift, true)), .. }, .. }) = cost
        {
            let cuts = arrivals::behind(builds, amounts.measure, shift.delta());
            let topic = if shift.delta() > 0 { NEW_LINES } else { GONE_LINES }.of(amounts.measure);
            let place =
                sections.iter().position(|it| it.topic.measure == amounts.measure).unwrap_or(0);
            let lines = includes::arrivals(topic, amounts.clone(), cuts);
            sections.splice(place..place, Some(lines).filter(|it| !it.rows.is_empty()));
        }
        let has_moved = figures.iter().any(|it| matches!(it.value.shift, Some((_, true))));
        let verdict = if has_moved { Note::SpreadOut } else { Note::NothingDiffers };
        let mut notes = Vec::from_iter(
            sections
                .iter()
                .flat_map(|it| &it.rows)
                .all(|it| matches!(it.value.shift, Some((_, false))))
                .then_some(verdict),
        );
        notes.extend((!renamed.is_empty()).then_some(Note::Renamed(renamed)));
        notes.extend(mismatch.map(Note::Incomparable));
        notes.extend(context::notes(&[sides.old, sides.new]));

        match sections.iter_mut().find(|section| section.topic == SYMBOLS) {
            Some(_) if builds.answers(self.remarks).any(|it| it.declaration().is_none()) => {
                notes.push(Note::NoRemarks)
            }
            Some(Section { rows, .. }) => {
                let explained =
                    rows.iter().take(if top.is_some() { usize::MAX } else { EXPLAINED });
                let functions: Vec<_> = explained.map(|row| row.labels[0]).collect();
                let found = why::decisions_behind(&functions, builds.remarks(self.remarks));
                rows.iter_mut().zip(found).for_each(|(row, decisions)| row.decisions = decisions);
            }
            None => {}
        }
        Summary {
            extent: context::extent(builds.inventories().new),
            programs,
            figures,
            context: Vec::new(),
            schedule: None,
            sections,
            notes,
        }
    }
}

fn is_real(shift: Shift, among: usize, measure: &str) -> bool {
    shift.is_real(among) && (measure != WORK || shift.delta().abs() >= LEAST_WORK)
}

/// Whether it is the time of a tool that work does not see, and no busier machine explains it.
fn is_beyond_work(change: Change, whole: Shift) -> bool {
    let ratio = |shift: Shift| shift.sums().new as f64 / shift.sums().old as f64;
    ["assemble", "link"].contains(&change.row().name(Key::PHASE).as_str())
        && (ratio(change.own()) / ratio(whole)).ln().abs() > BEYOND_THE_MACHINE.ln()
}

fn value(shift: Shift, among: usize, amounts: &Amounts) -> Value {
    let error = amounts.is_sampled.then(|| shift.noise(among));
    Value {
        sum: shift.sums().new,
        shift: Some((shift, shift.is_real(among))),
        error,
        ..Value::default()
    }
}

fn section<'a>(
    topic: Topic,
    builds: &Builds,
    totals: Pair<&Totals>,
    paired: &Paired,
    units: &HashSet<Name>,
    most: usize,
    goes_by_work: bool,
) -> Section<'a> {
    let amounts = Amounts::new(topic.measure, totals);
    let tables = paired.telling_rows(&topic.keys(totals.new));
    let comparison = Comparison::of(&tables);
    let one_sided =
        setting::compilers(builds.inventories()).map(|_| counters::one_sided(comparison.0));
    let among = comparison.all().count();
    let shift = |change: Change| if amounts.is_inclusive { change.total() } else { change.own() };
    let is_wanted = |change: Change| {
        // A compile that one side lacks has no peak there, and the warnings name it.
        let is_comparable = topic != PEAKS || change.rows.both().is_some();
        is_real(shift(change), among, topic.measure)
            && (!goes_by_work || topic != PHASES || is_beyond_work(change, comparison.whole()))
            && is_comparable
            && topic.is_worth_naming(change.row(), units)
            && one_sided.as_ref().is_none_or(|it| !it.contains(&counter_of(change.row())))
    };
    let mut changes = comparison.largest(is_wanted);
    changes.sort_by_key(|&places| -shift(comparison.change(places)).delta().abs());

    let describe = |change: Change| {
        let (shift, detail) = (shift(change), change.details().new);
        let (inclusive_units, flags) =
            (amounts.is_inclusive.then_some(detail.units), amounts.flags_of(&detail));
        let value = Value { inclusive_units, flags, ..value(shift, among, &amounts) };
        Row {
            labels: change.labels().iter().map(|label| label.name()).collect(),
            is_in_doubt: value.error.is_some_and(|error| 4 * error > shift.delta().abs()),
            value,
            ..Row::default()
        }
    };
    let rows = changes.into_iter().take(most).map(|it| describe(comparison.change(it))).collect();
    Section { keys: tables.new.keys().into(), ..Section::new(topic, totals.new, amounts, rows) }
}
