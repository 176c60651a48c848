//! The child that does mold's work.
//!
//! mold forks, and the parent exits as soon as the child says that the output is complete. The
//! build goes on while the child frees its memory. So the parent must write the file, with the
//! child's time in it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::sys::{clock, memory};

/// The child's id, and its CPU time once it is exiting. Each is 0 until then.
static SHARED: OnceLock<&[AtomicU64; 2]> = OnceLock::new();

/// What a parent finds when it exits.
pub enum Worker {
    /// There was none, or it has been waited for. This is its CPU time.
    Ended(u64),
    /// It has taken this much. No `wait` will add that to the build's own account.
    Detached(u64),
    /// For link-time optimisation it started mold afresh, and that one has recorded the link.
    Restarted,
}

pub fn expect() {
    if let Some(words) = memory::shared_with_children() {
        SHARED.get_or_init(|| words);
    }
}

pub fn note_fork() {
    if let Some([id, _]) = SHARED.get() {
        let _ = id.compare_exchange(0, std::process::id().into(), Relaxed, Relaxed);
    }
}

pub fn note_exit() {
    if let Some([id, time]) = SHARED.get()
        && id.load(Relaxed) == u64::from(std::process::id())
    {
        time.store(clock::cpu_time_of_process(), Relaxed);
    }
}

pub fn find() -> Worker {
    let Some([id, time]) = SHARED.get().filter(|[id, _]| id.load(Relaxed) != 0) else {
        return Worker::Ended(0);
    };
    match (clock::cpu_time_of(id.load(Relaxed) as u32), time.load(Relaxed)) {
        (Some(so_far), _) => Worker::Detached(so_far),
        (None, 0) => Worker::Restarted,
        (None, total) => Worker::Ended(total),
    }
}
