//! What all threads have gathered of one unit.

use std::mem;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use super::rows::Rows;
use crate::record::Origin;
use crate::store::{self, Draft};
use crate::sys::lock;
use crate::sys::process::program_name;
use crate::unit::Unit;

pub struct Gathering {
    /// Without a name it is the program's own, for what is counted outside any unit.
    pub unit: Unit,
    /// Whether it is between its begin and its end. Until then no row of it may be written.
    pub is_open: bool,
    /// As the compiler spelt it, if it began the unit.
    pub source: Vec<u8>,
    pub rows: Mutex<Rows>,
}

/// A unit that has begun and not ended.
pub struct Opened {
    pub gathering: Arc<Gathering>,
    /// As the compiler spelt it.
    pub output: Vec<u8>,
    pub start: SystemTime,
    /// A unit that is no file has none, and is written with the others of its name.
    pub draft: Option<Draft>,
    /// The thread that began it, the unit that this was in, and its first span since.
    pub owner: u64,
    pub outer: Option<Arc<Gathering>>,
    pub first_span: u64,
}

impl Gathering {
    /// `source` is given for a unit that begins.
    pub fn new(unit: Unit, source: Option<&[u8]>) -> Arc<Self> {
        let (is_open, source) = (source.is_some(), source.unwrap_or_default().into());
        Arc::new(Self { unit, is_open, source, rows: Mutex::default() })
    }

    pub fn name(&self) -> &[u8] {
        if self.unit.name.is_empty() { program_name() } else { &self.unit.name }
    }

    pub fn take_rows(&self) -> Rows {
        mem::take(&mut lock(&self.rows))
    }
}

impl Opened {
    /// Leaves it as a missing compile.
    pub fn abandon(self) {
        let Gathering { unit, .. } = &*self.gathering;
        let folder = store::folder().filter(|_| !unit.is_probe());
        let draft =
            self.draft.or_else(|| Draft::begin(&folder?, origin(), self.gathering.name(), b""));
        draft.inspect(|draft| draft.explain("its compiler never called dropstat_unit_end"));
    }
}

pub fn origin() -> Origin<'static> {
    Origin { host: b"counters", program: program_name(), route: b"linked" }
}
