//! The names that follow from another.

use super::{escape, symbol};

#[derive(Clone, Copy)]
pub enum Derivation {
    Demangled,
    Source,
    Family,
    Namespace,
    Folder,
}

impl Derivation {
    pub const COUNT: usize = Self::Folder as usize + 1;

    pub(super) fn apply(self, text: &str) -> String {
        match self {
            Self::Demangled => match symbol::demangle(&escape::decode(text)) {
                Some(name) => escape::encode(name.as_bytes()),
                None => text.into(),
            },
            Self::Source => symbol::source(text).into(),
            Self::Family => symbol::family(text).into(),
            Self::Namespace => symbol::namespace(text).into(),
            Self::Folder => text.rfind('/').map_or(".", |end| &text[..end.max(1)]).into(),
        }
    }
}
