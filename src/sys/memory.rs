//! Memory that the allocator does not offer.

use std::ptr::{self, NonNull};
use std::sync::atomic::AtomicU64;

/// Allocates zeroed bytes for good, or returns `None`. A fault for each page would cost more than
/// filling it, so one system call maps them.
pub fn zeroed(bytes: usize) -> Option<NonNull<u8>> {
    // SAFETY: any size may be asked for.
    let start = NonNull::new(unsafe { libc::calloc(1, bytes) }.cast::<u8>())?;
    let skipped = start.align_offset(page_bytes());
    if skipped < bytes {
        // SAFETY: the range is ours, and the advice changes no byte. An old kernel refuses it.
        unsafe {
            let pages = start.add(skipped).as_ptr().cast();
            libc::madvise(pages, bytes - skipped, libc::MADV_POPULATE_WRITE);
        }
    }
    Some(start)
}

/// Zeroed words that stay one and the same in this process and in those that it forks.
pub fn shared_with_children<const N: usize>() -> Option<&'static [AtomicU64; N]> {
    let (access, kind) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_ANONYMOUS);
    // SAFETY: a new mapping is zeroed and aligned, and this one is never removed.
    unsafe {
        let start = libc::mmap64(ptr::null_mut(), size_of::<[u64; N]>(), access, kind, -1, 0);
        (start != libc::MAP_FAILED).then(|| &*start.cast())
    }
}

pub fn page_bytes() -> usize {
    // SAFETY: it only reads a constant.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}
