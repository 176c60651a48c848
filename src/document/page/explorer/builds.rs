//! A build's units, and when its processes ran.

use serde_json::{Value, json};

use super::names::Names;
use super::packed::pack;
use crate::document::summary;
use crate::document::text::printable;
use crate::query::timeline::{Step, Timeline};
use crate::questions::schedule::Schedule;
use crate::read::filter::Filter;
use crate::read::inventory::Inventory;

/// In nanoseconds. A longer pause lies between two runs that share a recording.
const LONGEST_PAUSE: u64 = 60_000_000_000;

pub fn describe(
    inventory: &Inventory,
    filter: &Filter,
    names: &Names,
    has_timeline: bool,
) -> Value {
    let mut units: Vec<_> = inventory.units().into_iter().map(|unit| names.place(unit)).collect();
    units.sort_unstable();
    let mut timeline = if has_timeline { Timeline::of(inventory) } else { Timeline::default() };
    let is_cut = timeline.cut_pauses(LONGEST_PAUSE);
    let schedule =
        has_timeline.then(|| Schedule::new(inventory, filter)).flatten().filter(|_| !is_cut);
    let is_critical = |step: &Step| {
        let Some(Schedule { start, path, .. }) = &schedule else { return false };
        let moment = (timeline.zero + step.start).saturating_sub(*start);
        path.iter().any(|it| (it.start..it.end).contains(&moment) && it.unit == step.unit)
    };
    let step = |step: &Step| {
        let kind = match step.host.as_str() {
            _ if step.is_missing => "unfinished",
            "as" => "assemble",
            "ld" => "link",
            _ => "compile",
        };
        let [start, end] = [step.start, step.start + step.length].map(|moment| moment / 1000);
        (start, end, step.lane, names.place(step.unit), kind, is_critical(step))
    };
    let steps: Vec<_> = timeline.steps.iter().filter(|step| step.is_dated).map(step).collect();
    json!({ "units": units, "steps": (!steps.is_empty()).then(|| pack(&steps)), "isCut": is_cut,
        "schedule": Vec::from_iter(schedule.iter().flat_map(summary::schedule::sentences).map(|it| printable(&it).into_owned())) })
}
