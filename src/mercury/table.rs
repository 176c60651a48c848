//! The runtime's table of measured procedures, lent for one call.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::slice;

use super::host;
use super::layout::MR_ComplexityProc;
use super::slots::Procedure;

/// The right to use the table. Every entry is borrowed from it.
pub struct Table(());

impl Table {
    /// # Safety
    /// Nothing else uses the table while this lasts. The runtime calls from one thread at a time.
    #[inline(always)]
    pub unsafe fn claim() -> Self {
        Self(())
    }

    /// Empty until the runtime has made its table, and [`host::attach`] has found it.
    #[inline(always)]
    pub fn entries(&mut self) -> &mut [MR_ComplexityProc] {
        match host::table() {
            (first, count @ 0..) if !first.is_null() => {
                // SAFETY: the runtime's table has `count` entries, and `claim` made them ours.
                unsafe { slice::from_raw_parts_mut(first, count as usize) }
            }
            _ => &mut [],
        }
    }

    #[inline(always)]
    pub fn entry(&mut self, number: c_int) -> Option<&mut MR_ComplexityProc> {
        self.entries().get_mut(number as u32 as usize)
    }

    #[inline(always)]
    pub fn procedure(&mut self, number: c_int) -> Option<Procedure<'_>> {
        // SAFETY: the entry is the runtime's.
        unsafe { Procedure::of(self.entry(number)?) }
    }

    /// Like [`procedure`](Self::procedure), without its checks.
    ///
    /// # Safety
    /// `address` is that of an entry in which a procedure has been found before.
    #[inline(always)]
    pub unsafe fn known_procedure(&mut self, address: *mut MR_ComplexityProc) -> Procedure<'_> {
        // SAFETY: the caller's promise.
        unsafe { Procedure::of(&mut *address).unwrap_unchecked() }
    }

    pub fn procedures(&mut self) -> impl Iterator<Item = Procedure<'_>> {
        // SAFETY: each entry is the runtime's.
        self.entries().iter_mut().filter_map(|entry| unsafe { Procedure::of(entry) })
    }
}
