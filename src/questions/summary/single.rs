//! The summary of one build.

use std::cmp::Reverse;

use dropstat::record::fact;
use foldhash::HashSet;

use super::findings::{Aside, Figure, Row, Section, Summary, Value};
use super::links::{self, Sides};
use super::origins::Origins;
use super::topics::{self, *};
use super::{context, includes};
use crate::names::key::Key;
use crate::names::name::Name;
use crate::query::amounts::Amounts;
use crate::query::gather::Sums;
use crate::query::order;
use crate::query::slices::Slicer;
use crate::query::totals::{self, Query, Sum, Totals};
use crate::questions::advice::{Survey, Surveyor};
use crate::questions::build::{Build, Plan, Ticket};
use crate::questions::caveats::Caveat;
use crate::questions::includes::cuts::{self, Cut};
use crate::questions::schedule::Schedule;
use crate::read::collector::{Collector, ProbesApart};
use crate::read::depth::Entry;
use crate::read::filter::Filter;
use crate::read::includes::graph::is_own;
use crate::read::input::Input;
use crate::read::inventory::Process;
use crate::read::measures::{COUNT, CPU, INCLUDE, SIZE, STACK, TIME, WORK};

const ALL: [Topic; 21] = [
    REGIONS,
    DEPTHS,
    SHIPPED,
    PHASES,
    UNITS,
    PEAKS,
    HEADERS,
    REBUILDS,
    TEMPLATES,
    FUNCTIONS,
    OF_WORK[0],
    OF_WORK[1],
    OF_WORK[2],
    OF_WORK[3],
    OF_WORK[4],
    PASSES,
    PASS_FUNCTIONS,
    SECTIONS,
    SYMBOLS,
    FRAMES,
    COUNTERS,
];
/// Those that `run` ends with. Reading them is part of its cost.
const OPENING: [Topic; 7] = [REGIONS, PHASES, UNITS, PEAKS, PASSES, SECTIONS, COUNTERS];
/// These give way to where the time went, if that is known.
const STAND_INS: [Topic; 4] = [PASSES, PASS_FUNCTIONS, SECTIONS, COUNTERS];
/// A phase that takes more than one part in this many is shown, even past the usual rows.
const NOTABLE_PHASE: Sum = 10;

/// A build that has been read for its summary.
pub struct Single {
    pub build: Build,
    /// The one that was asked for, and without probes if those were left out.
    pub filter: Filter,
    pub survey: Survey,
    pub cuts: Vec<Cut>,
    /// If a page was wanted.
    pub slicer: Option<Slicer>,
    tickets: Vec<(Topic, Ticket)>,
    time_of_probes: Sum,
    entries: Vec<Entry>,
}

impl Single {
    pub fn read(input: Input, mut plan: Plan, slicer: &dyn Fn() -> Option<Slicer>) -> Self {
        plan.sought.extend(slicer().map(|_| INCLUDE));
        // A filter on anything but units hides part of what a change would touch.
        let is_whole = input.filter.is_only_by(&[Key::UNIT]);
        let surveyor = is_whole.then(Surveyor::default);
        let mut single = Self::read_for(&ALL, plan, input, surveyor.as_ref(), slicer);
        if let Some((surveyor, times)) = surveyor.zip(single.answers().of_measure(CPU)) {
            single.survey = surveyor.finish(times.table.whole(), &single.build.inventory);
        }
        single.cuts = cuts::distinct(&single.build.inventory, &single.filter);
        single
    }

    /// Reads what the first few lines need, and also counts the functions.
    pub fn read_opening(input: Input) -> (Self, usize) {
        let mut plan = Plan::default();
        let by_function =
            [STACK, COUNT].map(|measure| plan.ask(Query::new(measure, &[Key::FUNCTION])));
        let single = Self::read_for(&OPENING, plan, input, None, &|| None);
        let rows = by_function.iter().flat_map(|&ticket| single.build[ticket].table.rows());
        let functions = rows.map(|row| row.name(Key::FUNCTION)).filter(|name| !name.is_empty());
        let functions = HashSet::from_iter(functions).len();
        (single, functions)
    }

    /// Probes are no part of what a build makes. They are left out, unless the user chose the units
    /// or there is nothing else. That is known only at the end, so they are added up apart.
    fn read_for(
        topics: &[Topic],
        mut plan: Plan,
        input: Input,
        surveyor: Option<&Surveyor>,
        slicer: &dyn Fn() -> Option<Slicer>,
    ) -> Self {
        let query = |topic: Topic| Query {
            detail: [topic.detail(), &topic.query().detail].concat(),
            // One question is enough for the total.
            unless: OF_WORK[1..].contains(&topic).then_some(CPU),
            ..topic.query()
        };
        let tickets: Vec<_> = topics.iter().map(|&topic| (topic, plan.ask(query(topic)))).collect();
        let start = || (Sums::new(&plan.queries), slicer());
        let (own, probes, parts_probes) = (start(), start(), !input.filter.selects(Key::UNIT));
        let slicers =
            own.1.iter().zip(&probes.1).map(|(rest, probes)| ProbesApart { rest, probes });
        let parted =
            Vec::from_iter(slicers.chain([ProbesApart { rest: &own.0, probes: &probes.0 }]));
        let mut collectors =
            Vec::from_iter(parted.iter().map(|it| if parts_probes { it } else { it.rest }));
        collectors.extend(surveyor.map(|it| it as &dyn Collector));
        let mut inventory = input.read(plan.needs(), &collectors);

        let mut compiles = inventory
            .processes
            .iter()
            .filter(|it| it.is_compile() && it.is_admitted && !it.host.is_empty());
        let has_only_probes =
            parts_probes && compiles.clone().next().is_some() && compiles.all(Process::is_probe);
        let ((sums, slicer), rest) = if has_only_probes { (probes, own) } else { (own, probes) };
        let leaves_out = parts_probes && !has_only_probes;
        if leaves_out {
            inventory.leave_out_probes();
        }
        let is_timed = |it: &Totals| it.declaration().is_some_and(|declared| declared.name == CPU);
        let times = rest.0.finish().into_iter().find(is_timed).filter(|_| leaves_out);
        let has_probes = inventory.processes.iter().any(|process| !process.is_admitted);
        Self {
            filter: Filter {
                no_probes: input.filter.no_probes || leaves_out && has_probes,
                ..input.filter.clone()
            },
            build: Build { source: input.source(), inventory, answers: sums.finish() },
            survey: Survey::default(),
            cuts: Vec::new(),
            slicer,
            tickets,
            entries: plan.calls.entries.clone(),
            time_of_probes: times.map_or(0, |times| times.table.whole()),
        }
    }

    fn answers(&self) -> Answers<'_> {
        Answers { tickets: &self.tickets, build: &self.build, filter: &self.filter }
    }

    pub fn probes(&self) -> usize {
        context::probes(self.answers())
    }

    pub fn shortfalls(&self) -> Vec<Caveat> {
        context::shortfalls(&self.build)
    }

    /// `top` is how many rows each section has.
    pub fn summarise(&self, top: Option<usize>) -> Summary<'static> {
        let answers = self.answers();
        let has_phases = answers.get(PHASES).is_some();
        let has_work = answers.of_measure(WORK).is_some();
        let topics = self.tickets.iter().map(|it| it.0).filter(|it| match it.measure {
            WORK => !has_phases,
            _ if [REGIONS, DEPTHS].contains(it) => false,
            _ => !has_phases && !has_work || !STAND_INS.contains(it),
        });
        let topics: Vec<_> =
            topics.filter_map(|topic| Some((topic, answers.get(topic)?))).collect();
        let most = topics::rows_each(top, topics.len());
        let extent = context::extent(&self.build.inventory);
        let in_compiles = extent.repeated_compiles.is_some();
        let section = |(topic, totals)| match topic {
            REBUILDS => {
                [includes::lines(answers, &self.cuts, most), includes::rebuilds(answers, most)]
            }
            _ => [Some(self.section(topic, totals, most, top.is_none(), in_compiles)), None],
        };
        let sections = topics.into_iter().flat_map(section).flatten();
        let sides = |topic| Some(Sides { answers, old: None, new: &answers.get(topic)?.table });
        let stacks = sides(DEPTHS).and_then(|it| links::stacks(it, &self.entries, most));
        let sections = unfinished(answers, most).into_iter().chain(stacks).chain(sections);
        let figure = |measure| {
            let totals = answers.of_measure(measure)?;
            let value = Value { sum: totals.table.whole(), ..Value::default() };
            let cached = if measure == CPU { self.build.inventory.cached() } else { 0 };
            Some(Figure {
                amounts: Amounts::new(measure, [totals]),
                value,
                is_outranked: false,
                cached,
            })
        };
        let work = figure(WORK).filter(|_| !has_phases || !self.build.inventory.is_short_of(WORK));
        let context =
            [context::whole_command(answers, self.time_of_probes), context::zeroed_data(answers)];
        Summary {
            extent,
            programs: sides(REGIONS).map(links::programs).unwrap_or_default(),
            figures: [figure(CPU).or_else(|| figure(TIME)), work, figure(SIZE)]
                .into_iter()
                .flatten()
                .collect(),
            context: context.into_iter().flatten().collect(),
            schedule: Schedule::new(&self.build.inventory, &self.filter)
                .filter(|_| answers.get(HEADERS).is_some()),
            sections: sections.filter(|section| !section.rows.is_empty()).collect(),
            notes: context::notes(&[answers]),
        }
    }

    fn section(
        &self,
        topic: Topic,
        totals: &Totals,
        mut most: usize,
        may_grow: bool,
        in_compiles: bool,
    ) -> Section<'static> {
        let inventory = &self.build.inventory;
        let units: HashSet<_> =
            inventory.processes.iter().flat_map(|it| &it.units).copied().collect();
        let table = totals.table.by(&topic.keys(totals));
        let (amounts, whole) = (Amounts::new(topic.measure, [totals]), table.whole());
        let sum =
            |row: totals::Row| if amounts.is_inclusive { row.detail().total } else { row.sum() };
        // A unit's time is read from the clock. Only how it divides is sampled.
        let is_sampled = amounts.is_sampled && topic != UNITS;
        let error = |row: totals::Row| match row.detail() {
            _ if !is_sampled => 0,
            detail if amounts.is_inclusive => detail.total_error(),
            detail => detail.error(),
        };
        let ranked = order::best_first(&table, sum);
        // What a few samples hit is as likely chance as cost.
        let ranked =
            ranked.filter(|&row| sum(row) > error(row) && topic.is_worth_naming(row, &units));
        if topic == PHASES && may_grow {
            most = most.max(ranked.clone().filter(|row| row.sum() * NOTABLE_PHASE > whole).count());
        }
        // <istream>, <ostream> and <ios> would tell one story three times.
        let mut told = HashSet::default();
        let is_news = |row: &totals::Row| {
            let header = row.name(Key::HEADER);
            let is_news = !told.contains(&header);
            if is_news && !is_own(header) {
                told.extend(
                    self.survey.nesting.inside(header).into_iter().filter(|&it| !is_own(it)),
                );
            }
            is_news
        };
        let ranked: Vec<_> = ranked.filter(is_news).take(most.saturating_add(1)).collect();
        let could_swap = |pair: &[totals::Row]| {
            let spread = (error(pair[0]) as f64).hypot(error(pair[1]) as f64);
            ((sum(pair[0]) - sum(pair[1])) as f64) < spread
        };

        // A share of the image is one of a region, and those of different programs do not compare.
        let is_mixed = topic == SHIPPED && table.has_several_programs();
        let has_shares = !amounts.is_of_counters && !amounts.is_maximum && !is_mixed;
        let parts = table.regrouped(if topic == SHIPPED { &table.keys()[1..] } else { &[] });
        let whole_of =
            |row: totals::Row| parts.find(&row.labels()[1..]).map_or(whole, totals::Row::sum);
        let origins = Origins::new(topic, totals, inventory, &ranked);
        let describe = |(at, &row): (usize, &totals::Row)| {
            let neighbours = &ranked[at.saturating_sub(1)..ranked.len().min(at + 2)];
            let is_close = neighbours.windows(2).any(could_swap) || 4 * error(row) > sum(row);
            let inclusive_units = amounts.is_inclusive.then_some(row.detail().units);
            let repeats = inclusive_units.filter(|_| units.len() > 1 || in_compiles);
            let repeats =
                repeats.map(|times| Aside::Repeated { times: times as usize, in_compiles });
            let flags = amounts.flags_of(&row.detail());
            Row {
                labels: row.labels().iter().map(|label| label.name()).collect(),
                value: Value {
                    sum: sum(row),
                    shift: None,
                    error: is_sampled.then(|| error(row)),
                    inclusive_units,
                    flags,
                },
                whole: has_shares.then(|| whole_of(row)),
                is_in_doubt: is_close && error(row) > 0,
                asides: origins.of(row).into_iter().chain(repeats).collect(),
                ..Row::default()
            }
        };
        let rows = ranked.iter().enumerate().take(most).map(describe).collect();
        Section::new(topic, totals, amounts, rows)
    }
}

/// The compiles that ended early and left word of where they were, the longest first.
pub fn unfinished(answers: Answers, most: usize) -> Option<Section<'static>> {
    let (times, peaks) = (answers.get(UNITS)?, answers.get(PEAKS));
    let of = |totals: &Totals, unit: Name| Some(totals.table.find(&[unit.into()])?.sum());
    let describe = |process: &Process| {
        let (&unit, doing) = process.units.first().zip(process.fact(fact::DOING))?;
        Some(Row {
            labels: vec![unit],
            value: Value { sum: of(times, unit)?, ..Value::default() },
            asides: Vec::from_iter(peaks.and_then(|peaks| of(peaks, unit)).map(Aside::HadMemory)),
            last_seen: Some(Name::of_text(doing)),
            ..Row::default()
        })
    };
    let mut rows: Vec<_> = answers.build.inventory.missing().filter_map(describe).collect();
    rows.sort_by_key(|row| (Reverse(row.value.sum), row.labels[0]));
    rows.truncate(most);
    Some(Section::new(UNFINISHED, times, Amounts::new(CPU, [times]), rows))
}
