//! The shards of one process, and the work that spans them all.
//!
//! Locks are taken in this order: the pool, shards in the pool's order, then any one of the rest.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::{io, mem};

use crossbeam_utils::CachePadded;

use super::dump::{DumpFile, DumpPart, DumpStyle};
use super::shard::Shard;
use super::shared::{Shared, origin};
use crate::store::Life;
use crate::sys::lock;
use crate::sys::process::program_name;
use crate::sys::thread::uncancellable;
use crate::tally::{Dumps, Recorder};

pub type SharedShard = &'static CachePadded<Mutex<Shard>>;

pub struct Process {
    pub shared: Shared,
    pool: Mutex<Pool>,
}

/// A shard outlives its thread, counts and all, and goes to the next thread that needs one.
#[derive(Default)]
struct Pool {
    shards: Vec<SharedShard>,
    vacant: Vec<SharedShard>,
    dump: Option<Arc<DumpFile>>,
}

impl Process {
    pub fn new(life: &'static Life) -> Self {
        life.watch();
        Self { shared: Shared::new(life), pool: Mutex::default() }
    }

    pub fn lend_shard(&'static self) -> SharedShard {
        let mut pool = lock(&self.pool);
        pool.vacant.pop().unwrap_or_else(|| {
            let shard = Shard::new(&self.shared, pool.dump.as_ref().map(DumpPart::new));
            let shard = &*Box::leak(Box::new(CachePadded::new(Mutex::new(shard))));
            pool.shards.push(shard);
            shard
        })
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

    pub fn flush(&self) {
        // The pool stays locked until the file is whole, so that an exit waits for it.
        let pool = lock(&self.pool);
        let mut shards: Vec<_> = pool.shards.iter().map(|shard| lock(shard)).collect();
        let mut recorders = Vec::new();
        for shard in &mut shards {
            shard.settle();
            shard.dump.iter_mut().for_each(DumpPart::write);
            recorders.extend(shard.take_recorder());
        }
        if recorders.is_empty() {
            return;
        }
        let draft = self.shared.life.take_or_begin(origin(), program_name());
        drop(shards);
        if let Some((draft, recorder)) = draft.zip(recorders.into_iter().reduce(Recorder::merged)) {
            draft.complete(recorder.finish());
        }
    }

    pub fn open_dump(&self, path: &Path, style: DumpStyle) -> io::Result<()> {
        // The new file may be the old one, which has to be finished before it is emptied.
        self.replace_dump(None);
        self.replace_dump(Some(Arc::new(DumpFile::create(path, style)?)));
        self.shared.life.watch();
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
        self.replace_dump(None);
        self.flush();
    }
}
