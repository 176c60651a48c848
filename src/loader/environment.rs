//! Carries our variables through a build that clears or overwrites them, unseen by its programs.

use core::ffi::{CStr, c_char};
use core::sync::atomic::{AtomicUsize, Ordering::Acquire, Ordering::Release};
use core::{ptr, slice};

use crate::c::{self, Buffer, List, ShortBuffer, Text};
use crate::names;
use crate::settings::{self, MARK, MERGED};

const PRELOAD: &[u8] = b"LD_PRELOAD=";
pub const FOLDER: &[u8] = b"DROPSTAT_DIR=";
const LOADER_FILE: &[u8] = b"libdropstat-loader.so";
/// With [`PRELOAD`], the variables that are carried. One string, since each pointer in the loader
/// costs every process.
const CARRIED: &[u8] = b"DROPSTAT_DIR= DROPSTAT_MEASURES= DROPSTAT_TIME= DROPSTAT_LOSS_SOCKET= \
    DROPSTAT_ROOT= DROPSTAT_BUILD_ROOT= DROPSTAT_RUN_PID= DROPSTAT_COMMANDS= \
    CCACHE_RECACHE= SCCACHE_RECACHE=";
/// Those, and a mark or two.
const MOST_ADDED: usize = 16;

/// Our entries as the process got them, each with its NUL. A program may write over the originals.
static mut SAVED: [u8; 16 << 10] = [0; _];
static SAVED_BYTES: AtomicUsize = AtomicUsize::new(0);

/// Saves our variables, and hides those that the build did not pass on itself.
///
/// # Safety
/// It is called once, with the environment that the kernel laid out, before the program starts.
pub unsafe fn take_over(first: *mut *const c_char) {
    let mut length = 0;
    let mut save = |parts: &[&[u8]]| {
        for &byte in parts.iter().copied().flatten().chain(b"\0") {
            // SAFETY: nothing reads past the length that has been published.
            unsafe { *(&raw mut SAVED).as_mut()?.get_mut(length)? = byte };
            length += 1;
        }
        Some(())
    };
    let mut is_marked = false;
    // SAFETY: the caller's promise.
    let all_fit = unsafe { List::new(first) }.iter().all(|entry| {
        is_marked = entry.starts_with(MARK);
        match entry {
            _ if entry.starts_with(PRELOAD) => {
                our_preload(entry).is_none_or(|ours| save(&[PRELOAD, ours]).is_some())
            }
            _ => !is_carried(entry) || save(&[entry.bytes()]).is_some(),
        }
    });
    SAVED_BYTES.store(if all_fit { length } else { 0 }, Release);
    if is_marked && !is_launcher() {
        // SAFETY: as above. A constructor before ours may have made the C library a copy.
        unsafe {
            hide(first);
            hide(c::environ);
        }
    }
}

#[inline(always)]
fn is_carried(entry: Text) -> bool {
    (entry.starts_with(b"DROPSTAT_")
        || entry.starts_with(b"CCACHE_")
        || entry.starts_with(b"SCCACHE_"))
        && CARRIED.split(|&byte| byte == b' ').any(|name| entry.starts_with(name))
}

/// The loader's part of an `LD_PRELOAD` entry.
fn our_preload(entry: Text) -> Option<&'static [u8]> {
    let paths = entry.bytes().get(PRELOAD.len()..)?;
    paths.rsplit(|byte| b": ".contains(byte)).find(|path| path.ends_with(LOADER_FILE))
}

/// A compiler cache reads some of the variables itself.
fn is_launcher() -> bool {
    Buffer::link(c"/proc/self/exe")
        .is_some_and(|it| names::is_launcher(names::file_name(it.bytes())))
}

/// # Safety
/// It is an environment that nothing else is using.
unsafe fn hide(first: *mut *const c_char) {
    const AT_IGNORE: usize = 1;
    let was_merged = settings::added().next().is_some_and(|it| it.bytes().ends_with(&[MERGED]));
    // SAFETY: the caller's promise. The list and its strings are writable, and only get shorter.
    unsafe {
        let (mut kept, mut end) = (first, first);
        for entry in List::new(first).iter() {
            end = end.add(1);
            if settings::added().any(|added| added.pointer() == entry.pointer()) {
                continue;
            }
            if let Some(ours) =
                Some(entry).filter(|it| was_merged && it.starts_with(PRELOAD)).and_then(our_preload)
            {
                ours.as_ptr().sub(1).cast_mut().write_volatile(0);
            }
            kept.write(entry.pointer());
            kept = kept.add(1);
        }
        // Go's runtime reads the auxiliary vector from just past the list's end.
        for (gap, nth) in (0..=end.offset_from_unsigned(kept)).map(|nth| (kept.add(nth), nth)) {
            gap.write(ptr::without_provenance(if nth % 2 == 1 { AT_IGNORE } else { 0 }));
        }
    }
}

fn saved() -> impl Iterator<Item = &'static [u8]> {
    // SAFETY: that many bytes have been written, and never change.
    let all = unsafe {
        slice::from_raw_parts((&raw const SAVED).cast::<u8>(), SAVED_BYTES.load(Acquire))
    };
    all.split(|&byte| byte == 0).filter(|entry| !entry.is_empty())
}

/// One of our variables as the process got it, unless it is empty.
pub fn variable(name: &CStr) -> Option<&'static [u8]> {
    let saved = saved().find_map(|entry| settings::value_in(entry, name.to_bytes()));
    saved.or_else(|| settings::get(name)).filter(|value| !value.is_empty())
}

/// Whether this process is part of a build that is being recorded.
pub fn is_recording() -> bool {
    saved().any(|entry| entry.strip_prefix(FOLDER).is_some_and(|folder| !folder.is_empty()))
        && saved().any(|entry| entry.starts_with(PRELOAD))
}

/// What a new program's environment needs of ours.
pub struct Lack {
    given: List,
    /// A bit for each saved entry whose variable is not there.
    unset: u32,
    /// An `LD_PRELOAD` entry without the loader.
    foreign_preload: Option<Text>,
}

impl Lack {
    /// `None` if it has all of them.
    pub fn of(given: List) -> Option<Self> {
        let (mut unset, mut foreign_preload) =
            ((1 << saved().take(MOST_ADDED - 2).count()) - 1, None);
        for entry in given.iter().filter(|&it| it.starts_with(PRELOAD) || is_carried(it)) {
            let name =
                entry.bytes().split_inclusive(|&byte| byte == b'=').next().unwrap_or_default();
            unset &= !saved().position(|ours| ours.starts_with(name)).map_or(0, |place| 1 << place);
            if name == PRELOAD {
                foreign_preload = our_preload(entry).is_none().then_some(entry);
            }
        }
        (unset != 0 || foreign_preload.is_some()).then_some(Self { given, unset, foreign_preload })
    }

    /// Calls `start` with the environment made whole, if there is room for it. This may be a child
    /// of `vfork`, which must not allocate.
    pub fn mended<T>(&self, start: impl FnOnce(List) -> T) -> Option<T> {
        let merged = self.foreign_preload.map(|theirs| {
            ShortBuffer::of(&[
                theirs.bytes(),
                b":",
                saved().find_map(|it| it.strip_prefix(PRELOAD))?,
            ])
        });
        let merged = merged.as_ref().map_or(Some(None), |joined| joined.as_ref().map(Some))?;
        let is_replaced =
            |entry: Text| self.foreign_preload.is_some_and(|it| it.pointer() == entry.pointer());
        let theirs = self.given.iter().map(|entry| match merged {
            Some(merged) if is_replaced(entry) => merged.pointer(),
            _ => entry.pointer(),
        });
        let ours = saved().enumerate().filter(|(place, _)| self.unset >> place & 1 == 1);
        // An even number leaves a gap that whole entries of the auxiliary vector can fill.
        let marks = 2 - self.unset.count_ones() as u8 % 2;
        let count = b'a' + self.unset.count_ones() as u8 + marks;
        let mark =
            Buffer::<32>::of(&[MARK, &[count], if merged.is_some() { &[MERGED] } else { &[] }])?;
        let entries = theirs.chain(ours.map(|(_, entry)| entry.as_ptr().cast()));
        let entries = entries.chain((0..marks).map(|_| mark.pointer()));
        // SAFETY: each is a C string that outlives the call.
        unsafe { List::with(entries, self.given.iter().count() + MOST_ADDED, start) }
    }
}
