//! Stands in for C functions that take `...`, which stable Rust cannot define.

use std::ffi::CStr;

use crate::sys::arch::variadic::mangled_pointer;
pub(super) use crate::sys::arch::variadic::{Arguments, entry};

macro_rules! taking_list {
    ($start:literal) => {
        match CStr::from_bytes_with_nul(concat!($start, mangled_pointer!(), "\0").as_bytes()) {
            Ok(name) => name,
            Err(_) => unreachable!(),
        }
    };
}

/// GCC's printers that take a list of arguments. Their symbols spell out the ABI's `va_list`.
pub const PRINT: &CStr = taking_list!("_ZN12dump_context14dump_printf_vaERK15dump_metadata_tPKc");
pub const PRINT_AT: &CStr = taking_list!(
    "_ZN12dump_context18dump_printf_loc_vaERK15dump_metadata_tRK20dump_user_location_tPKc"
);
