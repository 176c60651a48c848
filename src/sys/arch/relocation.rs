//! The relocations that hold or copy a symbol's address. The loader compiles this file too.

/// A pointer in data.
pub const ADDRESS: u32 = number(1, 257);
/// A program's own copy of a library's variable.
pub const COPY: u32 = number(5, 1024);
/// An entry of the global offset table.
pub const GLOBAL_DATA: u32 = number(6, 1025);
/// The slot that a call goes through.
pub const JUMP_SLOT: u32 = number(7, 1026);

const fn number(x86_64: u32, aarch64: u32) -> u32 {
    if cfg!(target_arch = "aarch64") { aarch64 } else { x86_64 }
}
