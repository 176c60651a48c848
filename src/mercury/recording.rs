//! The calls, as samples and totals in the recording.

use std::iter;

use super::host;
use super::layout::MR_COMPLEXITY_INPUT_VAR_SIZE;
use super::slots::Procedure;
use crate::record::{MAX_COLUMNS, Origin, Writer};
use crate::sys::log::warning;

const COSTS: [&[u8]; 3] = [b"words", b"cells", b"ticks"];

/// Its program is also the unit.
pub fn origin() -> Origin<'static> {
    let program = host::program().rsplit(|&byte| byte == b'/').next().unwrap_or_default();
    Origin { host: b"mercury", program, route: b"runtime" }
}

/// The calls that have finished since the last time.
pub fn encode(procedures: &mut [Procedure]) -> Writer {
    let mut writer = Writer::new(origin());
    let pass = writer.pass(b"complexity", b"complexity");
    let call_counter = writer.counter(pass, b"calls");
    let cost_counters = COSTS.map(|name| writer.counter(pass, name));
    writer.unit(origin().program);
    for procedure in procedures {
        writer.function(procedure.name());
        let size_names = size_names(procedure);
        writer.sample_columns(&COSTS, &size_names);
        let (mut calls, mut totals, mut sizes) = (0, [0; 3], Vec::new());
        procedure.take_unrecorded_calls(|call| {
            let costs = call.costs.map(i64::from);
            sizes.clear();
            sizes.extend(call.sizes[..size_names.len()].iter().map(|&size| i64::from(size)));
            writer.sample(&costs, &sizes);
            calls += 1;
            iter::zip(&mut totals, costs).for_each(|(total, cost)| *total += cost);
        });
        if calls > 0 {
            writer.count(call_counter, None, calls);
            for (counter, total) in iter::zip(cost_counters, totals) {
                writer.count(counter, None, total);
            }
        }
    }
    writer
}

fn size_names(procedure: &Procedure) -> Vec<&'static [u8]> {
    if procedure.size_count() > MAX_COLUMNS {
        let name = procedure.name().escape_ascii();
        warning!("{name}: recording only the first {MAX_COLUMNS} sizes of each call");
    }
    let profiled = procedure.arguments().filter(|input| input.kind == MR_COMPLEXITY_INPUT_VAR_SIZE);
    let names = profiled.map(|input| input.name).chain(iter::repeat(&b"_"[..]));
    names.take(procedure.size_count().min(MAX_COLUMNS)).collect()
}
