//! Hears of an exit that runs no exit handlers: a call of `_exit` or `_Exit`.

use std::ffi::c_int;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::patch;

static HOOK: OnceLock<(fn(c_int), c_int)> = OnceLock::new();
static HAS_RUN: AtomicBool = AtomicBool::new(false);

/// Runs `hook` before the files that are loaded now end the process with a status up to `highest`.
/// Any other may come from a signal handler, where little is safe.
pub fn before(hook: fn(c_int), highest: c_int) {
    HOOK.get_or_init(|| (hook, highest));
    // SAFETY: `leave` has the signature of both.
    unsafe { patch::redirect_imports(&[(b"_exit", leave as _), (b"_Exit", leave as _)]) };
}

extern "C" fn leave(status: c_int) -> ! {
    let hook = HOOK.get().filter(|it| (0..=it.1).contains(&status));
    if let Some((hook, _)) = hook.filter(|_| !HAS_RUN.swap(true, Relaxed)) {
        hook(status);
    }
    // SAFETY: it is what the host asked for.
    unsafe { libc::_exit(status) }
}
