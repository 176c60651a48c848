//! How a file declares a measure, so that a reader needs no list of them.

/// A measure, numbered from 0 in the order of a file's [`Record::Measure`](super::Record) records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MeasureId(pub u32);

/// A text, numbered from 1 in the order of a file's [`Record::Text`](super::Record) records.
/// 0 is the empty text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TextId(pub u32);

/// The inner end of a chain, numbered from 1 in the order of a file's
/// [`Record::Frame`](super::Record) records. 0 is the empty chain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FrameId(pub u32);

/// What a measure's rows mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Measure<'a> {
    /// What `--measure` takes: `stack`.
    pub name: &'a str,
    /// What a value counts, and its column in JSON and CSV: `count`, `bytes` or `nanoseconds`.
    pub unit: &'a str,
    /// What was measured, in words that follow "These are": `stack frames of single functions`.
    pub about: &'a str,
    /// How the rows of a group give one value.
    pub combine: Combine,
    /// The value that one sample stands for, or 0 if the measure is exact.
    pub sampling_period: u64,
    /// The keys that a report groups by unless told otherwise, with commas between.
    /// Those after a semicolon are for JSON and CSV alone, where a baseline needs them.
    pub default_keys: &'a str,
    /// The fields of each row. The unit is not among them: a row belongs to the latest one.
    pub keys: &'a [Key<'a>],
}

/// How the rows of a group give one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Combine {
    /// They add up.
    Sum,
    /// The largest stands for all.
    Maximum,
    /// They add up, but of those with one [`KeyKind::Identity`] only the largest counts,
    /// or none if one of them is 0.
    Once,
}

/// One field of a measure's rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key<'a> {
    /// What `--by` takes: `section`.
    pub name: &'a str,
    /// What the field holds.
    pub kind: KeyKind,
}

impl<'a> Key<'a> {
    /// A key of that name and kind.
    pub const fn new(name: &'a str, kind: KeyKind) -> Self {
        Self { name, kind }
    }
}

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeyKind {
    /// A [`Field::Text`].
    Text,
    /// A [`Field::Text`] that names a function or variable, and is demangled when read.
    Symbol,
    /// A [`Field::Number`], such as a line.
    Number,
    /// A [`Field::Chain`], such as a header with those that include it.
    Chain,
    /// A [`Field::Flag`] that qualifies the value. A group has it if any of its rows does.
    Flag,
    /// A [`Field::Text`] that copies of one thing share, in any file. Empty if it has no copies.
    Identity,
}

/// What one row has under one key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Field {
    /// A text defined earlier.
    Text(TextId),
    /// A number, or `None` where the key does not apply.
    Number(Option<i64>),
    /// A frame defined earlier.
    Chain(FrameId),
    /// Whether the flag is set.
    Flag(bool),
}

impl Field {
    pub(super) fn suits(self, kind: KeyKind) -> bool {
        match self {
            Self::Text(_) => matches!(kind, KeyKind::Text | KeyKind::Symbol | KeyKind::Identity),
            Self::Number(_) => kind == KeyKind::Number,
            Self::Chain(_) => kind == KeyKind::Chain,
            Self::Flag(_) => kind == KeyKind::Flag,
        }
    }
}
