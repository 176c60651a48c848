//! Forks: one set of handlers for all hosts, and values that a child does not inherit.

use std::cell::Cell;
use std::iter;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU32};

use super::published::Published;
use super::{guard, process};

/// How many forks lie between the first process and this one.
static GENERATION: AtomicU32 = AtomicU32::new(0);
/// The process that our handlers last ran in, or 0 until they are in place.
static PROCESS: AtomicU32 = AtomicU32::new(0);
static LATEST_WATCHER: Published<Watcher> = Published::empty();

thread_local! {
    /// The parent's id while this thread forks, until our handlers have run in the child.
    static FORKING: Cell<Option<u32>> = const { Cell::new(None) };
}

/// What a host does around a fork, on the forking thread. The parent's part is left out if the
/// fork interrupted the library, whose locks this thread may then hold.
pub struct Forks {
    pub before: fn(),
    pub in_parent: fn(),
    pub in_child: fn(),
}

impl Forks {
    pub const NOTHING: Self = Self { before: || {}, in_parent: || {}, in_child: || {} };
}

pub struct Watcher {
    forks: Forks,
    has_started: AtomicBool,
    earlier: Published<Self>,
}

impl Watcher {
    pub const fn new(forks: Forks) -> Self {
        Self { forks, has_started: AtomicBool::new(false), earlier: Published::empty() }
    }

    /// Never waits for another thread, which a forked child would not have.
    pub fn start(&'static self) {
        watch();
        if !self.has_started.load(Relaxed) && !self.has_started.swap(true, AcqRel) {
            LATEST_WATCHER.push(self, &self.earlier);
        }
    }
}

/// Racing threads may each add the handlers, which then run twice to no further effect.
fn watch() {
    if PROCESS.load(Acquire) == 0 {
        process::at_fork(Some(before), Some(in_parent), Some(in_child));
        PROCESS.swap(std::process::id(), AcqRel);
    }
}

fn tell_watchers(handler: impl Fn(&Forks) -> fn()) {
    for watcher in iter::successors(LATEST_WATCHER.get(), |watcher| watcher.earlier.get()) {
        guard::catching(handler(&watcher.forks));
    }
}

extern "C" fn before() {
    if FORKING.replace(Some(std::process::id())).is_none() && !guard::is_inside() {
        tell_watchers(|forks| forks.before);
    }
}

extern "C" fn in_parent() {
    if FORKING.take().is_some() && !guard::is_inside() {
        tell_watchers(|forks| forks.in_parent);
    }
}

extern "C" fn in_child() {
    if FORKING.take().is_some() {
        GENERATION.fetch_add(1, Relaxed);
        PROCESS.store(std::process::id(), Relaxed);
        tell_watchers(|forks| forks.in_child);
    }
}

/// Runs our handlers in a child now, if the caller is one of the host's that runs before them.
#[inline(always)]
pub fn catch_up() {
    if FORKING.get().is_some_and(|parent| parent != std::process::id()) {
        in_child();
    }
}

/// Whether this is a child of `clone`, `vfork` or `_Fork`, which run no handlers.
pub fn is_unannounced_child() -> bool {
    PROCESS.load(Relaxed) != std::process::id()
}

/// A value that each process makes for itself. A child never touches its parent's, which another
/// thread may have locked or half changed.
pub struct PerProcess<T: 'static>(Published<Owned<T>>);

struct Owned<T: 'static> {
    value: T,
    generation: u32,
    /// Keeps what a child abandoned out of a leak checker's report.
    _parent: Option<&'static Self>,
}

impl<T: Sync> PerProcess<T> {
    pub const fn new() -> Self {
        Self(Published::empty())
    }

    /// Never waits: racing threads each make a value, and one of them is kept.
    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &'static T {
        catch_up();
        let generation = GENERATION.load(Relaxed);
        match self.0.get() {
            Some(owned) if owned.generation == generation => &owned.value,
            parent => {
                watch();
                &self.0.replace(parent, Owned { value: make(), generation, _parent: parent }).value
            }
        }
    }
}
