//! What is recorded of a compile besides its counts.

#[expect(dead_code, reason = "no measure listens yet")]
mod events;

use crate::record::selection::Selection;
use crate::record::{Writer, fact};

/// Starts the measures that are on, in a compile that is being recorded and has not yet read its
/// options.
#[allow(dead_code)]
pub fn start() {}

/// Adds to the file of a compile that succeeded. The writer is in the compile's unit.
pub fn finish(writer: &mut Writer) {
    writer.fact(fact::MEASURES, Selection::current().names().as_bytes());
}
