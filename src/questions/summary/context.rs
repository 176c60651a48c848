//! What keeps a summary's figures from misleading: what they cover, and what is lacking.

use dropstat::record::fact;
use foldhash::HashSet;

use super::findings::{Context, Extent, Note};
use super::topics::{Answers, SECTIONS};
use crate::names::key::Key;
use crate::names::name::Name;
use crate::query::amounts::Amounts;
use crate::query::totals::Sum;
use crate::questions::build::Build;
use crate::questions::caveats::Caveat;
use crate::questions::refusal::Lack;
use crate::questions::schedule::Command;
use crate::read::inventory::{Inventory, Process};
use crate::read::measures::{COUNT, CPU, IMAGE, MEMORY, SIZE, STACK};

/// What a plain `run` records, besides counts.
pub const MEASURES: [&str; 4] = [CPU, MEMORY, SIZE, STACK];
/// Zeroed data is mentioned if it is more than one part in this many of the size.
const NOTABLE_BSS: Sum = 10;

pub fn extent(inventory: &Inventory) -> Extent {
    // An object beside a trace is the same compile again, under another name.
    let timed = inventory.compiles().filter(|process| process.has(CPU));
    let timed: HashSet<_> = timed.flat_map(|process| &process.units).collect();
    let is_doubled = inventory.has_host(b"elf") && !timed.is_empty();
    let admitted = inventory.compiles().filter(|process| process.is_admitted);
    let compiler = |it: &Process| {
        Some(
            [it.fact(fact::COMPILER)?, it.fact(fact::VERSION).unwrap_or_default()]
                .map(Name::of_text),
        )
    };
    let recorded =
        inventory.compiles().filter(|it| it.is_whole_compile()).flat_map(|it| it.units.first());
    let compiles = recorded.clone().count();
    // A build that only links or assembles has no compiles.
    let steps = || {
        HashSet::from_iter(
            inventory
                .processes
                .iter()
                .filter(|it| !it.is_compile())
                .flat_map(|it| it.units.first()),
        )
    };
    Extent {
        units: match inventory.units().len() {
            _ if is_doubled => timed.len(),
            0 => steps().len(),
            units => units,
        },
        files: admitted.clone().count(),
        compilers: admitted.filter(|it| it.is_whole_compile()).filter_map(compiler).collect(),
        repeated_compiles: (HashSet::from_iter(recorded).len() < compiles).then_some(compiles),
        missing: inventory.missing().count(),
    }
}

/// Configure scripts, libtool and generators can cost more than all the compilers.
pub fn whole_command(answers: Answers, probes: Sum) -> Option<Context> {
    let inventory = &answers.build.inventory;
    let is_all_shown = answers.filter.keys().is_empty()
        && inventory.missing().next().is_none()
        && inventory.notices().is_empty()
        && inventory.lacking(CPU).is_empty()
        && inventory.processes.iter().all(|it| it.fact(fact::DETACHED).is_none());
    let command = Command::only(inventory).filter(|_| is_all_shown)?;
    let (elapsed, cpu) = (Sum::from(command.end - command.start), Sum::from(command.cpu));
    let others = cpu - answers.of_measure(CPU)?.table.whole() - probes;
    // A daemon's compiles are recorded, but are no part of the command's CPU time.
    (others >= 0).then_some(Context::WholeCommand { elapsed, cpu, probes, others })
}

pub fn zeroed_data(answers: Answers) -> Option<Context> {
    let totals = answers.get(SECTIONS)?;
    let bss = totals.table.rows().find(|row| row.name(Key::SECTION).as_str() == "bss")?.sum();
    (bss * NOTABLE_BSS > totals.table.whole())
        .then(|| Context::ZeroedData(Amounts::new(SIZE, [totals]), bss))
}

/// How many compiles were left out, if they can only be probes.
pub fn probes(side: Answers) -> usize {
    let processes = side.build.inventory.processes.iter();
    let left_out = processes.filter(|process| process.is_compile() && !process.is_admitted);
    if side.filter.has(Key::UNIT) { 0 } else { left_out.count() }
}

/// What the input holds that is not shown, and what it lacks.
pub fn notes(sides: &[Answers]) -> Vec<Note> {
    let probes = sides.iter().map(|&side| probes(side)).max().filter(|&probes| probes > 0);
    let has_samples = matches!(sides, [only] if only.build.inventory.has_samples());
    let mut lacks = Vec::<(Lack, Vec<&str>, Vec<String>)>::new();
    for build in sides.iter().map(|side| side.build) {
        let own = MEASURES.map(|measure| build.lack(measure));
        for lack in own.iter().flatten() {
            let measures = MEASURES.into_iter().zip(&own).filter(|it| it.1.as_ref() == Some(lack));
            let measures: Vec<_> = measures.map(|it| it.0).collect();
            match lacks.iter_mut().find(|known| known.0 == *lack && known.1 == measures) {
                Some(known) if known.2.contains(&build.source) => {}
                Some(known) => known.2.push(build.source.clone()),
                None => lacks.push((lack.clone(), measures, vec![build.source.clone()])),
            }
        }
    }
    let lacks =
        lacks.into_iter().map(|(lack, measures, sources)| Note::Lacks { lack, measures, sources });
    probes
        .map(Note::Probes)
        .into_iter()
        .chain(has_samples.then_some(Note::HasSamples))
        .chain(lacks)
        .collect()
}

/// Ways in which the measures that a build has tell less than the whole.
pub fn shortfalls(build: &Build) -> Vec<Caveat> {
    let inventory = &build.inventory;
    let counts = Some(COUNT).filter(|_| inventory.has(COUNT) && !inventory.has(CPU));
    let measures = MEASURES
        .into_iter()
        .chain([IMAGE])
        .filter(|measure| inventory.is_short_of(measure))
        .chain(counts);
    measures.flat_map(|measure| build.shortfalls(measure)).collect()
}
