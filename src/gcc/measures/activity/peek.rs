//! Reads memory that may be freed, half written or not there at all, without ever faulting.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::{ptr, slice};

/// No machine has smaller pages, so a block of this size is readable as a whole or not at all.
const BLOCK_BYTES: usize = 4096;
const REMEMBERED_BLOCKS: usize = 128;
/// The size of the kernel's signal set.
const SIGNAL_SET_BYTES: usize = 8;

/// Lasts for one look at the compiler, during which it cannot unmap anything: it has one thread,
/// and that thread is running us.
pub struct Peek {
    /// Blocks that were found readable, or `None` if nothing is checked.
    readable: Option<[Cell<usize>; REMEMBERED_BLOCKS]>,
}

impl Peek {
    pub fn new() -> Self {
        Self { readable: Some([const { Cell::new(0) }; REMEMBERED_BLOCKS]) }
    }

    /// Checks only for null, for a look that is too frequent to afford more.
    ///
    /// # Safety
    /// It is used only on live objects, and within their bounds.
    pub unsafe fn trusting() -> Self {
        Self { readable: None }
    }

    /// Whether the system tells readable memory from the rest in the way that we rely on.
    pub fn works() -> bool {
        static PRESENT: u64 = 0;
        is_readable(ptr::from_ref(&PRESENT).addr()) && !is_readable(SIGNAL_SET_BYTES)
    }

    /// An unsigned number of 1, 2, 4 or 8 bytes.
    #[inline]
    pub fn number(&self, object: usize, offset: usize, bytes: usize) -> Option<u64> {
        let address = object.checked_add(offset)?;
        if !address.is_multiple_of(bytes) || !self.admits(address) {
            return None;
        }
        let at = ptr::with_exposed_provenance::<u8>(address);
        // SAFETY: the address is aligned, so the value lies within the one readable block. Any
        // bits are a number, and a volatile read assumes nothing about whose memory this is.
        Some(unsafe {
            match bytes {
                8 => at.cast::<u64>().read_volatile(),
                4 => at.cast::<u32>().read_volatile().into(),
                2 => at.cast::<u16>().read_volatile().into(),
                _ => at.read_volatile().into(),
            }
        })
    }

    /// A pointer that is not null.
    #[inline]
    pub fn pointer(&self, object: usize, offset: usize) -> Option<usize> {
        Some(self.number(object, offset, 8)? as usize).filter(|&pointer| pointer != 0)
    }

    /// The bytes of a C string, as far as they can be read.
    pub fn text(&self, start: usize) -> &[u8] {
        let (first, mut length) = (ptr::with_exposed_provenance::<u8>(start), 0);
        while start.checked_add(length).is_some_and(|address| self.admits(address)) {
            let rest = BLOCK_BYTES - (start + length) % BLOCK_BYTES;
            // SAFETY: the rest of the block is readable.
            let found = unsafe { libc::strnlen(first.add(length).cast(), rest) };
            length += found;
            if found < rest {
                break;
            }
        }
        // SAFETY: all of it has been read, and nothing changes it during this look.
        if length == 0 { &[] } else { unsafe { slice::from_raw_parts(first, length) } }
    }

    #[inline]
    fn admits(&self, address: usize) -> bool {
        let block = address / BLOCK_BYTES;
        let Some(readable) = &self.readable else { return block != 0 };
        let slot = &readable[block % REMEMBERED_BLOCKS];
        if block == 0 || slot.get() != block && !is_readable(block * BLOCK_BYTES) {
            return false;
        }
        slot.set(block);
        true
    }
}

/// Asks the kernel for a change of signal mask that makes no sense. It reads the set before it
/// refuses, so its error says whether it could.
fn is_readable(address: usize) -> bool {
    const NO_SUCH_CHANGE: libc::c_long = -1;
    // SAFETY: the call always fails, and writes nothing but errno, which every thread has.
    unsafe {
        libc::syscall(libc::SYS_rt_sigprocmask, NO_SUCH_CHANGE, address, 0usize, SIGNAL_SET_BYTES);
        *libc::__errno_location() == libc::EINVAL
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_ends_where_memory_does() {
        let (access, kind) = (libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        const HALF: usize = 1 << 16;
        // SAFETY: only the new mapping is touched.
        let end = unsafe {
            let start =
                libc::mmap(ptr::null_mut(), 2 * HALF, libc::PROT_READ | access, kind, -1, 0);
            start.write_bytes(b'x', 2 * HALF);
            assert_eq!(libc::mprotect(start.add(HALF), HALF, libc::PROT_NONE), 0);
            start.expose_provenance() + HALF
        };
        let peek = Peek::new();
        assert!(Peek::works());
        assert_eq!(peek.text(end - 3), b"xxx");
        for wild in [0, 8, end, end - 4, usize::MAX - 7] {
            assert_eq!(peek.pointer(wild, 0), None, "{wild:#x}");
        }
    }
}
