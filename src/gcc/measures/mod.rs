//! What is recorded of a compile besides its counts.

use crate::record::selection::Selection;
use crate::record::{Writer, fact};

/// Adds to the file of a compile that succeeded. The writer is in the compile's unit.
pub fn finish(writer: &mut Writer) {
    writer.fact(fact::MEASURES, Selection::current().names().as_bytes());
}
