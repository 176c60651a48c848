//! The functions of clang and LLVM that we call. A C++ name spells its arguments, so one that is
//! there has the signature that we expect.

#![allow(unsafe_code)]

use std::ffi::c_void;
use std::mem::{MaybeUninit, transmute};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::slice;

use crate::sys::image::{self, address_of};
use crate::sys::patch;

pub const CLEAN_UP: &[u8] = b"_ZN4llvm24timeTraceProfilerCleanupEv";
const FINISH_THREAD: &[u8] = b"_ZN4llvm29timeTraceProfilerFinishThreadEv";
const INSTANCE: &[u8] = b"_ZN4llvm28getTimeTraceProfilerInstanceEv";
const START: &[u8] = b"_ZN4llvm27timeTraceProfilerInitializeEjNS_9StringRefE";
/// From LLVM 19, with a flag that asks for more detail.
const START_WITH_FLAG: &[u8] = b"_ZN4llvm27timeTraceProfilerInitializeEjNS_9StringRefEb";
const WRITE: &[u8] = b"_ZN4llvm22timeTraceProfilerWriteENS_9StringRefES0_";
const VERSION: &[u8] = b"_ZN5clang19getClangFullVersionB5cxx11Ev";
/// `std::chrono::steady_clock::now`, in libstdc++ and in libc++.
const CLOCKS: [&[u8]; 2] =
    [b"_ZNSt6chrono3_V212steady_clock3nowEv", b"_ZNSt3__16chrono12steady_clock3nowEv"];

/// Large enough to be returned through memory, as a C++ object with a destructor is.
#[repr(C)]
struct Object([MaybeUninit<usize>; 4]);

/// `14.0.6`, from `Debian clang version 14.0.6 (...)`.
pub fn version() -> Option<String> {
    // SAFETY: it returns a `std::string`, which starts with its address and its length. At 16 bytes
    // or more the text lies outside the object, and is never freed.
    let text = unsafe {
        let Object([start, length, ..]) =
            transmute::<usize, unsafe extern "C" fn() -> Object>(address_of(VERSION)?)();
        let (start, length) = (start.assume_init(), length.assume_init());
        (length >= 16)
            .then(|| slice::from_raw_parts(std::ptr::with_exposed_provenance(start), length))?
    };
    Some(str::from_utf8(text).ok()?.split_once("version ")?.1.split(' ').next()?.into())
}

/// LLVM's time profiler, which is behind `-ftime-trace`. Each thread has its own.
#[repr(C)]
pub struct Profiler {
    instance: unsafe extern "C" fn() -> *const c_void,
    start: unsafe extern "C" fn(u32, *const u8, usize, bool),
    write: unsafe extern "C" fn(*const u8, usize, *const u8, usize) -> Object,
}

impl Profiler {
    pub fn find() -> Option<Self> {
        let start = address_of(START_WITH_FLAG).or_else(|| address_of(START))?;
        let (instance, write) = (address_of(INSTANCE)?, address_of(WRITE)?);
        address_of(CLEAN_UP).and(address_of(FINISH_THREAD))?;
        // SAFETY: these are their signatures. The older `start` ignores its last argument.
        Some(unsafe { transmute::<[usize; 3], Self>([instance, start, write]) })
    }

    pub fn is_on(&self) -> bool {
        // SAFETY: it only reads a variable.
        !unsafe { (self.instance)() }.is_null()
    }

    /// Events that take less than this are left out.
    pub fn start(&self, least_microseconds: u32) {
        // SAFETY: the name is only copied.
        unsafe { (self.start)(least_microseconds, b"clang".as_ptr(), 5, false) }
    }

    /// Call it while the profiler is on, and no event is open. A failure leaves the file empty.
    pub fn write(&self, file: &Path) {
        let path = file.as_os_str().as_bytes();
        // SAFETY: it takes two paths, each with its length. Any error that it returns is leaked.
        unsafe { (self.write)(path.as_ptr(), path.len(), path.as_ptr(), path.len()) };
    }

    /// Has LLVM ask `now` for the nanoseconds of its steady clock.
    pub fn replace_clock(&self, now: extern "C" fn() -> u64) {
        image::with_file_at(self.start as usize, |llvm| {
            // SAFETY: a time point is returned as its one integer. clang has one thread so far.
            unsafe {
                patch::redirect_imports_of(llvm, &CLOCKS.map(|name| (name, now as *const ())))
            };
        });
    }
}

pub fn clean_up_profiler() {
    // Before LLVM 14, cleaning up alone leaves the thread pointing at what it has freed.
    for function in [FINISH_THREAD, CLEAN_UP].into_iter().filter_map(address_of) {
        // SAFETY: that is the signature of both.
        unsafe { transmute::<usize, unsafe extern "C" fn()>(function)() };
    }
}
