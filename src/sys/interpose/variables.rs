//! Gives a library back its variable, when that has the name of one of our functions.
//!
//! The dynamic linker binds by name alone, and a preloaded library comes first. This undoes that for the
//! objects that came with the program, before `main` but after their own constructors.

use std::ops::Range;
use std::{ptr, slice};

use crate::sys::arch::relocation;
use crate::sys::elf::{Link, gnu_hash};
use crate::sys::{guard, loaded};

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
    // SAFETY: while constructors run, the dynamic linker lets no other thread load or unload anything.
    unsafe {
        loaded::visit_unlocked(&mut |image| {
            let has = |&hash: &u32| image.symbols_with_hash(hash).next().is_some();
            has_namesake |= !image.is_ours()
                && !image.has_soname(b"libc.so.6")
                && HASHES.0[..HASHES.1].iter().any(has);
        });
    }
    if has_namesake {
        let names = NAMES.lines().filter(|name| name.starts_with("stat"));
        guard::shielded(|| names.for_each(|name| give_back(name.as_bytes())));
    }
}

#[cold]
fn give_back(name: &[u8]) {
    let (mut ours, mut theirs) = (None, None);
    loaded::visit(|image| match image.is_ours() {
        true => ours = image.symbol(name).map(|function| function.start),
        false if ours.is_some() => theirs = theirs.take().or_else(|| image.variable(name)),
        false => {}
    });
    let Some((ours, theirs)) = ours.zip(theirs) else { return };
    loaded::visit(|image| {
        for link in image.links(|_| true).filter(|link| link.name.is(name)) {
            match link.kind {
                relocation::COPY => initialise_copy(&link, theirs.clone()),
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

/// Gives a program's copy of a variable its first value, unless something has been stored there.
fn initialise_copy(copy: &Link, original: Range<usize>) {
    let place = ptr::with_exposed_provenance_mut::<u8>(copy.place);
    let bytes = copy.symbol.size.min(original.len());
    // SAFETY: both are variables of at least that size, and the program has not started.
    copy.unsealed(bytes, || unsafe {
        if slice::from_raw_parts(place, bytes).iter().all(|&byte| byte == 0) {
            place.copy_from(ptr::with_exposed_provenance(original.start), bytes);
        }
    });
}
