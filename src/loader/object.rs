//! The program and its libraries, as the loader mapped them.

use core::ffi::{c_char, c_int, c_void};
use core::ops::Range;
use core::{ptr, slice};

use crate::c::Text;

const PT_LOAD: u32 = 1;
const PT_DYNAMIC: u32 = 2;
const PT_GNU_RELRO: u32 = 0x6474_e552;
const PF_W: u32 = 2;

const DT_PLTRELSZ: usize = 2;
const DT_HASH: usize = 4;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_RELA: usize = 7;
const DT_RELASZ: usize = 8;
const DT_SONAME: usize = 14;
const DT_JMPREL: usize = 23;
const DT_GNU_HASH: usize = 0x6fff_fef5;

/// The start of a `dl_phdr_info`.
#[repr(C)]
struct Loaded {
    base: usize,
    path: *const c_char,
    segments: *const Segment,
    segment_count: u16,
    loads_so_far: u64,
}

#[repr(C)]
struct Segment {
    kind: u32,
    flags: u32,
    _offset: usize,
    address: usize,
    _unused: [usize; 2],
    size: usize,
    _alignment: usize,
}

#[repr(C)]
struct Symbol {
    name: u32,
    _info: [u8; 2],
    section: u16,
    value: usize,
    _size: usize,
}

#[repr(C)]
struct Rela {
    offset: usize,
    info: u64,
    addend: usize,
}

/// A word that the loader fills with the address of a symbol.
pub struct Slot {
    pub address: usize,
    pub name: Text,
    pub addend: usize,
}

/// A symbol's name with its GNU hash.
#[derive(Clone, Copy)]
pub struct Name<'a>(&'a [u8], u32);

impl<'a> Name<'a> {
    pub const fn new(name: &'a [u8]) -> Self {
        let (mut hash, mut rest) = (5381u32, name);
        while let [byte, others @ ..] = rest {
            (hash, rest) = (hash.wrapping_mul(33).wrapping_add(*byte as u32), others);
        }
        Self(name, hash)
    }
}

pub struct Object<'a> {
    loaded: &'a Loaded,
    /// The dynamic section's values by their tags, with the GNU hash table under tag 0.
    values: [usize; DT_JMPREL + 1],
    /// What to add to the addresses among those.
    bias: usize,
}

/// The first answer that an object gives, in the order of loading. The program comes first.
pub fn find<T>(ask: impl FnMut(&Object) -> Option<T>) -> Option<T> {
    find_after(0, ask)
}

/// How many objects there are, and how many have ever been loaded.
pub fn inventory() -> (u64, u64) {
    let mut inventory = (0, 0);
    visit(&mut |loaded| {
        inventory = (inventory.0 + 1, loaded.loads_so_far);
        false
    });
    inventory
}

/// Like [`find`], past the first `skipped` objects.
pub fn find_after<T>(skipped: u64, mut ask: impl FnMut(&Object) -> Option<T>) -> Option<T> {
    let (mut answer, mut place) = (None, 0);
    visit(&mut |loaded| {
        place += 1;
        if place > skipped {
            answer = ask(&Object::new(loaded));
        }
        answer.is_some()
    });
    answer
}

/// Returns whether to stop.
type Visitor<'a> = &'a mut dyn FnMut(&Loaded) -> bool;

fn visit(mut visitor: Visitor) {
    type Callback = unsafe extern "C" fn(&Loaded, usize, *mut c_void) -> c_int;
    unsafe extern "C" {
        fn dl_iterate_phdr(callback: Callback, data: *mut c_void) -> c_int;
    }
    unsafe extern "C" fn call(loaded: &Loaded, _: usize, visitor: *mut c_void) -> c_int {
        // SAFETY: this is the visitor from below.
        unsafe { (*visitor.cast::<Visitor>())(loaded) }.into()
    }
    // SAFETY: the visitor outlives the call.
    unsafe { dl_iterate_phdr(call, ptr::from_mut(&mut visitor).cast()) };
}

impl<'a> Object<'a> {
    fn new(loaded: &'a Loaded) -> Self {
        let mut object = Self { loaded, values: [0; _], bias: 0 };
        let Some(dynamic) = object.segments(PT_DYNAMIC, 0).next() else { return object };
        // SAFETY: the loader has read this segment as pairs of words.
        let entries = unsafe { array::<[usize; 2]>(dynamic.start, dynamic.len()) };
        for &[tag, value] in entries.iter().take_while(|entry| entry[0] != 0) {
            if let Some(kept) = object.values.get_mut(if tag == DT_GNU_HASH { 0 } else { tag }) {
                *kept = value;
            }
        }
        // The loader relocates them only where the dynamic section is writable.
        if !object.holds(object.values[DT_STRTAB]) {
            object.bias = loaded.base;
        }
        object
    }

    /// Empty for the program.
    pub fn path(&self) -> Text {
        // SAFETY: the loader keeps the string while the object is loaded.
        unsafe { Text::new(self.loaded.path) }
    }

    pub fn has_soname(&self, soname: &[u8]) -> bool {
        self.values[DT_SONAME] != 0 && self.string(self.values[DT_SONAME]).is(soname)
    }

    pub fn holds(&self, address: usize) -> bool {
        self.segments(PT_LOAD, 0).any(|range| range.contains(&address))
    }

    /// Whether the address is in a segment of data.
    pub fn is_data(&self, address: usize) -> bool {
        self.segments(PT_LOAD, PF_W).any(|range| range.contains(&address))
    }

    /// The data that the loader made read-only after filling it in.
    pub fn sealed(&self) -> Range<usize> {
        self.segments(PT_GNU_RELRO, 0).next().unwrap_or_default()
    }

    pub fn defines(&self, name: Name) -> bool {
        self.definition(name).is_some()
    }

    /// The address of a symbol that it defines and exports.
    pub fn definition(&self, Name(name, hash): Name) -> Option<usize> {
        let address = |symbol: &Symbol| {
            (symbol.section != 0 && self.string(symbol.name as usize).is(name))
                .then(|| self.loaded.base.wrapping_add(symbol.value))
        };
        let Some(table) = self.table::<u32>(0) else {
            return self.unhashed_symbols().iter().find_map(address);
        };
        let symbols = self.table::<Symbol>(DT_SYMTAB)?;
        // SAFETY: the loader walks the same table: four words, a filter of 64-bit words, the
        // buckets, then chains that each end with a set low bit.
        unsafe {
            let [bucket_count, first_hashed, filter_words, _] = *table.cast::<[u32; 4]>();
            let filter = table.add(4).cast::<u64>();
            if *filter.add((hash / 64).checked_rem(filter_words)? as usize) >> (hash % 64) & 1 == 0
            {
                return None;
            }
            let buckets = filter.add(filter_words as usize).cast::<u32>();
            let first = *buckets.add(hash.checked_rem(bucket_count)? as usize) as usize;
            let chain =
                buckets.add(bucket_count as usize + first.checked_sub(first_hashed as usize)?);
            for step in 0.. {
                let link = *chain.add(step);
                let found = (link | 1 == hash | 1).then(|| address(&*symbols.add(first + step)));
                if found.flatten().is_some() || link & 1 == 1 {
                    return found.flatten();
                }
            }
        }
        None
    }

    /// Whether it takes a wanted name from another object.
    pub fn imports(&self, is_wanted: impl Fn(Text) -> bool) -> bool {
        match self.unhashed_symbols() {
            // With nothing to export, GNU ld writes a table that does not count the imports.
            [_null] => self.slots().any(|slot| is_wanted(slot.name)),
            symbols => {
                symbols.iter().any(|it| it.section == 0 && is_wanted(self.string(it.name as usize)))
            }
        }
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        let relocations = |(table, size): (usize, usize)| match self.table::<Rela>(table) {
            // SAFETY: the loader has read this table.
            Some(first) => unsafe { array::<Rela>(first.addr(), self.values[size]) },
            None => &[],
        };
        let tables = [(DT_RELA, DT_RELASZ), (DT_JMPREL, DT_PLTRELSZ)].map(relocations);
        let is_address =
            |rela: &&Rela| crate::cpu::ADDRESS_RELOCATIONS.contains(&(rela.info as u32));
        tables.into_iter().flatten().filter(is_address).filter_map(|rela| {
            // SAFETY: a relocation names an entry of the symbol table.
            let symbol =
                unsafe { &*self.table::<Symbol>(DT_SYMTAB)?.add((rela.info >> 32) as usize) };
            let address = self.loaded.base.wrapping_add(rela.offset);
            Some(Slot { address, name: self.string(symbol.name as usize), addend: rela.addend })
        })
    }

    /// The symbols before those in the GNU hash table, or all of them if there is none.
    fn unhashed_symbols(&self) -> &[Symbol] {
        let hashes = self.table::<u32>(0).or_else(|| self.table(DT_HASH));
        let Some((symbols, hashes)) = self.table(DT_SYMTAB).zip(hashes) else { return &[] };
        // SAFETY: either kind of hash table has that number as its second word.
        unsafe { slice::from_raw_parts(symbols, *hashes.add(1) as usize) }
    }

    fn segments(&self, kind: u32, flags: u32) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let &Loaded { base, segments, segment_count, .. } = self.loaded;
        // SAFETY: the loader's record holds an array of that length.
        let segments = unsafe { slice::from_raw_parts(segments, segment_count.into()) };
        let is_wanted = move |it: &&Segment| it.kind == kind && it.flags & flags == flags;
        segments.iter().filter(is_wanted).map(move |segment| {
            let start = base.wrapping_add(segment.address);
            start..start.wrapping_add(segment.size)
        })
    }

    fn table<T>(&self, tag: usize) -> Option<*const T> {
        let address = self.values.get(tag).filter(|&&value| value != 0)?;
        Some(ptr::with_exposed_provenance(address.wrapping_add(self.bias)))
    }

    fn string(&self, offset: usize) -> Text {
        let string = self.table::<c_char>(DT_STRTAB).map(|table| table.wrapping_add(offset));
        // SAFETY: the offset came from the same object's dynamic section or symbols.
        unsafe { Text::new(string.unwrap_or(c"".as_ptr())) }
    }
}

/// # Safety
/// The bytes hold values of `T`, and outlive the result.
unsafe fn array<'a, T>(address: usize, bytes: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(address), bytes / size_of::<T>()) }
}
