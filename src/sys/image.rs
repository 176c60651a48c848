//! The program and libraries as the loader mapped them: segments, notes and exported symbols.

use std::ffi::{CStr, c_char};
use std::ops::Range;
use std::{ptr, slice};

use libc::{Elf64_Phdr, Elf64_Sym};

use super::loaded;

const DT_NEEDED: usize = 1;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_SONAME: usize = 14;
const DT_VERDEF: usize = 0x6fff_fffc;
const STT_OBJECT: u8 = 1;
const STT_FUNC: u8 = 2;
const DT_GNU_HASH: usize = 0x6fff_fef5;

/// One loaded file, for as long as it cannot be unloaded.
#[derive(Clone, Copy)]
pub struct Image<'a> {
    base: usize,
    headers: &'a [Elf64_Phdr],
}

/// What an image has under a name, as far as can be told without the loader.
pub enum Lookup {
    Absent,
    At(usize),
    /// It has no GNU hash table, or the symbol has versions or is no plain function or variable.
    Unknown,
}

/// Visits the program and then each library.
pub(super) fn visit(mut visitor: impl FnMut(Image)) {
    loaded::visit(&mut |object| visitor(Image::of(object)));
}

/// # Safety
/// No other thread may unload a library meanwhile.
pub(super) unsafe fn visit_unlocked(mut visitor: impl FnMut(Image)) {
    // SAFETY: the caller's promise.
    unsafe { loaded::visit_unlocked(&mut |object| visitor(Image::of(object))) };
}

/// Asks the image that holds `address`, without a lock. Before glibc 2.35 there is no answer.
pub(super) fn at<T>(address: usize, ask: impl FnOnce(Image) -> T) -> Option<T> {
    Some(ask(Image::of(&loaded::describe(address)?)))
}

pub const fn gnu_hash(mut name: &[u8]) -> u32 {
    let mut hash = 5381u32;
    while let [byte, rest @ ..] = name {
        (hash, name) = (hash.wrapping_mul(33).wrapping_add(*byte as u32), rest);
    }
    hash
}

/// The first answer that a loaded file gives.
fn find_map<T>(ask: impl Fn(Image) -> Option<T>) -> Option<T> {
    let mut answer = None;
    visit(|image| answer = answer.take().or_else(|| ask(image)));
    answer
}

impl Image<'static> {
    pub fn program() -> Self {
        let first = find_map(|image| Some((image.base, ptr::from_ref(image.headers))));
        let (base, headers) = first.expect("the program is loaded");
        // SAFETY: the program is never unloaded.
        Self { base, headers: unsafe { &*headers } }
    }
}

impl<'a> Image<'a> {
    fn of(object: &'a libc::dl_phdr_info) -> Self {
        // SAFETY: the loader's record holds an array of that length.
        let headers = unsafe { slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into()) };
        Self { base: object.dlpi_addr as usize, headers }
    }

    pub(super) fn base(self) -> usize {
        self.base
    }

    pub(super) fn first_address(self) -> usize {
        self.segments(libc::PT_LOAD, |_| true).next().map_or(0, |segment| segment.start)
    }

    /// Whether this code is in it.
    pub(super) fn is_ours(self) -> bool {
        self.holds(gnu_hash as *const () as usize)
    }

    /// Whether the first object that has this note is the one that this code is in.
    pub fn is_first_with_note(text: &[u8]) -> bool {
        find_map(|image| image.has_note(text).then(|| image.is_ours())) == Some(true)
    }

    /// Whether `address` lies in a library that has this SONAME.
    pub fn is_in_library(address: usize, soname: &CStr) -> bool {
        let has_name =
            |image: Image| Some(image.string(image.dynamic(DT_SONAME).next()?)? == soname);
        find_map(|image| image.holds(address).then(|| has_name(image))?) == Some(true)
    }

    pub(super) fn holds(self, address: usize) -> bool {
        self.segments(libc::PT_LOAD, |_| true).any(|range| range.contains(&address))
    }

    /// The executable segment that holds `address`, and where it starts.
    pub fn code_around(self, address: usize) -> Option<(usize, &'a [u8])> {
        let flags = libc::PF_R | libc::PF_X;
        let range = self
            .segments(libc::PT_LOAD, |found| found == flags)
            .find(|range| range.contains(&address))?;
        // SAFETY: the segment is mapped and readable.
        Some((range.start, unsafe { bytes(range) }))
    }

    pub fn is_writable(self, address: usize) -> bool {
        self.segments(libc::PT_LOAD, |flags| flags & libc::PF_W != 0)
            .any(|range| range.contains(&address))
    }

    /// Whether the bytes appear among the ELF notes.
    pub fn has_note(self, text: &[u8]) -> bool {
        self.segments(libc::PT_NOTE, |_| true)
            .filter(|notes| self.holds(notes.start))
            // SAFETY: the notes lie in a mapped segment.
            .any(|notes| unsafe { bytes(notes) }.windows(text.len()).any(|window| window == text))
    }

    /// Whether it was linked against a library whose name starts with `prefix`.
    pub fn needs(self, prefix: &[u8]) -> bool {
        let mut libraries = self.dynamic(DT_NEEDED).filter_map(|offset| self.string(offset));
        libraries.any(|name| name.to_bytes().starts_with(prefix))
    }

    /// Where a symbol that it defines and exports lies. `dlsym` gives no size, and `dladdr1` would
    /// walk all of a compiler's 40,000 symbols to find one.
    pub fn symbol(self, name: &CStr) -> Option<Range<usize>> {
        self.definition(name).map(|symbol| self.extent(symbol))
    }

    pub(super) fn variable(self, name: &CStr) -> Option<Range<usize>> {
        let is_variable = |symbol: &&Elf64_Sym| symbol.st_info & 0xf == STT_OBJECT;
        self.definition(name).filter(is_variable).map(|symbol| self.extent(symbol))
    }

    pub(super) fn look_up(self, name: &CStr) -> Lookup {
        let is_plain = |symbol: &Elf64_Sym| {
            matches!(symbol.st_info & 0xf, STT_OBJECT | STT_FUNC) && self.table(DT_VERDEF).is_none()
        };
        match self.definition(name) {
            Some(symbol) if is_plain(symbol) => Lookup::At(self.extent(symbol).start),
            None if self.table(DT_GNU_HASH).is_some() => Lookup::Absent,
            _ => Lookup::Unknown,
        }
    }

    /// Whether it exports a name with any of these hashes.
    pub(super) fn may_define_any(self, hashes: &[u32]) -> bool {
        self.hash_table()
            .is_some_and(|table| hashes.iter().any(|&it| table.matches(it).next().is_some()))
    }

    fn extent(self, symbol: &Elf64_Sym) -> Range<usize> {
        let start = self.base.wrapping_add(symbol.st_value as usize);
        start..start + symbol.st_size as usize
    }

    fn definition(self, name: &CStr) -> Option<&'a Elf64_Sym> {
        self.hash_table()?.matches(gnu_hash(name.to_bytes())).find_map(|number| {
            // SAFETY: the number came from the image's own table.
            let (found, symbol) = unsafe { self.numbered_symbol(number) }?;
            (found == name && symbol.st_shndx != 0).then_some(symbol)
        })
    }

    fn hash_table(self) -> Option<HashTable> {
        self.table(DT_GNU_HASH).map(|start| HashTable(ptr::with_exposed_provenance(start)))
    }

    /// # Safety
    /// The image must have a dynamic symbol of that number.
    pub(super) unsafe fn numbered_symbol(self, number: usize) -> Option<(&'a CStr, &'a Elf64_Sym)> {
        let symbols = ptr::with_exposed_provenance::<Elf64_Sym>(self.table(DT_SYMTAB)?);
        // SAFETY: the caller's promise.
        let symbol = unsafe { &*symbols.add(number) };
        Some((self.string(symbol.st_name as usize)?, symbol))
    }

    pub(super) fn segments(
        self,
        kind: u32,
        flags: impl Fn(u32) -> bool,
    ) -> impl Iterator<Item = Range<usize>> {
        let headers = self
            .headers
            .iter()
            .filter(move |header| header.p_type == kind && flags(header.p_flags));
        headers.map(move |header| {
            let start = self.base.wrapping_add(header.p_vaddr as usize);
            start..start + header.p_memsz as usize
        })
    }

    /// The values of the dynamic section's entries with this tag.
    pub(super) fn dynamic(self, tag: usize) -> impl Iterator<Item = usize> {
        let entries = self.segments(libc::PT_DYNAMIC, |_| true).flat_map(|range| {
            let first = ptr::with_exposed_provenance::<[usize; 2]>(range.start);
            // SAFETY: the loader has read this segment as pairs of words.
            unsafe { slice::from_raw_parts(first, range.len() / size_of::<[usize; 2]>()) }
        });
        entries
            .take_while(|entry| entry[0] != 0)
            .filter(move |entry| entry[0] == tag)
            .map(|entry| entry[1])
    }

    pub(super) fn table(self, tag: usize) -> Option<usize> {
        // The loader relocates these entries only where the dynamic section is writable.
        let address = self.dynamic(tag).next()?;
        Some(if address < self.base { address + self.base } else { address })
    }

    fn string(self, offset: usize) -> Option<&'a CStr> {
        let text = ptr::with_exposed_provenance::<c_char>(self.table(DT_STRTAB)? + offset);
        // SAFETY: the offset came from the same file's dynamic section or symbols.
        Some(unsafe { CStr::from_ptr(text) })
    }
}

/// Four words of header, a filter of 64-bit words, the buckets, then chains of hashes in which a
/// set low bit ends each one.
#[derive(Clone, Copy)]
struct HashTable(*const u32);

impl HashTable {
    /// The numbers of the symbols that have this hash.
    #[inline]
    fn matches(self, hash: u32) -> impl Iterator<Item = usize> {
        // SAFETY: this reads the table just as the loader does.
        let word = move |index: u32| unsafe { *self.0.add(index as usize) };
        let (bucket_count, first_symbol, filter_words) = (word(0), word(1), word(2));
        let buckets = 4 + 2 * filter_words;
        let filter = word(4 + ((hash / 32) & (2 * filter_words).wrapping_sub(1)));
        let bucket = hash.checked_rem(bucket_count).filter(|_| filter >> (hash % 32) & 1 == 1);
        let first = bucket.map(|it| word(buckets + it)).filter(|&it| it != 0 && it >= first_symbol);
        let link = move |number: u32| word(buckets + bucket_count + number - first_symbol);
        std::iter::successors(first, move |&number| (link(number) & 1 == 0).then_some(number + 1))
            .filter(move |&number| link(number) | 1 == hash | 1)
            .map(|number| number as usize)
    }
}

/// # Safety
/// The range must stay mapped and readable for `'a`.
unsafe fn bytes<'a>(range: Range<usize>) -> &'a [u8] {
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(range.start), range.len()) }
}

/// The read-only segments of the program and its libraries, where string literals live.
#[derive(Default)]
pub struct Constants(Vec<Range<usize>>);

impl Constants {
    pub fn loaded() -> Self {
        let mut ranges = Vec::new();
        visit(|image| {
            ranges.extend(image.segments(libc::PT_LOAD, |flags| flags & libc::PF_W == 0))
        });
        ranges.sort_unstable_by_key(|range| range.start);
        Self(ranges)
    }

    #[inline]
    pub fn contain(&self, address: usize) -> bool {
        let first_possible = self.0.partition_point(|range| range.end <= address);
        self.0.get(first_possible).is_some_and(|range| range.start <= address)
    }
}
