//! The program and libraries that the dynamic linker has loaded.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::iter::successors;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::{mem, ptr, slice};

use super::weak::weak_symbols;

/// One loaded file.
pub struct Object {
    /// Empty for the program.
    pub file: CString,
    pub addresses: Range<usize>,
}

/// The objects in the order they were loaded, the program first.
pub fn objects() -> Vec<Object> {
    let mut objects = Vec::new();
    visit(&mut |object| {
        // SAFETY: the loader's record holds a C string and an array of that length.
        let (file, headers) = unsafe {
            let headers = slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into());
            (CStr::from_ptr(object.dlpi_name), headers)
        };
        let mut segments = headers.iter().filter(|header| header.p_type == libc::PT_LOAD);
        if let Some(first) = segments.next() {
            let last = segments.next_back().unwrap_or(first);
            let at = |offset| object.dlpi_addr.wrapping_add(offset) as usize;
            let addresses = at(first.p_vaddr)..at(last.p_vaddr + last.p_memsz);
            objects.push(Object { file: file.to_owned(), addresses });
        }
    });
    objects
}

/// The object that holds an address.
pub fn object_at(address: usize) -> Option<Object> {
    objects().into_iter().find(|object| object.addresses.contains(&address))
}

/// Whether an address is known to be in an object that came with the program, and so is never
/// unloaded. All that `dlopen` brings is listed after the dynamic linker.
pub fn is_permanent(address: usize) -> bool {
    // SAFETY: no preconditions.
    let linker = unsafe { libc::getauxval(libc::AT_BASE) } as usize;
    let objects = objects();
    let place = |address| objects.iter().position(|object| object.addresses.contains(&address));
    place(address).zip(place(linker)).is_some_and(|(object, linker)| object < linker)
}

/// `struct link_map`
#[repr(C)]
struct LinkMap {
    base: u64,
    file: *const c_char,
    dynamic: usize,
    next: *const Self,
    previous: *const Self,
}

/// `struct dl_find_object`
#[repr(C)]
struct Found {
    _flags: u64,
    start: *const libc::Elf64_Ehdr,
    end: usize,
    map: *const LinkMap,
    _rest: [usize; 12],
}

weak_symbols! {
    /// It takes no lock, and knows an object from when that is fully linked. Since glibc 2.35.
    static FIND_OBJECT: Option<unsafe extern "C" fn(usize, *mut Found) -> c_int> = "_dl_find_object";
}

fn find(address: usize) -> Option<Found> {
    // SAFETY: all zeroes is a valid value, and any address may be asked about.
    unsafe {
        let mut found = mem::zeroed();
        (FIND_OBJECT?(address, &mut found) == 0).then_some(found)
    }
}

/// It changes when its object is replaced, or when another is loaded right after that.
#[derive(Clone, Copy, PartialEq)]
pub struct Stamp([usize; 3]);

/// Takes no lock, and does not touch the object, which another thread may be unloading.
pub fn stamp(address: usize) -> Option<Stamp> {
    let Found { map, end, .. } = find(address)?;
    // SAFETY: the record was live a moment ago, and the pointer in it is not followed.
    let next = unsafe { (&raw const (*map).next).read_volatile() };
    Some(Stamp([map.addr(), end, next.addr()]))
}

/// Describes the object at `address` without a lock. It is the caller's code or data, or is about
/// to be used by it, so the host cannot be unloading it.
pub(super) fn describe(address: usize) -> Option<libc::dl_phdr_info> {
    let found = find(address)?;
    // SAFETY: the record and the mapping are live. A library's begins with its ELF header.
    unsafe {
        let (map, header) = (&*found.map, found.start.read_unaligned());
        let (headers, count) = match header.e_ident.starts_with(b"\x7fELF") {
            true => (found.start.addr() as u64 + header.e_phoff, header.e_phnum),
            false if map.previous.is_null() => {
                (libc::getauxval(libc::AT_PHDR), libc::getauxval(libc::AT_PHNUM) as u16)
            }
            false => return None,
        };
        Some(libc::dl_phdr_info {
            dlpi_addr: map.base,
            dlpi_name: map.file,
            dlpi_phdr: ptr::with_exposed_provenance(headers as usize),
            dlpi_phnum: count,
            ..mem::zeroed()
        })
    }
}

/// The process that loaded the library, or 0 if that was not noted.
static PROCESS: AtomicU32 = AtomicU32::new(0);

pub fn note_process() {
    PROCESS.store(std::process::id(), Relaxed);
}

type Visitor<'a> = &'a mut dyn FnMut(&libc::dl_phdr_info);

/// Visits the program and then each library.
pub(super) fn visit(visitor: Visitor) {
    let first = PROCESS.load(Relaxed);
    if first != 0 && first != std::process::id() {
        // SAFETY: a child starts with one thread. It may have been forked while another held the
        // loader's lock, which then stays locked, and that is likelier than an unloading just now.
        unsafe { visit_unlocked(visitor) }
    } else {
        visit_locked(visitor);
    }
}

/// # Safety
/// No other thread may unload a library meanwhile.
pub(super) unsafe fn visit_unlocked(visitor: Visitor) {
    let Some(ours) = find(find as *const () as usize) else { return visit_locked(visitor) };
    // SAFETY: the caller's promise keeps the list whole.
    let record = |map: *const LinkMap| unsafe { map.as_ref() };
    let program = successors(record(ours.map), |map| record(map.previous)).last();
    for map in successors(program, |map| record(map.next)) {
        describe(map.dynamic).inspect(|object| visitor(object));
    }
}

fn visit_locked(mut visitor: Visitor) {
    unsafe extern "C" fn call(
        object: *mut libc::dl_phdr_info,
        _: usize,
        visitor: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid record, and the visitor from below.
        unsafe { (*visitor.cast::<Visitor>())(&*object) };
        0
    }
    // SAFETY: the visitor outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(call), ptr::from_mut(&mut visitor).cast()) };
}
