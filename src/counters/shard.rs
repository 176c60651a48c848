//! All that one thread has counted. Other threads come here only to read, flush or end its unit.

use std::any::Any;
use std::collections::HashMap;
use std::mem;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::fast::FixedState;

use super::cells::Cells;
use super::dump::DumpPart;
use super::names::Name;
use super::rows::{Kind, Rows};
use super::shared::Shared;
use super::unit::{Gathering, origin};
use crate::record::Cell;
use crate::tally::{Dumps, EntryId};
use crate::unit::Unit;

pub const UNNAMED_PASS: &[u8] = b"unnamed";
/// A process flushes once it holds this many rows, so that a long-lived host stays small.
const MAX_ROWS: usize = 1 << 15;

/// A thread's spans. Behind this, none of their code is linked into a program that only counts.
pub trait Spanning: Any + Send {
    /// Those of the innermost open spans of their kinds.
    fn function(&self) -> Option<&[u8]>;
    fn pass(&self) -> Option<&[u8]>;
    /// Hands over the time so far. Any thread may call it.
    fn drain(&mut self, unit: &[u8], shared: &Shared, rows: &mut Rows);
    /// The same open spans with no time in them, for a forked child.
    fn inherited(&self) -> Box<dyn Spanning>;
}

/// What a thread has named.
#[derive(Default)]
pub struct Context {
    function: Vec<u8>,
    pass: Option<&'static Name>,
    pub spans: Option<Box<dyn Spanning>>,
    /// Whether it chooses its units. Until then it works for any unit that the process has open.
    pub has_chosen: bool,
}

impl Context {
    pub fn function(&self) -> &[u8] {
        self.spans.as_ref().and_then(|spans| spans.function()).unwrap_or(&self.function)
    }

    pub fn pass(&self) -> Option<&[u8]> {
        self.spans.as_ref().and_then(|spans| spans.pass()).or(self.pass.map(|pass| &*pass.text))
    }
}

/// A stretch is the time that a thread spends in one unit, function and pass.
pub struct Shard {
    pub shared: &'static Shared,
    /// Tells the thread that has it from all others, past and present.
    pub tenant: u64,
    pub context: Context,
    pub gathering: Arc<Gathering>,
    pub dump: Option<DumpPart>,
    passes: foldhash::HashMap<&'static [u8], &'static Name>,
    cells: Cells,
    /// The pass of the current stretch, once that has counted anything.
    counting_in: Option<&'static Name>,
    /// Its counts. The fixed hash makes recordings reproducible.
    stretch: HashMap<EntryId, i64, FixedState>,
    /// The counts of all earlier ones.
    totals: Dumps,
    /// Those of the current unit that have not been handed over.
    rows: Rows,
    /// Whether a file would show the loss of what this thread now does.
    has_announced: bool,
}

impl Shard {
    pub fn new(shared: &'static Shared, gathering: Arc<Gathering>, dump: Option<DumpPart>) -> Self {
        Self {
            shared,
            tenant: 0,
            context: Context::default(),
            gathering,
            dump,
            passes: HashMap::default(),
            cells: Cells::default(),
            counting_in: None,
            stretch: HashMap::default(),
            totals: Dumps::default(),
            rows: Rows::default(),
            has_announced: false,
        }
    }

    /// Ends the owner's use, and leaves the shard ready for another thread.
    pub fn vacate(&mut self) {
        self.end_stretch();
        self.hand_over();
        self.context = Context::default();
    }

    /// What a forked child starts with.
    pub fn heritage(&self) -> (Unit, Context) {
        let Context { function, pass, spans, .. } = &self.context;
        let spans = spans.as_ref().map(|spans| spans.inherited());
        (
            self.gathering.unit.clone(),
            Context { function: function.clone(), pass: *pass, spans, has_chosen: true },
        )
    }

    /// Any thread may call it.
    pub fn work_for(&mut self, gathering: &Arc<Gathering>) {
        if !Arc::ptr_eq(&self.gathering, gathering) {
            self.hand_over();
            self.gathering = gathering.clone();
        }
    }

    pub fn set_function(&mut self, name: &[u8]) {
        if self.context.function != name {
            self.end_stretch();
            name.clone_into(&mut self.context.function);
        }
    }

    pub fn set_pass(&mut self, name: Option<&[u8]>) {
        if self.context.pass.map(|pass| &*pass.text) != name {
            self.end_stretch();
            self.context.pass = name.map(|name| pass_named(&mut self.passes, self.shared, name));
        }
    }

    pub fn count(&mut self, id: &[u8], bucket: Option<i32>, amount: i64) {
        if amount == 0 {
            return;
        }
        let pass = self.counting_in.unwrap_or_else(|| self.start_counting());
        let sum =
            self.stretch.entry(self.totals.look_up_either(pass.number, id, bucket)).or_default();
        *sum = sum.wrapping_add(amount);
        if let Some(dump) = &mut self.dump {
            dump.count(pass, self.context.function(), id, bucket, amount);
        }
        self.announce();
    }

    /// Counts for a handle whose cell is not armed. For the owner only.
    pub fn count_by_handle(&mut self, handle: usize, increment: i64) {
        let known = self.cells.counter(handle);
        if let Some(counter) = known.or_else(|| self.shared.counters().numbered(handle)) {
            self.count(&counter.text, None, increment);
            if !self.dump.as_ref().is_some_and(DumpPart::lists_each_event) {
                self.cells.arm(counter);
            }
        }
    }

    /// Lets `add` add rows, if their measure is being recorded.
    pub fn record(&mut self, kind: Kind, add: impl FnOnce(&Context, &mut Rows)) {
        if self.shared.takes(kind) {
            add(&self.context, &mut self.rows);
            self.announce();
        }
    }

    #[inline]
    pub fn is_counting(&self) -> bool {
        self.counting_in.is_some()
    }

    /// For the owner only.
    pub fn end_stretch(&mut self) {
        self.settle();
        self.cells.disarm();
        self.counting_in = None;
    }

    /// Files away what the current stretch has counted so far.
    #[inline(never)]
    pub fn settle(&mut self) {
        self.collect_cells();
        let Some(pass) = self.counting_in.filter(|_| !self.stretch.is_empty()) else { return };
        let function = self.context.function();
        if let Some(dump) = &mut self.dump {
            dump.end_stretch(pass, function);
        }
        for (id, amount) in self.stretch.drain() {
            self.totals.add(id, amount);
            if self.shared.is_recording && amount != 0 {
                let entry = self.totals.entry(id);
                let [function, pass, counter] = [function, &pass.text, &entry.id].map(Cell::Text);
                let bucket = Cell::Number(entry.bucket.map(i64::from));
                self.rows.add_count(&[function, pass, counter, bucket], amount);
            }
        }
        // Draining takes time in proportion to capacity.
        if self.stretch.capacity() > 64 {
            self.stretch = HashMap::default();
        }
    }

    /// Moves what the cells have gained into the current stretch.
    pub fn collect_cells(&mut self) {
        for nth in 0..self.cells.armed() {
            let (counter, gain) = self.cells.take(nth);
            self.count(&counter.text, None, gain);
        }
    }

    /// Leaves out what is still in the cells.
    pub fn read(&self, pass: u32, id: &[u8], bucket: Option<i32>) -> i64 {
        let Some(entry) = self.totals.find(pass, id, bucket) else { return 0 };
        self.totals.entry(entry).total.wrapping_add(*self.stretch.get(&entry).unwrap_or(&0))
    }

    #[inline]
    pub fn should_flush(&self) -> bool {
        self.rows.len() + self.shared.waiting_rows.load(Relaxed) >= MAX_ROWS
            && !self.gathering.is_open
    }

    /// Adds all that it has so far to its unit.
    #[inline(never)]
    pub fn hand_over(&mut self) {
        self.settle();
        if let Some(spans) = &mut self.context.spans {
            spans.drain(self.gathering.name(), self.shared, &mut self.rows);
        }
        self.shared.gather(&self.gathering, mem::take(&mut self.rows));
        self.has_announced = false;
    }

    #[inline]
    pub fn announce(&mut self) {
        if !self.has_announced {
            self.announce_now();
        }
    }

    #[cold]
    fn announce_now(&mut self) {
        self.has_announced = true;
        // An open unit that is a file has announced one of its own.
        let has_own = self.gathering.is_open && !self.gathering.unit.root.as_os_str().is_empty();
        if self.shared.is_recording && !has_own {
            self.shared.life.announce(origin(), self.gathering.name());
        }
    }

    fn start_counting(&mut self) -> &'static Name {
        let name = self.context.pass().unwrap_or(UNNAMED_PASS);
        self.counting_in.insert(pass_named(&mut self.passes, self.shared, name))
    }
}

#[inline(never)]
fn pass_named(
    known: &mut foldhash::HashMap<&'static [u8], &'static Name>,
    shared: &Shared,
    name: &[u8],
) -> &'static Name {
    known.get(name).copied().unwrap_or_else(|| {
        let pass = shared.passes().intern(name);
        known.insert(&pass.text, pass);
        pass
    })
}
