//! All that the gate knows of CPUs. Each is taken to be a 64-bit one with `Rela` relocations.

/// The relocations that fill a word with a symbol's address: a pointer in data, an entry of the
/// global offset table, and a call's slot. On a CPU that is not listed, only compilers, assemblers
/// and linkers get the library.
pub const ADDRESS_RELOCATIONS: &[u32] = cfg_select! {
    target_arch = "x86_64" => { &[1, 6, 7] }
    target_arch = "aarch64" => { &[257, 1025, 1026] }
    _ => { &[] }
};
