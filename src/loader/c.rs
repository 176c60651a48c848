//! The parts of the C library that the loader uses. All of them are in glibc 2.17.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::slice;

pub use crate::c_text::Text;

#[link(name = "c")]
unsafe extern "C" {
    pub safe fn abort() -> !;
    pub safe fn getpid() -> u32;
    pub safe fn socket(domain: c_int, kind: c_int, protocol: c_int) -> c_int;
    safe fn __errno_location() -> *mut c_int;
    pub fn clock_gettime(clock: c_int, time: *mut [u64; 2]) -> c_int;
    pub fn close(file: c_int) -> c_int;
    pub fn mkdir(path: *const c_char, mode: u32) -> c_int;
    pub fn creat(path: *const c_char, mode: u32) -> c_int;
    pub fn readlink(path: *const c_char, buffer: *mut u8, size: usize) -> isize;
    pub fn setsockopt(
        socket: c_int,
        level: c_int,
        name: c_int,
        to: *const c_void,
        size: u32,
    ) -> c_int;
    pub fn connect(socket: c_int, address: *const u8, size: u32) -> c_int;
    pub fn writev(file: c_int, parts: *const Part, count: c_int) -> isize;
    fn getenv(name: *const c_char) -> *const c_char;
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

#[derive(Clone, Copy)]
pub struct Arguments(&'static [*const c_char]);

impl Arguments {
    /// # Safety
    /// These are the `argc` and `argv` that the kernel laid out.
    pub unsafe fn new(count: c_int, strings: *const *const c_char) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { slice::from_raw_parts(strings, count as usize) })
    }

    pub fn iter(self) -> impl Iterator<Item = Text> {
        // SAFETY: the arguments last as long as the process.
        self.0.iter().filter(|string| !string.is_null()).map(|&string| unsafe { Text::new(string) })
    }

    /// All of them, with NULs between.
    pub fn joined(self) -> &'static [u8] {
        let mut texts = self.iter();
        let Some(first) = texts.next() else { return &[] };
        let mut length = first.bytes().len();
        for text in texts {
            if text.pointer().addr() != first.pointer().addr() + length + 1 {
                break;
            }
            length += 1 + text.bytes().len();
        }
        // SAFETY: each string was seen to follow the one before it.
        unsafe { slice::from_raw_parts(first.pointer().cast(), length) }
    }
}

/// A variable of the environment, unless it is empty.
pub fn variable(name: &CStr) -> Option<Text> {
    // SAFETY: the name is a C string, and the value is used before the program runs again.
    let value = unsafe { getenv(name.as_ptr()) };
    // SAFETY: as above.
    (!value.is_null()).then(|| unsafe { Text::new(value) }).filter(|value| !value.is(b""))
}

pub fn keeping_errno<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: the C library gives each thread a valid errno.
    let saved = unsafe { *__errno_location() };
    let result = work();
    // SAFETY: as above.
    unsafe { *__errno_location() = saved };
    result
}

/// A path or a socket's address, built without an allocator.
pub struct Buffer {
    bytes: [u8; 4096],
    length: usize,
}

impl Buffer {
    /// `None` if the parts do not fit.
    pub fn joining(parts: &[&[u8]]) -> Option<Self> {
        let mut buffer = Self { bytes: [0; _], length: 0 };
        for part in parts {
            buffer.bytes.get_mut(buffer.length..buffer.length + part.len())?.copy_from_slice(part);
            buffer.length += part.len();
        }
        (buffer.length < buffer.bytes.len()).then_some(buffer)
    }

    /// What a symbolic link points to.
    pub fn link(path: &CStr) -> Option<Self> {
        let mut bytes = [0; _];
        // SAFETY: the path is a C string, and the size leaves the last NUL in place.
        let length = unsafe { readlink(path.as_ptr(), bytes.as_mut_ptr(), bytes.len() - 1) };
        Some(Self { bytes, length: length.try_into().ok()? })
    }

    pub fn bytes(&self) -> &[u8] {
        self.bytes.get(..self.length).unwrap_or_default()
    }

    /// As a C string.
    pub fn pointer(&self) -> *const c_char {
        self.bytes.as_ptr().cast()
    }
}
