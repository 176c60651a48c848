//! The summary of one build.

use std::cmp::Reverse;

use dropstat::record::fact;
use foldhash::HashSet;

use super::commands::Commands;
use super::glosses::{self, Glosses};
use super::model::{Figure, Row, Section, Summary, Value};
use super::notes;
use super::topics::{self, *};
use crate::cli::amounts::{self, Amounts};
use crate::document::text::{self, counted};
use crate::names::key::Key;
use crate::names::name::Name;
use crate::query::totals::{self, Query, Sum, Totals};
use crate::questions::advice::{Nesting, is_own};
use crate::read::declaration::TIME;
use crate::read::inventory::{Inventory, Process};

pub const TOPICS: [Topic; 12] = [
    PHASES,
    UNITS,
    PEAKS,
    HEADERS,
    TEMPLATES,
    FUNCTIONS,
    PASSES,
    PASS_FUNCTIONS,
    SECTIONS,
    SYMBOLS,
    FRAMES,
    COUNTERS,
];
/// These give way to where the time went, if that is known.
const STAND_INS: [Topic; 4] = [PASSES, PASS_FUNCTIONS, SECTIONS, COUNTERS];
/// A phase that takes more than one part in this many is shown, even past the usual rows.
const NOTABLE_PHASE: Sum = 10;

pub fn query(topic: Topic) -> Query {
    let mut query = topic.query();
    query.detail.extend(glosses::detail(topic));
    query
}

/// All but the advice and the warnings.
pub fn summarise(
    answers: Answers,
    nesting: &Nesting,
    commands: &Commands,
    top: Option<usize>,
) -> Summary {
    let inventory = &answers.reading.inventory;
    let has_phases = answers.get(PHASES).is_some();
    let topics = answers.topics.iter().filter(|topic| !has_phases || !STAND_INS.contains(topic));
    let topics: Vec<_> = topics.filter_map(|&topic| Some((topic, answers.get(topic)?))).collect();
    let most = topics::rows_each(top, topics.len());
    let units: HashSet<_> = inventory.processes.iter().flat_map(|it| &it.units).copied().collect();
    let section = |(topic, totals): (Topic, &Totals)| Section {
        id: topic.id,
        title: topic.titles[0].into(),
        measure: topic.measure,
        keys: if glosses::detail(topic).is_empty() { totals.table.keys() } else { &totals.by }
            .into(),
        command: commands.listing(topic.measure, totals),
        rows: rows(topic, totals, inventory, &units, nesting, most, top.is_none()),
    };
    let sections = unfinished(answers, commands, most).into_iter();
    let sections = sections.chain(topics.into_iter().map(section));
    let sections: Vec<_> = sections.filter(|section| !section.rows.is_empty()).collect();
    let time = figure(answers, CPU, "Time").or_else(|| figure(answers, TIME, "Time in passes"));
    Summary {
        title: format!("{}: {}", answers.reading.source, notes::extent(inventory)),
        headline: time.into_iter().chain(figure(answers, SIZE, "Size")).collect(),
        notes: [notes::legend(&sections), notes::beyond(&[answers], commands)].concat(),
        sections,
        ..Summary::default()
    }
}

fn figure(answers: Answers, measure: &'static str, subject: &str) -> Option<Figure> {
    let totals = answers.of_measure(measure)?;
    let (amounts, (sum, _)) = (Amounts::new(measure, &[totals]), totals.table.whole());
    let text = match amounts::about(&[totals]).first() {
        Some(about) => match about.as_str().strip_prefix("the bytes ") {
            Some(rest) => format!("{subject}: {} {rest}.", amounts.phrase(sum)),
            None => format!("{subject}: {} ({about}).", amounts.phrase(sum)),
        },
        None => format!("{subject}: {}.", amounts.phrase(sum)),
    };
    Some(Figure {
        measure,
        text,
        value: Value { unit: amounts.unit, new: sum, ..Value::default() },
    })
}

fn rows(
    topic: Topic,
    totals: &Totals,
    inventory: &Inventory,
    units: &HashSet<Name>,
    nesting: &Nesting,
    mut most: usize,
    may_grow: bool,
) -> Vec<Row> {
    let merged = (!glosses::detail(topic).is_empty()).then(|| totals.table.regrouped(&totals.by));
    let table = merged.as_ref().unwrap_or(&totals.table);
    let amounts = Amounts::new(topic.measure, &[totals]);
    let (whole, _) = table.whole();
    let sum = |row: totals::Row| if amounts.is_inclusive { row.detail().total } else { row.sum() };
    // A unit's time is read from the clock. Only how it divides is sampled.
    let is_sampled = amounts.is_sampled && topic != UNITS;
    let error = |row: totals::Row| match row.detail() {
        _ if !is_sampled => 0,
        detail if amounts.is_inclusive => detail.total_error(),
        detail => detail.error(),
    };
    let ranked = totals::ranked_before_sum(table, sum).into_iter().map(|place| table.row(place));
    // What a few samples hit is as likely chance as cost.
    let ranked = ranked.filter(|&row| sum(row) > error(row) && topic.is_worth_naming(row, units));
    if topic == PHASES && may_grow {
        most = most.max(ranked.clone().filter(|row| row.sum() * NOTABLE_PHASE > whole).count());
    }
    // <istream>, <ostream> and <ios> would tell one story three times.
    let mut told = HashSet::default();
    let is_news = |row: &totals::Row| {
        let header = row.name(Key::HEADER);
        let is_news = !told.contains(&header);
        if is_news && !is_own(header) {
            told.extend(nesting.inside(header).into_iter().filter(|&inner| !is_own(inner)));
        }
        is_news
    };
    let ranked: Vec<_> = ranked.filter(is_news).take(most.saturating_add(1)).collect();

    let could_swap = |pair: &[totals::Row]| {
        let spread = (error(pair[0]) as f64).hypot(error(pair[1]) as f64);
        ((sum(pair[0]) - sum(pair[1])) as f64) < spread
    };
    let glosses = Glosses::new(topic, totals, inventory, &ranked);
    let is_repeated = notes::repeated_compiles(inventory).is_some();
    let [one, several] = if is_repeated { ["compile", "compiles"] } else { ["unit", "units"] };
    let has_shares = topic != COUNTERS && !amounts.is_maximum;
    let describe = |(at, &row): (usize, &totals::Row)| {
        let neighbours = &ranked[at.saturating_sub(1)..ranked.len().min(at + 2)];
        let is_in_doubt = neighbours.windows(2).any(could_swap) || 4 * error(row) > sum(row);
        let repeats = amounts.is_inclusive.then_some(row.detail().units);
        let flags = notes::flags(&amounts, &row.detail());
        let remarks = [
            (is_in_doubt && error(row) > 0).then(|| format!("±{}", amounts.text(error(row)))),
            repeats
                .filter(|_| units.len() > 1 || is_repeated)
                .map(|units| format!("in {}", counted(units as usize, one, several))),
        ];
        Row {
            labels: row.labels().iter().map(|label| label.name()).collect(),
            amount: notes::phrase(&amounts, sum(row)),
            share: if has_shares { text::share(sum(row), whole) } else { String::new() },
            note: notes::row_note(
                glosses.of(row).into_iter().chain(remarks.into_iter().flatten()),
                &flags,
            ),
            reasons: Vec::new(),
            value: Value {
                unit: amounts.unit,
                is_inclusive: amounts.is_inclusive,
                new: sum(row),
                old: None,
                error: is_sampled.then(|| error(row)),
                units: repeats,
                flags,
            },
        }
    };
    ranked.iter().enumerate().take(most).map(describe).collect()
}

/// The compiles that ended early and left word of where they were, the longest first.
pub fn unfinished(answers: Answers, commands: &Commands, most: usize) -> Option<Section> {
    let (times, peaks) = (answers.get(UNITS)?, answers.get(PEAKS));
    let of = |totals: &Totals, unit: Name| Some(totals.table.find(&[unit.into()])?.sum());
    let describe = |process: &Process| {
        let (&unit, doing) = process.units.first().zip(process.fact(fact::DOING))?;
        let spent = of(times, unit)?;
        let peak = peaks.and_then(|peaks| of(peaks, unit));
        Some(Row {
            labels: vec![unit],
            amount: text::duration(spent),
            note: peak.map(|peak| format!("had {}", text::mebibytes(peak))).unwrap_or_default(),
            reasons: vec![format!("last seen: {doing}")],
            value: Value { unit: times.declaration()?.unit, new: spent, ..Value::default() },
            ..Row::default()
        })
    };
    let mut rows: Vec<_> = answers.reading.inventory.missing().filter_map(describe).collect();
    rows.sort_by_key(|row| (Reverse(row.value.new), row.labels[0]));
    rows.truncate(most);
    let longest = commands.for_unit(rows.first()?.labels[0].as_str());
    let longest = Commands { paths: &longest.paths[longest.paths.len() - 1..], ..longest };
    Some(Section {
        id: "unfinished",
        title: "Compiles that did not finish".into(),
        measure: CPU,
        keys: vec![Key::UNIT],
        command: longest.spell("report", &["--measure", CPU, "--by", "phase,family,source"]),
        rows,
    })
}
