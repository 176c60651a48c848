//! What is recorded of a compile besides its counts.

mod events;
mod remarks;

use crate::record::selection::Selection;
use crate::record::{Writer, fact};

/// Starts the measures that are on, in a compile that is being recorded and has not yet read its
/// options.
pub fn start() {
    if Selection::current().has("remarks") {
        remarks::start();
    }
}

/// Adds to the file of a compile that succeeded. The writer is in the compile's unit.
pub fn finish(writer: &mut Writer) {
    writer.fact(fact::MEASURES, Selection::current().names().as_bytes());
    if Selection::current().has("remarks") {
        remarks::finish(writer);
    }
}
