//! Loads `libdropstat.so`, which lies beside the loader.

use core::ffi::{c_char, c_int, c_void};
use core::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use core::{mem, ptr};

use crate::c::{self, Buffer, Text};
use crate::elf::Image;
use crate::{images, names, tell};

pub const SONAME: &[u8] = b"libdropstat.so.0";

const RTLD_LAZY: c_int = 1;

static LOADER_PATH: AtomicPtr<c_char> = AtomicPtr::new(ptr::null_mut());

/// Whether other objects can see the library's exports.
#[derive(Clone, Copy)]
pub enum Scope {
    Private = 0,
    Global = 0x100,
}

/// Shows that the library is loaded.
#[derive(Clone, Copy)]
pub struct Library(());

impl Library {
    pub fn ask<T>(self, question: impl Fn(&Image) -> Option<T>) -> Option<T> {
        images::find(|object| object.has_soname(SONAME).then(|| question(object)))?
    }
}

/// The copy that the process has already, or else ours. If neither, `run` is told why.
pub fn load(scope: Scope) -> Option<Library> {
    let path = Library(()).ask(|library| Buffer::joining(&[library.path.bytes()]));
    let outcome = path.or_else(beside_the_loader).ok_or(&b"its path is too long"[..]);
    match outcome.and_then(|path| open(&path, scope)) {
        Ok(()) => Some(Library(())),
        Err(why) => {
            tell::cannot_load(why);
            None
        }
    }
}

/// Notes where the loader lies, since a forked child must not ask the dynamic linker.
pub fn note_path() -> Option<Text> {
    let here = note_path as *const () as usize;
    let path = images::find(|object| object.holds(here).then_some(object.path))?;
    LOADER_PATH.store(path.pointer().cast_mut(), Relaxed);
    Some(path)
}

/// False in a container or a sandbox, where the dynamic linker would complain of the preload.
pub fn is_within_reach() -> bool {
    const READABLE: c_int = 4;
    let path = LOADER_PATH.load(Relaxed);
    // SAFETY: it is the dynamic linker's string, which lasts as long as the loader.
    !path.is_null() && unsafe { c::access(path, READABLE) } == 0
}

fn beside_the_loader() -> Option<Buffer> {
    let loader = note_path()?.bytes();
    Buffer::joining(&[loader.strip_suffix(names::file_name(loader))?, b"libdropstat.so"])
}

fn open(path: &Buffer, scope: Scope) -> Result<(), &'static [u8]> {
    type Open = unsafe extern "C" fn(*const c_char, c_int) -> *mut c_void;
    type Error = unsafe extern "C" fn() -> *const c_char;
    // An import would tie the loader to glibc 2.34, which took these over from libdl.
    let in_libc = |name: &[u8]| {
        images::find(|it| {
            it.has_soname(b"libc.so.6").then(|| it.symbol(name).map(|code| code.start))
        })?
    };
    let (dlopen, dlerror) =
        in_libc(b"dlopen").zip(in_libc(b"dlerror")).ok_or(&b"this glibc is too old for it"[..])?;
    // SAFETY: those are the two functions' types, and a failure leaves a message.
    unsafe {
        if mem::transmute::<usize, Open>(dlopen)(path.pointer(), RTLD_LAZY | scope as c_int)
            .is_null()
        {
            return Err(Text::new(mem::transmute::<usize, Error>(dlerror)()).bytes());
        }
    }
    Ok(())
}
