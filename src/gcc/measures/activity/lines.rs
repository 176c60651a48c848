//! Turns a location into a file and a line, by reading GCC's line table.
//!
//! GCC's own functions for this update a cache, and expect the table to be whole.

use std::ops::Range;

use super::peek::Peek;
use crate::gcc::host::offsets::{Lines, Maps};

/// Locations below this are unknown or built in.
const FIRST_LOCATION: u64 = 2;
const MAX_MACRO_DEPTH: usize = 256;
const ENTER: u64 = 0;

#[derive(Clone, Copy)]
pub struct LineTable<'a> {
    pub peek: &'a Peek,
    pub layout: &'a Lines,
    /// A precompiled header replaces the table with one at another address.
    pub address: usize,
}

/// A stretch of one file, by its index among the ordinary maps.
pub type Map = usize;

impl LineTable<'_> {
    pub fn location_at(self, object: usize, offset: usize) -> Option<u64> {
        self.peek.number(object, offset, self.layout.location_bytes)
    }

    pub fn count(self) -> usize {
        self.location_at(self.address, self.layout.ordinary.used).unwrap_or(0) as usize
    }

    /// The stretch that the preprocessor is in.
    pub fn latest(self) -> Option<Map> {
        self.count().checked_sub(1)
    }

    /// The stretch and the line. What a macro made lies where the macro was used.
    pub fn place(self, location: u64) -> Option<(Map, u32)> {
        let (layout, location) = (self.layout, self.outside_macros(location)?);
        let index = self.first(layout.ordinary, |start| start > location)?.checked_sub(1)?;
        let map = self.map(layout.ordinary, index)?;
        let column_bits = self.peek.number(map, layout.column_bits, 1)? as u32;
        let lines = location.checked_sub(self.location_at(map, 0)?)?.checked_shr(column_bits)?;
        Some((index, self.peek.number(map, layout.line, 4)?.wrapping_add(lines) as u32))
    }

    pub fn locations_in(self, map: Map) -> Option<Range<u64>> {
        let start = |map| self.location_at(self.map(self.layout.ordinary, map)?, 0);
        let end = match map + 1 < self.count() {
            true => start(map + 1)?,
            false => self.location_at(self.address, self.layout.highest_location)? + 1,
        };
        Some(start(map)?..end)
    }

    /// The addresses of its three growing arrays.
    pub fn arrays(self) -> [Option<usize>; 3] {
        let Lines { ordinary, macros, ad_hoc, .. } = *self.layout;
        [ordinary.array, macros.array, ad_hoc].map(|field| self.peek.pointer(self.address, field))
    }

    /// How many tokens macros have given. Each has taken a location.
    pub fn expanded_tokens(self) -> Option<u64> {
        let macros = self.layout.macros;
        let start = |index| self.location_at(self.map(macros, index)?, 0);
        let last = self.location_at(self.address, macros.used)?.checked_sub(1)?;
        start(0)?.checked_sub(start(last as usize)?)
    }

    /// How many have been read, going by the ranges that the table has been given.
    pub fn tokens(self) -> Option<u64> {
        let count = |nth| {
            self.location_at(self.address, self.layout.ranges + nth * self.layout.location_bytes)
        };
        Some(count(0)? + count(1)?)
    }

    pub fn lines_in(self, map: Map) -> Option<u64> {
        let Range { start, end } = self.locations_in(map)?;
        let bits =
            self.peek.number(self.map(self.layout.ordinary, map)?, self.layout.column_bits, 1)?;
        end.checked_sub(start)?.checked_shr(bits as u32)
    }

    /// The address of the file's name.
    pub fn file(self, map: Map) -> Option<usize> {
        self.peek.pointer(self.map(self.layout.ordinary, map)?, self.layout.file)
    }

    pub fn starts_file(self, map: Map) -> bool {
        let map = self.map(self.layout.ordinary, map);
        map.and_then(|map| self.peek.number(map, self.layout.reason, 1)) == Some(ENTER)
    }

    /// The earlier stretch that has the `#include` of this one's file.
    pub fn includer(self, map: Map) -> Option<Map> {
        let layout = self.layout;
        let from = self.location_at(self.map(layout.ordinary, map)?, layout.included_from)?;
        let includer = if layout.includer_is_index { from as usize } else { self.place(from)?.0 };
        (includer < map).then_some(includer)
    }

    pub fn outside_macros(self, mut location: u64) -> Option<u64> {
        let layout = self.layout;
        let highest = self.location_at(self.address, layout.highest_location)?;
        for _ in 0..MAX_MACRO_DEPTH {
            location = if location > layout.last_location {
                let index = (location & layout.last_location) as usize;
                // A table that has run out of locations makes some up. Its count and its capacity
                // come before the array.
                let count = layout.ad_hoc - 2 * layout.location_bytes;
                self.location_at(self.address, count).filter(|&count| (index as u64) < count)?;
                let entries = self.peek.pointer(self.address, layout.ad_hoc)?;
                self.location_at(entries, index.checked_mul(layout.ad_hoc_bytes)?)?
            } else if let Some(map) = self.macro_map(location, highest) {
                self.location_at(map, layout.expansion)?
            } else {
                return (location >= FIRST_LOCATION).then_some(location);
            };
        }
        None
    }

    /// Macros take their locations from the top downwards.
    fn macro_map(self, location: u64, highest_ordinary: u64) -> Option<usize> {
        let macros = Some(self.layout.macros).filter(|_| location > highest_ordinary)?;
        let index = self.first(macros, |start| start <= location)?;
        self.map(macros, index)
            .filter(|_| Some(index as u64) < self.location_at(self.address, macros.used))
    }

    /// The index of the first map whose start passes the test, as all later ones do.
    fn first(self, maps: Maps, test: impl Fn(u64) -> bool) -> Option<usize> {
        let (mut low, mut high) = (0, self.location_at(self.address, maps.used)? as usize);
        while low < high {
            let middle = low.midpoint(high);
            if test(self.location_at(self.map(maps, middle)?, 0)?) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        Some(low)
    }

    fn map(self, maps: Maps, index: usize) -> Option<usize> {
        self.peek.pointer(self.address, maps.array)?.checked_add(index.checked_mul(maps.bytes)?)
    }
}
