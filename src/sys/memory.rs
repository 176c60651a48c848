//! Memory that the allocator does not offer.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::sync::atomic::AtomicU64;

use super::process;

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

/// New zeroed pages. A signal handler may ask for them.
pub fn map(bytes: usize, flags: c_int) -> Option<NonNull<c_void>> {
    let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, flags | libc::MAP_ANONYMOUS);
    // SAFETY: the system chooses a place that is free.
    let start = unsafe { libc::mmap64(ptr::null_mut(), bytes, access, flags, -1, 0) };
    NonNull::new(start).filter(|_| start != libc::MAP_FAILED)
}

/// A new page in the first free place of a few below this address.
pub fn map_below(address: usize) -> Option<NonNull<c_void>> {
    const STEP: usize = 1 << 16;
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED_NOREPLACE;
    (1..=16).find_map(|steps| {
        let place = ptr::without_provenance_mut((address / STEP).checked_sub(steps)? * STEP);
        // SAFETY: nothing is replaced. A kernel that lacks the flag takes the place as a hint.
        let start = unsafe { libc::mmap64(place, page_bytes(), access, flags, -1, 0) };
        NonNull::new(start).filter(|_| start != libc::MAP_FAILED)
    })
}

/// Zeroed words that stay one and the same in this process and in those that it forks.
pub fn shared_with_children<const N: usize>() -> Option<&'static [AtomicU64; N]> {
    // SAFETY: a new mapping is zeroed and aligned, and this one is never removed.
    Some(unsafe { map(size_of::<[u64; N]>(), libc::MAP_SHARED)?.cast().as_ref() })
}

/// Whether `ulimit -v` or `ulimit -d` is set.
pub fn is_limited() -> bool {
    process::has_limit(libc::RLIMIT_AS) || process::has_limit(libc::RLIMIT_DATA)
}

/// Whether the latest failure of the C library's was for want of memory.
pub fn was_refused() -> bool {
    std::io::Error::last_os_error().raw_os_error() == Some(libc::ENOMEM)
}

pub fn has_room_for(bytes: usize) -> bool {
    Pages::new(bytes).is_some()
}

/// Pages that are never touched. They count against a limit until they are dropped.
pub struct Pages(Range<usize>);

impl Pages {
    pub fn new(bytes: usize) -> Option<Self> {
        let start = map(bytes, libc::MAP_PRIVATE | libc::MAP_NORESERVE)?.expose_provenance().get();
        Some(Self(start..start + bytes))
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours, and nothing uses it.
        unsafe { libc::munmap(ptr::with_exposed_provenance_mut(self.0.start), self.0.len()) };
    }
}

pub fn page_bytes() -> usize {
    // SAFETY: it only reads a constant.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}
