//! Gives way to a program under a memory limit, by starting it afresh without the library.
//!
//! The library's code and tables count against the limit, and only `exec` gives them all back. That
//! happens when the program is first refused memory, before it hears of it.

use std::ffi::{CString, OsString, c_char, c_int, c_void};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};
use std::{env, mem};

use super::out_of_memory::FOR_EXPLAINING;
use super::{guard, lock, memory, patch, process, thread};

pub const WHY: &str = "it came too near its memory limit, and so ran without dropstat";
/// Holds the id of the process that has been restarted. The loader reads it too.
const MARK: &str = "DROPSTAT_GAVE_WAY";
/// With less room than this we give way at once. Loading a plugin fails where we cannot see it.
const LEAST_ROOM: usize = 8 << 20;
/// The same for a program that cannot be restarted once it has begun.
const LEAST_ROOM_WITH_NO_WAY_BACK: usize = 1 << 30;

/// The process that may be restarted, or 0. Its forked children may not.
static PROCESS: AtomicU32 = AtomicU32::new(0);
/// It stays locked during a restart, so another thread that is refused memory waits.
static RESTART: Mutex<Option<Restart>> = Mutex::new(None);

/// All that `exec` needs, made while there is memory.
struct Restart {
    program: CString,
    arguments: Vec<usize>,
    environment: Vec<usize>,
    record_loss: fn(),
}

/// Whether this process has been restarted, and must be left alone.
pub fn has_happened() -> bool {
    env::var(MARK).is_ok_and(|id| id.parse() == Ok(std::process::id()))
}

/// Call it under a memory limit, before the program's own code starts. `can_run_twice` says that
/// the program uses up nothing as it goes, such as a pipe.
pub fn when_memory_runs_out(arguments: &[OsString], can_run_twice: bool, record_loss: fn()) {
    let setting = |(name, value): (OsString, OsString)| [name, value].join("=".as_ref());
    let mark = format!("{MARK}={}", std::process::id()).into();
    *lock(&RESTART) = Some(Restart {
        program: CString::new(process::program_path().as_os_str().as_bytes()).unwrap_or_default(),
        arguments: c_array(arguments.iter().cloned()),
        environment: c_array(env::vars_os().filter(|it| it.0 != MARK).map(setting).chain([mark])),
        record_loss,
    });
    if !memory::has_room_for(if can_run_twice { LEAST_ROOM } else { LEAST_ROOM_WITH_NO_WAY_BACK }) {
        restart(lock(&RESTART), true);
    } else if can_run_twice {
        PROCESS.store(std::process::id(), Relaxed);
        thread::provide_signal_stack();
        watch_stack();
        // SAFETY: each has the signature of its namesake, and the program has not started.
        unsafe {
            patch::redirect_imports(&[
                (b"malloc", malloc as _),
                (b"calloc", calloc as _),
                (b"realloc", realloc as _),
                (b"mmap", mmap as _),
                (b"mmap64", mmap as _),
                (b"signal", signal as _),
            ]);
        }
    }
}

/// Call it when the program has done its work.
pub fn call_off() {
    PROCESS.store(0, Relaxed);
}

/// Pointers to strings that are never freed, and then null.
fn c_array(strings: impl Iterator<Item = OsString>) -> Vec<usize> {
    let leak = |it: OsString| CString::new(it.into_vec()).unwrap_or_default().into_raw();
    strings.map(|it| leak(it).expose_provenance()).chain([0]).collect()
}

/// Returns only if the program must go on as it is.
fn restart(mut restart: MutexGuard<Option<Restart>>, may_record: bool) {
    let Some(Restart { program, arguments, environment, record_loss }) = restart.take() else {
        return;
    };
    if may_record {
        FOR_EXPLAINING.release();
        guard::shielded(record_loss);
    }
    let [arguments, environment] =
        [&arguments, &environment].map(|it| it.as_ptr().cast::<*const c_char>());
    // SAFETY: both are arrays of C strings that end with null.
    unsafe { libc::execve(program.as_ptr(), arguments, environment) };
}

#[cold]
fn restart_now() {
    if PROCESS.load(Relaxed) == std::process::id() {
        // Our own work may be what has the lock, or one that recording the loss would need.
        let is_ours = guard::is_inside();
        let turn = if is_ours { RESTART.try_lock().ok() } else { Some(lock(&RESTART)) };
        process::preserving_errno(|| turn.map(|turn| restart(turn, !is_ours)));
    }
}

/// Defines functions that pass a call on, and restart if it gives the address that means failure.
macro_rules! watched {
    ($($name:ident($($argument:ident: $type:ty),*) = $real:path, $failure:expr;)*) => {$(
        pub unsafe extern "C" fn $name($($argument: $type),*) -> *mut c_void {
            // SAFETY: it is the call that the program made.
            let block = unsafe { $real($($argument),*) };
            if block.addr() == $failure && memory::was_refused() {
                restart_now();
            }
            block
        }
    )*};
}

watched! {
    malloc(bytes: usize) = libc::malloc, 0;
    calloc(count: usize, bytes: usize) = libc::calloc, 0;
    realloc(old: *mut c_void, bytes: usize) = libc::realloc, 0;
    mmap(at: *mut c_void, bytes: usize, access: c_int, flags: c_int, file: c_int, offset: i64) =
        libc::mmap64, libc::MAP_FAILED.addr();
}

/// What the program wants done on a segmentation fault.
static THEIR_HANDLER: AtomicUsize = AtomicUsize::new(libc::SIG_DFL);

/// A stack that is refused memory faults. So our handler goes in front of the program's.
fn watch_stack() {
    extern "C" fn on_fault(signal: c_int, info: &libc::siginfo_t) {
        let was_sent = info.si_code <= 0;
        if !was_sent && !memory::has_room_for(LEAST_ROOM) {
            restart_now();
        }
        // SAFETY: the handler is the program's own. A real fault happens again once we return.
        unsafe {
            libc::signal(signal, THEIR_HANDLER.load(Relaxed));
            if was_sent {
                libc::raise(signal);
            }
        }
    }
    // SAFETY: zeros are valid for both, and the library is never unloaded.
    unsafe {
        let [mut ours, mut theirs]: [libc::sigaction; 2] = mem::zeroed();
        ours.sa_sigaction = on_fault as *const () as usize;
        // A signal that is blocked would stay so in the restarted program.
        ours.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER;
        libc::sigaction(libc::SIGSEGV, &ours, &mut theirs);
        THEIR_HANDLER.store(theirs.sa_sigaction, Relaxed);
    }
}

unsafe extern "C" fn signal(number: c_int, handler: libc::sighandler_t) -> libc::sighandler_t {
    match number {
        libc::SIGSEGV => THEIR_HANDLER.swap(handler, Relaxed),
        // SAFETY: it is the call that the program made.
        _ => unsafe { libc::signal(number, handler) },
    }
}
