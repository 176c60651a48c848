//! The calling thread's way to its shard, through its exit and its forks.

use std::cell::Cell;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, Ordering};

use super::cells;
use super::process::{Process, SharedShard, lock};
use super::shard::{Context, Shard};
use crate::sys::log::warning;
use crate::sys::process::{at_fork, preserving_errno};
use crate::sys::thread::ExitHook;

/// It has no destructor, so it can be used at any point of a thread's life.
struct Thread {
    shard: Cell<Option<SharedShard>>,
    /// A copy for a forked child, which may find its old shard locked for ever.
    inherited: Cell<Option<ManuallyDrop<Box<Context>>>>,
    is_inside: Cell<bool>,
    is_exiting: Cell<bool>,
}

thread_local! {
    static THREAD: Thread = const {
        Thread {
            shard: Cell::new(None),
            inherited: Cell::new(None),
            is_inside: Cell::new(false),
            is_exiting: Cell::new(false),
        }
    };
}

static EXIT_HOOK: ExitHook = ExitHook::new(give_shard_back);

/// Runs `work` on the calling thread's shard.
#[inline]
pub fn with_shard(work: impl FnOnce(&mut Shard)) {
    enter(|thread| {
        let mut shard = lock(thread.shard.get().unwrap_or_else(|| thread.borrow_shard()));
        work(&mut shard);
        if shard.should_flush() {
            drop(shard);
            Process::current().flush();
        }
    });
}

/// Runs `work`, which may lock any shard.
pub fn with_process<T: Default>(work: impl FnOnce(&'static Process) -> T) -> T {
    enter(|_| work(Process::current()))
}

/// Refuses a call that interrupted another, because it could wait for ever on that one's lock.
#[inline]
fn enter<T: Default>(work: impl FnOnce(&Thread) -> T) -> T {
    preserving_errno(|| {
        THREAD.with(|thread| {
            if thread.is_inside.replace(true) {
                warn_of_reentry();
                return T::default();
            }
            let result = work(thread);
            thread.is_inside.set(false);
            result
        })
    })
}

#[cold]
fn warn_of_reentry() {
    static HAS_WARNED: AtomicBool = AtomicBool::new(false);
    if !HAS_WARNED.swap(true, Ordering::Relaxed) {
        warning!("counts are missing: a signal handler or allocator re-entered the library");
    }
}

impl Thread {
    #[cold]
    fn borrow_shard(&self) -> SharedShard {
        let shard = Process::current().lend_shard();
        if let Some(context) = self.take_inherited() {
            lock(shard).context = *context;
        }
        self.shard.set(Some(shard));
        EXIT_HOOK.schedule();
        shard
    }

    fn take_inherited(&self) -> Option<Box<Context>> {
        self.inherited.take().map(ManuallyDrop::into_inner)
    }
}

extern "C" fn give_shard_back(_: *mut c_void) {
    enter(|thread| {
        cells::detach();
        if let Some(shard) = thread.shard.take() {
            Process::current().take_back(shard);
        }
    });
}

pub fn note_exit() {
    THREAD.with(|thread| thread.is_exiting.set(true));
}

pub fn is_exiting() -> bool {
    THREAD.with(|thread| thread.is_exiting.get())
}

/// Racing threads may each add the handlers, which does no harm. Waiting for one could, in a child.
pub fn watch_forks() {
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    if !IS_WATCHING.load(Ordering::Acquire) {
        at_fork(Some(copy_context), Some(drop_copy), Some(start_afresh));
        IS_WATCHING.store(true, Ordering::Release);
    }
}

extern "C" fn copy_context() {
    THREAD.with(|thread| {
        if let Some(shard) = thread.shard.get().filter(|_| !thread.is_inside.get()) {
            let context = Box::new(lock(shard).context.clone());
            drop(thread.take_inherited());
            thread.inherited.set(Some(ManuallyDrop::new(context)));
        }
    });
}

extern "C" fn drop_copy() {
    // A child that has yet to borrow a shard still needs its own copy.
    THREAD.with(|thread| drop(thread.shard.get().and_then(|_| thread.take_inherited())));
}

extern "C" fn start_afresh() {
    Process::abandon();
    cells::detach();
    THREAD.with(|thread| thread.shard.set(None));
}
