//! All that the loader knows of CPUs. Each is a 64-bit one with `Rela` relocations.

// The library uses the rest.
#[allow(dead_code)]
#[path = "../sys/arch/relocation.rs"]
mod relocation;

/// The relocations that fill a word with a symbol's address.
pub const ADDRESS_RELOCATIONS: &[u32] =
    &[relocation::ADDRESS, relocation::GLOBAL_DATA, relocation::JUMP_SLOT];
