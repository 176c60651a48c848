//! Exports that step aside when their name belongs to someone else.
//!
//! A preloaded `statistics_init` would capture the calls of every program that happens to have a
//! function of that name, whatever its signature. So such an export is one indirect jump, and its
//! first call decides where the jump leads.

mod export;
mod variables;

use std::ffi::{CStr, c_int, c_void};
use std::ptr::{self, NonNull};

pub use export::Export;

use super::image::{Image, Lookup};
use super::loaded;

/// The body of an export that yields to another library's function of the same name, unless
/// `$is_host` says that this other definition is the one we are here to replace.
///
/// The export must be naked, and `$own` an `extern "C"` function with the same signature.
macro_rules! yielding {
    ($name:expr, $is_host:expr, $own:path) => {{
        static EXPORT: $crate::sys::interpose::Export =
            $crate::sys::interpose::Export::new($name, $own as *mut _, $is_host);
        $crate::sys::arch::calls::jump_through!(EXPORT)
    }};
}

pub(crate) use yielding;

const SONAME: &[u8] = b"libdropstat.so.0";

/// A symbol that is not ours, nor the C library's. "Ours" includes every loaded
/// `libdropstat.so`. No lookup leaves an error for `dlerror`.
#[derive(Clone, Copy, PartialEq)]
pub struct Definition(pub NonNull<c_void>);

impl Definition {
    /// The definition that ours hides in the program's global scope.
    fn next(name: &CStr) -> Option<Self> {
        Self::foreign(symbol(libc::RTLD_NEXT, name)?)
    }

    /// The next definition or, without one, any library's: the first that `is_wanted`.
    pub fn hidden(name: &CStr, is_wanted: impl Fn(Self) -> bool) -> Option<Self> {
        let all = Self::all(name);
        let next = (all.len() > 1).then(|| Self::next(name)).flatten();
        next.into_iter().chain(all).find(|&found| is_wanted(found))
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
        let mut lookups = Vec::new();
        loaded::visit(|image| {
            let inside = image.segments(libc::PT_LOAD, 0).next().unwrap_or_default().start;
            lookups.push((inside, image.look_up(name.to_bytes())));
        });
        let own = |(inside, lookup)| match lookup {
            Lookup::Absent => None,
            Lookup::At(address) => {
                Self::foreign(NonNull::new(ptr::with_exposed_provenance_mut(address))?)
            }
            Lookup::Unknown => {
                let object = loaded::object_at(inside)?;
                Self::in_library(&object.file, name)
                    .filter(|it| object.addresses.contains(&it.address()))
            }
        };
        lookups.into_iter().filter_map(own).collect()
    }

    fn seen_from(address: usize, name: &CStr) -> Option<Self> {
        let (object, all) = (loaded::object_at(address)?, Self::all(name));
        let own = all.iter().find(|it| object.addresses.contains(&it.address()));
        if own.is_some() || all.is_empty() {
            own.copied()
        } else {
            Self::in_library(&object.file, name)
        }
    }

    fn in_library(file: &CStr, name: &CStr) -> Option<Self> {
        Self::foreign(with_library(file, 0, |library| symbol(library, name))?)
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
