//! A slice of each thread's own, empty at first.
//!
//! In a shared library `thread_local!` calls `__tls_get_addr`, which costs more than a count. This
//! is the initial-exec model, which stable Rust cannot ask for.

use std::arch::{asm, global_asm};
use std::sync::atomic::AtomicU64;

global_asm!(
    ".pushsection .tbss.dropstat_thread_words, \"awT\", @nobits",
    ".balign 16",
    ".globl dropstat_thread_words",
    ".hidden dropstat_thread_words",
    ".type dropstat_thread_words, @object",
    ".size dropstat_thread_words, 16",
    "dropstat_thread_words: .zero 16",
    ".popsection",
);

#[inline(always)]
pub fn get(index: usize) -> Option<&'static AtomicU64> {
    let (start, length): (*const AtomicU64, usize);
    // SAFETY: reads what this thread gave to `set`, or a length of 0.
    unsafe {
        asm!(
            "mov {start}, qword ptr [rip + dropstat_thread_words@GOTTPOFF]",
            "mov {length}, qword ptr fs:[{start} + 8]",
            "mov {start}, qword ptr fs:[{start}]",
            start = out(reg) start,
            length = out(reg) length,
            options(pure, readonly, nostack, preserves_flags),
        );
        (index < length).then(|| &*start.add(index))
    }
}

pub fn set(words: &'static [AtomicU64]) {
    // SAFETY: writes only this thread's copy of the variable above.
    unsafe {
        asm!(
            "mov {offset}, qword ptr [rip + dropstat_thread_words@GOTTPOFF]",
            "mov qword ptr fs:[{offset}], {start}",
            "mov qword ptr fs:[{offset} + 8], {length}",
            offset = out(reg) _,
            start = in(reg) words.as_ptr(),
            length = in(reg) words.len(),
            options(nostack, preserves_flags),
        );
    }
}
