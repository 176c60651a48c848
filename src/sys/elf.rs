//! The program and its libraries as the dynamic linker mapped them: their segments, their symbols,
//! and the links that it filled in. The loader compiles this file too, so it uses only `core` and
//! what glibc 2.17 has.

use core::ffi::{c_char, c_int, c_void};
use core::ops::Range;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use core::{iter, ptr, slice};

use super::c_text::Text;
use super::relocation::{GLOBAL_DATA, JUMP_SLOT};

const PT_LOAD: u32 = 1;
const PT_DYNAMIC: u32 = 2;
const PT_GNU_RELRO: u32 = 0x6474_e552;
const PF_W: u32 = 2;

const DT_NEEDED: usize = 1;
const DT_PLTRELSZ: usize = 2;
const DT_HASH: usize = 4;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_RELA: usize = 7;
const DT_RELASZ: usize = 8;
const DT_SONAME: usize = 14;
const DT_JMPREL: usize = 23;
const DT_GNU_HASH: usize = 0x6fff_fef5;
const DT_VERSYM: usize = 0x6fff_fff0;
const DT_RELACOUNT: usize = 0x6fff_fff9;
/// Where [`Image`] keeps the value of [`DT_GNU_HASH`]. No entry has this tag.
const GNU_HASH: usize = 0;

unsafe extern "C" {
    safe fn getpagesize() -> c_int;
    fn mprotect(start: usize, length: usize, protection: c_int) -> c_int;
    fn dl_iterate_phdr(
        callback: unsafe extern "C" fn(&Loaded, usize, *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
}

/// The start of a `dl_phdr_info`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Loaded {
    pub base: usize,
    pub path: *const c_char,
    pub segments: *const Segment,
    pub segment_count: u16,
    pub loads_so_far: u64,
}

#[repr(C)]
pub struct Segment {
    kind: u32,
    flags: u32,
    _offset: usize,
    address: usize,
    _unused: [usize; 2],
    size: usize,
    _alignment: usize,
}

#[repr(C)]
pub struct Symbol {
    name: u32,
    pub info: u8,
    _other: u8,
    section: u16,
    pub value: usize,
    pub size: usize,
}

#[repr(C)]
struct Rela {
    offset: usize,
    info: u64,
    addend: usize,
}

/// Returns whether to stop.
pub type Visitor<'a> = &'a mut dyn FnMut(&Loaded) -> bool;

/// Visits the program and then each library, under the dynamic linker's lock.
pub fn visit(mut visitor: Visitor) {
    unsafe extern "C" fn call(loaded: &Loaded, _: usize, visitor: *mut c_void) -> c_int {
        // SAFETY: this is the visitor from below.
        unsafe { (*visitor.cast::<Visitor>())(loaded) }.into()
    }
    // SAFETY: the visitor outlives the call.
    unsafe { dl_iterate_phdr(call, ptr::from_mut(&mut visitor).cast()) };
}

pub const fn gnu_hash(mut name: &[u8]) -> u32 {
    let mut hash = 5381u32;
    while let [byte, rest @ ..] = name {
        (hash, name) = (hash.wrapping_mul(33).wrapping_add(*byte as u32), rest);
    }
    hash
}

/// One loaded file, for as long as it cannot be unloaded.
#[derive(Clone, Copy)]
pub struct Image<'a> {
    pub base: usize,
    /// Empty for the program.
    pub path: Text,
    segments: &'a [Segment],
    /// The dynamic section's values, by their tags.
    values: [usize; DT_JMPREL + 1],
}

impl<'a> Image<'a> {
    /// # Safety
    /// The record is the dynamic linker's, of a file that stays loaded for `'a`.
    pub unsafe fn new(loaded: &Loaded) -> Self {
        // SAFETY: the record holds a C string and an array of that length.
        let (path, segments) = unsafe {
            (
                Text::new(loaded.path),
                slice::from_raw_parts(loaded.segments, loaded.segment_count.into()),
            )
        };
        let mut image = Self { base: loaded.base, path, segments, values: [0; _] };
        for &[tag, value] in image.entries() {
            if let Some(kept) =
                image.values.get_mut(if tag == DT_GNU_HASH { GNU_HASH } else { tag })
            {
                *kept = value;
            }
        }
        image
    }

    /// The segments of a kind that have all of these flags.
    pub fn segments(&self, kind: u32, flags: u32) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let base = self.base;
        let is_wanted = move |it: &&Segment| it.kind == kind && it.flags & flags == flags;
        self.segments.iter().filter(is_wanted).map(move |segment| {
            let start = base.wrapping_add(segment.address);
            start..start.wrapping_add(segment.size)
        })
    }

    pub fn holds(&self, address: usize) -> bool {
        self.segments(PT_LOAD, 0).any(|range| range.contains(&address))
    }

    pub fn is_writable(&self, address: usize) -> bool {
        self.segments(PT_LOAD, PF_W).any(|range| range.contains(&address))
    }

    pub fn has_soname(&self, soname: &[u8]) -> bool {
        self.values[DT_SONAME] != 0 && self.string(self.values[DT_SONAME]).is(soname)
    }

    /// The values of the dynamic section's entries with this tag.
    pub fn dynamic(&self, tag: usize) -> impl Iterator<Item = usize> + use<'a> {
        self.entries().filter(move |entry| entry[0] == tag).map(|entry| entry[1])
    }

    pub fn string(&self, offset: usize) -> Text {
        let string = self.table::<c_char>(DT_STRTAB).map(|table| table.wrapping_add(offset));
        // SAFETY: the offset came from the same file's dynamic section or symbols.
        unsafe { Text::new(string.unwrap_or(c"".as_ptr())) }
    }

    /// Where a symbol that it defines and exports lies. `dlsym` gives no size, and `dladdr1` would
    /// walk all of a compiler's 40,000 symbols to find one.
    pub fn symbol(&self, name: &[u8]) -> Option<Range<usize>> {
        self.definition(name, gnu_hash(name)).map(|symbol| self.extent(symbol))
    }

    pub fn extent(&self, symbol: &Symbol) -> Range<usize> {
        let start = self.base.wrapping_add(symbol.value);
        start..start.wrapping_add(symbol.size)
    }

    pub fn definition(&self, name: &[u8], hash: u32) -> Option<&'a Symbol> {
        let is_it = |it: &&Symbol| it.section != 0 && self.string(it.name as usize).is(name);
        match self.values[GNU_HASH] {
            0 => self.unhashed_symbols().iter().find(is_it),
            _ => self.symbols_with_hash(hash).find(is_it),
        }
    }

    /// Like [`definition`](Self::definition), without the versions that only old programs get.
    pub fn current_definition(&self, name: &[u8], hash: u32) -> Option<&'a Symbol> {
        const HIDDEN: u16 = 0x8000;
        let first = self.definition(name, hash)?;
        let versions = self.dynamic(DT_VERSYM).next().map(|it| self.address_of::<u16>(it));
        let Some((versions, symbols)) = versions.zip(self.table::<Symbol>(DT_SYMTAB)) else {
            return Some(first);
        };
        // SAFETY: the two tables have an entry for each symbol.
        let version =
            |it: &Symbol| unsafe { *versions.offset(ptr::from_ref(it).offset_from(symbols)) };
        let is_it =
            |it: &&Symbol| version(it) & HIDDEN == 0 && self.string(it.name as usize).is(name);
        self.symbols_with_hash(hash).find(is_it).or(Some(first))
    }

    /// Whether it was linked against a library whose name starts with `prefix`.
    pub fn needs(&self, prefix: &[u8]) -> bool {
        self.dynamic(DT_NEEDED).any(|offset| self.string(offset).starts_with(prefix))
    }

    /// Walks the GNU hash table: four words, a filter of 64-bit words, the buckets, then chains of
    /// hashes in which a set low bit ends each one.
    #[inline(always)]
    pub fn symbols_with_hash(&self, hash: u32) -> impl Iterator<Item = &'a Symbol> {
        let table = self.table::<u32>(GNU_HASH);
        // SAFETY: this reads the table just as the dynamic linker does.
        let word = move |at: u32| table.map_or(0, |table| unsafe { *table.add(at as usize) });
        let (bucket_count, first_symbol, filter_words) = (word(0), word(1), word(2));
        let buckets = 4 + 2 * filter_words;
        let filter = word(4 + ((hash / 32) & (2 * filter_words).saturating_sub(1)));
        let bucket = hash.checked_rem(bucket_count).filter(|_| filter >> (hash % 32) & 1 == 1);
        let first = bucket.map(|it| word(buckets + it)).filter(|&it| it != 0 && it >= first_symbol);
        let link = move |number: u32| word(buckets + bucket_count + number - first_symbol);
        iter::successors(first, move |&number| (link(number) & 1 == 0).then_some(number + 1))
            .filter(move |&number| link(number) | 1 == hash | 1)
            // SAFETY: the number came from the file's own table.
            .filter_map(|number| unsafe { self.numbered_symbol(number) })
    }

    /// Whether it takes a wanted name from another file.
    pub fn imports(&self, is_wanted: impl Fn(Text) -> bool) -> bool {
        match self.unhashed_symbols() {
            // With nothing to export, GNU ld writes a table that does not count the imports.
            [_null] => self.links(|_| true).any(|link| is_wanted(link.name)),
            all => all.iter().any(|it| it.section == 0 && is_wanted(self.string(it.name as usize))),
        }
    }

    /// Its links of the wanted kinds of relocation, apart from any that lie in its code.
    pub fn links(&self, wants_kind: impl Fn(u32) -> bool) -> impl Iterator<Item = Link<'_>> {
        self.links_below(usize::MAX, wants_kind)
    }

    /// Those through which it calls other files. Most of a large library's lead to itself, and are
    /// passed over without a look at their names.
    pub fn calls_out(&self) -> impl Iterator<Item = Link<'_>> {
        // A program that takes a function's address lists that among its exports.
        let imports =
            Some(self.unhashed_symbols().len()).filter(|&it| it > 1 && !self.path.is(b""));
        self.links_below(imports.unwrap_or(usize::MAX), |kind| {
            matches!(kind, GLOBAL_DATA | JUMP_SLOT)
        })
    }

    fn links_below(
        &self,
        symbols: usize,
        wants_kind: impl Fn(u32) -> bool,
    ) -> impl Iterator<Item = Link<'_>> {
        let relocations = |table, bytes| match self.table::<Rela>(table) {
            // SAFETY: the dynamic linker has read the same entries.
            Some(first) => unsafe { array::<Rela>(first.addr(), bytes) },
            None => &[],
        };
        // Most entries name no symbol, and those come first. The dynamic linker trusts their count.
        let unnamed = self.dynamic(DT_RELACOUNT).next().unwrap_or(0);
        let data = relocations(DT_RELA, self.values[DT_RELASZ]).get(unnamed..).unwrap_or_default();
        let entries = data.iter().chain(relocations(DT_JMPREL, self.values[DT_PLTRELSZ]));
        entries
            .filter(move |it| {
                (1..symbols as u64).contains(&(it.info >> 32)) && wants_kind(it.info as u32)
            })
            .filter_map(|it| {
                // SAFETY: a relocation names an entry of the symbol table.
                let symbol = unsafe { self.numbered_symbol((it.info >> 32) as u32) }?;
                let (name, place) =
                    (self.string(symbol.name as usize), self.base.wrapping_add(it.offset));
                let link = Link {
                    name,
                    kind: it.info as u32,
                    addend: it.addend,
                    place,
                    symbol,
                    image: self,
                };
                self.is_writable(place).then_some(link)
            })
    }

    fn entries(&self) -> impl Iterator<Item = &'a [usize; 2]> + use<'a> {
        let section = self.segments(PT_DYNAMIC, 0).next();
        // SAFETY: the dynamic linker has read this segment as pairs of words.
        let entries =
            section.map_or(&[][..], |it| unsafe { array::<[usize; 2]>(it.start, it.len()) });
        entries.iter().take_while(|entry| entry[0] != 0)
    }

    /// # Safety
    /// The file has a dynamic symbol of that number.
    unsafe fn numbered_symbol(&self, number: u32) -> Option<&'a Symbol> {
        // SAFETY: the caller's promise.
        Some(unsafe { &*self.table::<Symbol>(DT_SYMTAB)?.add(number as usize) })
    }

    /// The symbols before those in the GNU hash table, or all of them if there is none.
    fn unhashed_symbols(&self) -> &'a [Symbol] {
        let hashes = self.table::<u32>(GNU_HASH).or_else(|| self.table(DT_HASH));
        let Some((symbols, hashes)) = self.table(DT_SYMTAB).zip(hashes) else { return &[] };
        // SAFETY: either kind of hash table has that number as its second word.
        unsafe { slice::from_raw_parts(symbols, *hashes.add(1) as usize) }
    }

    fn table<T>(&self, tag: usize) -> Option<*const T> {
        self.values.get(tag).filter(|&&value| value != 0).map(|&value| self.address_of(value))
    }

    fn address_of<T>(&self, address: usize) -> *const T {
        // The dynamic linker relocates these only where the dynamic section is writable.
        let bias = if address < self.base { self.base } else { 0 };
        ptr::with_exposed_provenance(address.wrapping_add(bias))
    }
}

/// A place that the dynamic linker has filled in from a symbol.
pub struct Link<'a> {
    pub name: Text,
    pub kind: u32,
    pub addend: usize,
    pub place: usize,
    /// The symbol as the file expects it to be.
    pub symbol: &'a Symbol,
    image: &'a Image<'a>,
}

impl Link<'_> {
    /// The address that it holds.
    pub fn value(&self) -> usize {
        // SAFETY: the place is a word of the file's data.
        unsafe { ptr::with_exposed_provenance::<usize>(self.place).read_unaligned() }
    }

    /// Returns whether the address could be changed.
    pub fn set(&self, address: usize) -> bool {
        let word = ptr::with_exposed_provenance_mut::<usize>(self.place);
        // SAFETY: the place is a word of the file's data. Calls go only through aligned ones.
        self.unsealed(size_of::<usize>(), || unsafe {
            match word.is_aligned() {
                true => AtomicUsize::from_ptr(word).store(address, Relaxed),
                false => word.write_unaligned(address),
            }
        })
    }

    /// Runs `write` while that many bytes from the place on are writable, and says whether it could.
    /// The dynamic linker makes whole pages of links read-only once it has filled them in. Two
    /// threads must not be here at once.
    pub fn unsealed(&self, bytes: usize, write: impl FnOnce()) -> bool {
        const READ: c_int = 1;
        const WRITE: c_int = 2;
        let floor = |address: usize| address & !(getpagesize() as usize - 1);
        let sealed = self.image.segments(PT_GNU_RELRO, 0).next().unwrap_or_default();
        let (start, end) = (floor(self.place), floor(sealed.end).min(self.place + bytes));
        let is_sealed = (sealed.start..floor(sealed.end)).contains(&self.place);
        // SAFETY: the pages are the file's, stay readable, and end as they began.
        let protect = |how| !is_sealed || unsafe { mprotect(start, end - start, how) } == 0;
        let is_open = protect(READ | WRITE);
        if is_open {
            write();
            protect(READ);
        }
        is_open
    }
}

/// # Safety
/// The bytes hold values of `T`, and outlive the result.
pub unsafe fn array<'a, T>(address: usize, bytes: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(address), bytes / size_of::<T>()) }
}
