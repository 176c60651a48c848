//! Wraps the function that obeys an `#include`, the one that finds its file, and the one that hears
//! of each change of file.

#![allow(unsafe_code)]

use std::mem::transmute;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::lines::LineTable;
use super::peek::Peek;
use super::{follow_preprocessor, on_change_of_file};
use crate::gcc::host::{offsets, symbols};
use crate::sys::detour::Detour;
use crate::sys::guard;

type Obey = unsafe extern "C" fn(usize, usize, usize, usize, usize) -> bool;
/// From GCC 11 it has one argument fewer, and ignores the last.
type Find = unsafe extern "C" fn(usize, usize, usize, usize, usize, usize, usize) -> usize;

static OBEY: AtomicUsize = AtomicUsize::new(0);
static FIND: AtomicUsize = AtomicUsize::new(0);
static CHANGE: AtomicUsize = AtomicUsize::new(0);

/// GCC's event for plugins tells of entering a file, but not of going back to its includer.
pub fn hear_changes_of_file(peek: &Peek) -> Option<()> {
    let reader = peek.pointer(symbols::preprocessor()?, 0)?;
    // SAFETY: it is the second of the reader's callbacks in GCC 7 to 16, and GCC's one thread is here.
    unsafe {
        let callback = symbols::callbacks()?(reader).add(1);
        CHANGE.store(Some(callback.read()).filter(|&it| it != 0)?, Relaxed);
        callback.write((change as *const ()).expose_provenance());
    }
    Some(())
}

unsafe extern "C" fn change(reader: usize, map: usize) {
    // GCC's own may go on to enter the next header of the command line.
    guard::shielded(on_change_of_file);
    // SAFETY: it is GCC's own call.
    unsafe {
        transmute::<usize, unsafe extern "C" fn(usize, usize)>(CHANGE.load(Relaxed))(reader, map)
    }
}

/// If this fails, the first header that is read shows that directives go unheard.
pub fn listen() -> Option<()> {
    let all = [
        (symbols::find_file()?, find as *const (), &FIND),
        (symbols::obey_include()?, obey as _, &OBEY),
    ];
    for (function, wrapper, original) in all {
        // SAFETY: those are their arguments in GCC 7 to 16, and GCC's one thread is here.
        original.store(unsafe { Detour::new(function, wrapper) }?.original, Relaxed);
    }
    Some(())
}

/// The reader keeps it just after its line table. The call's own is that of the header's name, which
/// may be in a macro.
fn directive_location(lines: LineTable, reader: usize) -> Option<u64> {
    let mut fields = (0..offsets::READER_START).step_by(size_of::<usize>());
    let table = fields.find(|&field| lines.peek.pointer(reader, field) == Some(lines.address))?;
    lines.location_at(reader, table + size_of::<usize>())
}

unsafe extern "C" fn obey(reader: usize, b: usize, c: usize, d: usize, e: usize) -> bool {
    guard::shielded(|| {
        follow_preprocessor(|includes, scene| {
            includes.begin(scene, directive_location(scene.lines, reader))
        })
    });
    // SAFETY: it is GCC's own call.
    let was_entered = unsafe { transmute::<usize, Obey>(OBEY.load(Relaxed))(reader, b, c, d, e) };
    guard::shielded(|| follow_preprocessor(|includes, _| includes.end(was_entered)));
    was_entered
}

unsafe extern "C" fn find(
    a: usize,
    b: usize,
    c: usize,
    d: usize,
    e: usize,
    f: usize,
    g: usize,
) -> usize {
    // SAFETY: it is GCC's own call.
    let file = unsafe { transmute::<usize, Find>(FIND.load(Relaxed))(a, b, c, d, e, f, g) };
    guard::shielded(|| {
        follow_preprocessor(|includes, scene| {
            let peek = scene.lines.peek;
            let path = peek.pointer(file, offsets::FILE_PATH).map_or(&[][..], |it| peek.text(it));
            includes.resolve(scene, path);
        })
    });
    file
}
