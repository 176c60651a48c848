//! The program and libraries as the loader mapped them: segments, notes and exported symbols.

use std::ffi::{CStr, c_char};
use std::ops::{ControlFlow, Range};
use std::{ptr, slice};

use libc::{Elf64_Phdr, Elf64_Sym};

const DT_NEEDED: usize = 1;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_SONAME: usize = 14;
const DT_GNU_HASH: usize = 0x6fff_fef5;

/// One loaded file. Only the program's is kept, since only it can never be unloaded.
#[derive(Clone, Copy)]
pub struct Image {
    base: usize,
    headers: &'static [Elf64_Phdr],
}

/// Visits the program and then each library, none of which can be unloaded meanwhile.
fn visit(mut visitor: impl FnMut(Image)) {
    super::loaded::visit(&mut |object| {
        // SAFETY: the loader's record holds an array of that length.
        let headers = unsafe { slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into()) };
        visitor(Image { base: object.dlpi_addr as usize, headers });
        ControlFlow::Continue(())
    });
}

/// The first answer that a loaded file gives.
fn find_map<T>(ask: impl Fn(Image) -> Option<T>) -> Option<T> {
    let mut answer = None;
    visit(|image| answer = answer.take().or_else(|| ask(image)));
    answer
}

impl Image {
    pub fn program() -> Self {
        find_map(Some).expect("the program is loaded")
    }

    /// Whether the first object that has this note is the one that this code is in.
    pub fn is_first_with_note(text: &[u8]) -> bool {
        let ours = Self::program as *const () as usize;
        find_map(|image| image.has_note(text).then(|| image.holds(ours))) == Some(true)
    }

    /// Whether `address` lies in a library that has this SONAME.
    pub fn is_in_library(address: usize, soname: &CStr) -> bool {
        let has_name =
            |image: Self| Some(image.string(image.dynamic(DT_SONAME).next()?)? == soname);
        find_map(|image| image.holds(address).then(|| has_name(image))?) == Some(true)
    }

    fn holds(self, address: usize) -> bool {
        self.segments(libc::PT_LOAD, |_| true).any(|range| range.contains(&address))
    }

    /// The executable segment that holds `address`, and where it starts.
    pub fn code_around(self, address: usize) -> Option<(usize, &'static [u8])> {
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
        let hash = name
            .to_bytes()
            .iter()
            .fold(5381u32, |hash, &byte| hash.wrapping_mul(33).wrapping_add(byte.into()));
        let table = ptr::with_exposed_provenance::<u32>(self.table(DT_GNU_HASH)?);
        let symbols = ptr::with_exposed_provenance::<Elf64_Sym>(self.table(DT_SYMTAB)?);
        // SAFETY: this walks the GNU hash table just as the loader does: four words of header, a
        // filter of 64-bit words, the buckets, then chains in which a set low bit ends each one.
        unsafe {
            let [bucket_count, first_symbol, filter_words, _] = *table.cast::<[u32; 4]>();
            let buckets = table.add(4 + 2 * filter_words as usize);
            let chains = buckets.add(bucket_count as usize);
            let mut index = *buckets.add(hash.checked_rem(bucket_count)? as usize);
            loop {
                let link = *chains.add(index.checked_sub(first_symbol)? as usize);
                let symbol = &*symbols.add(index as usize);
                if link | 1 == hash | 1
                    && symbol.st_shndx != 0
                    && self.string(symbol.st_name as usize) == Some(name)
                {
                    let start = self.base + symbol.st_value as usize;
                    return Some(start..start + symbol.st_size as usize);
                }
                if link & 1 == 1 {
                    return None;
                }
                index += 1;
            }
        }
    }

    fn segments(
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
    fn dynamic(self, tag: usize) -> impl Iterator<Item = usize> {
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

    fn table(self, tag: usize) -> Option<usize> {
        // The loader relocates these entries only where the dynamic section is writable.
        let address = self.dynamic(tag).next()?;
        Some(if address < self.base { address + self.base } else { address })
    }

    fn string(self, offset: usize) -> Option<&'static CStr> {
        let text = ptr::with_exposed_provenance::<c_char>(self.table(DT_STRTAB)? + offset);
        // SAFETY: the offset came from the same file's dynamic section or symbols.
        Some(unsafe { CStr::from_ptr(text) })
    }
}

/// # Safety
/// The range must stay mapped and readable.
unsafe fn bytes(range: Range<usize>) -> &'static [u8] {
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
