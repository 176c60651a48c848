//! Exports that step aside when their name belongs to someone else.
//!
//! A preloaded `statistics_init` would capture the calls of every program that happens to have a
//! function of that name, whatever its signature. So such an export is one indirect jump, and its
//! first call decides where the jump leads.

use std::ffi::{CStr, CString, c_int, c_void};
use std::mem;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicPtr, Ordering};

use super::process::preserving_errno;

/// The body of an export that yields to another library's function of the same name, unless
/// `$is_host` says that this other definition is the one we are here to replace.
///
/// The export must be `#[cfg_attr(target_arch = "x86_64", unsafe(naked))]`, and `$own` an
/// `extern "C"` function with the same signature. On other CPUs it always calls `$own`.
#[cfg(target_arch = "x86_64")]
macro_rules! yielding {
    ($name:literal, $is_host:expr, $own:path, ($($argument:ident),*)) => {{
        static EXPORT: $crate::sys::interpose::Export =
            $crate::sys::interpose::Export::new($name, $own as *mut _, $is_host);
        std::arch::naked_asm!(
            "mov r11, qword ptr [rip + {export}@GOTPCREL]",
            "jmp qword ptr [r11]",
            export = sym EXPORT,
        )
    }};
}

#[cfg(not(target_arch = "x86_64"))]
macro_rules! yielding {
    ($name:literal, $is_host:expr, $own:path, ($($argument:ident),*)) => {{
        let _: fn($crate::sys::interpose::Definition) -> bool = $is_host;
        let own = $own as unsafe extern "C" fn($($crate::sys::interpose::inferred!($argument)),*) -> _;
        // SAFETY: the export's caller meets the same obligations.
        unsafe { own($($argument),*) }
    }};
}

#[cfg(not(target_arch = "x86_64"))]
macro_rules! inferred {
    ($argument:ident) => {
        _
    };
}

#[cfg(not(target_arch = "x86_64"))]
pub(crate) use inferred;
pub(crate) use yielding;

/// A symbol of a loaded library other than ours.
#[derive(Clone, Copy)]
pub struct Definition(pub NonNull<c_void>);

impl Definition {
    /// The definition that ours hides in the program's global scope.
    pub fn next(name: &CStr) -> Option<Self> {
        // SAFETY: the name is a C string.
        Self::foreign(unsafe { libc::dlsym(libc::RTLD_NEXT, name.as_ptr()) })
    }

    /// Looks `name` up in this definition's library and those it depends on.
    pub fn sibling(self, name: &CStr) -> Option<Self> {
        Self::seen_from(self.0.as_ptr(), name)
    }

    fn seen_from(address: *const c_void, name: &CStr) -> Option<Self> {
        // SAFETY: the loader's record of a file name is a C string.
        Self::in_library(unsafe { CStr::from_ptr(object_at(address)?.dli_fname) }, name)
    }

    fn in_library(file: &CStr, name: &CStr) -> Option<Self> {
        // SAFETY: both are C strings. NOLOAD opens only what is loaded, so no constructor runs.
        unsafe {
            let library = libc::dlopen(file.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            let library = NonNull::new(library)?.as_ptr();
            let address = libc::dlsym(library, name.as_ptr());
            libc::dlclose(library);
            Self::foreign(address)
        }
    }

    fn foreign(address: *mut c_void) -> Option<Self> {
        let ours = object_at(object_at as *const c_void).map(|object| object.dli_fbase);
        (Some(object_at(address)?.dli_fbase) != ours).then_some(Self(NonNull::new(address)?))
    }
}

fn object_at(address: *const c_void) -> Option<libc::Dl_info> {
    // SAFETY: all zeroes is a valid Dl_info, and dladdr only compares the address.
    unsafe {
        let mut object: libc::Dl_info = mem::zeroed();
        (libc::dladdr(address, &mut object) != 0 && !object.dli_fname.is_null()).then_some(object)
    }
}

/// The state behind one yielding export.
#[cfg(target_arch = "x86_64")]
#[repr(C)]
pub struct Export {
    /// Where the export jumps. It comes first, for the assembly.
    target: AtomicPtr<c_void>,
    own: AtomicPtr<c_void>,
    name: &'static CStr,
    is_host: fn(Definition) -> bool,
}

#[cfg(target_arch = "x86_64")]
impl Export {
    pub const fn new(
        name: &'static CStr,
        own: *mut c_void,
        is_host: fn(Definition) -> bool,
    ) -> Self {
        let target = AtomicPtr::new(resolve_and_jump as *mut c_void);
        Self { target, own: AtomicPtr::new(own), name, is_host }
    }

    extern "C" fn resolve(&self, caller: *const c_void) -> *mut c_void {
        preserving_errno(|| {
            let global = Definition::next(self.name);
            // A tail call hides the caller, so a plugin may have to be found by searching.
            let other = global.or_else(|| Definition::seen_from(caller, self.name)).or_else(|| {
                loaded_libraries().iter().find_map(|file| Definition::in_library(file, self.name))
            });
            let foreign = other.filter(|&definition| !(self.is_host)(definition));
            // SAFETY: only clears the error of our failed lookups, which the host must not see.
            unsafe { libc::dlerror() };
            let target = foreign.map_or(self.own.load(Ordering::Relaxed), |found| found.0.as_ptr());
            // A plugin's definition is looked up at each call: it can be unloaded, or be one of two.
            if global.is_some() || foreign.is_none() {
                self.target.store(target, Ordering::Relaxed);
            }
            target
        })
    }
}

#[cfg(target_arch = "x86_64")]
fn loaded_libraries() -> Vec<CString> {
    unsafe extern "C" fn note(
        object: *mut libc::dl_phdr_info,
        _: usize,
        files: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid record, and `files` is the vector below.
        let (file, files) =
            unsafe { (CStr::from_ptr((*object).dlpi_name), &mut *files.cast::<Vec<CString>>()) };
        if !file.is_empty() {
            files.push(file.to_owned());
        }
        0
    }
    let mut files = Vec::new();
    // SAFETY: the vector outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(note), ptr::from_mut(&mut files).cast()) };
    files
}

/// Entered with an `Export` in r11 and any function's arguments, which it must not disturb.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
unsafe extern "C" fn resolve_and_jump() {
    std::arch::naked_asm!(
        "push rdi; push rsi; push rdx; push rcx; push r8; push r9; push rax",
        "sub rsp, 512",
        "fxsave [rsp]",
        "mov rdi, r11",
        "mov rsi, [rsp + 512 + 7 * 8]",
        "call {resolve}",
        "mov r11, rax",
        "fxrstor [rsp]",
        "add rsp, 512",
        "pop rax; pop r9; pop r8; pop rcx; pop rdx; pop rsi; pop rdi",
        "jmp r11",
        resolve = sym Export::resolve,
    )
}
