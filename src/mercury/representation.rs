//! What each version's representation numbers mean for the size of a term.
//!
//! Version 14 is release 11.07; 15 is 13.05 and 14.01; 16 is no release; 17 is 20.01 and 20.06; 18
//! is 22.01 and later. Snapshots from October 2016 to July 2018 say 17 with an older layout. Two
//! and three tag bits both work.

use std::ffi::CStr;
use std::ops::RangeInclusive;

/// The type constructor versions of Mercury 11.07 to 22.01 and its successors so far.
pub const FIRST_VERSION: u8 = 14;
pub const LAST_VERSION: u8 = 18;
/// Inserts `uint` into the numbering, and widens the primary tag table.
pub const UINT_VERSION: u8 = 17;
pub const SUBTYPES_VERSION: u8 = 18;
/// Every release from 13.05 on stamps its built-in types with this version, whichever numbering
/// it uses.
const BUILTINS_VERSION: u8 = 15;

/// Where a functor's secondary tag is. A local one is in the term itself, which has no cell.
pub mod location {
    use std::ffi::c_int;

    pub const NONE: c_int = 0;
    pub const DIRECT_ARG: c_int = 1;
    pub const LOCAL: c_int = 2;
    pub const REMOTE: c_int = 3;
    pub const VARIABLE: c_int = 4;
    pub const LOCAL_BITS: c_int = 5;
    pub const REMOTE_BITS: c_int = 6;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Representation {
    /// Has no size slot.
    Unsized,
    Union,
    Equivalence,
    NoTag,
    GroundEquivalence,
    GroundNoTag,
    Tuple,
    Reference,
    Void,
    ReservedAddress,
    /// A number that version 18 no longer uses.
    Retired,
    Unknown,
    OutOfRange,
    /// Means one thing for a later release's built-in type, and another for any other type.
    Ambiguous,
    UnknownVersion,
}

use Representation::*;

const NUMBERS: usize = 64;
const VERSIONS: usize = (LAST_VERSION - FIRST_VERSION + 1) as usize;

const TABLE: [[Representation; NUMBERS]; VERSIONS] = {
    let mut table = [[OutOfRange; NUMBERS]; VERSIONS];
    let mut index = 0;
    while index < VERSIONS * NUMBERS {
        let (version, number) = (FIRST_VERSION + (index / NUMBERS) as u8, (index % NUMBERS) as i16);
        let ambiguous = version == BUILTINS_VERSION && later_builtin(number).is_some();
        table[index / NUMBERS][index % NUMBERS] =
            if ambiguous { Ambiguous } else { numbered(version, number) };
        index += 1;
    }
    table
};

impl Representation {
    #[inline(always)]
    pub fn of(version: u8, number: i16) -> Self {
        match TABLE.get(usize::from(version.wrapping_sub(FIRST_VERSION))) {
            Some(numbers) => *numbers.get(usize::from(number as u16)).unwrap_or(&OutOfRange),
            None => UnknownVersion,
        }
    }

    /// Settles an [`Ambiguous`] number by the type's module and name.
    pub fn settle(number: i16, is_named: impl FnOnce(&CStr, &CStr) -> bool) -> Self {
        let is_later = later_builtin(number).is_some_and(|(module, name)| is_named(module, name));
        numbered(if is_later { UINT_VERSION } else { BUILTINS_VERSION }, number)
    }
}

#[inline(always)]
fn is_known(version: u8) -> bool {
    (FIRST_VERSION..=LAST_VERSION).contains(&version)
}

/// A constructor's version, count of tags and number in one word, so that a single branch can
/// recognise each of the commonest types.
#[derive(Clone, Copy)]
pub struct Header(u32);

impl Header {
    #[inline(always)]
    pub fn new(bytes: [u8; 4]) -> Self {
        const { assert!(cfg!(target_endian = "little"), "the number's bytes would need swapping") };
        Self(u32::from_le_bytes(bytes))
    }

    /// For a type of variable arity: under either numbering, only the tuple is near these numbers.
    #[inline(always)]
    pub fn is_recent_tuple(self) -> bool {
        self.is_within([15..=18, 0..=255, 30..=31])
    }

    /// An int, a character or a float, under either numbering.
    #[inline(always)]
    pub fn is_recent_number(self) -> bool {
        self.is_within([15..=18, 0..=255, 8..=11])
    }

    #[inline(always)]
    pub fn is_recent_equivalence(self) -> bool {
        self.is_within([15..=18, 0..=255, 6..=6])
    }

    #[inline(always)]
    pub fn is_current_small_union(self) -> bool {
        self.is_within([18..=18, 1..=4, 2..=3])
    }

    /// The length of each field's range must be a power of two.
    #[inline(always)]
    fn is_within(self, [version, tags, number]: [RangeInclusive<u32>; 3]) -> bool {
        let lowest = version.start() | tags.start() << 8 | number.start() << 16;
        let highest = version.end() | tags.end() << 8 | number.end() << 16;
        self.0.wrapping_sub(lowest) & !(highest - lowest) == 0
    }
}

#[inline(always)]
pub fn is_no_tag(version: u8, number: i16) -> bool {
    matches!(number, 4 | 5) && is_known(version)
}

#[inline(always)]
pub fn is_equivalence(version: u8, number: i16) -> bool {
    number == 6 && is_known(version)
}

const fn numbered(version: u8, number: i16) -> Representation {
    // In the numbering of version 17.
    let number = match number {
        9..=45 if version < UINT_VERSION => number + 1,
        46 if version < UINT_VERSION => 55,
        47.. if version < UINT_VERSION => return OutOfRange,
        _ => number,
    };
    match number {
        2 | 3 => Union,
        4 | 5 => NoTag,
        6 => Equivalence,
        15 => Void,
        28 | 29 => GroundNoTag,
        30 => GroundEquivalence,
        31 => Tuple,
        32 | 33 if version < SUBTYPES_VERSION => ReservedAddress,
        32 | 33 => Retired,
        39 => Reference,
        55 => Unknown,
        0..=54 => Unsized,
        _ => OutOfRange,
    }
}

/// The built-in types of 20.01 and later whose number means something else in version 15.
const fn later_builtin(number: i16) -> Option<(&'static CStr, &'static CStr)> {
    let name = match number {
        15 => c"void",
        27 => c"ticket",
        31 => c"tuple",
        39 => return Some((c"private_builtin", c"ref")),
        47 => c"int8",
        48 => c"uint8",
        49 => c"int16",
        50 => c"uint16",
        51 => c"int32",
        52 => c"uint32",
        53 => c"int64",
        54 => c"uint64",
        _ => return None,
    };
    Some((c"builtin", name))
}
