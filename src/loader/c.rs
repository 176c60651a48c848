//! The parts of the C library that the loader uses. All of them are in glibc 2.17.

use core::ffi::{CStr, c_char, c_int, c_long, c_void};
use core::mem::MaybeUninit;
use core::ptr;

pub use crate::c_text::Text;

#[link(name = "c")]
unsafe extern "C" {
    pub safe fn abort() -> !;
    pub safe fn getpid() -> u32;
    pub safe fn kill(process: u32, signal: c_int) -> c_int;
    pub safe fn socket(domain: c_int, kind: c_int, protocol: c_int) -> c_int;
    safe fn __errno_location() -> *mut c_int;
    pub fn clock_gettime(clock: c_int, time: *mut [u64; 2]) -> c_int;
    pub fn close(file: c_int) -> c_int;
    pub fn mkdir(path: *const c_char, mode: u32) -> c_int;
    pub fn creat(path: *const c_char, mode: u32) -> c_int;
    pub fn access(path: *const c_char, mode: c_int) -> c_int;
    fn readlink(path: *const c_char, buffer: *mut u8, size: usize) -> isize;
    fn mmap(
        at: usize,
        bytes: usize,
        access: c_int,
        flags: c_int,
        file: c_int,
        offset: i64,
    ) -> *mut c_void;
    fn munmap(at: *mut c_void, bytes: usize) -> c_int;
    fn syscall(number: c_long, ...) -> c_long;
    pub fn setsockopt(
        socket: c_int,
        level: c_int,
        name: c_int,
        to: *const c_void,
        size: u32,
    ) -> c_int;
    pub fn bind(socket: c_int, address: *const u16, size: u32) -> c_int;
    fn read(file: c_int, bytes: *mut u8, size: usize) -> isize;
    pub fn connect(socket: c_int, address: *const u8, size: u32) -> c_int;
    pub fn writev(file: c_int, parts: *const Part, count: c_int) -> isize;
    pub static environ: *mut *const c_char;
    /// Holds the address of a function that only glibc has, or 0.
    safe static dropstat_loader_glibc: usize;
}

// Stable Rust cannot declare a weak import.
core::arch::global_asm!(
    ".weak gnu_get_libc_version",
    ".pushsection .data.rel.ro, \"aw\"",
    ".balign 8",
    ".globl dropstat_loader_glibc; .hidden dropstat_loader_glibc",
    "dropstat_loader_glibc: .quad gnu_get_libc_version",
    ".popsection",
);

/// The numbers of `openat`, `read`, `close` and `newfstatat`, and where the last puts the mode.
/// Called directly, they cannot cancel a thread, and no other preloaded library hears of them.
#[cfg(target_arch = "x86_64")]
const CALLS: ([c_long; 4], usize) = ([257, 0, 3, 262], 6);
#[cfg(target_arch = "aarch64")]
const CALLS: ([c_long; 4], usize) = ([56, 63, 57, 79], 4);
const AT_FDCWD: c_long = -100;

/// musl loads the loader too, but gives a constructor no arguments and cannot load the library.
pub fn is_glibc() -> bool {
    dropstat_loader_glibc != 0
}

/// An `iovec`.
#[repr(C)]
pub struct Part(*const u8, usize);

impl From<&[u8]> for Part {
    fn from(bytes: &[u8]) -> Self {
        Self(bytes.as_ptr(), bytes.len())
    }
}

/// Arguments or an environment: C strings, and then null. Linux takes a null list for an empty one.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct List(*const *const c_char);

impl List {
    /// # Safety
    /// It is such a list, and outlives the result.
    pub unsafe fn new(strings: *const *const c_char) -> Self {
        Self(strings)
    }

    /// Lends `work` a list of fewer than `most` strings, if there is room for it.
    ///
    /// # Safety
    /// The strings outlive the call.
    pub unsafe fn with<T>(
        strings: impl Iterator<Item = *const c_char>,
        most: usize,
        work: impl FnOnce(Self) -> T,
    ) -> Option<T> {
        const USUAL: usize = 512;
        let mut usual = MaybeUninit::<[*const c_char; USUAL]>::uninit();
        let pages = if most > USUAL { Some(Pages::new(most * size_of::<usize>())?) } else { None };
        let first = pages
            .as_ref()
            .map_or(usual.as_mut_ptr().cast::<*const c_char>(), |it| it.start().cast());
        for (place, string) in strings.take(most - 1).chain([ptr::null()]).enumerate() {
            // SAFETY: there is room for `most`.
            unsafe { first.add(place).write(string) };
        }
        Some(work(Self(first)))
    }

    pub fn first(self) -> *const *const c_char {
        self.0
    }

    pub fn iter(self) -> impl Iterator<Item = Text> {
        // SAFETY: the promise made to `new`. Nothing past the null is read.
        (0..).map_while(move |place| unsafe {
            let string = self.0.as_ref().and_then(|_| self.0.add(place).read().as_ref())?;
            Some(Text::new(string))
        })
    }
}

/// Zeroed memory that no allocator knows of.
pub struct Pages(*mut c_void, usize);

impl Pages {
    pub fn new(bytes: usize) -> Option<Self> {
        const READ_WRITE: c_int = 3;
        const PRIVATE_ANONYMOUS: c_int = 0x22;
        // SAFETY: the system chooses a place that is free.
        let start = unsafe { mmap(0, bytes, READ_WRITE, PRIVATE_ANONYMOUS, -1, 0) };
        (start.addr() != usize::MAX).then(|| Self(start, bytes))
    }

    pub fn start(&self) -> *mut c_void {
        self.0
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the mapping is ours.
        unsafe { munmap(self.0, self.1) };
    }
}

pub fn errno() -> c_int {
    // SAFETY: the C library gives each thread a valid errno.
    unsafe { *__errno_location() }
}

pub fn set_errno(error: c_int) {
    // SAFETY: as above.
    unsafe { *__errno_location() = error };
}

pub fn keeping_errno<T>(work: impl FnOnce() -> T) -> T {
    let saved = errno();
    let result = work();
    set_errno(saved);
    result
}

pub fn decimal(digits: &[u8]) -> u32 {
    digits.iter().fold(0, |number, digit| number.wrapping_mul(10).wrapping_add((digit & 15).into()))
}

fn mode(path: Text) -> u32 {
    let mut status = [0u32; 36];
    // SAFETY: the path is a C string, and the array is as large as a `stat`.
    unsafe { syscall(CALLS.0[3], AT_FDCWD, path.pointer(), &raw mut status, 0 as c_long) };
    status[CALLS.1]
}

pub fn can_run(path: Text) -> bool {
    const TYPE: u32 = 0o170000;
    const REGULAR: u32 = 0o100000;
    let mode = mode(path);
    mode & TYPE == REGULAR && mode & 0o111 != 0
}

/// Whether it is setuid or setgid.
pub fn changes_user(path: Text) -> bool {
    mode(path) & 0o6000 != 0
}

/// As much of a file as fits and can be read.
pub fn read_start(path: Text, bytes: &mut [u8]) -> &[u8] {
    const CLOSED_ON_EXEC: c_long = 0x8_0000;
    let [open, read, close, _] = CALLS.0;
    // SAFETY: the path is a C string, and the buffer comes with its length.
    let length = unsafe {
        let file = syscall(open, AT_FDCWD, path.pointer(), CLOSED_ON_EXEC);
        let length = syscall(read, file, bytes.as_mut_ptr(), bytes.len());
        syscall(close, file);
        length
    };
    bytes.get(..length as usize).unwrap_or_default()
}

/// A path or a socket's address, built without an allocator.
pub struct Buffer<const BYTES: usize = 4096> {
    bytes: [u8; BYTES],
    length: usize,
}

/// For the exec functions, which may be called on a small stack.
pub type ShortBuffer = Buffer<1024>;

impl Buffer {
    /// `None` if the parts do not fit.
    pub fn joining(parts: &[&[u8]]) -> Option<Self> {
        Self::of(parts)
    }

    /// The next datagram.
    pub fn received(socket: c_int) -> Option<Self> {
        let mut bytes = [0; _];
        // SAFETY: the size leaves the last NUL in place.
        let length = unsafe { read(socket, bytes.as_mut_ptr(), bytes.len() - 1) };
        Some(Self { bytes, length: length.try_into().ok()? })
    }

    /// What a symbolic link points to.
    pub fn link(path: &CStr) -> Option<Self> {
        let mut bytes = [0; _];
        // SAFETY: the path is a C string, and the size leaves the last NUL in place.
        let length = unsafe { readlink(path.as_ptr(), bytes.as_mut_ptr(), bytes.len() - 1) };
        Some(Self { bytes, length: length.try_into().ok()? })
    }
}

impl<const BYTES: usize> Buffer<BYTES> {
    pub fn of(parts: &[&[u8]]) -> Option<Self> {
        let mut buffer = Self { bytes: [0; _], length: 0 };
        for part in parts {
            buffer.bytes.get_mut(buffer.length..buffer.length + part.len())?.copy_from_slice(part);
            buffer.length += part.len();
        }
        (buffer.length < buffer.bytes.len()).then_some(buffer)
    }

    pub fn bytes(&self) -> &[u8] {
        self.bytes.get(..self.length).unwrap_or_default()
    }

    /// It must not outlive the buffer.
    pub fn text(&self) -> Text {
        // SAFETY: a NUL follows the bytes.
        unsafe { Text::new(self.pointer()) }
    }

    /// As a C string.
    pub fn pointer(&self) -> *const c_char {
        self.bytes.as_ptr().cast()
    }
}
