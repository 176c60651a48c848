//! The arrays of GCC's line table double as they fill. One such step can allocate as much as a
//! large header does, and is hardly any work.

#![allow(unsafe_code)]

use std::ptr;

use super::super::lines::LineTable;
use super::super::observer::Observer;
use super::terms::Terms;
use super::trusting;
use crate::gcc::host::offsets::Lines;
use crate::gcc::host::symbols;

/// Smaller steps do not matter, and most stretches allocate less.
const LEAST_BYTES: u64 = 32 << 10;

pub struct Arrays {
    layout: Lines,
    /// The table, and where its arrays were when they were last allowed for.
    seen: (usize, [Option<usize>; 3]),
}

impl Arrays {
    pub fn new(observer: &Observer) -> Self {
        Self { layout: observer.compiler.layout.lines, seen: (0, [None; _]) }
    }

    #[inline]
    pub fn left_out(&mut self, terms: Terms) -> Terms {
        let grown = if terms.bytes < LEAST_BYTES { None } else { self.grown(terms.bytes) };
        Terms { bytes: terms.bytes - grown.unwrap_or(0), ..terms }
    }

    /// The bytes of the arrays that are new, as far as those can be among so many.
    #[inline(never)]
    fn grown(&mut self, among: u64) -> Option<u64> {
        let (peek, size_of) = (&trusting(), symbols::object_bytes()?);
        let address = peek.pointer(symbols::line_table()?, 0)?;
        let arrays = LineTable { peek, layout: &self.layout, address }.arrays();
        // A precompiled header brings a table whose arrays nobody has allocated.
        if self.seen.0 != address {
            self.seen = (address, arrays);
        }
        let mut grown = 0;
        for (seen, array) in self.seen.1.iter_mut().zip(arrays).filter(|it| *it.0 != it.1) {
            // SAFETY: the table's arrays are from the collector.
            let bytes = unsafe { size_of(ptr::with_exposed_provenance(array?)) } as u64;
            if grown + bytes <= among {
                (*seen, grown) = (array, grown + if bytes < LEAST_BYTES { 0 } else { bytes });
            }
        }
        Some(grown)
    }
}
