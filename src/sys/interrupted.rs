//! Tells whether a signal handler has interrupted the allocator, which it must then not use.

use std::ffi::{c_int, c_void};
use std::{mem, ptr};

type Step = extern "C" fn(frame: *mut c_void, search: &mut Search) -> c_int;

unsafe extern "C" {
    fn _Unwind_Backtrace(step: Step, search: &mut Search) -> c_int;
    fn _Unwind_GetRegionStart(frame: *mut c_void) -> usize;
}

#[repr(C)]
struct Search {
    functions: [usize; 4],
    is_found: bool,
}

/// Whether one of the allocator's functions is among this thread's callers. Allocates nothing.
pub fn is_in_allocator() -> bool {
    extern "C" fn step(frame: *mut c_void, search: &mut Search) -> c_int {
        // SAFETY: the unwinder passes a live frame.
        let function = unsafe { _Unwind_GetRegionStart(frame) };
        search.is_found |= function != 0 && search.functions.contains(&function);
        0
    }
    if !blocks_a_signal() {
        return false;
    }
    let mut search = Search { functions: allocator(), is_found: false };
    // SAFETY: the search outlives the call.
    unsafe { _Unwind_Backtrace(step, &mut search) };
    search.is_found
}

/// A handler's own signal is blocked while it runs, so an ordinary exit is spared the search.
fn blocks_a_signal() -> bool {
    // SAFETY: all zeroes is a valid signal set, and without a new mask the call only reads.
    unsafe {
        let mut mask: [u64; size_of::<libc::sigset_t>() / 8] = mem::zeroed();
        libc::pthread_sigmask(libc::SIG_BLOCK, ptr::null(), mask.as_mut_ptr().cast());
        mask[0] != 0
    }
}

fn allocator() -> [usize; 4] {
    let linked = [
        (c"malloc", libc::malloc as *const ()),
        (c"calloc", libc::calloc as *const ()),
        (c"realloc", libc::realloc as *const ()),
        (c"free", libc::free as *const ()),
    ];
    // Where there is a dynamic linker, our own references may lead to stubs.
    // SAFETY: the names are C strings.
    linked.map(|(name, function)| unsafe {
        match libc::getauxval(libc::AT_BASE) {
            0 => function.addr(),
            _ => libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()).addr(),
        }
    })
}
