//! Gives a program that has not yet started one more argument.

use std::ffi::{CString, c_char, c_int};
use std::sync::OnceLock;
use std::{ptr, slice};

use super::image::Image;
use super::patch;

static EXTRA: OnceLock<CString> = OnceLock::new();

unsafe extern "C" {
    fn __libc_start_main(
        main: usize,
        count: c_int,
        arguments: *const *const c_char,
        constructors: usize,
        destructors: usize,
        linkers_destructors: usize,
        stack: usize,
    ) -> c_int;
}

/// Call it once, from a constructor. Only `main` sees the argument.
pub fn append(argument: Vec<u8>) {
    if CString::new(argument).is_ok_and(|it| EXTRA.set(it).is_ok()) {
        // SAFETY: it has that function's signature, and the program has not started.
        unsafe {
            patch::redirect_imports_of(&Image::program(), &[(b"__libc_start_main", start as _)])
        };
    }
}

unsafe extern "C" fn start(
    main: usize,
    count: c_int,
    arguments: *const *const c_char,
    a: usize,
    b: usize,
    c: usize,
    d: usize,
) -> c_int {
    // SAFETY: it is the program's own call, with a longer list that is never freed.
    unsafe {
        let mut all = slice::from_raw_parts(arguments, count as usize).to_vec();
        all.extend(EXTRA.get().map(|it| it.as_ptr()));
        let count = all.len() as c_int;
        all.extend([ptr::null(); 2]);
        __libc_start_main(main, count, all.leak().as_ptr(), a, b, c, d)
    }
}
