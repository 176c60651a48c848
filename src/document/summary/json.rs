//! A summary as one array of flat objects. `topic` says what each one is.

use super::advice::Advice;
use super::{Worded, programs};
use crate::document::table::Cell;
use crate::document::{includes, machine, messages};
use crate::names::key::{self, Key};
use crate::query::amounts::Amounts;
use crate::questions::schedule::Schedule;
use crate::questions::summary::topics::REGIONS;
use crate::questions::summary::{Aside, Value};
use crate::read::measures::COUNT;

type Object = Vec<(&'static str, Cell)>;

pub fn print(worded: &Worded) -> anyhow::Result<()> {
    let sentences = |topic: &'static str, lines: &[String]| -> Vec<Object> {
        lines.iter().map(|text| vec![("topic", topic.into()), ("text", Cell::text(text))]).collect()
    };
    let mut objects =
        [sentences("setting", &worded.setting), sentences("warning", &worded.warnings)].concat();
    for program in &worded.summary.programs {
        for region in &program.regions {
            let names = [
                ("topic", REGIONS.id),
                ("measure", REGIONS.measure),
                ("program", program.name.as_str()),
                ("region", region.name.as_str()),
            ];
            let mut object = Vec::from_iter(
                names
                    .map(|it| (it.0, it.1.into()))
                    .into_iter()
                    .chain(value(&program.amounts, &region.value)),
            );
            object.extend(region.capacity.map(|bytes| ("capacity_bytes", Cell::Integer(bytes))));
            object.push(("text", Cell::text(&programs::sentence(program))));
            objects.push(object);
        }
    }
    for (figure, text) in worded.summary.figures.iter().zip(&worded.figures) {
        let start = vec![("topic", "total".into()), ("measure", figure.amounts.measure.into())];
        objects.push(
            [start, value(&figure.amounts, &figure.value), vec![("text", Cell::text(text))]]
                .concat(),
        );
    }
    for (section, ranking) in worded.summary.sections.iter().zip(&worded.rankings) {
        for (row, entry) in section.rows.iter().zip(&ranking.entries) {
            let mut object: Object =
                vec![("topic", section.topic.id.into()), ("measure", section.topic.measure.into())];
            object.extend(section.keys.iter().zip(&row.labels).map(|(&key, it)| {
                match it.as_str().parse() {
                    Ok(number) if key == Key::LINE => (key.name(), Cell::Integer(number)),
                    _ => (key.name(), it.as_str().into()),
                }
            }));
            let lines = Vec::from_iter(row.lines.iter().map(|&line| includes::line(line)));
            object.extend((!lines.is_empty()).then(|| ("lines", Cell::label(lines.join("\n")))));
            object.extend(value(&section.amounts, &row.value));
            for aside in &row.asides {
                match *aside {
                    Aside::Headroom { stack, left } => object.extend([
                        ("stack_bytes", Cell::Integer(stack)),
                        ("headroom_bytes", Cell::Integer(left)),
                    ]),
                    Aside::Arrived(hold, _) => object.extend([
                        ("kept_by", hold.keeper.as_str().into()),
                        ("how", hold.how.as_str().into()),
                    ]),
                    Aside::Changed { times, .. } => {
                        object.push(("changes", Cell::Integer(times as _)))
                    }
                    _ => {}
                }
            }
            object.extend(
                (!entry.reasons.is_empty())
                    .then(|| ("reasons", Cell::label(entry.reasons.join("\n")))),
            );
            object.push(("command", Cell::text(&ranking.command)));
            objects.push(object);
        }
    }
    objects.extend(worded.summary.schedule.iter().flat_map(schedule));
    objects.extend(worded.advice.iter().map(advice));
    objects.extend(sentences("note", &[&worded.context[..], &worded.notes].concat()));
    messages::print(|output| machine::write_json(output, objects))
}

/// Under the names that `report` and `diff` use.
fn value(&Amounts { unit, .. }: &Amounts, value: &Value) -> Object {
    let total = if value.inclusive_units.is_some() { "total_" } else { "" };
    let side =
        |side: &str| if unit == COUNT { side.into() } else { format!("{side}_{total}{unit}") };
    let mut numbers = match value.shift {
        Some((shift, _)) => vec![(side("old"), shift.sums().old), (side("new"), value.sum)],
        None => vec![(format!("{total}{unit}"), value.sum)],
    };
    numbers.extend(value.error.map(|error| (format!("{total}error_{unit}"), error)));
    numbers.extend(value.inclusive_units.map(|units| ("units".into(), units.into())));
    let numbers =
        numbers.into_iter().map(|(name, number)| (key::word(&name), Cell::Integer(number)));
    numbers.chain(value.flags.iter().map(|flag| (flag.name(), Cell::Flag(true)))).collect()
}

fn schedule(it: &Schedule) -> Vec<Object> {
    let time = |name, nanoseconds: u64| (name, Cell::Integer(nanoseconds.into()));
    let count = |name, number: usize| (name, Cell::Integer(number as _));
    let mut objects = vec![vec![
        ("topic", "cores".into()),
        count("cores", it.cores),
        count("jobs", it.slots),
        time("elapsed_nanoseconds", it.elapsed),
        time("idle_nanoseconds", it.idle),
        time("critical_path_nanoseconds", it.floor),
    ]];
    objects.extend(it.with_more.iter().map(|&(jobs, elapsed)| {
        vec![
            ("topic", "more_cores".into()),
            count("jobs", jobs),
            time("elapsed_nanoseconds", elapsed),
        ]
    }));
    objects.extend(it.path.iter().map(|step| {
        vec![
            ("topic", "critical_path".into()),
            ("unit", step.unit.as_str().into()),
            ("step", if step.is_link { "link" } else { "compile" }.into()),
            time("start_nanoseconds", step.start),
            time("nanoseconds", step.length),
            time("wait_nanoseconds", step.wait),
        ]
    }));
    objects
}

fn advice(advice: &Advice) -> Object {
    let lines = |lines: Vec<&str>| Cell::label(lines.join("\n"));
    let steps = advice.steps.iter().flat_map(|step| [&step.text].into_iter().chain(&step.lines));
    vec![
        ("topic", "advice".into()),
        ("kind", advice.kind.into()),
        ("saving_nanoseconds", Cell::Integer(advice.prediction.saving)),
        ("error_nanoseconds", Cell::Integer(advice.prediction.error)),
        ("applies_to", lines(advice.prediction.units.iter().map(|unit| unit.as_str()).collect())),
        (
            "lines",
            lines(advice.steps.iter().flat_map(|step| &step.lines).map(|it| &**it).collect()),
        ),
        ("text", lines([&advice.title].into_iter().chain(steps).map(|it| &**it).collect())),
    ]
}
