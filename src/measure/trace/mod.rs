//! The trace of LLVM's time profiler, as rows of the `cpu` measure.

#![allow(missing_docs)]

mod event;
mod spans;
mod sweep;

pub use event::Event;
pub use spans::{Trace, nanoseconds};
pub use sweep::{Row, rows};

use crate::record::{FrameId, TextId, Writer};

/// Where the names of the rows are defined.
pub trait Names {
    fn text(&mut self, text: &[u8]) -> TextId;
    fn frame(&mut self, parent: FrameId, name: TextId) -> FrameId;
}

impl Names for Writer {
    fn text(&mut self, text: &[u8]) -> TextId {
        Writer::text(self, text)
    }

    fn frame(&mut self, parent: FrameId, name: TextId) -> FrameId {
        Writer::frame(self, parent, name)
    }
}
