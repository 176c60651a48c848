//! Interned names: cheap to copy, compare and hash, and kept until the command ends.

use std::cell::Cell;
use std::cmp::Ordering;
use std::fmt;
use std::hash::BuildHasher;
use std::sync::{LazyLock, RwLock};

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::{escape, symbol};

/// A name as text. Names that differ in their bytes differ in their text.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Name(pub(super) u32);

type Interner = LazyLock<RwLock<HashMap<Box<[u8]>, Name>>>;

static TEXTS: LazyLock<boxcar::Vec<Box<str>>> = LazyLock::new(|| boxcar::vec!["".into()]);
static NAMES: Interner = LazyLock::new(RwLock::default);
static SYMBOLS: Interner = LazyLock::new(RwLock::default);

const RECENT_NAMES: usize = 4096;

thread_local! {
    /// Every file repeats the names of passes and counters. This keeps threads off the shared lock.
    static RECENT: [Cell<(&'static str, Name)>; RECENT_NAMES] =
        const { [const { Cell::new(("", Name(0))) }; RECENT_NAMES] };
}

impl Name {
    pub fn new(bytes: &[u8]) -> Self {
        if bytes.is_empty() {
            return Self::default();
        }
        RECENT.with(|recent| {
            let place = &recent[FixedState::default().hash_one(bytes) as usize % RECENT_NAMES];
            if place.get().0.as_bytes() == bytes {
                return place.get().1;
            }
            let known = NAMES.read().unwrap().get(bytes).copied();
            let name = known.unwrap_or_else(|| {
                let create = || Self(TEXTS.push(escape::encode(bytes).into()) as u32);
                *NAMES.write().unwrap().entry(bytes.into()).or_insert_with(create)
            });
            // Text with a backslash may be the escaped form of other bytes.
            if !name.as_str().contains('\\') {
                place.set((name.as_str(), name));
            }
            name
        })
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
        if !symbol.starts_with(b"_Z") {
            return Self::new(symbol);
        }
        if let Some(&known) = SYMBOLS.read().unwrap().get(symbol) {
            return known;
        }
        let name = Self::new(symbol::demangle(symbol).as_ref().map_or(symbol, String::as_bytes));
        SYMBOLS.write().unwrap().insert(symbol.into(), name);
        name
    }

    pub fn as_str(self) -> &'static str {
        &TEXTS[self.0 as usize]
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
