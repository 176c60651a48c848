//! Keeps our troubles inside a host's call: a panic, a lack of memory, a changed `errno`, a cancelled thread.

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use super::log::{warning, write_static};
use super::out_of_memory::{self, Refused};
use super::process::preserving_errno;
use super::thread::uncancellable;

static HAS_HOOK: AtomicBool = AtomicBool::new(false);
static HAS_REFUSED: AtomicBool = AtomicBool::new(false);
static HAS_PANICKED: AtomicBool = AtomicBool::new(false);
static HAS_REPORTED_MEMORY: AtomicBool = AtomicBool::new(false);

thread_local!(static IS_INSIDE: Cell<bool> = const { Cell::new(false) });

/// Runs `work`, and returns `None` if it panics or runs out of memory. That is reported once, and
/// the process's file then counts as missing.
/// Only a process's first call allocates or locks.
#[inline(always)]
pub fn catching<T>(work: impl FnOnce() -> T) -> Option<T> {
    if !HAS_HOOK.load(Relaxed) {
        set_hook();
    }
    let was_inside = IS_INSIDE.replace(true);
    // What `work` leaves half done never reaches a recording.
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_INSIDE.set(was_inside);
    result.map_err(note_failure).ok()
}

#[cold]
fn note_failure(payload: Box<dyn Any + Send>) {
    if !payload.is::<Refused>() {
        return HAS_PANICKED.store(true, Relaxed);
    }
    out_of_memory::FOR_UNWINDING.hold();
    if !HAS_REPORTED_MEMORY.swap(true, Relaxed) {
        write_static("ran out of memory; the program goes on, unrecorded");
    }
}

/// Like [`catching`], for work that takes locks, and keeps `errno`. It refuses a call that
/// interrupted another, which could wait for ever on that one's lock. Once memory has run out it
/// refuses all, and leaves what there is to the host.
#[inline(always)]
pub fn exclusive<T>(work: impl FnOnce() -> T) -> Option<T> {
    preserving_errno(|| {
        if is_inside() || out_of_memory::has_happened() { refuse() } else { catching(work) }
    })
}

#[cold]
fn refuse<T>() -> Option<T> {
    if is_inside() && !HAS_REFUSED.swap(true, Relaxed) {
        write_static("counts are missing: a signal handler or allocator re-entered the library");
    }
    None
}

/// Like [`catching`], for work that makes system calls.
pub fn shielded<T>(work: impl FnOnce() -> T) -> Option<T> {
    preserving_errno(|| uncancellable(|| catching(work)))
}

/// Whether this thread is in [`catching`] work. A host that calls us then has interrupted that
/// work, which may hold our locks or the allocator's.
#[inline(always)]
pub fn is_inside() -> bool {
    IS_INSIDE.get()
}

/// Why the process's file must count as missing, if some [`catching`] work has failed.
pub fn failure() -> Option<&'static str> {
    let ran_out = out_of_memory::has_happened().then_some("dropstat ran out of memory in it");
    ran_out.or(HAS_PANICKED.load(Relaxed).then_some("dropstat had an internal error in it"))
}

/// A host written in Rust shares the hook with us, so its own panics are passed on.
#[cold]
fn set_hook() {
    if thread::panicking() || HAS_HOOK.swap(true, Relaxed) {
        return;
    }
    let hosts = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !is_inside() {
            hosts(panic);
        } else if !HAS_PANICKED.swap(true, Relaxed) {
            let place = panic.location().map(ToString::to_string).unwrap_or_default();
            let message = panic.payload_as_str().unwrap_or_default().replace('\n', " ");
            warning!("internal error at {place}: {message}; the program goes on, unrecorded");
        }
    }));
}
