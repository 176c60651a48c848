//! Hears where each `#include` stands, and whether its file is entered.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};
use std::mem::transmute;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::sys::detour::Detour;
use crate::sys::image::address_of;
use crate::sys::{guard, lock};

/// Each has a name for every form that its arguments have had, with spaces between.
const MAKE_SOURCES: &str = "_ZN5clang13SourceManagerC2ERNS_17DiagnosticsEngineERNS_11FileManagerEb";
const OBEY: &str = "\
    _ZN5clang12Preprocessor22HandleIncludeDirectiveENS_14SourceLocationERNS_5TokenENS_6detail21SearchDirIteratorImplILb1EEEPKNS_9FileEntryE \
    _ZN5clang12Preprocessor22HandleIncludeDirectiveENS_14SourceLocationERNS_5TokenEPKNS_15DirectoryLookupEPKNS_9FileEntryE";
const ENTER: &str = "\
    _ZN5clang12Preprocessor15EnterSourceFileENS_6FileIDENS_6detail21SearchDirIteratorImplILb1EEENS_14SourceLocationEb \
    _ZN5clang12Preprocessor15EnterSourceFileENS_6FileIDEPKNS_15DirectoryLookupENS_14SourceLocationEb \
    _ZN5clang12Preprocessor15EnterSourceFileENS_6FileIDEPKNS_15DirectoryLookupENS_14SourceLocationE";
const LOCATE: &[u8] = b"_ZNK5clang13SourceManager14getPresumedLocENS_14SourceLocationEb";

/// Enough registers for any of the three. Those that one lacks are passed on unread.
type Wrapped = unsafe extern "C" fn(usize, usize, usize, usize, usize, usize) -> usize;
type Locate = unsafe extern "C" fn(usize, u32, bool) -> Presumed;

/// clang's `PresumedLoc`.
#[repr(C)]
struct Presumed {
    file: *const c_char,
    id: i32,
    line: u32,
    column: u32,
    included_at: u32,
}

pub struct Heard {
    pub file: Vec<u8>,
    pub line: u32,
    pub was_entered: bool,
}

static ORIGINALS: [AtomicUsize; 3] = [const { AtomicUsize::new(0) }; _];
static LOCATOR: AtomicUsize = AtomicUsize::new(0);
/// The compile's `SourceManager`, which is the first that is made.
static SOURCES: AtomicUsize = AtomicUsize::new(0);
static ENTERED: AtomicUsize = AtomicUsize::new(0);
static HEARD: Mutex<Vec<Heard>> = Mutex::new(Vec::new());

/// Call it before each compile, unless that may start others on threads of its own.
pub fn listen() -> Option<()> {
    SOURCES.store(0, Relaxed);
    lock(&HEARD).clear();
    LOCATOR.store(address_of(LOCATE)?, Relaxed);
    let wrappers = [(MAKE_SOURCES, wrap::<0> as Wrapped), (OBEY, wrap::<1>), (ENTER, wrap::<2>)];
    for ((names, wrapper), original) in wrappers.into_iter().zip(&ORIGINALS) {
        if original.load(Relaxed) == 0 {
            let function = names.split(' ').find_map(|name| address_of(name.as_bytes()))?;
            // SAFETY: a mangled name spells its arguments, and clang has one thread so far.
            original.store(unsafe { Detour::new(function, wrapper as _) }?.original, Relaxed);
        }
    }
    Some(())
}

/// In the order in which they were obeyed.
pub fn take() -> Vec<Heard> {
    SOURCES.store(usize::MAX, Relaxed);
    std::mem::take(&mut lock(&HEARD))
}

unsafe extern "C" fn wrap<const WHICH: usize>(
    this: usize,
    first: usize,
    c: usize,
    d: usize,
    e: usize,
    f: usize,
) -> usize {
    let entered = ENTERED.load(Relaxed);
    // SAFETY: it is clang's own call.
    let result = unsafe {
        transmute::<usize, Wrapped>(ORIGINALS[WHICH].load(Relaxed))(this, first, c, d, e, f)
    };
    match (WHICH, SOURCES.load(Relaxed)) {
        (0, 0) => SOURCES.store(this, Relaxed),
        (1, sources @ 1..usize::MAX) => {
            guard::shielded(|| note(sources, first as u32, ENTERED.load(Relaxed) != entered));
        }
        (2, _) => ENTERED.store(entered + 1, Relaxed),
        _ => {}
    }
    result
}

fn note(sources: usize, location: u32, was_entered: bool) {
    // SAFETY: the location is one of these sources', and a valid place has a file's name.
    let (file, line) = unsafe {
        let place = transmute::<usize, Locate>(LOCATOR.load(Relaxed))(sources, location, false);
        ((!place.file.is_null()).then(|| CStr::from_ptr(place.file)), place.line)
    };
    let file = file.unwrap_or_default().to_bytes().into();
    lock(&HEARD).push(Heard { file, line, was_entered });
}
