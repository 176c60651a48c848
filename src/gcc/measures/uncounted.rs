//! The parts of a frame that GCC leaves out of its own figure.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};

use crate::gcc::host::offsets::{Layout, PASS_NAME};
use crate::gcc::host::{Version, symbols};

/// x86's number for `rsp`.
const STACK_POINTER: c_int = 7;

#[derive(Clone, Copy, Default)]
pub struct Uncounted {
    pub bytes: i64,
    /// Whether its author's own assembly makes its frame.
    pub is_naked: bool,
}

/// Whether it is the pass that writes a function's code. GCC forgets the frame right after it.
///
/// # Safety
/// The pointer is to an `opt_pass`.
#[inline]
pub unsafe fn is_last(pass: *mut c_void) -> bool {
    // SAFETY: every pass has a name, which is a C string.
    unsafe {
        let name = pass.byte_add(PASS_NAME).cast::<*const c_char>().read();
        !name.is_null() && name.read() == b'f' as c_char && CStr::from_ptr(name) == c"final"
    }
}

/// # Safety
/// GCC is about to run the [last](is_last) pass on a function.
pub unsafe fn of_current_function() -> Option<Uncounted> {
    let (layout, target) = (Layout::current()?, &Version::current()?.target);
    // SAFETY: the offsets are this release's, and the functions only read the finished frame.
    unsafe {
        let declaration = symbols::current_declaration()?.read();
        let attributes =
            declaration.byte_add(layout.declaration_attributes).cast::<symbols::Tree>().read();
        let is_naked = !attributes.is_null()
            && !symbols::find_attribute()?(c"naked".as_ptr(), 5, attributes).is_null();
        let bytes = match symbols::x86_distance() {
            // Its variables may reach below the stack pointer, into the red zone.
            Some(distance) => {
                symbols::bytes_of_variables()?() - distance(layout.x86_frame_pointer, STACK_POINTER)
            }
            // Arguments that came in registers are pushed next to those that came on the stack.
            None if target.starts_with("arm") => symbols::code_of_function()?
                .byte_add(layout.pushed_arguments)
                .cast::<i32>()
                .read()
                .into(),
            None => 0,
        };
        Some(Uncounted { bytes: bytes.max(0), is_naked })
    }
}
