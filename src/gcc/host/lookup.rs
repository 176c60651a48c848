//! The ways in which [`symbols`](super::symbols) finds a name in the running compiler.

use std::mem;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::sys::image::Image;

/// Declares a function for each symbol that the compiler exports, which looks it up once.
/// The type is `usize` for a bare address, a `NonNull` or a function pointer.
macro_rules! exported {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $($symbol:literal),+ $(=> $linked:expr)?;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name() -> Option<$type> {
            static FOUND: lookup::Found = lookup::Found::new();
            // SAFETY: the table gives each symbol its type.
            unsafe { FOUND.get(concat!($($symbol, " "),+), None$(.or(Some(&$linked[..])))?) }
        }
    )*};
}

/// The same, for those that must be found in a relinked compiler that exports nothing.
///
/// The archive has weak references to them. In the shared library each reference would cost every
/// process a lookup, and could clash with a thread-local namesake, so the build leaves them null.
macro_rules! linked {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $($symbol:literal),+;)*) => {$(
        mod $name {
            crate::sys::weak::weak_symbols! {
                pub static LINKED: [usize; [$($symbol),+].len()] = $($symbol),+;
            }
        }
        exported! { $(#[$doc])* $name: $type = $($symbol),+ => $name::LINKED; }
    )*};
}

/// Declares a function for each exported symbol whose size matters, which gives where it lies.
macro_rules! extents {
    ($($(#[$doc:meta])* $name:ident = $symbol:literal;)*) => {$(
        $(#[$doc])*
        pub fn $name() -> Option<std::ops::Range<usize>> {
            lookup::all($symbol).next()
        }
    )*};
}

pub(super) use {exported, extents, linked};

/// Those of the names, with spaces between, that the compiler exports.
pub fn all(names: &str) -> impl Iterator<Item = Range<usize>> {
    let program = Image::program();
    names.split_ascii_whitespace().filter_map(move |name| program.symbol(name.as_bytes()))
}

/// A symbol's address with every bit flipped, so that it starts as 0 and takes no room in the file.
pub struct Found(AtomicUsize);

impl Found {
    pub const fn new() -> Self {
        Self(AtomicUsize::new(0))
    }

    /// # Safety
    /// `T` is what the symbol's address may be taken as.
    #[inline]
    pub unsafe fn get<T>(&self, names: &str, linked: Option<&[usize]>) -> Option<T> {
        const { assert!(size_of::<T>() == size_of::<usize>()) };
        if self.0.load(Relaxed) == 0 {
            self.look_up(names, linked);
        }
        let address = !self.0.load(Relaxed);
        let pointer = std::ptr::with_exposed_provenance::<u8>(address);
        // SAFETY: the caller's promise.
        (address != 0).then(|| unsafe { mem::transmute_copy(&pointer) })
    }

    #[cold]
    fn look_up(&self, names: &str, linked: Option<&[usize]>) {
        let linked = linked.into_iter().flatten().copied().find(|&address| address != 0);
        self.0.store(!linked.or_else(|| Some(all(names).next()?.start)).unwrap_or(0), Relaxed);
    }
}
