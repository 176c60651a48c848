//! The words around a summary's figures: what they cover, how to read them, and what is lacking.

use std::collections::BTreeSet;

use dropstat::record::fact;
use foldhash::HashSet;

use super::commands::Commands;
use super::model::Section;
use super::topics::{Answers, CPU, MEMORY, SIZE, STACK};
use crate::cli::amounts::Amounts;
use crate::cli::reading::Reading;
use crate::document::text::{self, counted};
use crate::names::key::Key;
use crate::query::totals::{Detail, Sum};
use crate::read::declaration::{COUNT, NANOSECONDS};
use crate::read::inventory::{Inventory, Process};

/// What a plain `run` records, besides counts.
pub const MEASURES: [&str; 4] = [CPU, MEMORY, SIZE, STACK];

/// `32 units, compiled by GCC 12.2.0`.
pub fn extent(inventory: &Inventory) -> String {
    // An object beside a trace is the same compile again, under another name.
    let timed = inventory.compiles().filter(|process| process.has(CPU));
    let timed: HashSet<_> = timed.flat_map(|process| &process.units).collect();
    let units = if inventory.has_host(b"elf") && !timed.is_empty() {
        timed.len()
    } else {
        inventory.units().len()
    };
    let name = |process: &Process| {
        Some(format!("{} {}", process.fact(fact::COMPILER)?, process.fact(fact::VERSION)?))
    };
    let admitted = inventory.compiles().filter(|process| process.is_admitted);
    let compilers: BTreeSet<_> = admitted.clone().filter_map(name).collect();
    let finished = match (units, Vec::from_iter(compilers).join(" and ")) {
        (0, _) if admitted.clone().next().is_some() => counted(admitted.count(), "file", "files"),
        (_, compilers) if compilers.is_empty() => counted(units, "unit", "units"),
        (_, compilers) => {
            let units = counted(units, "unit", "units");
            match repeated_compiles(inventory).map(|it| counted(it, "compile", "compiles")) {
                Some(compiles) => format!("{units}, in {compiles} by {}", text::brief(&compilers)),
                None => format!("{units}, compiled by {}", text::brief(&compilers)),
            }
        }
    };
    match inventory.missing().count() {
        0 => finished,
        missing => format!("{finished}, and {missing} missing"),
    }
}

/// How many compiles GCC made, if it made some unit more than once, as under libtool.
pub fn repeated_compiles(inventory: &Inventory) -> Option<usize> {
    let units =
        inventory.compiles().filter(|it| it.is_from(b"gcc")).flat_map(|it| it.units.first());
    let compiles = units.clone().count();
    (HashSet::from_iter(units).len() < compiles).then_some(compiles)
}

/// A value with its unit. Memory is always in MiB, which is as near as two runs agree.
pub fn phrase(amounts: &Amounts, sum: Sum) -> String {
    if amounts.measure == MEMORY { text::mebibytes(sum) } else { amounts.phrase(sum) }
}

pub fn flags(amounts: &Amounts, detail: &Detail) -> Vec<Key> {
    amounts.flags.iter().copied().filter(|&flag| detail.flags.has(flag)).collect()
}

pub fn row_note(remarks: impl Iterator<Item = String>, flags: &[Key]) -> String {
    let flags = flags.iter().map(|flag| flag.name().replace('_', " "));
    remarks.chain(flags).collect::<Vec<_>>().join(", ")
}

/// What a reader must know to take these rows rightly.
pub fn legend(sections: &[Section]) -> Vec<String> {
    let rows = || sections.iter().flat_map(|section| &section.rows);
    let sentences = [
        (
            rows().any(|row| row.value.is_inclusive),
            "Headers and templates include all inside them.",
        ),
        (rows().any(|row| row.note.contains('±')), "± is the sampling error, 19 times in 20."),
    ];
    let sentences: Vec<_> = sentences.into_iter().filter(|it| it.0).map(|it| it.1).collect();
    let compares_times = rows().any(|row| row.value.old.is_some() && row.value.unit == NANOSECONDS);
    let load = "Times also move with the machine and its load, which no error here allows for.";
    let lines = [sentences.join(" "), if compares_times { load } else { "" }.into()];
    lines.into_iter().filter(|line| !line.is_empty()).collect()
}

/// How many compiles the filter left out, if they can only be probes.
pub fn probes(side: Answers) -> usize {
    let processes = side.reading.inventory.processes.iter();
    let left_out = processes.filter(|process| process.is_compile() && !process.is_admitted);
    if side.filter.has(Key::UNIT) { 0 } else { left_out.count() }
}

/// What the input holds that is not shown, and what it lacks.
pub fn beyond(sides: &[Answers], commands: &Commands) -> Vec<String> {
    let mut notes = Vec::new();
    let probes = sides.iter().map(|&side| probes(side)).max().unwrap_or(0);
    if probes > 0 {
        let probes = counted(probes, "probe", "probes");
        notes.push(format!(
            "Left out: {probes} of the configure step. See {}",
            commands.of_probes()
        ));
    }
    if let [only] = sides
        && only.reading.inventory.processes.iter().any(|process| process.has_samples)
    {
        let command = commands.unfiltered().spell("fit", &[]);
        notes.push(format!("There are complexity samples. For how their cost grows: {command}"));
    }

    // Each reason, with the measures and the sources that it holds for.
    let mut lacks = Vec::<(String, Vec<&str>, Vec<&str>)>::new();
    for side in sides {
        let source = side.reading.source.as_str();
        let mut own = Vec::<(String, Vec<&str>)>::new();
        for (measure, reason) in
            MEASURES.iter().filter_map(|it| Some((*it, lack(side.reading, it)?)))
        {
            match own.iter_mut().find(|known| known.0 == reason) {
                Some(known) => known.1.push(measure),
                None => own.push((reason, vec![measure])),
            }
        }
        for (reason, measures) in own {
            match lacks.iter_mut().find(|known| known.0 == reason && known.1 == measures) {
                Some(known) => known.2.push(source),
                None => lacks.push((reason, measures, vec![source])),
            }
        }
    }
    notes.extend(lacks.into_iter().map(|(reason, measures, sources)| {
        format!("No {} in {}: {reason}.", either(&measures), either(&sources))
    }));
    notes
}

/// Why a measure is lacking, or how to record it.
fn lack(reading: &Reading, measure: &str) -> Option<String> {
    let message = reading.require_measure(measure).err()?.to_string();
    let subject = format!("no {measure} in {}: ", reading.source);
    Some(message.strip_prefix(&subject).unwrap_or(&message).into())
}

/// `a, b or c`.
fn either(names: &[&str]) -> String {
    match names.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} or {last}", others.join(", ")),
        _ => names.concat(),
    }
}

/// Ways in which the measures that a build has tell less than the whole.
pub fn shortfalls(reading: &Reading) -> Vec<String> {
    let inventory = &reading.inventory;
    // A trace has no sizes and an object no times, yet side by side they lack nothing.
    let is_short = |measure: &&str| {
        let is_due = |it: &&Process| it.is_from(b"gcc") || it.why_absent(measure).is_some();
        inventory.has(measure) && inventory.lacking(measure).iter().any(is_due)
    };
    let counts = Some(COUNT).filter(|_| inventory.has(COUNT) && !inventory.has(CPU));
    let measures = MEASURES.into_iter().filter(is_short).chain(counts);
    measures.flat_map(|measure| reading.shortfalls(measure)).collect()
}
