//! Redirects functions in the running program.

use std::{io, ptr};

use super::arch::code;
pub use super::arch::code::JUMP_BYTES;
use super::elf::{Image, gnu_hash};
use super::loaded;
use super::memory::page_bytes;

/// Writes a jump at the start of each function: all of them or, on an error, none.
///
/// # Safety
/// Each pair is a function and a replacement with its signature. The functions are at least
/// [`JUMP_BYTES`] long, lie in one executable segment, and no thread is running them.
pub unsafe fn redirect(jumps: &[(usize, usize)]) -> io::Result<()> {
    // SAFETY: the caller's promise.
    unsafe { overwrite(jumps.iter().map(|&(site, target)| (site, code::jump_to(target)))) }
}

/// Sends other files' calls of these imported functions to ours.
///
/// # Safety
/// Each replacement has its function's signature, and the program has not started.
pub unsafe fn redirect_imports(functions: &[(&[u8], *const ())]) {
    // SAFETY: the caller's promise.
    loaded::visit(|image| unsafe { redirect_imports_of(image, functions) });
}

/// The same for one file's calls.
///
/// # Safety
/// As for [`redirect_imports`].
pub unsafe fn redirect_imports_of(image: &Image, functions: &[(&[u8], *const ())]) {
    if image.is_ours() {
        return;
    }
    for link in image.calls_out() {
        if let Some((_, ours)) = functions.iter().find(|(name, _)| link.name.is(name)) {
            link.set(ours.expose_provenance());
        }
    }
}

/// Has the dynamic linker answer with our function from now on, for links and for `dlsym`.
///
/// # Safety
/// It has the signature of the library's.
pub unsafe fn redirect_export(library: &Image, name: &[u8], ours: *const ()) {
    let Some(symbol) = library.definition(name, gnu_hash(name)) else { return };
    let place = (&raw const symbol.value).expose_provenance();
    let has = |flags| library.segments(libc::PT_LOAD, flags).any(|it| it.contains(&place));
    let allowed = |flag, protection| if has(flag) { protection } else { 0 };
    let usual = libc::PROT_READ
        | allowed(libc::PF_X, libc::PROT_EXEC)
        | allowed(libc::PF_W, libc::PROT_WRITE);
    let page = ptr::with_exposed_provenance_mut(place - place % page_bytes());
    // SAFETY: the word is aligned, and its page ends as it began. The dynamic linker adds the base back.
    unsafe {
        if libc::mprotect(page, page_bytes(), usual | libc::PROT_WRITE) == 0 {
            ptr::with_exposed_provenance_mut::<usize>(place)
                .write_volatile(ours.expose_provenance().wrapping_sub(library.base));
            libc::mprotect(page, page_bytes(), usual);
        }
    }
}

/// Writes other code, or puts back the bytes that a jump replaced.
///
/// # Safety
/// As for [`redirect`].
pub unsafe fn replace<const N: usize>(site: usize, code: [u8; N]) -> io::Result<()> {
    // SAFETY: the caller's promise.
    unsafe { overwrite([(site, code)].into_iter()) }
}

unsafe fn overwrite<const N: usize>(
    changes: impl Iterator<Item = (usize, [u8; N])> + Clone,
) -> io::Result<()> {
    let sites = || changes.clone().map(|(site, _)| site);
    let (Some(first), Some(last)) = (sites().min(), sites().max()) else { return Ok(()) };
    let start = first - first % page_bytes();
    let usual = libc::PROT_READ | libc::PROT_EXEC | code::added_protection(first);
    let protect = |protection| {
        let pages = ptr::with_exposed_provenance_mut(start);
        // SAFETY: the pages are code, and stay executable throughout. A system that
        // forbids new executable code thus refuses the first call, while nothing has changed.
        match unsafe { libc::mprotect(pages, last + N - start, protection) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    };
    protect(usual | libc::PROT_WRITE)?;
    for (site, bytes) in changes {
        // SAFETY: the site is writable now, and long enough by the caller's promise.
        unsafe { ptr::with_exposed_provenance_mut::<[u8; N]>(site).write(bytes) };
        code::flush(site..site + N);
    }
    // The code is in place, and works whether or not the pages become read-only again.
    let _ = protect(usual);
    Ok(())
}
