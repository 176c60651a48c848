//! The sentences that keep a build's totals from misleading.

use std::path::PathBuf;

use dropstat::record::fact;

use super::notes;
use super::topics::{Answers, CPU, PHASES, SECTIONS};
use crate::cli::amounts::Amounts;
use crate::cli::reading;
use crate::document::text;
use crate::names::key::Key;
use crate::query::totals::{self, Sum};
use crate::read::filter::Filter;
use crate::read::input::Input;
use crate::read::inventory::{Inventory, Process};

/// Zeroed data is mentioned if it is more than one part in this many of the size.
const NOTABLE_BSS: Sum = 10;

pub fn sentences(paths: &[PathBuf], answers: Answers) -> Vec<String> {
    whole_command(paths, answers).into_iter().chain(zeroed_data(answers)).collect()
}

/// Configure scripts, libtool and generators can cost more than all the compilers.
fn whole_command(paths: &[PathBuf], answers: Answers) -> Option<String> {
    let inventory = &answers.reading.inventory;
    let is_all_shown = answers.filter.keys().is_empty()
        && inventory.missing().next().is_none()
        && inventory.notices().is_empty()
        && inventory.lacking(CPU).is_empty()
        && inventory.processes.iter().all(|it| it.fact(fact::DETACHED).is_none());
    let (elapsed, cpu) = only_command(inventory).filter(|_| is_all_shown)?;
    let (shown, _) = answers.of_measure(CPU)?.table.whole();
    let recorded = if notes::probes(answers) == 0 { shown } else { time_with_probes(paths) };
    let others = text::share(cpu - recorded, cpu);
    let rest = match recorded - shown {
        0 => format!("Other programs, such as make, took {others}"),
        probes => format!("Probes took {}, other programs {others}", text::share(probes, cpu)),
    };
    // A daemon's compiles are recorded, but are no part of the command's CPU time.
    (recorded <= cpu).then(|| {
        let [elapsed, cpu] = [elapsed, cpu].map(text::duration);
        format!("Whole command: {elapsed} on the clock, {cpu} of CPU. {rest}.")
    })
}

fn time_with_probes(paths: &[PathBuf]) -> Sum {
    let read = |input: Input| totals::read(input, &[PHASES.query()]).0;
    reading::with_progress(paths, &Filter::default(), read)[0].table.whole().0
}

/// Its time on the clock and of CPU, unless the recording has since been updated or merged.
fn only_command(inventory: &Inventory) -> Option<(Sum, Sum)> {
    let mut runs = inventory.processes.iter().filter(|it| it.fact(fact::COMMAND_CPU).is_some());
    let run = runs.next().filter(|_| runs.next().is_none())?;
    let number = |name| run.fact(name)?.parse::<u64>().ok();
    let (start, end) = (number(fact::COMMAND_START)?, number(fact::COMMAND_END)?);
    let is_its_own = |it: &Process| it.span().is_some_and(|span| (start..=end).contains(&span.1));
    let times = (end.checked_sub(start)?.into(), number(fact::COMMAND_CPU)?.into());
    inventory.compiles().all(is_its_own).then_some(times)
}

fn zeroed_data(answers: Answers) -> Option<String> {
    let totals = answers.get(SECTIONS)?;
    let bss = totals.table.rows().find(|row| row.name(Key::SECTION).as_str() == "bss")?.sum();
    let (whole, _) = totals.table.whole();
    (bss * NOTABLE_BSS > whole).then(|| {
        let bytes = Amounts::new(SECTIONS.measure, &[totals]).phrase(bss);
        format!("Of the size, {bytes} are zeroed data (bss), which takes no room in a file.")
    })
}
