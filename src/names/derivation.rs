//! The names that follow from another.

use super::name::Name;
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

    pub(super) fn apply(self, name: Name) -> Name {
        let text = name.as_str();
        match self {
            Self::Demangled => {
                symbol::demangle(&escape::decode(text)).map_or(name, |it| Name::new(it.as_bytes()))
            }
            Self::Source => Name::of_text(symbol::source(text)),
            Self::Family => Name::of_text(&symbol::family(text)),
            Self::Namespace => Name::of_text(symbol::namespace(text)),
            Self::Folder => Name::of_text(text.rfind('/').map_or(".", |end| &text[..end.max(1)])),
        }
    }
}
