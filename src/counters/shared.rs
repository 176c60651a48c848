//! What every shard of one process refers to: the names, and the file that counts are owed to.

use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use super::names::{Name, Names};
use super::rows::{Kind, Rows};
use super::unit::{Gathering, origin};
use crate::job::facts;
use crate::record::{Writer, fact};
use crate::store::selection::Selection;
use crate::store::{self, Life};
use crate::sys::lock;
use crate::sys::log::verbose;
use crate::sys::process::program_name;
use crate::sys::published::Published;

/// What a compiler records if `DROPSTAT_MEASURES` does not say.
const USUAL_MEASURES: &str = "count,size,stack,memory,cpu,remarks";

/// 0 once it is known that nothing is recorded or dumped. The header's macros read it.
#[allow(unsafe_code, non_upper_case_globals)]
#[unsafe(no_mangle)]
pub static dropstat_may_be_on: AtomicI32 = AtomicI32::new(1);

/// The compiler's name and version, if it has given them.
pub static COMPILER: Published<[Vec<u8>; 2]> = Published::empty();
static LATEST_PASS: Published<Name> = Published::empty();
static LATEST_COUNTER: Published<Name> = Published::empty();

pub struct Shared {
    pub life: &'static Life,
    pub is_recording: bool,
    pub measures: Selection,
    /// A bit for each kind of row that is being recorded.
    kinds: u16,
    /// How many rows the units hold that wait for a flush.
    pub waiting_rows: AtomicUsize,
    passes: Mutex<Names>,
    counters: Mutex<Names>,
}

impl Shared {
    pub fn new(life: &'static Life) -> Self {
        let is_recording = store::folder().is_some();
        verbose!("counters: in use, {}recording", if is_recording { "" } else { "not " });
        dropstat_may_be_on.store(is_recording.into(), Relaxed);
        let measures = Selection::current_or(USUAL_MEASURES).with("count");
        let bit =
            |kind: &Kind| u16::from(is_recording && measures.has(kind.measure())) << *kind as u16;
        Self {
            life,
            is_recording,
            kinds: Kind::ALL.iter().map(bit).sum(),
            measures,
            waiting_rows: AtomicUsize::new(0),
            passes: Mutex::new(Names::index(&LATEST_PASS)),
            counters: Mutex::new(Names::index(&LATEST_COUNTER)),
        }
    }

    pub fn takes(&self, kind: Kind) -> bool {
        self.kinds >> kind as u16 & 1 == 1
    }

    pub fn gather(&self, gathering: &Gathering, rows: Rows) {
        if rows.len() > 0 {
            let mut all = lock(&gathering.rows);
            let before = all.len();
            all.absorb(rows);
            self.waiting_rows
                .fetch_add(if gathering.is_open { 0 } else { all.len() - before }, Relaxed);
        }
    }

    /// A file with these rows of a unit. `elsewhere` is a kind that another file has.
    pub fn file(&self, gathering: &Gathering, rows: Rows, elsewhere: Option<Kind>) -> Writer {
        let mut writer = Writer::new(origin());
        writer.unit(gathering.name());
        // A program that only counts, and names no unit, may be no compiler at all.
        if !gathering.unit.name.is_empty() || Kind::OPTIONAL.iter().any(|&kind| rows.has(kind)) {
            let name = COMPILER.get().map_or(program_name(), |[name, _]| name);
            writer.fact(fact::COMPILER, name);
            if let Some([_, version]) = COMPILER.get().filter(|[_, version]| !version.is_empty()) {
                writer.fact(fact::VERSION, version);
            }
            facts::write_unit(&mut writer, &gathering.unit, &self.measures);
            let why = [
                str::from_utf8(name).unwrap_or("its compiler"),
                " does not report any; dropstat.h has the functions for it",
            ]
            .concat();
            if self.measures.has("work") {
                writer.absent("work", "it is estimated only for GCC");
            }
            for kind in Kind::OPTIONAL {
                if self.takes(kind) && !rows.has(kind) && Some(kind) != elsewhere {
                    writer.absent(kind.measure(), &why);
                }
            }
        }
        rows.write(&mut writer);
        writer
    }

    pub fn passes(&self) -> MutexGuard<'_, Names> {
        lock(&self.passes)
    }

    pub fn counters(&self) -> MutexGuard<'_, Names> {
        lock(&self.counters)
    }
}
