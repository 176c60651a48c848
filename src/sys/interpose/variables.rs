//! Gives a library back its variable, when that has the name of one of our functions.
//!
//! The loader binds by name alone, and a preloaded library comes first. This undoes that for the
//! objects that came with the program, before `main` but after their own constructors.

use std::ffi::{CStr, CString};

use crate::sys::arch::relocation;
use crate::sys::image::{self, gnu_hash};
use crate::sys::{guard, loaded, rebind};

/// Only the names without a prefix of their own could be a stranger's.
const NAMES: &str =
    concat!(include_str!("../../../abi/counters.txt"), include_str!("../../../abi/firm.txt"));

/// Every process looks for these, so they are worked out while compiling.
const HASHES: ([u32; 32], usize) = {
    let (mut hashes, mut count, mut rest) = ([0; 32], 0, NAMES.as_bytes());
    while !rest.is_empty() {
        let mut length = 0;
        while rest[length] != b'\n' {
            length += 1;
        }
        if let [b's', b't', b'a', b't', ..] = rest {
            hashes[count] = gnu_hash(rest.split_at(length).0);
            count += 1;
        }
        rest = rest.split_at(length + 1).1;
    }
    (hashes, count)
};

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

extern "C" fn on_load() {
    loaded::note_process();
    let mut has_namesake = false;
    // SAFETY: while constructors run, the loader lets no other thread load or unload anything.
    unsafe {
        image::visit_unlocked(|image| {
            has_namesake |= !image.is_ours() && image.may_define_any(&HASHES.0[..HASHES.1]);
        });
    }
    if has_namesake {
        let names = NAMES.lines().filter(|name| name.starts_with("stat"));
        guard::shielded(|| names.flat_map(CString::new).for_each(|name| give_back(&name)));
    }
}

#[cold]
fn give_back(name: &CStr) {
    let (mut ours, mut theirs) = (None, None);
    image::visit(|image| match image.is_ours() {
        true => ours = image.symbol(name).map(|function| function.start),
        false if ours.is_some() => theirs = theirs.take().or_else(|| image.variable(name)),
        false => {}
    });
    let Some((ours, theirs)) = ours.zip(theirs) else { return };
    image::visit(|image| {
        for link in rebind::links(image, name) {
            match link.kind {
                relocation::COPY => link.copy_from(theirs.clone()),
                relocation::ADDRESS | relocation::GLOBAL_DATA
                    if link.value() == ours.wrapping_add(link.addend) =>
                {
                    link.set(theirs.start.wrapping_add(link.addend));
                }
                _ => {}
            }
        }
    });
}
