//! The counting engine behind the six `statistics_*` functions, whoever the host is.
//!
//! Events gather in a [`Cache`]. From there they go to the [`Recorder`], which keeps every count
//! under its function, and to the [`Dumps`], which reproduce GCC's own text, losses included.

mod cache;
mod dumps;
mod recorder;
mod table;

pub use cache::{Cache, Key};
pub(crate) use dumps::write_row;
pub use dumps::{DumpMode, Dumps, EntryId, Event, Pass};
pub use recorder::{Recorder, ScopeId};
