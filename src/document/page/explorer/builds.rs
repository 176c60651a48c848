//! A build's units, and when its processes ran.

use serde_json::{Value, json};

use super::names::Names;
use super::packed::pack;
use crate::document::text::printable;
use crate::read::inventory::{Inventory, Process};

pub fn describe(inventory: &Inventory, names: &Names, has_timeline: bool) -> Value {
    let mut units: Vec<_> = inventory.units().into_iter().map(|unit| names.place(unit)).collect();
    units.sort_unstable();
    json!({ "units": units, "steps": has_timeline.then(|| steps(inventory, names)).flatten() })
}

/// In order of their start, which is given in microseconds from the first.
fn steps(inventory: &Inventory, names: &Names) -> Option<String> {
    let step = |process: &Process| {
        let ((start, end), &unit) = process.span().zip(process.units.first())?;
        let host = printable(process.host.as_str());
        Some((start, end.max(start), names.place(unit), host, process.is_missing))
    };
    let mut steps: Vec<_> = inventory.processes.iter().filter_map(step).collect();
    steps.sort_unstable();
    let first = steps.first()?.0;
    for (start, end, ..) in &mut steps {
        [*start, *end] = [*start, *end].map(|moment| (moment - first) / 1000);
    }
    Some(pack(&steps))
}
