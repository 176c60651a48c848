//! Lets ccache or sccache use its cache for a compile whose figures `run` has kept. Otherwise the
//! variables that `run` has set make it compile again. `src/run/cache` is the other side.

use core::ffi::{CStr, c_char, c_int};
use core::ptr;
use core::sync::atomic::{AtomicPtr, AtomicU32, Ordering::Relaxed};

use crate::c::{self, Buffer, List, ShortBuffer};
use crate::environment::variable;
use crate::{names, tell};

const RECACHE: [&CStr; 2] = [c"CCACHE_RECACHE", c"SCCACHE_RECACHE"];
const TICKET: &CStr = c"DROPSTAT_TICKET";

/// The process that has a ticket, and its arguments.
static HOLDER: AtomicU32 = AtomicU32::new(0);
static ARGUMENTS: AtomicPtr<*const c_char> = AtomicPtr::new(ptr::null_mut());

unsafe extern "C" {
    fn setenv(name: *const c_char, value: *const c_char, replaces: c_int) -> c_int;
    fn unsetenv(name: *const c_char) -> c_int;
    fn __cxa_atexit(call: extern "C" fn(usize), subject: usize, owner: usize) -> c_int;
}

/// Call it before a program starts that has been asked to compile.
pub fn ask(arguments: List) -> Option<()> {
    let program = Buffer::link(c"/proc/self/exe")?;
    matches!(names::file_name(program.bytes()), b"ccache" | b"sccache").then_some(())?;
    let question = ShortBuffer::of(&[b"ticket\0", variable(c"DROPSTAT_DIR")?])?;
    let answer = tell::ask_of_command(question.bytes(), program.bytes(), arguments)?;
    let (&is_kept, ticket) = answer.bytes().split_first()?;
    HOLDER.store(c::getpid(), Relaxed);
    ARGUMENTS.store(arguments.first().cast_mut(), Relaxed);
    // SAFETY: all are C strings, and the program has no other thread yet.
    unsafe {
        (__cxa_atexit(settle, 0, 0) == 0).then_some(())?;
        setenv(TICKET.as_ptr(), ticket.as_ptr().cast(), 1);
        if is_kept == b'y' {
            RECACHE.iter().for_each(|name| _ = unsetenv(name.as_ptr()));
        }
    }
    Some(())
}

/// The object is now in place. If it is not the one that the figures came from, this starts over.
extern "C" fn settle(_: usize) {
    let ticket = crate::settings::get(TICKET).filter(|_| HOLDER.load(Relaxed) == c::getpid());
    if ticket.and_then(|it| tell::ask([b"settle\0", it])).is_some_and(|it| it.bytes() == b"again") {
        // SAFETY: the arguments are the process's own. The loader puts the variables back.
        unsafe { crate::exec::execv(c"/proc/self/exe".as_ptr(), ARGUMENTS.load(Relaxed)) };
    }
}
