//! All that one thread has counted. Other threads come here only to read or flush.

use std::collections::HashMap;

use foldhash::fast::FixedState;

use super::cells::Cells;
use super::dump::DumpPart;
use super::names::Name;
use super::shared::{Shared, origin};
use crate::sys::process::program_name;
use crate::tally::{Dumps, EntryId, Recorder, ScopeId};

const UNNAMED_PASS: &[u8] = b"unnamed";
/// A thread that has recorded this many functions flushes, so that a long-lived host stays small.
const MAX_FUNCTIONS: usize = 1 << 15;

/// Where a thread's counts go.
#[derive(Clone, Default)]
pub struct Context {
    unit: Option<Box<[u8]>>,
    function: Vec<u8>,
    pass: Option<&'static Name>,
}

impl Context {
    fn unit(&self) -> &[u8] {
        self.unit.as_deref().unwrap_or_else(|| program_name())
    }
}

/// A stretch is the time that a thread spends in one context.
pub struct Shard {
    shared: &'static Shared,
    pub context: Context,
    pub dump: Option<DumpPart>,
    passes: foldhash::HashMap<&'static [u8], &'static Name>,
    cells: Cells,
    /// The counts of the current stretch. The fixed hash makes recordings reproducible.
    stretch: HashMap<EntryId, i64, FixedState>,
    /// The counts of all earlier ones.
    totals: Dumps,
    recorder: Option<Recorder>,
    /// The context's place in the recorder.
    scope: Option<ScopeId>,
}

impl Shard {
    pub fn new(shared: &'static Shared, dump: Option<DumpPart>) -> Self {
        Self {
            shared,
            context: Context::default(),
            dump,
            passes: HashMap::default(),
            cells: Cells::default(),
            stretch: HashMap::default(),
            totals: Dumps::default(),
            recorder: None,
            scope: None,
        }
    }

    /// Ends the owner's use, and leaves the shard ready for another thread.
    pub fn vacate(&mut self) {
        self.end_stretch();
        self.context = Context::default();
        self.scope = None;
    }

    pub fn set_unit(&mut self, name: Option<&[u8]>) {
        self.set_function(b"");
        if self.context.unit.as_deref() != name {
            self.end_stretch();
            self.context.unit = name.map(Box::from);
            self.scope = None;
        }
    }

    pub fn set_function(&mut self, name: &[u8]) {
        if self.context.function != name {
            self.end_stretch();
            name.clone_into(&mut self.context.function);
            self.scope = None;
        }
    }

    pub fn set_pass(&mut self, name: Option<&[u8]>) {
        if self.context.pass.map(|pass| &*pass.text) != name {
            self.end_stretch();
            self.context.pass = name.map(|name| self.pass_named(name));
        }
    }

    pub fn count(&mut self, id: &[u8], bucket: Option<i32>, amount: i64) {
        if amount == 0 {
            return;
        }
        let pass = self.context.pass.unwrap_or_else(|| self.pass_named(UNNAMED_PASS));
        self.context.pass = Some(pass);
        let sum =
            self.stretch.entry(self.totals.look_up_either(pass.number, id, bucket)).or_default();
        *sum = sum.wrapping_add(amount);
        if let Some(dump) = &mut self.dump {
            dump.count(pass, &self.context.function, id, bucket, amount);
        }
        if self.recorder.is_none() && self.shared.is_recording {
            self.start_recording();
        }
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

    /// For the owner only.
    pub fn end_stretch(&mut self) {
        self.settle();
        self.cells.disarm();
    }

    /// Files away what the current stretch has counted so far.
    pub fn settle(&mut self) {
        self.collect_cells();
        let Some(pass) = self.context.pass.filter(|_| !self.stretch.is_empty()) else { return };
        let (unit, function) = (self.context.unit(), &self.context.function);
        if let Some(recorder) = &mut self.recorder {
            let scope = *self.scope.get_or_insert_with(|| recorder.scope(unit, function));
            let pass = recorder.pass(&pass.text, &pass.text);
            for (&entry, &amount) in self.stretch.iter().filter(|&(_, &amount)| amount != 0) {
                let entry = self.totals.entry(entry);
                let counter = recorder.counter(pass, &entry.id);
                recorder.count(scope, counter, entry.bucket, amount);
            }
        }
        if let Some(dump) = &mut self.dump {
            dump.end_stretch(pass, function);
        }
        for (entry, amount) in self.stretch.drain() {
            self.totals.add(entry, amount);
        }
        // Draining takes time in proportion to capacity.
        self.stretch.shrink_to(64);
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

    pub fn should_flush(&self) -> bool {
        self.recorder.as_ref().is_some_and(|recorder| recorder.scope_count() >= MAX_FUNCTIONS)
    }

    /// Hands over the rows of a settled shard.
    pub fn take_recorder(&mut self) -> Option<Recorder> {
        self.scope = None;
        self.recorder.take()
    }

    #[cold]
    fn start_recording(&mut self) {
        self.recorder = Some(Recorder::new(origin()));
        self.shared.life.announce(origin(), self.context.unit());
    }

    fn pass_named(&mut self, name: &[u8]) -> &'static Name {
        self.passes.get(name).copied().unwrap_or_else(|| {
            let pass = self.shared.passes().intern(name);
            self.passes.insert(&pass.text, pass);
            pass
        })
    }
}
