//! Hears of an exit that runs no exit handlers: a call of `_exit` or `_Exit`.

use std::ffi::c_int;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::patch;

static HOOK: OnceLock<fn()> = OnceLock::new();
static HAS_RUN: AtomicBool = AtomicBool::new(false);

/// Runs `hook` before the files that are loaded now end the process with a status of 0.
/// Any other status may come from a signal handler, where little is safe.
pub fn before_success(hook: fn()) {
    HOOK.get_or_init(|| hook);
    // SAFETY: `leave` has the signature of both.
    unsafe { patch::redirect_imports(&[(b"_exit", leave as _), (b"_Exit", leave as _)]) };
}

extern "C" fn leave(status: c_int) -> ! {
    if let Some(hook) = HOOK.get().filter(|_| status == 0 && !HAS_RUN.swap(true, Relaxed)) {
        hook();
    }
    // SAFETY: it is what the host asked for.
    unsafe { libc::_exit(status) }
}
