//! What the threads of one process share, and the work that spans all their shards.
//!
//! Locks are taken in this order: the pool, shards in the pool's order, then any one of the rest.
//! None is held across a fork, where it could deadlock with the host's own fork handlers. Instead
//! the child abandons all of this, and starts afresh if it counts.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{io, mem};

use super::dump::{DumpFile, DumpPart, DumpStyle};
use super::names::{Name, Names};
use super::shard::Shard;
use super::thread;
use crate::record::store::{self, Draft};
use crate::sys::log::verbose;
use crate::sys::process::at_exit;
use crate::sys::published::Published;
use crate::tally::{Dumps, Recorder};

static CURRENT: Published<Process> = Published::empty();
static PARENT: Published<Process> = Published::empty();
static LATEST_PASS: Published<Name> = Published::empty();
static LATEST_COUNTER: Published<Name> = Published::empty();

pub type SharedShard = &'static Mutex<Shard>;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Process {
    pub is_recording: bool,
    id: u32,
    pool: Mutex<Pool>,
    passes: Mutex<Names>,
    counters: Mutex<Names>,
    output: Mutex<Output>,
    /// Keeps what a child abandoned out of a leak checker's report.
    _parent: Option<&'static Process>,
}

/// A shard outlives its thread, counts and all, and goes to the next thread that needs one.
#[derive(Default)]
struct Pool {
    shards: Vec<SharedShard>,
    vacant: Vec<SharedShard>,
    dump: Option<Arc<DumpFile>>,
}

#[derive(Default)]
struct Output {
    /// Set by the first count after a flush; `Some(None)` if the folder cannot be written.
    draft: Option<Option<Draft>>,
    exit_is_hooked: bool,
    is_exiting: bool,
}

impl Process {
    pub fn current() -> &'static Self {
        CURRENT.get_or_init(|| {
            thread::watch_forks();
            let is_recording = store::folder().is_some();
            verbose!("counters: in use, {}recording", if is_recording { "" } else { "not " });
            Self {
                is_recording,
                id: std::process::id(),
                pool: Mutex::default(),
                passes: Mutex::new(Names::index(&LATEST_PASS)),
                counters: Mutex::new(Names::index(&LATEST_COUNTER)),
                output: Mutex::default(),
                _parent: PARENT.get(),
            }
        })
    }

    /// For a forked child.
    pub fn abandon() {
        PARENT.set(CURRENT.get().or(PARENT.get()));
        CURRENT.set(None);
    }

    pub fn passes(&self) -> MutexGuard<'_, Names> {
        lock(&self.passes)
    }

    pub fn counters(&self) -> MutexGuard<'_, Names> {
        lock(&self.counters)
    }

    pub fn lend_shard(&'static self) -> SharedShard {
        let mut pool = lock(&self.pool);
        pool.vacant.pop().unwrap_or_else(|| {
            let shard = Shard::new(self, pool.dump.as_ref().map(DumpPart::new));
            let shard = &*Box::leak(Box::new(Mutex::new(shard)));
            pool.shards.push(shard);
            shard
        })
    }

    pub fn take_back(&self, shard: SharedShard) {
        lock(shard).vacate();
        lock(&self.pool).vacant.push(shard);
    }

    pub fn read(&self, pass: Option<&[u8]>, id: &[u8], bucket: Option<i32>) -> i64 {
        let passes = match pass.map(|name| self.passes().find(name)) {
            Some(Some(pass)) => pass.number..=pass.number,
            Some(None) => return 0,
            None => 1..=self.passes().count(),
        };
        lock(&self.pool).shards.iter().fold(0, |sum, shard| {
            let mut shard = lock(shard);
            shard.collect_cells();
            passes.clone().map(|pass| shard.read(pass, id, bucket)).fold(sum, i64::wrapping_add)
        })
    }

    /// Marks the recording as awaiting a file, so that a crash shows as a loss.
    pub fn announce(&self) {
        let mut output = lock(&self.output);
        // Once the process is exiting, no thread but that one can promise to finish anything.
        if !output.is_exiting || thread::is_exiting() {
            output.draft.get_or_insert_with(|| Draft::begin("counters"));
            output.hook_exit();
        }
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
        let draft = lock(&self.output).draft.take();
        drop(shards);

        if let Some(recorder) = recorders.into_iter().reduce(Recorder::merged)
            && let Some(draft) = draft.unwrap_or_else(|| Draft::begin("counters"))
        {
            draft.complete(recorder.finish());
        }
    }

    pub fn open_dump(&self, path: &Path, style: DumpStyle) -> io::Result<()> {
        // The new file may be the old one, which has to be finished before it is emptied.
        self.replace_dump(None);
        self.replace_dump(Some(Arc::new(DumpFile::create(path, style)?)));
        lock(&self.output).hook_exit();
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
        if let Some(old) = mem::replace(&mut pool.dump, new)
            && old.style == DumpStyle::Totals
        {
            let (mut lines, passes) = (Vec::new(), self.passes());
            totals.write_totals(&mut lines, |pass| Some(&passes.numbered(pass as usize)?.text));
            old.append(&lines);
        }
    }

    pub fn finish(&self) {
        self.replace_dump(None);
        self.flush();
    }
}

impl Output {
    /// Hooks it again if the host's later exit handlers and destructors count.
    fn hook_exit(&mut self) {
        if !mem::replace(&mut self.exit_is_hooked, true) {
            at_exit(finish_at_exit);
        }
    }
}

extern "C" fn finish_at_exit() {
    // A child made by `clone` or `_Fork` has run no fork handler.
    if CURRENT.get().is_some_and(|process| process.id == std::process::id()) {
        thread::note_exit();
        thread::with_process(|process| {
            lock(&process.output).is_exiting = true;
            process.finish();
            lock(&process.output).exit_is_hooked = false;
        });
    }
}
