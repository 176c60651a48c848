//! Searches the program and its libraries.

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::elf::{self, Image};

/// The first answer that a file gives, in the order of loading. The program comes first.
pub fn find<T>(ask: impl FnMut(&Image) -> Option<T>) -> Option<T> {
    find_after(0, ask)
}

/// Like [`find`], past the first `skipped` files.
pub fn find_after<T>(skipped: u64, mut ask: impl FnMut(&Image) -> Option<T>) -> Option<T> {
    let (mut answer, mut place) = (None, 0);
    elf::visit(&mut |loaded| {
        place += 1;
        if place > skipped {
            // SAFETY: nothing is unloaded during the visit.
            answer = ask(&unsafe { Image::new(loaded) });
        }
        answer.is_some()
    });
    answer
}

/// The function that a call would reach without the loader.
pub struct Next(AtomicUsize);

impl Next {
    pub const fn new() -> Self {
        Self(AtomicUsize::new(0))
    }

    /// Whoever comes before the loader has had the call already.
    pub fn get(&self, name: &[u8], hash: u32) -> usize {
        if self.0.load(Relaxed) == 0 {
            let mut is_past_us = false;
            let found = find(|image| {
                let symbol = is_past_us.then(|| image.current_definition(name, hash)).flatten();
                is_past_us = is_past_us || image.holds(count as *const () as usize);
                Some(image.extent(symbol?).start)
            });
            self.0.store(found.unwrap_or_else(|| crate::c::abort()), Relaxed);
        }
        self.0.load(Relaxed)
    }
}

/// How many files there are, and how many have ever been loaded.
pub fn count() -> (u64, u64) {
    let mut counts = (0, 0);
    elf::visit(&mut |loaded| {
        counts = (counts.0 + 1, loaded.loads_so_far);
        false
    });
    counts
}
