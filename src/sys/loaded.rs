//! The program and libraries that the dynamic linker has loaded.

use std::ffi::{CString, c_char, c_int};
use std::iter::successors;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::{mem, ptr};

use super::c_text::Text;
use super::elf::{self, Image, Loaded};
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
    visit(|image| {
        let addresses =
            image.segments(libc::PT_LOAD, 0).reduce(|first, last| first.start..last.end);
        let file = CString::new(image.path.bytes()).unwrap_or_default();
        objects.extend(addresses.map(|addresses| Object { file, addresses }));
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
/// to be used by it, so the host cannot be unloading it. Before glibc 2.35 there is no answer.
pub(super) fn image_at<'a>(address: usize) -> Option<Image<'a>> {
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
        Some(Image::new(&Loaded {
            base: map.base as usize,
            path: map.file,
            segments: ptr::with_exposed_provenance(headers as usize),
            segment_count: count,
            loads_so_far: 0,
        }))
    }
}

/// False if no loaded library has a name that starts as clang's and libgccjit's do. Every process
/// asks, so only names are read, and once. Call it from a constructor, while nothing is unloaded.
pub fn may_have_compiler() -> bool {
    static ANSWER: AtomicU32 = AtomicU32::new(0);
    let is_compiler = |map: &LinkMap| {
        // SAFETY: each record has a name, which is read up to its NUL.
        let tails = (0..).map(|at| unsafe { Text::new(map.file.add(at)) });
        let mut tails = tails.take_while(|tail| !tail.is(b""));
        tails.any(|tail| tail.starts_with(b"/libclang") || tail.starts_with(b"/libgccjit"))
    };
    if ANSWER.load(Relaxed) == 0 {
        let ours = find(find as *const () as usize);
        let may_have = ours.is_none_or(|ours| records(ours.map).any(is_compiler));
        ANSWER.store(1 + u32::from(may_have), Relaxed);
    }
    ANSWER.load(Relaxed) == 2
}

/// The list that this record is in, from the program on. Nothing may be unloaded meanwhile.
fn records<'a>(any: *const LinkMap) -> impl Iterator<Item = &'a LinkMap> {
    // SAFETY: the list is whole.
    let record = |map: *const LinkMap| unsafe { map.as_ref() };
    successors(successors(record(any), |map| record(map.previous)).last(), move |map| {
        record(map.next)
    })
}

/// The process that loaded the library, or 0 if that was not noted.
static PROCESS: AtomicU32 = AtomicU32::new(0);

pub fn note_process() {
    PROCESS.store(std::process::id(), Relaxed);
}

/// Visits the program and then each library.
pub fn visit(mut visitor: impl FnMut(&Image)) {
    let first = PROCESS.load(Relaxed);
    if first != 0 && first != std::process::id() {
        // SAFETY: a child starts with one thread. It may have been forked while another held the
        // dynamic linker's lock, which then stays locked. That is likelier than an unloading just now.
        unsafe { visit_unlocked(&mut visitor) }
    } else {
        visit_locked(&mut visitor);
    }
}

/// # Safety
/// No other thread may unload a library meanwhile.
pub(super) unsafe fn visit_unlocked(visitor: &mut dyn FnMut(&Image)) {
    let Some(ours) = find(find as *const () as usize) else { return visit_locked(visitor) };
    for map in records(ours.map) {
        image_at(map.dynamic).inspect(|image| visitor(image));
    }
}

fn visit_locked(visitor: &mut dyn FnMut(&Image)) {
    elf::visit(&mut |loaded| {
        // SAFETY: nothing is unloaded during the visit.
        visitor(&unsafe { Image::new(loaded) });
        false
    });
}

impl Image<'static> {
    pub fn program() -> Self {
        let mut program = None;
        // SAFETY: the first is the program, which is never unloaded.
        visit(|image| _ = program.get_or_insert_with(|| unsafe { Self::lasting(image) }));
        program.expect("the program is loaded")
    }

    /// # Safety
    /// The file is never unloaded.
    pub unsafe fn lasting(image: &Image) -> Self {
        // SAFETY: the caller's promise.
        unsafe { mem::transmute::<Image, Self>(*image) }
    }
}
