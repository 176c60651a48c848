//! What a recording says against taking it at face value.

use dropstat::record::fact;

use crate::names::escape;
use crate::names::name::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Notice {
    /// The build ended in this way, and may not have reached all its units.
    Failed(Name),
    /// The last run recorded nothing, so this is an earlier build.
    Stale,
    /// This unit's compile is in it twice.
    Twice(Name),
    /// This unit stands for files of different trees.
    Ambiguous(Name),
    /// Words that only a person can judge.
    Other(Name),
}

impl Notice {
    pub fn of_fact(name: &str, value: &[u8]) -> Option<Self> {
        Some(match name {
            fact::FAILED => Self::Failed(Name::new(value)),
            fact::STALE => Self::Stale,
            fact::TWICE => Self::Twice(Name::new(value)),
            fact::AMBIGUOUS => Self::Ambiguous(Name::new(value)),
            fact::NOTICE => Self::of_sentence(Name::new(value)),
            _ => return None,
        })
    }

    /// The name and value that [`of_fact`](Self::of_fact) reads.
    pub fn to_fact(self) -> (&'static str, Vec<u8>) {
        let (name, value) = match self {
            Self::Failed(status) => (fact::FAILED, status),
            Self::Stale => (fact::STALE, Name::default()),
            Self::Twice(unit) => (fact::TWICE, unit),
            Self::Ambiguous(unit) => (fact::AMBIGUOUS, unit),
            Self::Other(words) => (fact::NOTICE, words),
        };
        (name, escape::decode(value.as_str()))
    }

    /// Recordings from before those facts existed hold each as a sentence.
    fn of_sentence(sentence: Name) -> Self {
        let text = sentence.as_str();
        let after = |mark| Name::of_text(text.split_once(mark).map_or("", |parts| parts.1));
        if text.starts_with("the build did not finish") {
            Self::Failed(Name::of_text(after(" (").as_str().strip_suffix(')').unwrap_or_default()))
        } else if text.starts_with("this recording is from an earlier build") {
            Self::Stale
        } else if text.starts_with("counted twice") {
            Self::Twice(after(": "))
        } else if text.starts_with("files of different trees") {
            Self::Ambiguous(after(": "))
        } else {
            Self::Other(sentence)
        }
    }
}
