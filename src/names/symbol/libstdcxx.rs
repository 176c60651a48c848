//! The demangler in the system's C++ library, which is loaded on first use and need not exist.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::sync::LazyLock;
use std::{mem, ptr};

type Demangler =
    unsafe extern "C" fn(*const c_char, *mut c_char, *mut usize, *mut c_int) -> *mut c_char;

static DEMANGLER: LazyLock<Option<Demangler>> = LazyLock::new(|| {
    // SAFETY: the names are C strings, the library is never closed, and the C++ ABI fixes the
    // function's type.
    unsafe {
        let library = ptr::NonNull::new(libc::dlopen(c"libstdc++.so.6".as_ptr(), libc::RTLD_LAZY))?;
        let function = libc::dlsym(library.as_ptr(), c"__cxa_demangle".as_ptr());
        mem::transmute::<*mut c_void, Option<Demangler>>(function)
    }
});

/// Takes time and memory in proportion to the name, however large that is.
pub fn demangle(symbol: &[u8]) -> Option<String> {
    let (demangler, symbol) = ((*DEMANGLER)?, CString::new(symbol).ok()?);
    // SAFETY: given no buffer, it returns null or a C string from `malloc`, which we then own.
    unsafe {
        let name = demangler(symbol.as_ptr(), ptr::null_mut(), ptr::null_mut(), &mut 0);
        let name = ptr::NonNull::new(name)?.as_ptr();
        let copy = CStr::from_ptr(name).to_str().ok().map(String::from);
        libc::free(name.cast());
        copy
    }
}
