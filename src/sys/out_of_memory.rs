//! Makes an allocation that is refused to us unwind, like a panic, and not abort the host.
//!
//! Stable Rust has no hook for that, and an allocator may not unwind. But every refusal goes
//! through [`handle_alloc_error`], which may. So a jump to our own handler is written over it.

use std::alloc::{Layout, handle_alloc_error};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use std::{panic, ptr, thread};

use super::memory::Pages;
use super::patch::{self, JUMP_BYTES};

const SPARE_BYTES: usize = 128 << 10;

/// What the unwinding carries. It has no size, so it needs no memory.
pub struct Refused;

/// Memory that is held back for the moment when there is no other: a block of the allocator's, and
/// pages, since a thread that could get no heap of its own takes one for each allocation.
pub struct Spare(Mutex<Option<(Vec<u8>, Option<Pages>)>>);

/// Unwinding allocates a little.
pub static FOR_UNWINDING: Spare = Spare(Mutex::new(None));
/// So does saying in a file why its unit is missing.
pub static FOR_EXPLAINING: Spare = Spare(Mutex::new(None));

impl Spare {
    /// Takes as much of it as there is.
    pub fn hold(&self) {
        let sizes = || (0..6).map(|halvings| SPARE_BYTES >> halvings);
        let mut block = Vec::new();
        let _ = sizes().any(|bytes| block.try_reserve_exact(bytes / 4).is_ok());
        if let Ok(mut held) = self.0.try_lock() {
            *held = Some((block, sizes().find_map(Pages::new)));
        }
    }

    /// Returns whether any was held.
    pub fn release(&self) -> bool {
        self.0.try_lock().is_ok_and(|mut held| held.take().is_some())
    }
}

static HAS_HAPPENED: AtomicBool = AtomicBool::new(false);

#[inline]
pub fn has_happened() -> bool {
    HAS_HAPPENED.load(Relaxed)
}

/// Tells whether the thread is in code that catches the unwinding, and the bytes under our jump.
type Diversion = (fn() -> bool, [u8; JUMP_BYTES]);
static DIVERSION: OnceLock<Diversion> = OnceLock::new();

/// From now on a refusal unwinds wherever `is_caught`. On a system that lets no code be changed,
/// it still aborts.
pub fn unwind_where(is_caught: fn() -> bool) {
    static HAS_TRIED: AtomicBool = AtomicBool::new(false);
    unsafe extern "C" {
        /// The start of the function that holds the byte before this one.
        safe fn _Unwind_FindEnclosingFunction(end: usize) -> usize;
    }
    let site = (handle_alloc_error as *const ()).expose_provenance();
    if HAS_TRIED.swap(true, Relaxed) || _Unwind_FindEnclosingFunction(site + JUMP_BYTES) != site {
        return;
    }
    FOR_UNWINDING.hold();
    FOR_EXPLAINING.hold();
    // SAFETY: the function is long enough, and a thread that runs it is ending the process.
    unsafe {
        let code = ptr::with_exposed_provenance::<[u8; JUMP_BYTES]>(site).read();
        DIVERSION.get_or_init(|| (is_caught, code));
        let _ = patch::redirect(&[(site, handle as fn(Layout) -> ! as usize)]);
    }
}

fn handle(layout: Layout) -> ! {
    const MAX_WAITS: usize = 100_000;
    let Some(&(is_caught, code)) = DIVERSION.get() else { std::process::abort() };
    if is_caught() && !thread::panicking() {
        HAS_HAPPENED.store(true, Relaxed);
        // Another thread may be using the spare memory, and is about to put it back.
        (0..MAX_WAITS).take_while(|_| !FOR_UNWINDING.release()).for_each(|_| thread::yield_now());
        panic::resume_unwind(Box::new(Refused));
    }
    // A host that is written in Rust shares the function with us, and gets it back.
    // SAFETY: the bytes go back where they came from, and this thread has left them.
    match unsafe { patch::replace(handle_alloc_error as *const () as usize, code) } {
        Ok(()) => handle_alloc_error(layout),
        Err(_) => std::process::abort(),
    }
}
