//! What a row has under one key, in four bytes.

use std::sync::{LazyLock, Mutex};
use std::{fmt, iter};

use foldhash::HashMap;

use super::name::Name;

/// Three bits say what it is, and the rest which. The default is empty, whatever the key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Label(u32);

/// A label, unpacked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    Name(Name),
    Number(i64),
    Flag(bool),
    Chain(Chain),
}

const PAYLOAD_BITS: u32 = 29;
const NAME: u32 = 0;
const SMALL_NUMBER: u32 = 1;
/// Any other number is kept as the name of its digits.
const LARGE_NUMBER: u32 = 2;
const FLAG: u32 = 3;
const CHAIN: u32 = 4;

impl Label {
    #[inline]
    fn pack(what: u32, which: u32) -> Self {
        assert!(which >> PAYLOAD_BITS == 0, "over 500 million different names");
        Self(what << PAYLOAD_BITS | which)
    }

    #[inline]
    pub fn content(self) -> Content {
        let which = self.serial();
        match self.0 >> PAYLOAD_BITS {
            NAME => Content::Name(Name(which)),
            SMALL_NUMBER => Content::Number(which.into()),
            LARGE_NUMBER => Content::Number(large_number(Name(which))),
            FLAG => Content::Flag(which != 0),
            _ => Content::Chain(Chain(which)),
        }
    }

    /// Which of its kind it is. Names and chains are numbered as they are first met.
    #[inline]
    pub fn serial(self) -> u32 {
        self.0 & ((1 << PAYLOAD_BITS) - 1)
    }

    /// They mean something only to the process that made them.
    pub fn bits(self) -> u32 {
        self.0
    }

    pub fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The label as text.
    pub fn name(self) -> Name {
        match self.content() {
            Content::Name(name) => name,
            _ => Name::of_text(&self.to_string()),
        }
    }

    pub fn number(self) -> Option<i64> {
        if let Content::Number(number) = self.content() { Some(number) } else { None }
    }

    /// A chain's outer part, which may be empty, and its last frame.
    pub fn split_last(self) -> Option<(Self, Name)> {
        if let Content::Chain(chain) = self.content() {
            Some(LINKS[chain.0 as usize])
        } else {
            None
        }
    }

    /// The names on a chain, outermost first. Other labels have none.
    pub fn frames(self) -> Vec<Name> {
        let links = iter::successors(self.split_last(), |(outer, _)| outer.split_last());
        let mut names: Vec<_> = links.map(|(_, name)| name).collect();
        names.reverse();
        names
    }

    /// Its name, or those on its chain.
    pub fn names(self) -> Vec<Name> {
        if let Content::Name(name) = self.content() { vec![name] } else { self.frames() }
    }

    pub fn renamed(self, rename: impl Fn(Name) -> Name) -> Self {
        match self.content() {
            Content::Name(name) => rename(name).into(),
            Content::Chain(_) => {
                self.frames().into_iter().map(rename).fold(Self::default(), Self::then)
            }
            _ => self,
        }
    }

    /// The chain that is this one, which may be empty, and then `name`.
    pub fn then(self, name: Name) -> Self {
        static KNOWN: LazyLock<Mutex<HashMap<(Label, Name), u32>>> = LazyLock::new(Mutex::default);
        let create = || LINKS.push((self, name)) as u32;
        Self::pack(CHAIN, *KNOWN.lock().unwrap().entry((self, name)).or_insert_with(create))
    }
}

#[cold]
fn large_number(digits: Name) -> i64 {
    digits.as_str().parse().expect("it is digits")
}

/// Frames inside one another, such as a header with those that include it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Chain(pub(super) u32);

/// Each chain's outer part and last frame.
static LINKS: boxcar::Vec<(Label, Name)> = boxcar::Vec::new();

impl From<Name> for Label {
    #[inline]
    fn from(name: Name) -> Self {
        Self::pack(NAME, name.0)
    }
}

impl From<i64> for Label {
    #[inline]
    fn from(number: i64) -> Self {
        match u32::try_from(number) {
            Ok(small) if small >> PAYLOAD_BITS == 0 => Self::pack(SMALL_NUMBER, small),
            _ => Self::pack(LARGE_NUMBER, Name::of_text(&number.to_string()).0),
        }
    }
}

impl From<bool> for Label {
    fn from(is_set: bool) -> Self {
        Self::pack(FLAG, is_set.into())
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.content() {
            Content::Name(name) => name.fmt(f),
            Content::Number(number) => number.fmt(f),
            Content::Flag(is_set) => is_set.fmt(f),
            Content::Chain(_) => self
                .frames()
                .iter()
                .map(|name| name.as_str())
                .collect::<Vec<_>>()
                .join(" → ")
                .fmt(f),
        }
    }
}
