//! The shards of one process, and the work that spans them all.
//!
//! Locks are taken in this order: the pool, shards in the pool's order, then any one of the rest.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::{io, mem};

use crossbeam_utils::CachePadded;

use super::dump::{DumpFile, DumpPart, DumpStyle};
use super::shard::{Context, Shard};
use super::shared::{Shared, dropstat_may_be_on};
use super::unit::{Gathering, Opened, origin};
use crate::record::Interner;
use crate::store::{self, Draft, Life};
use crate::sys::lock;
use crate::sys::thread::uncancellable;
use crate::tally::Dumps;
use crate::unit::Unit;

pub type SharedShard = &'static CachePadded<Mutex<Shard>>;

pub struct Process {
    pub shared: Shared,
    pub pool: Mutex<Pool>,
}

/// A shard outlives its thread, counts and all, and goes to the next thread that needs one.
pub struct Pool {
    pub shards: Vec<SharedShard>,
    vacant: Vec<SharedShard>,
    tenants: u64,
    dump: Option<Arc<DumpFile>>,
    /// Set with the first dump. Through this, a program that has none links no code for them.
    finish_dump: Option<fn(&Process)>,
    /// For what is counted outside any unit.
    pub program: Arc<Gathering>,
    /// The unit of the threads that have chosen none.
    pub followed: Arc<Gathering>,
    /// In the order in which they began.
    pub open: Vec<Opened>,
    /// The units whose rows wait for a flush, and each one's place by its names.
    waiting: Vec<Arc<Gathering>>,
    places: Interner<Vec<u8>>,
}

impl Pool {
    /// Where the rows of this unit wait.
    pub fn waiting(&mut self, unit: Unit) -> Arc<Gathering> {
        if unit.name.is_empty() {
            return self.program.clone();
        }
        let place = self.place_of(&unit);
        if place == self.waiting.len() {
            self.waiting.push(Gathering::new(unit, None));
        }
        self.waiting[place].clone()
    }

    #[inline(never)]
    fn place_of(&mut self, Unit { name, root, output }: &Unit) -> usize {
        self.places.intern(&[name, &b"\0"[..], root.as_os_str().as_encoded_bytes(), b"\0", output].concat()[..]).0 as usize
    }

    /// Forgets the units that no thread is in.
    fn prune(&mut self) {
        self.places = Interner::default();
        for gathering in mem::take(&mut self.waiting) {
            if Arc::strong_count(&gathering) > 1 {
                self.place_of(&gathering.unit);
                self.waiting.push(gathering);
            }
        }
    }
}

impl Process {
    pub fn new(life: &'static Life) -> Self {
        life.watch();
        let (program, (shards, vacant, open, waiting, places)) =
            (Gathering::new(Unit::default(), None), Default::default());
        let followed = program.clone();
        let pool = Pool {
            shards,
            vacant,
            tenants: 0,
            dump: None,
            finish_dump: None,
            program,
            followed,
            open,
            waiting,
            places,
        };
        Self { shared: Shared::new(life), pool: Mutex::new(pool) }
    }

    /// `heritage` is what a forked child's thread had named.
    pub fn lend_shard(&'static self, heritage: Option<(Unit, Context)>) -> SharedShard {
        let mut pool = lock(&self.pool);
        let lent = pool.vacant.pop().unwrap_or_else(|| {
            let shard = Shard::new(
                &self.shared,
                pool.followed.clone(),
                pool.dump.as_ref().map(DumpPart::new),
            );
            let shard = &*Box::leak(Box::new(CachePadded::new(Mutex::new(shard))));
            pool.shards.push(shard);
            shard
        });
        let mut shard = lock(lent);
        pool.tenants += 1;
        (shard.tenant, shard.gathering) = (pool.tenants, pool.followed.clone());
        if let Some((unit, context)) = heritage {
            (shard.gathering, shard.context) = (pool.waiting(unit), context);
        }
        lent
    }

    pub fn take_back(&self, shard: SharedShard) {
        lock(shard).vacate();
        lock(&self.pool).vacant.push(shard);
    }

    pub fn read(&self, pass: Option<&[u8]>, id: &[u8], bucket: Option<i32>) -> i64 {
        let passes = match pass.map(|name| self.shared.passes().find(name)) {
            Some(Some(pass)) => pass.number..=pass.number,
            Some(None) => return 0,
            None => 1..=self.shared.passes().count(),
        };
        lock(&self.pool).shards.iter().fold(0, |sum, shard| {
            let mut shard = lock(shard);
            shard.collect_cells();
            passes.clone().map(|pass| shard.read(pass, id, bucket)).fold(sum, i64::wrapping_add)
        })
    }

    /// Writes a file for each unit that has anything new, and is not open.
    pub fn flush(&self) {
        // The pool stays locked until the files are whole, so that an exit waits for them.
        let mut pool = lock(&self.pool);
        let mut shards: Vec<_> = pool.shards.iter().map(|shard| lock(shard)).collect();
        for shard in &mut shards {
            shard.hand_over();
            shard.dump.iter_mut().for_each(DumpPart::write);
        }
        let mut announced = self.shared.life.take();
        self.shared.waiting_rows.store(0, Relaxed);
        drop(shards);
        for gathering in pool.waiting.iter().chain([&pool.program]) {
            let rows = gathering.take_rows();
            let begin = || Draft::begin(&store::folder()?, origin(), gathering.name(), b"");
            if rows.len() > 0
                && !self.shared.life.has_failed()
                && let Some(draft) = announced.take().or_else(begin)
            {
                draft.complete(self.shared.file(gathering, rows, None));
            }
        }
        announced.into_iter().for_each(Draft::withdraw);
        pool.prune();
    }

    pub fn open_dump(&self, path: &Path, style: DumpStyle) -> io::Result<()> {
        // The new file may be the old one, which has to be finished before it is emptied.
        self.replace_dump(None);
        self.replace_dump(Some(Arc::new(DumpFile::create(path, style)?)));
        lock(&self.pool).finish_dump = Some(|process| process.replace_dump(None));
        self.shared.life.watch();
        dropstat_may_be_on.store(1, Relaxed);
        Ok(())
    }

    pub fn replace_dump(&self, new: Option<Arc<DumpFile>>) {
        let mut pool = lock(&self.pool);
        if pool.dump.is_none() && new.is_none() {
            return;
        }
        let parts = pool.shards.iter().filter_map(|shard| {
            let mut shard = lock(shard);
            shard.settle();
            mem::replace(&mut shard.dump, new.as_ref().map(DumpPart::new)).map(DumpPart::finish)
        });
        let totals = parts.reduce(Dumps::merged).unwrap_or_default();
        let Some(old) = mem::replace(&mut pool.dump, new) else { return };
        if old.style == DumpStyle::Totals {
            let (mut lines, passes) = (Vec::new(), self.shared.passes());
            totals.write_totals(&mut lines, |pass| Some(&passes.numbered(pass as usize)?.text));
            old.append(&lines);
        }
        uncancellable(|| drop(old));
    }

    pub fn finish(&self) {
        let finish_dump = lock(&self.pool).finish_dump;
        finish_dump.inspect(|finish| finish(self));
        self.flush();
    }

    pub fn exit(&self) {
        self.finish();
        mem::take(&mut lock(&self.pool).open).into_iter().for_each(Opened::abandon);
    }
}
