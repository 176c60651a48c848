//! The variables that turn recording on. The loader compiles this file too.
//!
//! Where a build clears the environment, the loader adds them at its end and then hides them from
//! the new program. Their strings stay where the kernel put them, just before the program's path.

use core::ffi::{CStr, c_char, c_ulong};
use core::iter;

use super::c_text::Text;

/// Starts the last of the added entries. Then comes a letter that counts them all, from `a` for
/// none, and then [`MERGED`] if the loader was added to an `LD_PRELOAD` of the build's own.
pub const MARK: &[u8] = b"DROPSTAT_ADDED=";
pub const MERGED: u8 = b'+';

unsafe extern "C" {
    fn getenv(name: *const c_char) -> *const c_char;
    safe fn getauxval(kind: c_ulong) -> c_ulong;
}

/// A variable's value, to be used before the host runs again. It takes no lock and no memory.
pub fn get(name: &CStr) -> Option<&'static [u8]> {
    // SAFETY: the name is a C string, and so is any value.
    let value = unsafe { getenv(name.as_ptr()).as_ref().map(|value| Text::new(value).bytes()) };
    value.or_else(|| added().find_map(|entry| value_in(entry.bytes(), name.to_bytes())))
}

/// The value in `NAME=value`, if that is the name.
pub fn value_in<'a>(entry: &'a [u8], name: &[u8]) -> Option<&'a [u8]> {
    entry.strip_prefix(name)?.strip_prefix(b"=")
}

/// The entries that the loader added to this process's environment, from the mark backwards.
pub fn added() -> impl Iterator<Item = Text> {
    const AT_EXECFN: c_ulong = 31;
    let path = core::ptr::with_exposed_provenance::<c_char>(getauxval(AT_EXECFN) as usize);
    // SAFETY: on the first stack the path follows the environment and the arguments, and those
    // follow words that hold zeroes. The mark says how many of the strings are ours.
    let before = |string: *const c_char| unsafe {
        let length = (2..).take_while(|&back| string.sub(back).read_volatile() != 0).count();
        Text::new(string.sub(length + 1))
    };
    let mark = (!path.is_null()).then(|| before(path)).filter(|last| last.starts_with(MARK));
    let count = mark.and_then(|mark| mark.bytes().get(MARK.len())?.checked_sub(b'a'));
    iter::successors(mark, move |entry| Some(before(entry.pointer())))
        .take(count.unwrap_or(0).into())
}
