//! Memory that is about to be filled.

use std::ptr::NonNull;

/// Allocates zeroed bytes for good, or returns `None`. A fault for each page would cost more than
/// filling it, so one system call maps them.
pub fn zeroed(bytes: usize) -> Option<NonNull<u8>> {
    // SAFETY: any size may be asked for.
    let start = NonNull::new(unsafe { libc::calloc(1, bytes) }.cast::<u8>())?;
    // SAFETY: it only reads a constant.
    let skipped = start.align_offset(unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize);
    if skipped < bytes {
        // SAFETY: the range is ours, and the advice changes no byte. An old kernel refuses it.
        unsafe {
            let pages = start.add(skipped).as_ptr().cast();
            libc::madvise(pages, bytes - skipped, libc::MADV_POPULATE_WRITE);
        }
    }
    Some(start)
}

pub fn page_bytes() -> usize {
    // SAFETY: it only reads a constant.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}
