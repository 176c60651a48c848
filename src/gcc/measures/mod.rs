//! What is recorded of a compile besides its counts.

pub(super) mod activity;
mod events;
mod partitions;
mod remarks;
mod stack;
mod uncounted;

use std::sync::OnceLock;
use std::time::SystemTime;

use super::host::Version;
use super::unit;
use crate::job::{facts, fat, handoff, memory, options};
use crate::record::{Writer, fact};
use crate::store::Draft;
use crate::store::selection::Selection;
use crate::toolchain::invocation::Invocation;

static START: OnceLock<SystemTime> = OnceLock::new();

/// Starts the measures that are on, in a compile that is being recorded and has not yet read its
/// options.
pub fn start(draft: &Draft) {
    START.get_or_init(SystemTime::now);
    let selection = Selection::current();
    if handoff::is_wanted(&selection) {
        handoff::start(Invocation::current().output());
    }
    if selection.has("stack") {
        stack::start();
    }
    if selection.has("remarks") {
        remarks::start();
    }
    if activity::is_wanted(&selection) {
        activity::start(draft);
    }
}

/// Adds to the file of a compile that succeeded. The writer is in the compile's unit.
pub fn finish(writer: &mut Writer) {
    let (selection, invocation) = (Selection::current(), Invocation::current());
    let unit = unit::current(&invocation);
    if selection.has("memory") {
        memory::finish(writer);
    }
    if selection.has("stack") {
        stack::finish(writer, &invocation);
    }
    if handoff::is_wanted(&selection) && invocation.feeds_assembler() {
        handoff::leave_for_assembler(invocation.output(), unit);
    }
    let links_objects = invocation.is_link_time() && !invocation.has("-fltrans");
    if selection.has("size") && links_objects && !unit.is_probe() {
        fat::forget_inputs(&invocation);
    }
    partitions::finish(writer, &invocation);
    writer.fact(fact::COMPILER, b"GCC");
    if let Some(Version { text, target, .. }) = Version::current() {
        writer.fact(fact::VERSION, text.as_bytes());
        writer.fact(fact::TARGET, target.as_bytes());
    }
    options::write(writer, &invocation, unit);
    if selection.has("remarks") {
        remarks::finish(writer);
    }
    if activity::is_wanted(&selection) {
        activity::finish(writer, &selection);
    }
    facts::write_unit(writer, unit, &selection);
    facts::write_times(writer, START.get().copied().unwrap_or_else(SystemTime::now));
}
