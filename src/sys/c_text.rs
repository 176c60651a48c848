//! A C string that is measured only on demand, since most are rejected by their first byte.
//! The loader compiles this file too.

use core::ffi::c_char;
use core::slice;

#[derive(Clone, Copy)]
pub struct Text(*const u8);

impl Text {
    /// # Safety
    /// The string must outlive the result and all that is borrowed from it.
    pub unsafe fn new(string: *const c_char) -> Self {
        Self(string.cast())
    }

    pub fn pointer(self) -> *const c_char {
        self.0.cast()
    }

    /// `prefix` holds no NUL.
    #[inline(always)]
    pub fn starts_with(self, prefix: &[u8]) -> bool {
        // SAFETY: the comparison stops at the string's NUL, if not before.
        prefix.iter().enumerate().all(|(at, &byte)| unsafe { *self.0.add(at) } == byte)
    }

    pub fn is(self, text: &[u8]) -> bool {
        // SAFETY: the string is at least as long as its prefix.
        self.starts_with(text) && unsafe { *self.0.add(text.len()) } == 0
    }

    pub fn bytes(self) -> &'static [u8] {
        // SAFETY: the promise made to `new`. Volatile reads keep the loop from becoming a call of
        // `strlen`, whose lookup would cost every process more than the loop does.
        unsafe {
            let length = (0..).take_while(|&at| self.0.add(at).read_volatile() != 0).count();
            slice::from_raw_parts(self.0, length)
        }
    }
}
