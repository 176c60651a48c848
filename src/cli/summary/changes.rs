//! The summary of what changed between two builds.

use foldhash::HashSet;

use super::commands::Commands;
use super::model::{Figure, Row, Section, Summary, Value};
use super::topics::{self, *};
use super::{build, notes};
use crate::cli::amounts::Amounts;
use crate::cli::diff::{caveats, direction, percent};
use crate::names::name::Name;
use crate::query::counters::{self, counter_of};
use crate::query::diff::{Change, Comparison, pairing};
use crate::query::totals::{Sum, Totals};
use crate::questions::setting;
use crate::read::declaration::{NANOSECONDS, TIME};

/// The exact measures come first: they are the same on any machine.
pub const TOPICS: [Topic; 11] = [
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
const FIGURES: [(&str, &str); 5] = [
    (SIZE, "Size"),
    (STACK, "Largest stack frame"),
    (CPU, "Time"),
    (TIME, "Time in passes"),
    (MEMORY, "Peak memory"),
];
/// Two runs of one compile differ by less than these parts of its memory, and of a clocked time.
const MEMORY_JITTER: f64 = 0.03;
const TIME_JITTER: f64 = 0.1;
/// Nor does a clocked time matter that moved by less than this part of the whole.
const LEAST_TIME: f64 = 0.01;

pub fn summarise(sides: [Answers; 2], commands: &Commands, top: Option<usize>) -> Summary {
    let inventories = sides.map(|side| &side.reading.inventory);
    let has_cpu = both(sides, |side| side.of_measure(CPU)).is_some();
    let is_wanted = |measure| measure != TIME || !has_cpu;
    let processes = inventories.iter().flat_map(|inventory| &inventory.processes);
    let units: HashSet<_> = processes.flat_map(|process| &process.units).copied().collect();
    let compilers_differ = setting::compilers(inventories).is_some();

    let most = topics::rows_each(top, 1);
    let section = |topic: Topic| {
        let totals = both(sides, |side| side.get(topic))?;
        Some(Section {
            id: topic.id,
            title: topic.titles[1].into(),
            measure: topic.measure,
            keys: totals[1].table.keys().into(),
            command: commands.listing(topic.measure, totals[1]),
            rows: rows(topic, totals, &units, compilers_differ, most),
        })
    };
    let changed = TOPICS.into_iter().filter(|topic| is_wanted(topic.measure)).filter_map(section);
    let sections = build::unfinished(sides[1], commands, most).into_iter().chain(changed);
    let mut sections: Vec<_> = sections.filter(|section| !section.rows.is_empty()).collect();
    let most = topics::rows_each(top, sections.len());
    sections.iter_mut().for_each(|section| section.rows.truncate(most));

    let figures = FIGURES.into_iter().filter(|figure| is_wanted(figure.0));
    let [old, new] = sides.map(|side| &side.reading.source);
    let verdict = sections.is_empty().then(|| "Nothing differs by more than noise.".to_owned());
    Summary {
        title: format!("{old} → {new}: {}", notes::extent(inventories[1])),
        setting: caveats::setting(inventories),
        headline: figures.filter_map(|(measure, name)| figure(sides, measure, name)).collect(),
        notes: [Vec::from_iter(verdict), notes::legend(&sections), notes::beyond(&sides, commands)]
            .concat(),
        sections,
        ..Summary::default()
    }
}

fn both<'a>(
    sides: [Answers<'a>; 2],
    get: impl Fn(Answers<'a>) -> Option<&'a Totals>,
) -> Option<[&'a Totals; 2]> {
    Some([get(sides[0])?, get(sides[1])?])
}

/// Tells the changes in one answer from its noise.
struct Judge {
    amounts: Amounts,
    /// How many rows are looked at.
    among: usize,
    whole: Sum,
}

impl Judge {
    fn new(measure: &'static str, totals: [&Totals; 2], among: usize) -> Self {
        Self { amounts: Amounts::new(measure, &totals), among, whole: totals[0].table.whole().0 }
    }

    fn value(&self, change: Change) -> Value {
        let Amounts { unit, is_inclusive, is_sampled, .. } = self.amounts;
        let ([old, new], noise) = match is_inclusive {
            true => (change.details().map(|side| side.total), change.total_noise(self.among)),
            false => (change.sums(), change.noise(self.among)),
        };
        Value {
            unit,
            is_inclusive,
            new,
            old: Some(old),
            error: is_sampled.then_some(noise),
            units: is_inclusive.then_some(change.details()[1].units),
            flags: notes::flags(&self.amounts, &change.details()[1]),
        }
    }

    fn is_real(&self, value: &Value) -> bool {
        let old = value.old.unwrap_or(0) as f64;
        // The assembler's and the linker's times are clocked, and so have no sampling error.
        let noise = match value.error.filter(|&error| error > 0) {
            Some(error) => error as f64,
            None if self.amounts.measure == MEMORY => old * MEMORY_JITTER,
            None if value.unit == NANOSECONDS => {
                (old * TIME_JITTER).max(self.whole as f64 * LEAST_TIME)
            }
            None => 0.0,
        };
        value.delta().abs() as f64 > noise
    }
}

fn figure(sides: [Answers; 2], measure: &'static str, subject: &str) -> Option<Figure> {
    let totals = both(sides, |side| side.of_measure(measure))?;
    let wholes = totals.map(|side| side.table.regrouped(&[]));
    let (comparison, judge) = (Comparison(wholes.each_ref()), Judge::new(measure, totals, 1));
    let value = judge.value(comparison.change(comparison.all().next()?));
    let (old, new, amounts) = (value.old?, value.new, &judge.amounts);
    let span = format!("{} → {}", amounts.text(old), amounts.phrase(new));
    let text = match value.delta() {
        0 => format!("{subject}: {}, as before.", amounts.phrase(new)),
        _ if judge.is_real(&value) => format!("{subject}: {span} ({}).", percent([old, new])),
        _ => format!("{subject}: {span}, which is within the noise."),
    };
    Some(Figure { measure, text, value })
}

fn rows(
    topic: Topic,
    totals: [&Totals; 2],
    units: &HashSet<Name>,
    compilers_differ: bool,
    most: usize,
) -> Vec<Row> {
    let [old, new] = totals.map(|side| &side.table);
    let aligned = pairing::align([old, new]);
    let comparison = Comparison([aligned.as_ref().map_or(old, |aligned| &aligned.0), new]);
    // The other compiler may have no such counter.
    let [before, after] = comparison.0.map(counters::counters_in);
    let one_sided = if compilers_differ { &before ^ &after } else { HashSet::default() };

    let judge = Judge::new(topic.measure, totals, comparison.all().count());
    let is_wanted = |change: Change| {
        let value = judge.value(change);
        // A compile that one side lacks has no peak there, and the warnings name it.
        let is_comparable = topic != PEAKS || !change.sums().contains(&0);
        judge.is_real(&value)
            && is_comparable
            && topic.is_worth_naming(change.row(), units)
            && (topic != COUNTERS || !one_sided.contains(&counter_of(change.row())))
    };
    let mut changes: Vec<_> = comparison.largest(is_wanted).collect();
    if judge.amounts.is_inclusive {
        changes.sort_by_key(|change| -change.total_delta().abs());
    }
    let amounts = &judge.amounts;
    let describe = |change: Change| {
        let value = judge.value(change);
        let (old, delta) = (value.old.unwrap_or(0), value.delta());
        let doubt = value.error.filter(|error| 4 * error > delta.abs());
        let remarks = [
            doubt.map(|error| format!("±{}", amounts.text(error))),
            (old != 0 && value.new != 0).then(|| format!("now {}", amounts.text(value.new))),
        ];
        Row {
            labels: change.labels().iter().map(|label| label.name()).collect(),
            amount: format!("{} {}", direction(delta).0, notes::phrase(amounts, delta.abs())),
            share: percent([old, value.new]),
            note: notes::row_note(remarks.into_iter().flatten(), &value.flags),
            reasons: Vec::new(),
            value,
        }
    };
    changes.into_iter().take(most).map(describe).collect()
}
