//! What a tree refuses.

use std::ffi::CStr;
use std::fmt;

/// Why an operation was refused. The tree is left as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// No node has this index, or the queue has no such position.
    BadIndex,
    /// No node has the index given as the parent.
    BadParent,
    /// A call ratio is NaN, negative or infinite, or takes the root call ratio past 1e288.
    BadRatio,
    /// The tree is full, or past [`MAX_PACKING_CELLS`](super::MAX_PACKING_CELLS) or
    /// [`MAX_PACKING_BUDGET`](super::MAX_PACKING_BUDGET).
    TooLarge,
    /// The packing table could not be allocated.
    OutOfMemory,
}

impl Error {
    pub(super) fn message(self) -> &'static CStr {
        match self {
            Self::BadIndex => c"the index is out of range",
            Self::BadParent => c"the parent is not in the tree",
            Self::BadRatio => c"the call ratio is NaN, negative or too large",
            Self::TooLarge => c"past the limit on nodes, on budget, or on nodes x budget",
            Self::OutOfMemory => c"no memory for the packing table",
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message().to_string_lossy())
    }
}

impl std::error::Error for Error {}
