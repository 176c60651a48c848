//! What is recorded of a compile besides its counts.

pub(super) mod cpu;
mod events;
mod memory;
mod partitions;
mod remarks;
mod stack;

use std::sync::OnceLock;
use std::time::SystemTime;

use super::binutils::{fat, handoff};
use super::facts;
use super::invocation::Invocation;
use super::unit::Unit;
use crate::record::Writer;
use crate::store::Draft;
use crate::store::selection::Selection;

static START: OnceLock<SystemTime> = OnceLock::new();

/// Starts the measures that are on, in a compile that is being recorded and has not yet read its
/// options.
pub fn start(draft: &Draft) {
    START.get_or_init(SystemTime::now);
    let selection = Selection::current();
    if watches_assembler(&selection) {
        handoff::start(&Invocation::current());
    }
    if selection.has("stack") {
        stack::start();
    }
    if selection.has("remarks") {
        remarks::start();
    }
    if selection.has("cpu") {
        cpu::start(draft);
    }
}

/// Adds to the file of a compile that succeeded. The writer is in the compile's unit.
pub fn finish(writer: &mut Writer) {
    let (selection, invocation) = (Selection::current(), Invocation::current());
    let unit = Unit::current(&invocation);
    if selection.has("memory") {
        memory::finish(writer);
    }
    if selection.has("stack") {
        stack::finish(writer, &invocation);
    }
    if watches_assembler(&selection) && invocation.feeds_assembler() {
        handoff::leave(&invocation, unit);
    }
    let links_objects = invocation.is_link_time() && !invocation.has("-fltrans");
    if selection.has("size") && links_objects && !unit.is_probe() {
        fat::forget_inputs(&invocation);
    }
    partitions::finish(writer, &invocation);
    facts::write_compiler(writer, &invocation);
    if selection.has("remarks") {
        remarks::finish(writer);
    }
    if selection.has("cpu") {
        cpu::finish(writer);
    }
    facts::write_process(writer, unit, START.get().copied().unwrap_or_else(SystemTime::now));
}

fn watches_assembler(selection: &Selection) -> bool {
    selection.has("size") || selection.has("cpu")
}
