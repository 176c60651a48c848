//! Tells a real assembler or linker from a wrapper or a stranger that has such a name.

use std::env;

use crate::sys::image::Image;
use crate::toolchain::names;

pub fn is_assembler() -> bool {
    Image::program().has_constant(b"GNU assembler")
}

pub fn is_linker() -> bool {
    // lld is too large to search, and mold may be.
    matches!(&linker()[..], b"lld" | b"mold")
        || ["GNU ld", "GNU gold"].iter().any(|it| Image::program().has_constant(it.as_bytes()))
}

/// As `-fuse-ld` names it. `ld` may be a link to any of them.
pub fn linker() -> Vec<u8> {
    let program = env::current_exe().unwrap_or_default();
    let name = names::tool(names::file_name(program.as_os_str().as_encoded_bytes()));
    match name.strip_prefix(b"ld.").unwrap_or(name) {
        other @ (b"gold" | b"lld" | b"mold") => other.into(),
        _ => b"bfd".into(),
    }
}
