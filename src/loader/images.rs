//! Searches the program and its libraries.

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

/// How many files there are, and how many have ever been loaded.
pub fn count() -> (u64, u64) {
    let mut counts = (0, 0);
    elf::visit(&mut |loaded| {
        counts = (counts.0 + 1, loaded.loads_so_far);
        false
    });
    counts
}
