//! Puts a wrapper around a function of the running program, or of a library that it has loaded.

use std::ptr;

use super::arch::code::{self, JUMP_BYTES, NEAR_JUMP_BYTES};
use super::image::{self, Image};
use super::memory::{self, page_bytes};
use super::patch;

/// Where the copy of the function's first instructions lies, after the jump to the wrapper.
const COPY: usize = JUMP_BYTES.next_multiple_of(16);

pub struct Detour {
    function: usize,
    first_bytes: [u8; NEAR_JUMP_BYTES],
    /// Call this as the function itself.
    pub original: usize,
}

impl Detour {
    /// `None` if the function starts with an instruction that we cannot move, or no code may be made.
    ///
    /// # Safety
    /// The wrapper has the function's signature, and no thread is in the function's first instructions.
    pub unsafe fn new(function: usize, wrapper: *const ()) -> Option<Self> {
        // SAFETY: the caller's promise.
        image::with_file_at(function, |file| unsafe { Self::within(file, function, wrapper) })?
    }

    unsafe fn within(file: &Image, function: usize, wrapper: *const ()) -> Option<Self> {
        let (start, segment) = file.code_around(function)?;
        let body = &segment[function - start..];
        // Libraries lie close together, and the system puts a new page among them.
        let page = memory::map_below(file.segments(libc::PT_LOAD, 0).next()?.start)
            .or_else(|| memory::map(page_bytes(), libc::MAP_PRIVATE))?;
        let (at, original) = (page.addr().get(), page.expose_provenance().get() + COPY);
        let mut bytes = Vec::from(code::jump_to(wrapper.expose_provenance()));
        bytes.resize(COPY, 0);
        bytes.extend(code::moved(body, function, original)?);
        bytes.extend(code::near_jump(at + bytes.len(), function + bytes.len() - COPY)?);
        let (first_bytes, jump) = (*body.first_chunk()?, code::near_jump(function, at)?);
        // SAFETY: the page is ours. The jump covers only instructions that have been copied.
        unsafe {
            ptr::copy_nonoverlapping(bytes.as_ptr(), page.as_ptr().cast(), bytes.len());
            code::flush(at..at + bytes.len());
            let protection = libc::PROT_READ | libc::PROT_EXEC;
            (libc::mprotect(page.as_ptr(), page_bytes(), protection) == 0).then_some(())?;
            patch::replace(function, jump).ok()?;
        }
        Some(Self { function, first_bytes, original })
    }

    /// A call that is under way goes on.
    ///
    /// # Safety
    /// No thread is at the function's start.
    pub unsafe fn remove(self) {
        // SAFETY: the bytes go back where they came from. If they cannot, the wrapper stays.
        let _ = unsafe { patch::replace(self.function, self.first_bytes) };
    }
}
