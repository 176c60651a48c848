//! Interned names: cheap to copy, compare and hash, and kept until the command ends.

use std::cell::Cell;
use std::cmp::Ordering;
use std::fmt;
use std::hash::BuildHasher;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{LazyLock, Mutex};

use foldhash::fast::FixedState;
use hashbrown::HashTable;

use super::derivation::Derivation;
use super::escape;

/// A name as text. Names that differ in their bytes differ in their text.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Name(pub(super) u32);

#[derive(Default)]
struct Entry {
    text: Box<str>,
    /// For each [`Derivation`], one more than the number of its result, once that is known.
    derived: [AtomicU32; Derivation::COUNT],
}

static ENTRIES: LazyLock<boxcar::Vec<Entry>> = LazyLock::new(|| boxcar::vec![Entry::default()]);
/// By their text. Each has half of its hash, so that a table grows without reading any text.
static NAMES: [Mutex<HashTable<(u32, Name)>>; SHARDS] =
    [const { Mutex::new(HashTable::new()) }; SHARDS];

const SHARDS: usize = 64;
const RECENT_NAMES: usize = 4096;

thread_local! {
    /// Every file repeats the names of passes and counters. This keeps threads off the shared locks.
    static RECENT: [Cell<(&'static str, Name)>; RECENT_NAMES] =
        const { [const { Cell::new(("", Name(0))) }; RECENT_NAMES] };
}

impl Name {
    pub fn new(bytes: &[u8]) -> Self {
        if bytes.is_empty() {
            return Self::default();
        }
        let slot = FixedState::default().hash_one(bytes) as usize % RECENT_NAMES;
        let (text, name) = RECENT.with(|recent| recent[slot].get());
        if text.as_bytes() == bytes {
            return name;
        }
        // Text with a backslash may be the escaped form of other bytes.
        let Some(text) = str::from_utf8(bytes).ok().filter(|text| !text.contains('\\')) else {
            return Self::intern(&escape::encode(bytes));
        };
        let name = Self::intern(text);
        RECENT.with(|recent| recent[slot].set((name.as_str(), name)));
        name
    }

    fn intern(text: &str) -> Self {
        let hash = FixedState::default().hash_one(text);
        let (half, widen) = (hash as u32, |half| u64::from(half) << 32 | u64::from(half));
        let mut names = NAMES[(hash >> 32) as usize % SHARDS].lock().unwrap();
        let is_it = |it: &(u32, Self)| it.0 == half && it.1.as_str() == text;
        let create = || Self(ENTRIES.push(Entry { text: text.into(), ..Entry::default() }) as u32);
        names
            .entry(widen(half), is_it, |it| widen(it.0))
            .or_insert_with(|| (half, create()))
            .get()
            .1
    }

    /// The name that is shown as `text`, such as a part of another name.
    pub fn of_text(text: &str) -> Self {
        if text.contains('\\') {
            Self::new(&escape::decode(text))
        } else {
            Self::new(text.as_bytes())
        }
    }

    /// A function's name as it is shown: demangled, if it is a C++ symbol.
    pub fn of_function(symbol: &[u8]) -> Self {
        // Without the prefix, a C function called `i` would read as the type `int`.
        let name = Self::new(symbol);
        if symbol.starts_with(b"_Z") { name.derived(Derivation::Demangled) } else { name }
    }

    /// The function or variable as it was written, without the suffix of a clone.
    pub fn source(self) -> Self {
        self.derived(Derivation::Source)
    }

    /// It is worked out once, however many files ask.
    #[inline]
    pub fn derived(self, how: Derivation) -> Self {
        let known = &ENTRIES[self.0 as usize].derived[how as usize];
        known.load(Acquire).checked_sub(1).map(Self).unwrap_or_else(|| {
            let name = Self::of_text(&how.apply(self.as_str()));
            known.store(name.0 + 1, Release);
            name
        })
    }

    #[inline]
    pub fn as_str(self) -> &'static str {
        &ENTRIES[self.0 as usize].text
    }

    /// Whether it stands for bytes that have no symbol, as `[strings]` does.
    pub fn is_nameless(self) -> bool {
        self.as_str().starts_with('[')
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl Ord for Name {
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other { Ordering::Equal } else { self.as_str().cmp(other.as_str()) }
    }
}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(f)
    }
}
