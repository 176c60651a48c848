//! The smallest shared library that a 32-bit program will load.

use super::platform::CPU;

const HEADER_BYTES: u32 = 52;
const SEGMENT_BYTES: u32 = 32;
const DYNAMIC: u32 = HEADER_BYTES + 3 * SEGMENT_BYTES;
const DYNAMIC_BYTES: u32 = 6 * 8;
const HASH: u32 = DYNAMIC + DYNAMIC_BYTES;
/// The null symbol, whose zeroes also serve as the string table.
const SYMBOLS: u32 = HASH + 16;
const END: u32 = SYMBOLS + 16;

pub fn empty_library() -> Vec<u8> {
    let halves = |low: u32, high: u32| low | high << 16;
    let segment = |kind, at, bytes, alignment| {
        [kind, at, at, at, bytes, bytes, libc::PF_R | libc::PF_W, alignment]
    };
    let (dt_hash, dt_strtab, dt_symtab, dt_strsz, dt_syment) = (4, 5, 6, 10, 11);
    let words: [&[u32]; 9] = [
        // Magic; 32-bit, little-endian, version 1; padding.
        &[u32::from_le_bytes(*b"\x7fELF"), 0x01_01_01, 0, 0],
        // Type and machine; version; entry; program headers; section headers; flags.
        &[halves(libc::ET_DYN.into(), CPU.machine_32.into()), 1, 0, HEADER_BYTES, 0, CPU.flags_32],
        &[halves(HEADER_BYTES, SEGMENT_BYTES), halves(3, 0), 0],
        &segment(libc::PT_LOAD, 0, END, 4096),
        &segment(libc::PT_DYNAMIC, DYNAMIC, DYNAMIC_BYTES, 4),
        // Without this, the loader would make the program's stack executable.
        &segment(libc::PT_GNU_STACK, 0, 0, 16),
        &[dt_hash, HASH, dt_strtab, SYMBOLS, dt_symtab, SYMBOLS, dt_strsz, 1, dt_syment, 16, 0, 0],
        // One empty bucket and one chain.
        &[1, 1, 0, 0],
        &[0; 4],
    ];
    words.concat().into_iter().flat_map(u32::to_le_bytes).collect()
}
