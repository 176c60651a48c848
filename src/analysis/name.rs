//! Interned names: cheap to copy, compare and hash, and kept until the command ends.

use std::cell::Cell;
use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{LazyLock, RwLock};
use std::{fmt, ptr};

use cpp_demangle::Symbol;
use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::import::escape;

/// A name as text. Names that differ in their bytes differ in their text.
#[derive(Clone, Copy, Debug)]
pub struct Name(&'static String);

type Interner = LazyLock<RwLock<HashMap<Box<[u8]>, Name>>>;

static EMPTY: String = String::new();
static NAMES: Interner = LazyLock::new(RwLock::default);
static SYMBOLS: Interner = LazyLock::new(RwLock::default);

const RECENT_NAMES: usize = 4096;

thread_local! {
    /// Every file repeats the names of passes and counters. This keeps threads off the shared lock.
    static RECENT: [Cell<Option<Name>>; RECENT_NAMES] =
        const { [const { Cell::new(None) }; RECENT_NAMES] };
}

impl Name {
    pub fn new(bytes: &[u8]) -> Self {
        if bytes.is_empty() {
            return Self::default();
        }
        RECENT.with(|recent| {
            let place = &recent[FixedState::default().hash_one(bytes) as usize % RECENT_NAMES];
            if let Some(name) = place.get().filter(|name| name.0.as_bytes() == bytes) {
                return name;
            }
            let name = intern(&NAMES, bytes, || Self(Box::leak(Box::new(escape::encode(bytes)))));
            // Text with a backslash may be the escaped form of other bytes.
            place.set(Some(name).filter(|name| !name.0.contains('\\')));
            name
        })
    }

    /// A function's name as it is shown: demangled, if it is a C++ symbol.
    pub fn of_function(symbol: &[u8]) -> Self {
        // Without the prefix, a C function called `i` would read as the type `int`.
        if !symbol.starts_with(b"_Z") {
            return Self::new(symbol);
        }
        intern(&SYMBOLS, symbol, || Self::new(demangle(symbol).as_deref().unwrap_or(symbol)))
    }

    pub fn as_str(self) -> &'static str {
        self.0
    }

    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }
}

fn intern(interner: &Interner, bytes: &[u8], create: impl FnOnce() -> Name) -> Name {
    if let Some(&known) = interner.read().unwrap().get(bytes) {
        return known;
    }
    let created = create();
    *interner.write().unwrap().entry(bytes.into()).or_insert(created)
}

/// Substitutions let a short symbol stand for a huge name. One over the limit stays mangled.
fn demangle(symbol: &[u8]) -> Option<Vec<u8>> {
    const MAX_BYTES: usize = 64 << 10;
    struct Bounded(Vec<u8>);
    impl fmt::Write for Bounded {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.0.extend(text.as_bytes());
            if self.0.len() <= MAX_BYTES { Ok(()) } else { Err(fmt::Error) }
        }
    }
    let mut name = Bounded(Vec::new());
    Symbol::new(symbol).ok()?.structured_demangle(&mut name, &Default::default()).ok()?;
    Some(name.0)
}

impl Default for Name {
    fn default() -> Self {
        Self(&EMPTY)
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self.0, other.0)
    }
}

impl Eq for Name {}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        ptr::hash(self.0, state);
    }
}

impl Ord for Name {
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other { Ordering::Equal } else { self.0.cmp(other.0) }
    }
}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
