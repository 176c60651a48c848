//! Changes what the loader has bound a name to, in one loaded object.

use std::ffi::CStr;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{ptr, slice};

use libc::Elf64_Rela;

use super::image::Image;
use super::memory::page_bytes;

const DT_PLTRELSZ: usize = 2;
const DT_RELA: usize = 7;
const DT_RELASZ: usize = 8;
const DT_JMPREL: usize = 23;
const DT_RELACOUNT: usize = 0x6fff_fff9;

/// A place that the loader has filled in from a symbol.
pub struct Link<'a> {
    pub kind: u32,
    pub addend: usize,
    place: usize,
    /// The size that the object expects the symbol to have.
    bytes: usize,
    image: Image<'a>,
}

/// The object's links to `name`, apart from any that lie in its code.
pub fn links<'a>(image: Image<'a>, name: &CStr) -> impl Iterator<Item = Link<'a>> {
    links_where(image, |_| true, move |found| found == name)
}

/// Reading a link's name is what costs, and a large library has tens of thousands in its data.
pub fn links_where<'a>(
    image: Image<'a>,
    wants_kind: impl Fn(u32) -> bool,
    wants_name: impl Fn(&CStr) -> bool,
) -> impl Iterator<Item = Link<'a>> {
    let table = move |(start, size)| -> Option<&'a [Elf64_Rela]> {
        let first = ptr::with_exposed_provenance(image.table(start)?);
        let length = image.dynamic(size).next()? / size_of::<Elf64_Rela>();
        // SAFETY: the loader has read the same entries.
        Some(unsafe { slice::from_raw_parts(first, length) })
    };
    // Most entries name no symbol, and those come first. The loader also trusts their count.
    let unnamed = image.dynamic(DT_RELACOUNT).next().unwrap_or(0);
    let data = table((DT_RELA, DT_RELASZ)).and_then(|all| all.get(unnamed..));
    let entries = data.into_iter().chain(table((DT_JMPREL, DT_PLTRELSZ)));
    let may_match =
        move |entry: &&Elf64_Rela| entry.r_info >> 32 != 0 && wants_kind(entry.r_info as u32);
    entries.flatten().filter(may_match).filter_map(move |entry| {
        // SAFETY: the number is that of one of the object's symbols.
        let (found, symbol) = unsafe { image.numbered_symbol((entry.r_info >> 32) as usize) }?;
        let place = image.base().wrapping_add(entry.r_offset as usize);
        (wants_name(found) && image.is_writable(place)).then_some(Link {
            kind: entry.r_info as u32,
            addend: entry.r_addend as usize,
            place,
            bytes: symbol.st_size as usize,
            image,
        })
    })
}

impl Link<'_> {
    /// The address that it holds, or 0 if it cannot be read in one piece.
    pub fn value(&self) -> usize {
        self.word().map_or(0, |word| word.load(Relaxed))
    }

    /// Returns whether the address could be changed.
    pub fn set(&self, address: usize) -> bool {
        self.word().is_some_and(|word| {
            self.unprotected(size_of::<usize>(), || word.store(address, Relaxed))
        })
    }

    /// Gives a program's copy of a variable its first value, unless something has been stored there.
    pub fn copy_from(&self, original: Range<usize>) {
        let (place, bytes) =
            (ptr::with_exposed_provenance_mut::<u8>(self.place), self.bytes.min(original.len()));
        // SAFETY: both are variables of at least that size, and the program has not started.
        self.unprotected(bytes, || unsafe {
            if slice::from_raw_parts(place, bytes).iter().all(|&byte| byte == 0) {
                place.copy_from(ptr::with_exposed_provenance(original.start), bytes);
            }
        });
    }

    fn word(&self) -> Option<&AtomicUsize> {
        let word = ptr::with_exposed_provenance::<AtomicUsize>(self.place);
        // SAFETY: the place lies in the object's data.
        word.is_aligned().then(|| unsafe { &*word })
    }

    /// The loader makes whole pages of links read-only once it has filled them in.
    fn unprotected(&self, bytes: usize, write: impl FnOnce()) -> bool {
        /// Only ever tried. Two threads could otherwise protect a page under each other.
        static TURN: Mutex<()> = Mutex::new(());
        let page = page_bytes();
        let floor = |address: usize| address - address % page;
        let mut protected = self.image.segments(libc::PT_GNU_RELRO, |_| true);
        let Some(range) = protected.find(|it| (it.start..floor(it.end)).contains(&self.place))
        else {
            write();
            return true;
        };
        let (start, end) = (floor(self.place), floor(range.end).min(self.place + bytes));
        // SAFETY: the pages are the object's, stay readable, and end as they began.
        let protect = |how| unsafe {
            libc::mprotect(ptr::with_exposed_provenance_mut(start), end - start, how) == 0
        };
        let turn = TURN.try_lock();
        let is_open = turn.is_ok() && protect(libc::PROT_READ | libc::PROT_WRITE);
        if is_open {
            write();
            protect(libc::PROT_READ);
        }
        is_open
    }
}
