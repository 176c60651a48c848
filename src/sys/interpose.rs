//! Exports that step aside when their name belongs to someone else.
//!
//! A preloaded `statistics_init` would capture the calls of every program that happens to have a
//! function of that name, whatever its signature. So such an export is one indirect jump, and its
//! first call decides where the jump leads.

use std::ffi::{CStr, c_int, c_void};
use std::ptr::NonNull;
#[cfg(target_arch = "x86_64")]
use std::sync::{
    Mutex,
    atomic::{AtomicPtr, Ordering},
};

use super::image::Image;
use super::loaded;
#[cfg(target_arch = "x86_64")]
use super::process::preserving_errno;

/// The body of an export that yields to another library's function of the same name, unless
/// `$is_host` says that this other definition is the one we are here to replace.
///
/// The export must be `#[cfg_attr(target_arch = "x86_64", unsafe(naked))]`, and `$own` an
/// `extern "C"` function with the same signature. On other CPUs it always calls `$own`.
#[cfg(target_arch = "x86_64")]
macro_rules! yielding {
    ($name:expr, $is_host:expr, $own:path, ($($argument:ident),*)) => {{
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
    ($name:expr, $is_host:expr, $own:path, ($($argument:ident),*)) => {{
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

const SONAME: &CStr = c"libdropstat.so.0";

/// A symbol that is not ours, nor the C library's. "Ours" includes every loaded
/// `libdropstat.so`. No lookup leaves an error for `dlerror`.
#[derive(Clone, Copy, PartialEq)]
pub struct Definition(pub NonNull<c_void>);

impl Definition {
    /// The definition that ours hides in the program's global scope.
    pub fn next(name: &CStr) -> Option<Self> {
        Self::foreign(symbol(libc::RTLD_NEXT, name)?)
    }

    /// The next definition or, without one, any library's: the first that `is_wanted`.
    pub fn hidden(name: &CStr, is_wanted: impl Fn(Self) -> bool) -> Option<Self> {
        let next = Self::next(name).filter(|&next| is_wanted(next));
        next.or_else(|| Self::all(name).into_iter().find(|&found| is_wanted(found)))
    }

    /// Looks `name` up in this definition's library and those it depends on.
    pub fn sibling(self, name: &CStr) -> Option<Self> {
        Self::seen_from(self.address(), name)
    }

    /// Keeps the definition's library loaded for good, so that the address can be stored.
    pub fn pinned(self) -> Self {
        if let Some(object) = loaded::object_at(self.address()) {
            with_library(&object.file, libc::RTLD_NODELETE, |_| Some(()));
        }
        self
    }

    fn address(self) -> usize {
        self.0.addr().get()
    }

    /// Each library's definition, in the order of loading.
    fn all(name: &CStr) -> Vec<Self> {
        let own = |object: &loaded::Object| {
            Self::in_library(&object.file, name)
                .filter(|it| object.addresses.contains(&it.address()))
        };
        loaded::objects().iter().filter_map(own).collect()
    }

    fn seen_from(address: usize, name: &CStr) -> Option<Self> {
        Self::in_library(&loaded::object_at(address)?.file, name)
    }

    fn in_library(file: &CStr, name: &CStr) -> Option<Self> {
        Self::foreign(library_symbol(file, name)?)
    }

    fn foreign(address: NonNull<c_void>) -> Option<Self> {
        (!is_ours(address) && !Image::is_in_library(address.addr().get(), SONAME))
            .then_some(Self(address))
    }
}

fn is_ours(address: NonNull<c_void>) -> bool {
    let ours = loaded::object_at(is_ours as *const () as usize);
    ours.is_some_and(|ours| ours.addresses.contains(&address.addr().get()))
}

fn library_symbol(file: &CStr, name: &CStr) -> Option<NonNull<c_void>> {
    with_library(file, 0, |library| symbol(library, name))
}

/// Runs `work` on the handle of a library that is already loaded.
fn with_library<T>(
    file: &CStr,
    flags: c_int,
    work: impl FnOnce(*mut c_void) -> Option<T>,
) -> Option<T> {
    // SAFETY: the name is a C string. NOLOAD opens only what is loaded, so no constructor runs.
    let library =
        unsafe { libc::dlopen(file.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD | flags) };
    let library = found(library)?.as_ptr();
    let result = work(library);
    // SAFETY: gives back the reference taken above.
    unsafe { libc::dlclose(library) };
    result
}

fn symbol(scope: *mut c_void, name: &CStr) -> Option<NonNull<c_void>> {
    // SAFETY: the scope is a live handle or a pseudo-handle, and the name a C string.
    found(unsafe { libc::dlsym(scope, name.as_ptr()) })
}

fn found(result: *mut c_void) -> Option<NonNull<c_void>> {
    if result.is_null() {
        // SAFETY: only clears the error of our failed lookup, which the host must not see.
        unsafe { libc::dlerror() };
    }
    NonNull::new(result)
}

/// The state behind one yielding export.
#[cfg(target_arch = "x86_64")]
#[repr(C)]
pub struct Export {
    /// Where the export jumps: to `resolve_and_jump` until the answer can no longer change. It
    /// comes first, for the assembly.
    target: AtomicPtr<c_void>,
    own: AtomicPtr<c_void>,
    name: &'static CStr,
    is_host: fn(Definition) -> bool,
    /// An answer that holds for every caller while `loaded::generation` keeps this value. The lock
    /// is only ever tried, so a forked child cannot hang on it.
    meanwhile: Mutex<Option<(u64, usize)>>,
}

#[cfg(target_arch = "x86_64")]
impl Export {
    pub const fn new(
        name: &'static CStr,
        own: *mut c_void,
        is_host: fn(Definition) -> bool,
    ) -> Self {
        let target = AtomicPtr::new(resolve_and_jump as *mut c_void);
        Self { target, own: AtomicPtr::new(own), name, is_host, meanwhile: Mutex::new(None) }
    }

    extern "C" fn resolve(&self, caller: usize) -> usize {
        let generation = loaded::generation();
        match self.meanwhile.try_lock().ok().and_then(|answer| *answer) {
            Some((valid_in, target)) if valid_in == generation => target,
            _ => preserving_errno(|| self.look_up(caller, generation)),
        }
    }

    fn look_up(&self, caller: usize, generation: u64) -> usize {
        let own = self.own.load(Ordering::Relaxed);
        let candidates = self.candidates();
        let target_for = |it: Definition| if (self.is_host)(it) { own } else { it.0.as_ptr() };
        let (target, is_final) = match candidates[..] {
            [only] if !(self.is_host)(only) => {
                (only.0.as_ptr(), loaded::is_permanent(only.address()))
            }
            // Each plugin gets its own. A tail call hides its maker, who is then taken to be the
            // plugin loaded last.
            [.., last] if !candidates.iter().all(|&it| (self.is_host)(it)) => {
                let callers = Definition::seen_from(caller, self.name);
                return target_for(callers.unwrap_or(last)).expose_provenance();
            }
            _ => (own, true),
        };
        if is_final {
            self.target.store(target, Ordering::Relaxed);
        } else if let Ok(mut answer) = self.meanwhile.try_lock() {
            *answer = Some((generation, target.expose_provenance()));
        }
        target.expose_provenance()
    }

    /// The definitions that a call could have reached without us.
    fn candidates(&self) -> Vec<Definition> {
        match Definition::next(self.name) {
            Some(global) => vec![global],
            None if library_symbol(SONAME, self.name).is_some_and(is_ours) => {
                Definition::all(self.name)
            }
            // Whoever linked the archive in chose it over plugins, which may each hold a copy too.
            None => Vec::new(),
        }
    }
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
