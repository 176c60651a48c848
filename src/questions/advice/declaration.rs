//! How to name an instantiation after `extern template`, where C++ lets one.

use crate::names::name::Name;
use crate::names::symbol;

/// What shows that a name is of a lambda or a local type, or was recorded only in part.
const UNSPEAKABLE: [&str; 7] = ["{", "(anonymous", ")::", "...", "?", "decltype", "\\"];
/// The library's classes have members that compile for only some arguments, such as those that
/// can be copied. They all do for arguments that are made of these words.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "bool", "char", "wchar_t", "short", "int", "long", "signed", "unsigned", "float", "double",
    "const", "true", "false", "std", "__cxx11", "basic_string", "char_traits", "allocator",
    "vector", "regex_traits", "sub_match", "__gnu_cxx", "__normal_iterator",
];

/// What must be made `extern` to cover a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Owner {
    /// A template's own instance, which that of its class does not cover.
    Function(Name),
    Class(Name),
}

impl Owner {
    /// For a frame of a chain of instantiations, in which a function's name ends in `()`.
    pub fn of(frame: Name) -> Option<Self> {
        let (scope, member) = split(frame.as_str().strip_suffix("()")?);
        if member.ends_with('>') && symbol::family(member) != member {
            Some(Self::Function(frame))
        } else {
            scope.ends_with('>').then(|| Self::Class(Name::of_text(scope)))
        }
    }
}

/// A name's scope and its last part.
fn split(name: &str) -> (&str, &str) {
    let (mut depth, mut start) = (0, 0);
    for (at, character) in name.char_indices() {
        match character {
            'o' if at == start && name[at..].starts_with("operator") => break,
            '<' | '(' | '{' => depth += 1,
            '>' | ')' | '}' => depth -= 1,
            ':' if depth == 0 && name[..at].ends_with(':') => start = at + 1,
            _ => {}
        }
    }
    (&name[..start.saturating_sub("::".len())], &name[start..])
}

fn is_speakable(name: &str) -> bool {
    !UNSPEAKABLE.iter().any(|sign| name.contains(sign))
}

pub fn of_class(name: &str) -> Option<String> {
    let (template, arguments) = name.split_once('<')?;
    let mut words = arguments.split(|it: char| !it.is_alphanumeric() && it != '_');
    let is_harmless = |word: &str| word.parse::<u64>().is_ok() || HARMLESS.contains(&word);
    let is_librarys = template.starts_with("std::") || template.starts_with("__gnu_cxx::");
    let compiles = !is_librarys || words.all(|word| word.is_empty() || is_harmless(word));
    (is_speakable(name) && compiles).then(|| format!("class {name}"))
}

/// `signature` is the demangled symbol of the function that `frame` names.
pub fn of_function(frame: &str, signature: &str) -> Option<String> {
    let signature = signature.replace("[abi:cxx11]", "");
    let (scope, member) = split(frame);
    let (class, member) = (symbol::family(split(scope).1), symbol::family(member));
    // A constructor's or a conversion's arguments cannot be given, and a symbol spells a return
    // type that is worked out only as the template has it.
    let has_no_type = member == class || member.starts_with("operator ");
    let is_worked_out = ["enable_if", "auto ", "auto&"].iter().any(|it| signature.contains(it));
    let is_demangled = signature.contains('(');
    (is_speakable(&signature) && is_demangled && !has_no_type && !is_worked_out)
        .then_some(signature)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_member_belongs_to_its_class_and_a_member_template_to_itself() {
        let owner = |frame| Owner::of(Name::of_text(frame));
        let class = Some(Owner::Class(Name::of_text("a::Box<b::C<int>>")));
        for member in ["get", "operator>", "operator->", "operator>>", "operator()", "~Box"] {
            let frame = format!("a::Box<b::C<int>>::{member}()");
            assert_eq!(Owner::of(Name::of_text(&frame)), class, "{frame}");
        }
        for frame in ["sort<a::B*>()", "Box<int>::put<a::B>()", "operator<< <a::B>()"] {
            assert_eq!(owner(frame), Some(Owner::Function(Name::of_text(frame))));
        }
        assert_eq!(owner("Box<int>"), None);
        assert_eq!(owner("f<int>()::{lambda@3}::operator()()"), None);
    }

    #[test]
    fn what_would_not_compile_is_not_declared() {
        assert_eq!(of_class("std::vector<int>").unwrap(), "class std::vector<int>");
        for name in ["std::vector<Widget>", "Box<{lambda@3}>", "Box<(anonymous namespace)::A>"] {
            assert_eq!(of_class(name), None);
        }
        assert_eq!(of_function("f<int>()", "S f[abi:cxx11]<int>(int)").unwrap(), "S f<int>(int)");
        assert_eq!(of_function("Box<int>::Box<char>()", "Box<int>::Box<char>(char)"), None);
        assert_eq!(of_function("f<int>()", "auto f<int>(int)"), None);
    }
}
