//! Trace-event JSON.
//!
//! With `-pipe` or `-flto` one job takes several lanes. A process that does not say when it ran
//! goes in a last lane. A chart with more CPU time than its span is shrunk to fit, and the
//! `nanoseconds` argument keeps the true total.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde_json::{Value, json};

use crate::document::text::{self, counted};
use crate::query::timeline::{Step, Timeline};
use crate::read::measures::NANOSECONDS;

/// A longer name is shortened, so that the number of spans bounds the file's size.
const LONG_NAME_BYTES: usize = 400;
const LAYOUT: &str = "spans inside a compile are totals, largest first, not a time series";

/// What was left out to stay within `most` spans.
pub fn foldings(timeline: &Timeline, most: usize) -> Vec<String> {
    let foldings = [
        (timeline.folded_parts, ["span", "spans"], "folded into what holds them"),
        (timeline.folded_steps, ["process", "processes"], "left out"),
    ];
    let foldings =
        foldings.into_iter().filter(|it| it.0.spans > 0).map(|(folded, [one, many], fate)| {
            let (spans, longest) =
                (counted(folded.spans, one, many), text::duration(folded.longest.into()));
            format!("{spans} of up to {longest} {fate}, to stay within --max-spans {most}")
        });
    foldings.collect()
}

pub fn write(
    output: &mut dyn Write,
    timeline: &Timeline,
    measure: &str,
    notes: &[String],
) -> io::Result<()> {
    let notes = &[notes, &[LAYOUT.into()]].concat();
    let about = json!({ "writer": "dropstat", "measure": measure, "notes": notes });
    // By this start, a later read knows the file from one of clang's.
    write!(output, "{{\"otherData\":{about},\n\"traceEvents\":[")?;
    let mut separator = "\n";
    for event in headings(timeline, notes).chain(spans(timeline)) {
        write!(output, "{separator}{event}")?;
        separator = ",\n";
    }
    writeln!(output, "\n]}}")
}

/// The group and the lane, as a process and a thread. No two lanes share a thread's number.
fn track(step: &Step) -> (usize, usize) {
    if step.is_dated { (1, step.lane + 3) } else { (2, 2) }
}

/// The names of the lanes, and the notes as marks at the start, since viewers hide `otherData`.
fn headings(timeline: &Timeline, notes: &[String]) -> impl Iterator<Item = Value> {
    let mut events = Vec::new();
    let mut name = |what, (pid, tid), name: String| {
        let args = json!({ "name": name });
        events.push(
            json!({ "name": what, "ph": "M", "ts": 0, "pid": pid, "tid": tid, "args": args }),
        );
    };
    let lanes = timeline.steps.iter().map(|step| (track(step), step.is_dated, step.lane));
    for (track, is_dated, lane) in lanes.collect::<BTreeSet<_>>() {
        if !is_dated {
            name("process_name", track, format!("no start time ({LAYOUT})"));
            name("thread_name", track, "end to end".into());
            continue;
        }
        if lane == 0 {
            name("process_name", track, format!("build ({LAYOUT})"));
        }
        name("thread_name", track, format!("slot {}", lane + 1));
    }
    let mark = |note| json!({ "name": note, "ph": "i", "s": "g", "ts": 0, "pid": 1, "tid": 1 });
    events.into_iter().chain(notes.iter().map(mark))
}

/// In order of their start, and the outer before the inner. Times are whole microseconds, since a
/// reader's rounding could make fractions overlap.
fn spans(timeline: &Timeline) -> impl Iterator<Item = Value> {
    let mut spans = Vec::new();
    for step in &timeline.steps {
        let whole = ([step.start, step.start.saturating_add(step.length)], None);
        let parts = step.parts.iter().map(|part| (step.place(part), Some(part)));
        for (times, part) in [whole].into_iter().chain(parts) {
            let [start, end] = times.map(|nanoseconds| nanoseconds / 1000);
            // With no length, a part could not be told from one that follows its holder.
            spans.extend((part.is_none() || start < end).then_some((start, end, step, part)));
        }
    }
    spans.sort_by_key(|&(start, _, step, part)| (start, track(step), part.map(|it| it.depth)));
    spans.into_iter().map(|(start, end, step, part)| {
        let (pid, tid) = track(step);
        let (name, category) = match part {
            Some(part) => (part.name.to_string(), part.key.name().trim_end_matches("_chain")),
            None if step.is_compile => (step.unit.to_string(), step.host.as_str()),
            None => (format!("{} {}", step.host, step.unit), step.host.as_str()),
        };
        let mut event = json!({
            "name": bounded(&name), "cat": bounded(category), "ph": "X",
            "ts": start, "dur": end - start, "pid": pid, "tid": tid,
        });
        // Speedscope makes arguments part of a name, so parts that had any would never merge.
        if part.is_none() {
            event["args"] = details(step);
        }
        event
    })
}

fn details(step: &Step) -> Value {
    let facts = step.facts.iter().map(|(name, value)| (*name, Value::from(bounded(value))));
    [(NANOSECONDS, Value::from(step.spent))].into_iter().chain(facts).collect()
}

fn bounded(name: &str) -> String {
    if name.len() > LONG_NAME_BYTES { text::brief(name) } else { name.into() }
}
