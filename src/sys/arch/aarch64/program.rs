//! The parts of the running program that its code refers to.

use std::{ptr, slice};

use crate::sys::image::Image;

const PT_GNU_PROPERTY: u32 = 0x6474_e553;

/// Whether the address is in data that stays as the dynamic linker has left it.
pub fn is_sealed(address: usize) -> bool {
    Image::program().segments(libc::PT_GNU_RELRO, 0).any(|range| range.contains(&address))
}

pub fn sealed_word(address: usize) -> Option<usize> {
    let word = ptr::with_exposed_provenance::<usize>(address);
    // SAFETY: the word is aligned, so all of it is on a page of the program's.
    (word.is_aligned() && is_sealed(address)).then(|| unsafe { word.read() })
}

/// Whether it holds the address, and every part of it was built for branch target identification.
pub fn asks_for_bti(address: usize) -> bool {
    const FEATURES: u32 = 0xc000_0000;
    const BTI: u32 = 1;
    let program = Image::program();
    program.holds(address)
        && program.segments(PT_GNU_PROPERTY, 0).any(|note| {
            let first = ptr::with_exposed_provenance::<[u32; 2]>(note.start);
            // SAFETY: the dynamic linker has read the same note. Each property is a kind and a size, and then
            // its value, padded to 8 bytes.
            let pairs = unsafe { slice::from_raw_parts(first, note.len() / 8) };
            pairs.windows(2).any(|it| it[0] == [FEATURES, 4] && it[1][0] & BTI != 0)
        })
}
