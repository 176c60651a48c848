//! A slice of each thread's own, empty at first.
//!
//! Here `thread_local!` uses a descriptor, which takes only a few instructions in a library too.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;

thread_local!(static WORDS: Cell<&'static [AtomicU64]> = const { Cell::new(&[]) });

#[inline(always)]
pub fn get(index: usize) -> Option<&'static AtomicU64> {
    WORDS.get().get(index)
}

pub fn set(words: &'static [AtomicU64]) {
    WORDS.set(words);
}
