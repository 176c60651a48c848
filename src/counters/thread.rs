//! The calling thread's way to its shard, through its exit and its forks.

use std::cell::Cell;
use std::ffi::c_void;
use std::mem::ManuallyDrop;

use super::cells;
use super::process::{Pool, Process, SharedShard};
use super::shard::{Context, Shard};
use super::shared::Shared;
use crate::store::{Exit, Forks, Life};
use crate::sys::fork::{self, PerProcess};
use crate::sys::thread::ExitHook;
use crate::sys::{guard, lock};
use crate::unit::Unit;

static LIFE: Life = Life::new(
    Exit::Finish(|| process().exit()),
    Forks { before: copy_context, in_parent: drop_copy, in_child: start_afresh },
);

fn process() -> &'static Process {
    static PROCESS: PerProcess<Process> = PerProcess::new();
    PROCESS.get_or_init(|| Process::new(&LIFE))
}

type Heritage = (Unit, Context);

/// It has no destructor, so it can be used at any point of a thread's life.
struct Thread {
    shard: Cell<Option<SharedShard>>,
    /// A copy for a forked child, which may find its old shard locked for ever.
    inherited: Cell<Option<ManuallyDrop<Box<Heritage>>>>,
}

thread_local! {
    static THREAD: Thread = const {
        Thread {
            shard: Cell::new(None),
            inherited: Cell::new(None),
        }
    };
}

static EXIT_HOOK: ExitHook = ExitHook::new(give_shard_back);

/// Runs `work` on the calling thread's shard.
#[inline]
pub fn with_shard<T: Default>(work: impl FnOnce(&mut Shard) -> T) -> T {
    enter(|thread| {
        let mut shard = lock(thread.shard.get().unwrap_or_else(|| thread.borrow_shard()));
        let result = work(&mut shard);
        if shard.should_flush() {
            drop(shard);
            process().flush();
        }
        result
    })
}

/// Runs `work` on the locked pool, with the calling thread's shard.
pub fn with_pool<T: Default>(work: impl FnOnce(&mut Pool, SharedShard, &Shared) -> T) -> T {
    enter(|thread| {
        let (own, process) =
            (thread.shard.get().unwrap_or_else(|| thread.borrow_shard()), process());
        let result = work(&mut lock(&process.pool), own, &process.shared);
        let should_flush = lock(own).should_flush();
        if should_flush {
            process.flush();
        }
        result
    })
}

/// Runs `work`, which may lock any shard.
pub fn with_process<T: Default>(work: impl FnOnce(&'static Process) -> T) -> T {
    enter(|_| work(process()))
}

#[inline]
fn enter<T: Default>(work: impl FnOnce(&Thread) -> T) -> T {
    let result = guard::exclusive(|| {
        fork::catch_up();
        THREAD.with(work)
    });
    result.unwrap_or_default()
}

impl Thread {
    #[cold]
    fn borrow_shard(&self) -> SharedShard {
        let shard = process().lend_shard(self.take_inherited().map(|heritage| *heritage));
        self.shard.set(Some(shard));
        EXIT_HOOK.schedule();
        shard
    }

    fn take_inherited(&self) -> Option<Box<Heritage>> {
        self.inherited.take().map(ManuallyDrop::into_inner)
    }
}

extern "C" fn give_shard_back(_: *mut c_void) {
    enter(|thread| {
        cells::detach();
        if let Some(shard) = thread.shard.take() {
            process().take_back(shard);
        }
    });
}

fn copy_context() {
    THREAD.with(|thread| {
        if let Some(shard) = thread.shard.get() {
            let context = Box::new(lock(shard).heritage());
            drop(thread.take_inherited());
            thread.inherited.set(Some(ManuallyDrop::new(context)));
        }
    });
}

fn drop_copy() {
    // A child that has yet to borrow a shard still needs its own copy.
    THREAD.with(|thread| drop(thread.shard.get().and_then(|_| thread.take_inherited())));
}

fn start_afresh() {
    cells::detach();
    THREAD.with(|thread| thread.shard.set(None));
}
