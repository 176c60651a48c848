//! What has been counted and has not yet gone to a row. GCC has one thread, so loads and stores will do.

#![allow(unsafe_code)]

use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::Relaxed};

use super::terms::Terms;
use crate::gcc::host::symbols;

static NOTHING: usize = 0;
/// GCC's count of all the bytes that it has taken from its garbage collector.
static ALLOCATED: AtomicPtr<usize> = AtomicPtr::new((&raw const NOTHING).cast_mut());
static TAKEN: AtomicU64 = AtomicU64::new(0);
static OPERATIONS: AtomicU64 = AtomicU64::new(0);

#[derive(Clone, Copy, Default)]
pub struct Reading {
    pub bytes: u64,
    /// Of arithmetic on constants.
    pub operations: u64,
    #[cfg(feature = "work-terms")]
    pub instructions: u64,
}

/// `None` if the compiler does not count.
pub fn connect() -> Option<()> {
    ALLOCATED.store(symbols::allocated_bytes()?.as_ptr(), Relaxed);
    (allocated() > 0).then_some(())
}

#[inline]
pub fn allocated() -> u64 {
    // SAFETY: it points to one static variable or the other.
    unsafe { ALLOCATED.load(Relaxed).read() as u64 }
}

#[inline]
pub fn count_operation() {
    OPERATIONS.store(OPERATIONS.load(Relaxed) + 1, Relaxed);
}

#[inline]
pub fn read() -> Reading {
    since(Reading::default())
}

/// What has come since an earlier reading, and is still there.
#[inline]
pub fn since(start: Reading) -> Reading {
    Reading {
        bytes: allocated() - TAKEN.load(Relaxed) - start.bytes,
        operations: OPERATIONS.load(Relaxed) - start.operations,
        #[cfg(feature = "work-terms")]
        instructions: super::log::untaken().saturating_sub(start.instructions),
    }
}

impl Reading {
    /// Takes it off the gauge.
    #[inline]
    pub fn take(self) -> Terms {
        TAKEN.store(TAKEN.load(Relaxed) + self.bytes, Relaxed);
        OPERATIONS.store(OPERATIONS.load(Relaxed) - self.operations, Relaxed);
        #[cfg(feature = "work-terms")]
        super::log::take(self.instructions);
        self.terms()
    }

    #[inline]
    pub fn terms(self) -> Terms {
        Terms { bytes: self.bytes, operations: self.operations, ..Terms::default() }
    }
}
