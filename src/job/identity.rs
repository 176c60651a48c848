//! Tells a real clang, assembler or linker from a wrapper or a stranger that has such a name.

use std::env;
use std::fs::File;
use std::os::unix::fs::FileExt;

use memchr::memmem;

use crate::sys::image::Image;
use crate::sys::loaded;
use crate::toolchain::names;

/// Whether this program is a clang whose compiler is in a library. Call it from a constructor.
pub fn is_clang() -> bool {
    loaded::may_have_compiler() && Image::program().imports(|name| name.is(names::CLANG_COMPILE))
}

pub fn is_assembler() -> bool {
    program_holds(&["GNU assembler"])
}

pub fn is_linker() -> bool {
    // lld is too large to search, and mold may be.
    matches!(&linker()[..], b"lld" | b"mold") || program_holds(&["GNU ld", "GNU gold"])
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

/// Whether one of these texts is in the program's file. One that cannot be read is taken at its word.
fn program_holds(texts: &[&str]) -> bool {
    const OVERLAP: usize = "GNU assembler".len();
    let Ok(program) = File::open("/proc/self/exe") else { return true };
    let (mut piece, mut offset) = (vec![0; 32 << 10], 0);
    while let Ok(length @ OVERLAP..) = program.read_at(&mut piece, offset) {
        if texts.iter().any(|text| memmem::find(&piece[..length], text.as_bytes()).is_some()) {
            return true;
        }
        offset += (length + 1 - OVERLAP) as u64;
    }
    false
}
